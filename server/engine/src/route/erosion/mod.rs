//! A tile of terrain as one body sees it: the anchors at which it has room, and what each costs.
//!
//! Away from seams, the sheets with one index form a flat plane, and whole rows are worked out at
//! once. Near a seam the floor is asked about each anchor.

mod plane;
mod seams;

use npcgrid_protocol::Cell;
use npcgrid_protocol::route::{self, EVEN_WEIGHT, NO_SHEET, Weight};
use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt};

use self::plane::{Plane, rows};
use super::body::{Body, weight_of};
use super::budget::Budget;
use crate::ground::{Costs, Ground, GroundSet};
use crate::terrain::{Floor, Sheet, SpanRef, Stack};

const PLANE_WORK: u32 = 1000;
const STENCIL_ROW_WORK: u32 = 250;
const FIT_ROW_WORK: u32 = 40;

/// The sheets of the tile `at`, for a body. The last has room somewhere, unless it is the only one.
pub fn erode(
    floor: &Floor,
    at: TileAt,
    (body, costs): (Body, &Costs),
    budget: &mut Budget,
) -> Vec<route::Sheet> {
    let stacks =
        [-1, 0, 1].map(|y| [-1, 0, 1].map(|x| floor.stack(TileAt { x: at.x + x, y: at.y + y })));
    let body = Body { closed: body.closed & floor.tiles().named_grounds(), ..body };
    let margin = body.shape.reach() + 1;
    let mut eroder = Eroder { floor, origin: at.origin(), stacks, body, costs, margin, budget };
    let count = stacks.as_flattened().iter().map(|stack| stack.sheet_count()).max().unwrap_or(1);
    let floors = Vec::from_iter(
        (0..count.min(NO_SHEET.into()))
            .map(|index| eroder.plane(index, |sheet, y| !sheet.row(y, body.closed))),
    );
    let any_floor = Plane::from_fn(margin, |y| floors.iter().fold(0, |all, it| all | it.row(0, y)));
    let own = floors.iter().take(stacks[1][1].sheet_count()).enumerate();
    let mut sheets = Vec::from_iter(own.map(|(index, it)| eroder.sheet(index, it, &any_floor)));
    sheets.truncate(sheets.iter().rposition(|it| it.solid != Tile::SOLID).unwrap_or(0) + 1);
    sheets
}

