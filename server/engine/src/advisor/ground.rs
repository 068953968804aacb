//! The ground that a glimpse shows: a bit for each square metre of the NPCs' own storey.

use npcgrid_guest::Ground;
use npcgrid_protocol::tile::TileAt;
use npcgrid_protocol::{Cell, Rect, Vec2};

use crate::ground::GroundSet;
use crate::position::{Height, Position};
use crate::slot::Slot;
use crate::terrain::{Floor, SpanRef};
use crate::world::World;

/// About the nanoseconds that it takes to look at a square metre of a flat floor, and to look up a
/// span.
const SQUARE_WORK: f32 = 15.0;
const SPAN_WORK: f32 = 30.0;
/// Keeps a square's corners out of the cells that it only touches.
const INSET_METRES: f32 = 0.002;

/// The squares within `margin` of a group, or as many as take no more than `bytes`.
pub(super) fn fit(group: Rect, margin: i32, bytes: usize) -> Rect {
    let margins =
        std::iter::successors(Some(margin), |&margin| (margin > 0).then_some(margin * 3 / 4));
    let fits =
        |window: &Rect| (8 * window.width().div_ceil(64) * window.height()) as usize <= bytes;
    margins.map(|margin| group.grown(margin)).find(fits).unwrap_or(group)
}

/// The ground of the squares in `window` as it is to `members`, and the work that it took.
pub(super) fn show(world: &World, members: &[Slot], window: Rect) -> (Ground, f32) {
    let (width, height) = (window.width() as u32, window.height() as u32);
    let head = world.bodies.all[members[0]].position;
    let Some(floor) = world.terrain.layer(head.layer) else {
        return (Ground::from_fn(width, height, |_, _| 0), 0.0);
    };
    let closed = members.iter().fold(GroundSet::NONE, |all, &npc| all | world.filter(npc).closed);
    if !floor.has_heights() && floor.world().cells_per_metre == 1.0 {
        let rows = |grounds| {
            move |x, y| floor.row(window.min.y + y as i32, window.min.x + x as i32, grounds)
        };
        let ground = Ground::from_fn(width, height, rows(closed));
        return (if floor.is_plain() { ground } else { ground.hiding(rows(floor.opaque())) }, 0.0);
    }
    let mut raster = Raster { floor, closed, window, work: 0.0 };
    let mut squares = match floor.has_heights() {
        true => raster.storey(head.height),
        false => raster.flat(),
    };
    // A wall may cut through the very square in which an NPC has room.
    for &npc in members {
        squares[raster.index(world.bodies.all[npc].position.square())].is_solid = false;
    }
    let words = |is_set: fn(&Square) -> bool| {
        let squares = &squares;
        move |x: u32, y: u32| {
            let row = &squares[(y * width + x) as usize..((y + 1) * width) as usize];
            row.iter().zip(0..64).map(|(square, bit)| u64::from(is_set(square)) << bit).sum()
        }
    };
    let ground = Ground::from_fn(width, height, words(|square| square.is_solid));
    (ground.hiding(words(|square| square.is_opaque)), raster.work)
}

#[derive(Debug, Clone, Copy)]
struct Square {
    is_solid: bool,
    is_opaque: bool,
}

/// The floor in the middle of a square.
#[derive(Debug, Clone, Copy)]
struct Footing<'a> {
    span: Option<SpanRef<'a>>,
    /// That of the span, or else of one beside the square.
    height: Height,
    /// Whether it lies at the foot or the top of a drop from the storey.
    is_ledge: bool,
}

struct Raster<'a> {
    floor: &'a Floor,
    closed: GroundSet,
    window: Rect,
    work: f32,
}

impl Raster<'_> {
    fn index(&self, Cell { x, y }: Cell) -> usize {
        let (min, width) = (self.window.min, self.window.width() as usize);
        (y - min.y) as usize * width + (x - min.x) as usize
    }

    fn cells(&self, square: Cell) -> Rect {
        let [min, max] = [INSET_METRES, 1.0 - INSET_METRES]
            .map(|by| self.floor.cell_of(Position::corner_of(square).moved(Vec2::new(by, by))));
        Rect { min, max }
    }

    fn flat(&mut self) -> Vec<Square> {
        self.work += SQUARE_WORK * self.window.area() as f32;
        let square = |Rect { min, max }| Square {
            is_solid: !self.floor.is_open(min, max, self.closed),
            is_opaque: !self.floor.is_open(min, max, self.floor.opaque()),
        };
        self.window.cells().map(|at| square(self.cells(at))).collect()
    }

    /// The storey is every floor at the group's `own` height, and where there is none, the floors
    /// to which those rise or fall.
    fn storey(&mut self, own: Height) -> Vec<Square> {
        let (floor, window) = (self.floor, self.window);
        let cells = Vec::from_iter(window.cells().map(|square| self.cells(square)));
        let footing = |index: usize, height: Height, probe: Height| {
            let span = floor.span_at(middle(cells[index]), probe);
            Footing { span, height: span.map_or(height, SpanRef::height), is_ledge: false }
        };
        let mut footings = Vec::from_iter((0..cells.len()).map(|index| footing(index, own, own)));
        let mut due =
            Vec::from_iter(window.cells().filter(|&at| footings[self.index(at)].span.is_some()));
        self.work += (SQUARE_WORK + SPAN_WORK) * cells.len() as f32;
        // From this far over a floor, a span is found as far up as down.
        let lift = (floor.eye_level().0 - floor.world().climb.0) / 2;
        let mut done = 0;
        while let Some(&square) = due.get(done) {
            done += 1;
            let height = footings[self.index(square)].height;
            let beside = [(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(x, y)| square.shifted(x, y));
            for next in beside.into_iter().filter(|&next| window.contains(next)) {
                let index = self.index(next);
                let other = &mut footings[index];
                if other.span.is_none() {
                    self.work += SPAN_WORK;
                    *other = footing(index, height, Height(height.0 + lift));
                    due.extend(other.span.map(|_| next));
                } else if (other.height.0 - height.0).abs() > floor.eye_level().0 {
                    let is_further = other.height.0.abs_diff(own.0) > height.0.abs_diff(own.0);
                    footings[if is_further { index } else { self.index(square) }].is_ledge = true;
                }
            }
        }
        cells.into_iter().zip(footings).map(|(cells, it)| self.on_storey(cells, it)).collect()
    }

    fn on_storey(&mut self, cells: Rect, Footing { span, height, is_ledge }: Footing) -> Square {
        let (floor, Rect { min, max }, middle) = (self.floor, cells, middle(cells));
        let is_plain = |span: SpanRef| {
            TileAt::of(min) == TileAt::of(max)
                && span.sheet.is_open(min, max, self.closed | floor.opaque())
        };
        let mut square = Square { is_solid: is_ledge || span.is_none(), is_opaque: false };
        if span.is_some_and(is_plain) {
            return square;
        }
        // Any wall that goes right through the square meets one of its two middle lines.
        let row = (min.x..=max.x).map(|x| Cell::new(x, middle.y));
        for cell in row.chain((min.y..=max.y).map(|y| Cell::new(middle.x, y))) {
            self.work += SPAN_WORK;
            square.is_solid = square.is_solid
                || !floor.span_at(cell, height).is_some_and(|span| span.is_open(self.closed));
            square.is_opaque |= floor.is_opaque_at(cell, Height(height.0 + floor.eye_level().0));
            if square.is_solid && square.is_opaque {
                break;
            }
        }
        square
    }
}

fn middle(Rect { min, max }: Rect) -> Cell {
    Cell::new(min.x.midpoint(max.x), min.y.midpoint(max.y))
}
