//! The walls that a region's glimpse names, and the ground that those give away.

use npcgrid_protocol::field::{BlockGrid, Walls};
use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use npcgrid_protocol::{Blob, Rect, View};

use super::atlas::{Atlas, Window};
use super::survey::Survey;
use crate::world::{Area, Region, World};

#[derive(Debug, Default)]
pub(super) struct Scenery {
    pub(super) walls: Vec<Walls>,
    /// The blob of each of the walls.
    pub(super) blobs: Vec<Blob>,
    pub(super) grid: Option<BlockGrid>,
    pub(super) has_heights: bool,
}

impl Scenery {
    /// Becomes all that may hide the sources of `survey`, and returns what a glimpse of both shows.
    /// There is none while blocks are still being made.
    pub(super) fn list(
        &mut self,
        World { terrain, .. }: &World,
        atlas: &mut Atlas,
        region: &Region,
        survey: &Survey,
    ) -> Option<View> {
        self.walls.clear();
        self.blobs.clear();
        (self.grid, self.has_heights) = (None, false);
        let area = survey.area(&survey.subjects);
        // The search for sources rounds outwards.
        let (Area { min, max }, corner) = (area.grown(0.01), region.corner());
        let bodies = Rect { min: corner.moved(min).square(), max: corner.moved(max).square() };
        let mut ground = bodies.in_squares(TILE_SIDE).in_cells(TILE_SIDE);
        match terrain.layer(region.layer) {
            Some(floor) if floor.has_plain_sight() => {
                for [x, y] in area.tiles() {
                    let tile = TileAt { x: region.tile.x + x, y: region.tile.y + y };
                    if let Some(blob) = floor.stack(tile).blob() {
                        self.walls.push(Walls { tile: [x as i8, y as i8], blob: 0 });
                        self.blobs.push(blob.clone());
                    }
                }
            }
            Some(floor) => {
                let window = Window::new(floor, region, area, survey.range_metres);
                if !atlas.list((terrain, floor), window, &mut self.walls, &mut self.blobs) {
                    return None;
                }
                self.has_heights = floor.has_heights();
                let is_needed = self.has_heights || !self.walls.is_empty();
                self.grid = is_needed.then(|| window.grid(floor, region));
                ground = bodies.union(floor.world().squares_of(window.cells()));
            }
            None => {}
        }
        Some(View { layer: region.layer, ground, bodies })
    }

    /// About what it costs a worker to look for one source.
    pub(super) fn work_per_source(&self) -> usize {
        match self.grid {
            Some(_) => 80,
            None if self.walls.is_empty() => 1,
            None => 9,
        }
    }
}
