//! Finding the span that a position stands in, and going from span to span.
//!
//! No one is told which storey anything is on. A position's height picks a span, and every query
//! goes on from there by the steps that a body could take. On a flat floor each cell is one span.

use npcgrid_protocol::tile::{TILE_SIDE, TileAt, cells_along};
use npcgrid_protocol::{Cell, Rect, Vec2};

use super::floor::{Floor, share_tile};
use super::relief::Span;
use super::sheet::{Sheet, within_tile};
use crate::ground::{Ground, GroundSet};
use crate::position::{Height, Position};

/// A position that is over no floor, but this near to one at its height, belongs to that. Baking
/// gives up the cells that a wall or a ledge cuts through, and a game's bodies may stand in them.
const BRUSH_METRES: f32 = 0.8;
/// A move of no more than this is taken to stay at about its height.
const STRIDE_METRES: f32 = 0.5;
/// The middle of a cell.
pub(super) const MIDDLE: Vec2 = Vec2::new(0.5, 0.5);

/// One span that has a ground, or one cell of a flat floor.
#[derive(Debug, Clone, Copy)]
pub struct SpanRef<'a> {
    /// Its cell.
    pub cell: Cell,
    /// The sheet that has it.
    pub sheet: &'a Sheet,
}

impl PartialEq for SpanRef<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cell == other.cell && std::ptr::eq(self.sheet, other.sheet)
    }
}

impl SpanRef<'_> {
    /// Its ground.
    #[inline]
    pub fn ground(self) -> Ground {
        self.sheet.ground(self.cell).unwrap_or(Ground::Blocked)
    }

    /// Whether a body to which some grounds are `closed` may stand on it.
    #[inline]
    pub fn is_open(self, closed: GroundSet) -> bool {
        self.sheet.row(self.cell.y, closed) >> within_tile(self.cell.x) & 1 == 0
    }

    /// The height of its floor, which is zero if that is flat.
    #[inline]
    pub fn height(self) -> Height {
        self.sheet.relief().map_or(Height(0), |relief| relief.floor(self.cell))
    }

    #[inline]
    fn span(self) -> Option<Span> {
        Some(self.sheet.relief()?.span(self.cell, Some(Ground::Open)))
    }

    /// How many open cells follow it along its row of its sheet. `way` is 1 or -1.
    #[inline]
    pub(super) fn open_cells(self, way: i32, closed: GroundSet) -> i32 {
        let (solid, x) = (self.sheet.row(self.cell.y, closed), within_tile(self.cell.x) as u32);
        let last = TILE_SIDE as u32 - 1;
        let cells = if way > 0 {
            (solid >> x >> 1).trailing_zeros().min(last - x)
        } else {
            (solid << (last - x) << 1).leading_zeros().min(x)
        };
        cells as i32
    }
}

