//! Where the bits of a sheet do not tell the way: at seams, at cliffs between tiles, and at squeezes.

use npcgrid_protocol::route::{DIRECTIONS, NO_SHEET, Seams, Steps};
use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use npcgrid_protocol::{Cell, Vec2};

use super::plane::{Plane, rows};
use super::{Eroder, FIT_ROW_WORK};
use crate::route::body::place_of;
use crate::terrain::SpanRef;

const STEP_WORK: u32 = 30;
const STEP_SHEET_WORK: u32 = 5;

impl<'a> Eroder<'a, '_> {
    /// The open cells from which a step does not lead to the next cell of the sheets with this
    /// index, if there are any.
    pub(super) fn seam_cells(
        &mut self,
        index: usize,
        floor: &Plane,
        any_floor: &Plane,
    ) -> Option<Plane> {
        let (mut seams, margin) = (None, self.margin - 1);
        for y in rows(margin).filter(|_| self.floor.has_heights()) {
            let own = floor.row(0, y) & Plane::columns(margin);
            for (dx, dy) in DIRECTIONS[..4].iter().copied() {
                let regular = floor.row(dx, y + dy);
                // Cells that are open on both sides of a border are looked at from one side only.
                let borders = match (dx, dy) {
                    (1, _) => Plane::LAST_COLUMNS,
                    (_, 1) if (y + 1) % TILE_SIDE == 0 => u128::MAX,
                    _ => 0,
                };
                let unsure = regular & borders | !regular & any_floor.row(dx, y + dy);
                for cell in Plane::cells(own & unsure, y) {
                    let next = cell.shifted(dx, dy);
                    let expected = self.span(index, next).filter(|_| floor.has(next));
                    if self.span(index, cell).and_then(|span| self.step(span, dx, dy)) != expected {
                        let seams = seams.get_or_insert(Plane::EMPTY);
                        seams.set(cell, true);
                        expected.inspect(|_| seams.set(next, true));
                    }
                }
            }
        }
        seams
    }

    /// Lists the steps of the anchors whose neighbours in `open` do not tell them.
    pub(super) fn steps(
        &mut self,
        index: usize,
        open: &Plane,
        seams: Option<&Plane>,
        doubtful: Option<&Plane>,
    ) -> Option<Box<Seams>> {
        let can_squeeze = self.body.shape.can_squeeze();
        if seams.is_none() && !can_squeeze {
            return None;
        }
        let (mut cells, mut all) = (Tile::OPEN, Vec::new());
        for y in rows(0) {
            let [seams, doubtful] = [seams, doubtful].map(|it| it.map_or(0, |it| it.row(0, y)));
            let narrows =
                DIRECTIONS[4..].iter().filter(|_| can_squeeze).fold(0, |all, &(dx, dy)| {
                    all | !open.row(dx, y)
                        & !open.row(0, y + dy)
                        & (open.row(dx, y + dy) | doubtful)
                });
            for cell in Plane::cells(open.row(0, y) & (seams | narrows) & Plane::columns(0), y) {
                let regular: Steps = std::array::from_fn(|direction| {
                    let (dx, dy) = DIRECTIONS[direction];
                    let is_open = direction < 4 && open.has(cell.shifted(dx, dy));
                    if is_open { index as u8 } else { NO_SHEET }
                });
                let steps = self.steps_from(index, cell, open);
                if let Some(steps) = steps.filter(|&steps| steps != regular) {
                    cells.rows[y as usize] |= 1 << cell.x;
                    all.push(steps);
                }
            }
        }
        Seams::new(cells, all)
    }

    fn steps_from(&mut self, index: usize, cell: Cell, open: &Plane) -> Option<Steps> {
        let (from, mut steps) = (self.span(index, cell)?, [NO_SHEET; 8]);
        for (direction, (dx, dy)) in DIRECTIONS.into_iter().enumerate() {
            let is_shut =
                |along: i32, axis: usize| steps[axis + usize::from(along > 0)] == NO_SHEET;
            let to = if direction < 4 {
                self.step(from, dx, dy)
            } else if self.body.shape.can_squeeze() && is_shut(dx, 2) && is_shut(dy, 0) {
                self.squeeze(from, dx, dy)
            } else {
                None
            };
            let Some((to, place)) = to.and_then(|to| Some((to, place_of(self.floor, to)?))) else {
                continue;
            };
            let has_room = match usize::from(place.sheet) == index {
                true => open.has(cell.shifted(dx, dy)),
                false => self.fits(to),
            };
            if has_room {
                steps[direction] = place.sheet;
            }
        }
        Some(steps)
    }

    fn squeeze(&mut self, from: SpanRef<'a>, dx: i32, dy: i32) -> Option<SpanRef<'a>> {
        // An anchor is off the centre of a body of even size, so either way round may be a wall.
        let to = [(dx, 0), (0, dy)].into_iter().find_map(|(x, y)| {
            let beside = self.step(from, x, y)?;
            self.step(beside, dx - x, dy - y)
        });
        let (to, shape) = (to?, self.body.shape);
        let line = [shape.centre(), Vec2::new(dx as f32, dy as f32)];
        self.budget.spend(FIT_ROW_WORK * u32::from(shape.size));
        self.floor.clears_disc(from, line, shape.radius(), self.body.closed).then_some(to)
    }

    fn fits(&mut self, span: SpanRef<'a>) -> bool {
        self.budget.spend(FIT_ROW_WORK * u32::from(self.body.shape.size));
        self.body.fits(self.floor, span)
    }

    fn step(&mut self, from: SpanRef<'a>, dx: i32, dy: i32) -> Option<SpanRef<'a>> {
        self.budget.spend(STEP_WORK + STEP_SHEET_WORK * self.stacks[1][1].sheet_count() as u32);
        self.floor.step(from, dx, dy).filter(|span| span.is_open(self.body.closed))
    }
}
