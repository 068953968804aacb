//! Tells a cell that is walled in from one whose way out leaves the window.

use npcgrid_protocol::route::spread;
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, Rect};

use super::window_map::{WindowMap, within_tile};

const STRIP_WORK: u32 = 30;

/// What floods have found in one row of one tile.
#[derive(Debug, Clone, Copy, Default)]
struct Row {
    flooded: u64,
    /// The flooded cells from which the edge of the window can be reached.
    escaping: u64,
}

/// Floods the open cells, up to 64 at a time, and none of them twice in a job.
#[derive(Debug, Default)]
pub struct Pockets {
    /// By the grid's row index.
    rows: Vec<Row>,
    /// The present flood: the first cell of a tile's row, and which of its cells were reached.
    strips: Vec<(Cell, u64)>,
    pub work: u32,
}

impl Pockets {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.work = 0;
    }

    /// The bounds of the pocket that holds an open cell, unless it reaches the edge of the window.
    /// Of a pocket that an earlier call has given, it gives only the cell.
    pub fn round(&mut self, grid: &mut WindowMap, cell: Cell) -> Option<Rect> {
        self.strips.clear();
        let (inner, mut bounds) = (grid.cells().grown(-1), Rect::at(cell));
        let x = within_tile(cell.x);
        let mut escapes = self.flood(grid, cell.shifted(-(x as i32), 0), 1 << x);
        let mut done = 0;
        while !escapes && let Some(&(first, cells)) = self.strips.get(done) {
            let [min, max] =
                [cells.trailing_zeros(), cells.ilog2()].map(|x| first.shifted(x as i32, 0));
            bounds = bounds.union(Rect { min, max });
            escapes = !(inner.contains(min) && inner.contains(max))
                || self.flood(grid, first.shifted(0, -1), cells)
                || self.flood(grid, first.shifted(0, 1), cells)
                || self.flood(grid, first.shifted(-TILE_SIDE, 0), cells << 63)
                || self.flood(grid, first.shifted(TILE_SIDE, 0), cells >> 63);
            done += 1;
        }
        self.work += STRIP_WORK * self.strips.len() as u32;
        if escapes {
            for &(first, cells) in &self.strips {
                self.rows[grid.row_index(first)].escaping |= cells;
            }
        }
        (!escapes).then_some(bounds)
    }

    /// Spreads from `seeds` along one row of a tile, and tells whether they are known to escape.
    fn flood(&mut self, grid: &mut WindowMap, first: Cell, seeds: u64) -> bool {
        let open = !grid.row(first);
        if seeds & open == 0 {
            return false;
        }
        let index = grid.row_index(first);
        self.rows.resize(self.rows.len().max(index + 1), Row::default());
        let row = &mut self.rows[index];
        let fresh = seeds & open & !row.flooded;
        if fresh != 0 {
            let cells = spread(fresh, open);
            row.flooded |= cells;
            self.strips.push((first, cells));
        }
        seeds & row.escaping != 0
    }
}