impl Floor {
    /// The spans of a cell that have a ground, in no order.
    #[inline]
    pub fn spans(&self, cell: Cell) -> impl Iterator<Item = SpanRef<'_>> {
        let has_heights = self.has_heights();
        let sheets = self.stack(TileAt::of(cell)).sheets().filter(move |sheet| {
            // A baked floor is filled out with flat tiles, which stand for no floor.
            sheet.relief().is_some() == has_heights && sheet.has_ground(cell)
        });
        sheets.map(move |sheet| SpanRef { cell, sheet })
    }

    /// The span that is joined to `from`, one cell away along an axis, whatever its ground.
    #[inline]
    pub fn step<'a>(&'a self, from: SpanRef<'a>, dx: i32, dy: i32) -> Option<SpanRef<'a>> {
        let cell = from.cell.shifted(dx, dy);
        if share_tile(from.cell, cell) && !from.sheet.solid.is_solid(cell) {
            return Some(SpanRef { cell, ..from });
        }
        self.step_to_another_sheet(from, cell)
    }

    fn step_to_another_sheet<'a>(&'a self, from: SpanRef<'a>, cell: Cell) -> Option<SpanRef<'a>> {
        if let Some(sheet) = self.tiles().sheet_across(from.sheet, from.cell, cell) {
            return Some(SpanRef { cell, sheet });
        }
        let ours = from.span();
        self.spans(cell).find(|next| {
            ours.zip(next.span()).is_none_or(|(ours, theirs)| ours.joins(&theirs, &self.world))
        })
    }

    /// Goes along the row of `from` towards `column`, as far as there are open spans.
    #[inline]
    pub fn run<'a>(&'a self, mut from: SpanRef<'a>, column: i32, closed: GroundSet) -> SpanRef<'a> {
        let way = (column - from.cell.x).signum();
        while from.cell.x != column {
            from.cell.x += way * from.open_cells(way, closed).min((column - from.cell.x).abs());
            let next = (from.cell.x != column).then(|| self.step(from, way, 0)).flatten();
            match next.filter(|next| next.is_open(closed)) {
                Some(next) => from = next,
                None => break,
            }
        }
        from
    }

    /// The spans under a line, each with the share of the line at which it is entered. The line
    /// counts in cells from the least corner of `start`, and they end where the floor does.
    pub fn spans_along<'a>(
        &'a self,
        start: SpanRef<'a>,
        [from, to]: [Vec2; 2],
    ) -> impl Iterator<Item = (SpanRef<'a>, f32)> {
        let rest = cells_along(from, to).skip(1).scan(start, move |span, (cell, share)| {
            let cell = start.cell.shifted(cell.x, cell.y);
            *span = self.step(*span, cell.x - span.cell.x, cell.y - span.cell.y)?;
            Some((*span, share))
        });
        std::iter::once((start, 0.0)).chain(rest)
    }

    /// The span of `cell` on which something at `height` stands, whether that is the height of its
    /// feet or of its middle.
    #[inline]
    pub fn span_at(&self, cell: Cell, height: Height) -> Option<SpanRef<'_>> {
        match self.has_heights() {
            true => self.span_among_storeys(cell, height),
            false => Some(SpanRef { cell, sheet: self.stack(TileAt::of(cell)).first() }),
        }
    }

    fn span_among_storeys(&self, cell: Cell, height: Height) -> Option<SpanRef<'_>> {
        let (climb, eyes) = (self.world.climb.0, self.eye_level().0);
        let mut nearest = None;
        for sheet in self.stack(TileAt::of(cell)).sheets() {
            let Some(relief) = sheet.relief().filter(|_| sheet.has_ground(cell)) else { continue };
            let (above, slack) = (height.0 - relief.floor(cell).0, relief.slack(cell).0);
            if (-climb - slack..=eyes + slack).contains(&above)
                && nearest.is_none_or(|(_, least)| above.abs() < least)
            {
                nearest = Some((SpanRef { cell, sheet }, above.abs()));
            }
        }
        nearest.map(|(span, _)| span)
    }

    /// The span of `cell` through which something at `height` falls, or else the nearest.
    pub fn nearest_span(&self, cell: Cell, height: Height) -> Option<SpanRef<'_>> {
        // Unknown ground far above or below says nothing about a known room, such as over lava.
        let is_in_known_room = || {
            self.stack(TileAt::of(cell)).spans(cell).any(|room| {
                let heights = room.floor.0 - self.world.climb.0..room.ceiling.0;
                room.ground != Some(Ground::Unknown) && heights.contains(&height.0)
            })
        };
        let counts = |span: &SpanRef| span.ground() != Ground::Unknown || !is_in_known_room();
        self.spans(cell).filter(counts).min_by_key(|span| {
            let is_inside = span.span().is_some_and(|it| (it.floor..it.ceiling).contains(&height));
            (!is_inside, span.height().0.abs_diff(height.0))
        })
    }

    /// The same, unless it would fall on a floor that no body stands on, such as a steep roof.
    pub fn span_under(&self, cell: Cell, height: Height) -> Option<SpanRef<'_>> {
        let mut spans = self.stack(TileAt::of(cell)).spans(cell);
        let is_bare = spans.any(|it| {
            it.ground.is_none()
                && (it.floor.0 - self.world.climb.0..it.ceiling.0).contains(&height.0)
        });
        self.nearest_span(cell, height).filter(|_| !is_bare)
    }

    /// The nearest open span at the height of `position` within so many `cells`, and the way to its
    /// middle in cells.
    pub(super) fn open_span_near(
        &self,
        position: Position,
        cells: i32,
        closed: GroundSet,
    ) -> Option<(SpanRef<'_>, Vec2)> {
        let (centre, at) = self.locate(position);
        let open = Rect::at(Cell::default()).grown(cells).cells().filter_map(|Cell { x, y }| {
            let span = self.span_at(centre.shifted(x, y), position.height)?;
            span.is_open(closed).then(|| (span, MIDDLE - at + Vec2::new(x as f32, y as f32)))
        });
        open.min_by(|a, b| a.1.length_squared().total_cmp(&b.1.length_squared()))
    }

    /// The same for a span that `position` only just misses.
    pub(super) fn brushed_span(
        &self,
        position: Position,
        closed: GroundSet,
    ) -> Option<(SpanRef<'_>, Vec2)> {
        let mut cells = BRUSH_METRES * self.world.cells_per_metre as f32;
        if self.has_heights() {
            cells += 0.5;
        }
        let near = self.open_span_near(position, cells.ceil() as i32, closed);
        near.filter(|(_, way)| way.length() <= cells)
    }

    /// Puts a game's position on the floor that it belongs to, and gives the span. If that is not
    /// open and an open one is just beside it, the position moves there.
    pub fn snap(&self, position: Position, closed: GroundSet) -> Option<(Position, SpanRef<'_>)> {
        let cell = self.cell_of(position);
        let own = self.span_at(cell, position.height);
        if !own.is_some_and(|span| span.is_open(closed) || span.ground() == Ground::Unknown)
            && let Some((span, _)) = self.brushed_span(position, closed)
        {
            return Some((self.position(span.cell, MIDDLE).at_height(span.height()), span));
        }
        let span = own.or_else(|| self.span_under(cell, position.height))?;
        Some((position.at_height(span.height()), span))
    }

    /// The ground under `position`.
    pub fn ground_at(&self, position: Position) -> Ground {
        let cell = self.cell_of(position);
        let span = self.span_at(cell, position.height);
        let is_unknown = || {
            let sheet = self.stack(TileAt::of(cell)).first();
            sheet.relief().is_none() && sheet.ground(cell) == Some(Ground::Unknown)
        };
        match span.or_else(|| self.span_under(cell, position.height)) {
            Some(span) => span.ground(),
            None if is_unknown() => Ground::Unknown,
            None => Ground::Blocked,
        }
    }

    /// The position `offset` from `from`, at the height to which the floor between them leads. If
    /// the floor ends on the way, it is on whichever is nearest to the height that it had there.
    #[inline]
    pub fn moved(&self, from: Position, offset: Vec2) -> Position {
        let to = from.moved(offset);
        if !self.has_heights() {
            return to;
        }
        let (end, within) = self.locate(to);
        // One stride leads to no other storey.
        let is_stride = offset.length_squared() <= STRIDE_METRES * STRIDE_METRES;
        let near = is_stride.then(|| self.span_at(end, from.height)).flatten();
        let span = near.or_else(|| match self.span_at(self.cell_of(from), from.height) {
            // One that is in a wall or in the air is not lifted onto the wall, or let through a roof.
            None if is_stride => {
                self.span_under(end, from.height).filter(|it| it.height() <= from.height)
            }
            _ => self.span_reached(from, end, within),
        });
        span.map_or(to, |span| to.at_height(self.height_within(span, within)))
    }

    fn span_reached(&self, from: Position, end: Cell, within: Vec2) -> Option<SpanRef<'_>> {
        let mut there = self.spans(end);
        if let (only, None) = (there.next(), there.next()) {
            return only;
        }
        let span_near =
            |cell, height| self.span_at(cell, height).or_else(|| self.nearest_span(cell, height));
        let (cell, at) = self.locate(from);
        let line = [at, within + Vec2::new((end.x - cell.x) as f32, (end.y - cell.y) as f32)];
        let last = span_near(cell, from.height).and_then(|it| self.spans_along(it, line).last());
        span_near(end, last.map_or(from.height, |(span, _)| span.height()))
    }

    /// The height of the floor at a point of a span, between its own and those that it is joined to.
    #[inline]
    fn height_within(&self, span: SpanRef<'_>, within: Vec2) -> Height {
        let (height, Vec2 { x, y }) = (span.height().0, within - MIDDLE);
        let rise = |dx, dy| self.step(span, dx, dy).map_or(0, |it| it.height().0 - height) as f32;
        let [along_x, along_y] = [rise(x.signum() as i32, 0), rise(0, y.signum() as i32)];
        Height(height + (along_x * x.abs() + along_y * y.abs()) as i32)
    }
}