/// Cells count from the tile's least corner.
struct Eroder<'a, 'b> {
    floor: &'a Floor,
    origin: Cell,
    /// The tile and those round it, row by row.
    stacks: [[&'a Stack; 3]; 3],
    body: Body,
    costs: &'a Costs,
    /// How far round the tile the terrain matters.
    margin: i32,
    budget: &'b mut Budget,
}

impl<'a> Eroder<'a, '_> {
    /// `floor` has the cells of the sheets with this index that are open to the body.
    fn sheet(&mut self, index: usize, floor: &Plane, any_floor: &Plane) -> route::Sheet {
        if floor.tile() == Tile::OPEN {
            return Tile::SOLID.into();
        }
        let seams = self.seam_cells(index, floor, any_floor);
        let doubtful = seams.as_ref().filter(|_| self.body.shape.is_disc()).map(|seams| {
            let reach = self.body.shape.reach() - 1;
            let square = (-reach..=reach).map(|dy| (dy, -reach..=reach));
            let sure = Plane::from_fn(self.margin, |y| !seams.row(0, y)).eroded(square);
            Plane::from_fn(1, |y| !sure.row(0, y) & floor.row(0, y) & Plane::columns(1))
        });
        let open = self.room(index, floor, doubtful.as_ref(), self.body);
        route::Sheet {
            solid: Tile { rows: open.tile().rows.map(|row| !row) },
            grounds: self.grounds(index, &open, doubtful.as_ref()),
            seams: self.steps(index, &open, seams.as_ref(), doubtful.as_ref()),
        }
    }

    /// The anchors at which `body` covers nothing but `floor`.
    fn room(&mut self, index: usize, floor: &Plane, doubtful: Option<&Plane>, body: Body) -> Plane {
        let (mut room, size) = (floor.eroded(body.shape.rows()), u32::from(body.shape.size));
        self.budget.spend(STENCIL_ROW_WORK * size);
        if let Some(doubtful) = doubtful {
            for cell in rows(1).flat_map(|y| Plane::cells(doubtful.row(0, y) & floor.row(0, y), y))
            {
                self.budget.spend(FIT_ROW_WORK * size);
                room.set(cell, self.span(index, cell).is_some_and(|it| body.fits(self.floor, it)));
            }
        }
        room
    }

    /// A body pays for the dearest ground under it. So an anchor has the least weight at which the
    /// body would still have room if all dearer grounds were walls.
    fn grounds(
        &mut self,
        index: usize,
        open: &Plane,
        doubtful: Option<&Plane>,
    ) -> Vec<(Weight, Tile)> {
        let stacks = self.stacks.as_flattened().iter();
        let near = stacks.fold(GroundSet::NONE, |all, stack| all | stack.grounds());
        let named = (near & GroundSet::NAMED).without(self.body.closed);
        if (named & self.costs.uneven()).is_empty() {
            return Vec::new();
        }
        let costs = self.costs;
        let weight = |ground: Ground| weight_of(costs.of(ground));
        let mut weights = Vec::from_iter(named.iter().map(weight).chain([EVEN_WEIGHT]));
        weights.sort_unstable();
        weights.dedup();
        let (mut left, mut grounds) = (open.tile(), Vec::new());
        for most in weights {
            let dearer: GroundSet = named.iter().filter(|&it| weight(it) > most).collect();
            let body = Body { closed: self.body.closed | dearer, ..self.body };
            // Open ground has no plane of its own, so it is what closing every other leaves.
            let floor = self.plane(index, |sheet, y| match most < EVEN_WEIGHT {
                true => !sheet.row(y, body.closed) & sheet.row(y, GroundSet::NAMED),
                false => !sheet.row(y, body.closed),
            });
            let is_last = dearer.is_empty() && most >= EVEN_WEIGHT;
            let mut cells = if is_last {
                left.clone()
            } else {
                self.room(index, &floor, doubtful, body).tile()
            };
            for (cells, left) in cells.rows.iter_mut().zip(&mut left.rows) {
                *cells &= *left;
                *left &= !*cells;
            }
            if most != EVEN_WEIGHT && cells != Tile::OPEN {
                grounds.push((most, cells));
            }
        }
        grounds
    }

    /// The bits that `row` gives for the sheets with this index. Where there is none, none is set.
    fn plane(&mut self, index: usize, row: impl Fn(&Sheet, i32) -> u64) -> Plane {
        self.budget.spend(PLANE_WORK);
        let sheets = self.stacks.map(|stacks| stacks.map(|stack| self.sheet_of(stack, index)));
        Plane::from_fn(self.margin, |y| {
            let sheets = sheets[(y.div_euclid(TILE_SIDE) + 1) as usize];
            Plane::joined(sheets.map(|sheet| sheet.map_or(0, |sheet| row(sheet, y))))
        })
    }

    fn span(&self, index: usize, cell: Cell) -> Option<SpanRef<'a>> {
        let [x, y] = [cell.x, cell.y].map(|along| (along.div_euclid(TILE_SIDE) + 1) as usize);
        let sheet = self.sheet_of(self.stacks[y][x], index)?;
        Some(SpanRef { cell: self.origin.shifted(cell.x, cell.y), sheet })
    }

    /// A baked floor is filled out with flat tiles, which stand for no floor.
    fn sheet_of(&self, stack: &'a Stack, index: usize) -> Option<&'a Sheet> {
        stack.sheets().nth(index).filter(|it| it.relief().is_some() == self.floor.has_heights())
    }
}
