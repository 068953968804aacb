//! Where a body has room.

use npcgrid_protocol::route::{EVEN_WEIGHT, NO_SHEET, Place, Weight};
use npcgrid_protocol::tile::TileAt;
use npcgrid_protocol::{Cell, Vec2};

use super::budget::Budget;
use super::shape::Shape;
use crate::ground::{Costs, Filter, Ground, GroundSet};
use crate::position::{Layer, Position};
use crate::terrain::{Floor, Footprint, SpanRef, Walls};

/// How far past its own size a start looks for room, in cells.
const START_REACH: i32 = 8;
/// Takes a centre that is on the corner of its anchor into that cell.
const NUDGE: Vec2 = Vec2::new(0.01, 0.01);

const FIT_WORK: u32 = 15;

/// A place of a layer, in the terrain's own cells, that holds the centre of a [`Shape`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Anchor {
    pub layer: Layer,
    pub place: Place,
}

/// What a point is to a journey, which tells how far it may move to find room.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// It may be in a wall.
    Start,
    Goal,
    /// It may be just in a wall, as a ladder is, but not on ground that is closed to the body.
    OfLink,
}

/// Agents to whom the terrain looks the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub shape: Shape,
    pub closed: GroundSet,
    /// An index of a [`CostTable`].
    pub costs: u32,
}

/// Each set of costs that any body has had.
#[derive(Debug)]
pub struct CostTable(Vec<Costs>);

impl Default for CostTable {
    fn default() -> Self {
        Self(vec![Costs::EVEN])
    }
}

impl CostTable {
    pub fn body(&mut self, footprint: Footprint, Filter { closed, costs }: Filter) -> Body {
        let known = costs.uneven().is_empty().then_some(0);
        let index =
            known.or_else(|| self.0.iter().position(|it| it == costs)).unwrap_or_else(|| {
                self.0.push(costs.clone());
                self.0.len() - 1
            });
        Body { shape: footprint.into(), closed, costs: index as u32 }
    }

    pub fn filter(&self, body: Body) -> Filter<'_> {
        Filter { closed: body.closed, costs: &self.0[body.costs as usize] }
    }
}

pub fn weight_of(cost: f32) -> Weight {
    (cost * EVEN_WEIGHT as f32).round() as Weight
}

/// The place of a span, unless its tile has more sheets than a job can name.
pub fn place_of(floor: &Floor, span: SpanRef<'_>) -> Option<Place> {
    let mut sheets = floor.stack(TileAt::of(span.cell)).sheets().take(NO_SHEET.into());
    let sheet = sheets.position(|sheet| std::ptr::eq(sheet, span.sheet))?;
    Some(Place { cell: span.cell, sheet: sheet as u8 })
}

impl Body {
    /// Where its centre is, unless there is no floor at that place.
    pub fn position(self, floor: &Floor, Place { cell, sheet }: Place) -> Option<Position> {
        let sheet = floor.stack(TileAt::of(cell)).sheets().nth(sheet.into())?;
        let span = sheet.ground(cell).map(|_| SpanRef { cell, sheet })?;
        Some(floor.position(cell, self.shape.centre()).at_height(span.height()))
    }

    /// Whether it has room with `span` as its anchor.
    #[inline]
    pub fn fits(self, floor: &Floor, span: SpanRef<'_>) -> bool {
        let (shape, closed) = (self.shape, self.closed);
        match shape.is_disc() {
            true => floor.clears_disc(span, [shape.centre(), Vec2::ZERO], shape.radius(), closed),
            false => span.is_open(closed),
        }
    }

    /// Whether steering would let it walk straight from one place to another.
    pub fn walks(self, floor: &Floor, ends: [Place; 2]) -> bool {
        let [Some(from), Some(to)] = ends.map(|end| self.position(floor, end)) else {
            return false;
        };
        let scale = floor.world().cells_per_metre as f32;
        let radius = (self.shape.radius() - 2.0 * Footprint::new(0.0, scale).skin) / scale;
        Walls::round(floor, from, radius, self.closed)
            .is_some_and(|walls| walls.fits() && walls.is_clear(from.to(to)) && walls.lands_on(to))
    }

    /// The nearest anchor with room that is not behind a wall from `position`.
    pub fn anchor(
        self,
        floor: &Floor,
        position: Position,
        end: End,
        budget: &mut Budget,
    ) -> Option<Anchor> {
        let snapped = floor.has_heights().then(|| floor.snap(position, self.closed)).flatten();
        let position = snapped.map_or(position, |(position, _)| position);
        let own = floor.span_at(floor.cell_of(position), position.height);
        let open = own.filter(|span| span.is_open(self.closed));
        let is_shut = own.is_some_and(|span| matches!(span.ground(), Ground::Named(_)));
        let slack = match (end, open) {
            (End::Start, _) => START_REACH,
            (End::Goal, Some(_)) => 0,
            (End::Goal, None) => return None,
            (End::OfLink, None) if is_shut => return None,
            (End::OfLink, _) => (floor.world().cells_per_metre as i32 / 2).min(START_REACH),
        };
        let reach = i32::from(self.shape.size) + slack;
        let span = self.nearest_room(floor, (position, open), reach, budget)?;
        Some(Anchor { layer: position.layer, place: place_of(floor, span)? })
    }

    /// With no span of its own, the position is in a wall, and may leave that on any side.
    fn nearest_room<'a>(
        self,
        floor: &'a Floor,
        (position, own): (Position, Option<SpanRef<'a>>),
        reach: i32,
        budget: &mut Budget,
    ) -> Option<SpanRef<'a>> {
        let ((cell, within), centre) = (floor.locate(position), self.shape.centre());
        // To the nearest half cell, which is all that placing a body needs.
        let [x, y] = [within.x, within.y].map(|along| if along < 0.5 { 0.25 } else { 0.75 });
        let from = Vec2::new(x, y);
        let ideal = Cell::holding(from - centre + Vec2::new(0.5, 0.5));
        let centre_at = |offset: Cell| centre + Vec2::new(offset.x as f32, offset.y as f32);
        let room_at = |offset: Cell| {
            let cell = cell.shifted(offset.x, offset.y);
            let Some(own) = own else {
                return floor.span_at(cell, position.height).filter(|&it| self.fits(floor, it));
            };
            floor.spans(cell).find(|&span| {
                self.fits(floor, span) && {
                    let line = floor.spans_along(own, [from, centre_at(offset) + NUDGE]);
                    let line = line.take_while(|(it, _)| it.is_open(self.closed));
                    line.last().is_some_and(|(last, _)| last == span)
                }
            })
        };
        let fit_work = FIT_WORK * u32::from(self.shape.size).min(8);
        budget.spend(fit_work);
        if let Some(span) = room_at(ideal) {
            return Some(span);
        }
        let mut best: Option<(f32, SpanRef<'a>)> = None;
        for ring in 1..=reach {
            let least_distance = ring as f32 - 0.5;
            if best.is_some_and(|(distance, _)| distance <= least_distance) {
                break;
            }
            budget.spend(fit_work * 8 * ring as u32);
            let sides =
                (-ring..ring).flat_map(|i| [(i, -ring), (ring, i), (-i, ring), (-ring, -i)]);
            for offset in sides.map(|(dx, dy)| ideal.shifted(dx, dy)) {
                let distance = (centre_at(offset) - from).length();
                if best.is_none_or(|(least, _)| distance < least) {
                    best = room_at(offset).map(|span| (distance, span)).or(best);
                }
            }
        }
        best.map(|(_, span)| span)
    }
}
