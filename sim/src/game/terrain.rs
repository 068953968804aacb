//! The game's own idea of where the walls are.

use std::path::Path;

use anyhow::{Context, Result};
use npcgrid::{Ground, LevelFile, LevelFormat, Map, Settings};

use super::point::{Cell, Point, cell_of};

/// A rectangle of open and blocked cells. All outside it is blocked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Terrain {
    size: [i32; 2],
    open: Vec<bool>,
}

impl Terrain {
    /// A terrain of `[columns, rows]` that is open where `is_open` says.
    pub fn from_fn(size: [u16; 2], is_open: impl FnMut(Cell) -> bool) -> Self {
        let size = size.map(i32::from);
        Self { size, open: cells(size).map(is_open).collect() }
    }

    /// Reads a Tiled map, or a Moving AI one by any name.
    pub fn load(path: &Path) -> Result<Self> {
        let map = match LevelFormat::of(path) {
            Ok(LevelFormat::MovingAi) => Map::load(path)?,
            Ok(_) => {
                let file = LevelFile::load(path, &Settings::from_toml("")?)?;
                let refusal =
                    || format!("{} is a mesh, which only the demo's hunt plays on", path.display());
                file.map().with_context(refusal)?.0.clone()
            }
            Err(unknown) => Map::load(path).context(unknown)?,
        };
        let size = [map.width().try_into()?, map.height().try_into()?];
        Ok(Self::from_fn(size, |[x, y]| map.ground(x as u32, y as u32) == Ground::Open))
    }

    /// The same terrain, as the library takes it.
    pub fn to_map(&self) -> Result<Map> {
        let [width, height] = self.size.map(i32::unsigned_abs);
        Ok(Map::from_fn(width, height, |x, y| {
            if self.is_open([x as i32, y as i32]) { Ground::Open } else { Ground::Blocked }
        })?)
    }

    /// The number of columns and of rows.
    pub fn size(&self) -> [i32; 2] {
        self.size
    }

    fn index(&self, [x, y]: Cell) -> Option<usize> {
        let [width, height] = self.size;
        let inside = (0..width).contains(&x) && (0..height).contains(&y);
        inside.then(|| y as usize * width as usize + x as usize)
    }

    /// Whether a body may stand in `cell`.
    pub fn is_open(&self, cell: Cell) -> bool {
        self.index(cell).is_some_and(|index| self.open[index])
    }

    /// Opens or blocks a cell. One outside the terrain stays blocked.
    pub fn set(&mut self, cell: Cell, is_open: bool) {
        if let Some(index) = self.index(cell) {
            self.open[index] = is_open;
        }
    }

    /// Whether the straight path between two finite points enters no blocked cell after its first.
    ///
    /// A path may graze a corner, but not slip between two blocked cells that meet at one.
    pub fn is_clear(&self, from: Point, to: Point) -> bool {
        let (mut cell, last) = (cell_of(from), cell_of(to));
        let step = [0, 1].map(|axis| last[axis].cmp(&cell[axis]) as i32);
        while cell != last {
            // How far along the path it leaves this cell's column, and its row.
            let [leaves_x, leaves_y] = [0, 1].map(|axis| {
                let edge = f64::from(cell[axis]) + f64::from(step[axis] > 0);
                let crosses = cell[axis] != last[axis];
                if crosses { (edge - from[axis]) / (to[axis] - from[axis]) } else { f64::INFINITY }
            });
            let [x, y] = cell;
            let [next_x, next_y] = [x + step[0], y + step[1]];
            cell = if leaves_x < leaves_y {
                [next_x, y]
            } else if leaves_y < leaves_x {
                [x, next_y]
            } else if self.is_open([next_x, y]) || self.is_open([x, next_y]) {
                [next_x, next_y]
            } else {
                return false;
            };
            if !self.is_open(cell) {
                return false;
            }
        }
        true
    }

    /// The cells of the largest region in which each can be reached from all the others.
    pub fn main_region(&self) -> Vec<Cell> {
        let mut unvisited = self.open.clone();
        let mut visit =
            |cell: &Cell| self.index(*cell).is_some_and(|at| std::mem::take(&mut unvisited[at]));
        let mut largest = Vec::new();
        for start in cells(self.size) {
            let mut region = Vec::from_iter(Some(start).filter(&mut visit));
            let mut done = 0;
            while let Some(&[x, y]) = region.get(done) {
                let sides = [[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]];
                region.extend(sides.into_iter().filter(&mut visit));
                done += 1;
            }
            if region.len() > largest.len() {
                largest = region;
            }
        }
        largest
    }
}

/// The open cells round `cell` that a step reaches without cutting a corner, each with the cost of
/// a straight or of a diagonal step. With no terrain all are open.
pub fn steps_from(
    terrain: Option<&Terrain>,
    [x, y]: Cell,
    [straight, diagonal]: [u32; 2],
) -> impl Iterator<Item = (Cell, u32)> + use<'_> {
    let is_open = move |cell| terrain.is_none_or(|terrain| terrain.is_open(cell));
    let around = (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (dx, dy)));
    around
        .filter(move |&(dx, dy)| {
            [[x + dx, y + dy], [x + dx, y], [x, y + dy]].into_iter().all(is_open)
        })
        .map(move |(dx, dy)| ([x + dx, y + dy], if dx * dy == 0 { straight } else { diagonal }))
}

fn cells([width, height]: [i32; 2]) -> impl Iterator<Item = Cell> {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;
    use crate::game::point::along;

    fn drawn(rows: &[&str]) -> Terrain {
        let size = [rows[0].len() as u16, rows.len() as u16];
        Terrain::from_fn(size, |[x, y]| rows[y as usize].as_bytes()[x as usize] == b'.')
    }

    #[test]
    fn a_path_is_clear_when_every_point_on_it_is() {
        let mut random = Random::new(5);
        let terrain = Terrain::from_fn([12, 12], |_| random.chance(0.85));
        let mut clear = 0;
        for _ in 0..400 {
            let [from, to] = [(); 2].map(|()| random.point(-0.5..12.5));
            let mut cells = (0..=20_000).map(|i| cell_of(along(from, to, f64::from(i) / 20_000.0)));
            let sampled = cells.all(|cell| cell == cell_of(from) || terrain.is_open(cell));
            assert_eq!(terrain.is_clear(from, to), sampled, "from {from:?} to {to:?}");
            clear += usize::from(sampled);
        }
        assert!((40..360).contains(&clear), "both answers were tried");
    }

    #[test]
    fn a_path_may_graze_one_corner_but_not_two() {
        assert!(drawn(&[".#", ".."]).is_clear([0.5, 0.5], [1.5, 1.5]));
        assert!(!drawn(&[".#", "#."]).is_clear([0.5, 0.5], [1.5, 1.5]));
    }

    #[test]
    fn a_path_off_the_map_is_blocked_however_far_it_goes() {
        assert!(!drawn(&[".."]).is_clear([0.5, 0.5], [-1e300, 1e300]));
    }

    #[test]
    fn the_main_region_does_not_reach_across_corners() {
        let mut region = drawn(&["..#.", "##..", ".##."]).main_region();
        region.sort_unstable();
        assert_eq!(region, [[2, 1], [3, 0], [3, 1], [3, 2]]);
    }
}
