//! What hides one from another in a tile, as workers are told it.

use npcgrid_protocol::occluders::{Gap, Occluders};
use npcgrid_protocol::tile::{Tile, TileAt};
use npcgrid_protocol::{Blob, Rect};

use super::floor::Floor;
use crate::ground::Ground;

impl Floor {
    /// Whether the solid cells of its tiles are square metres, and are just those that block sight.
    #[inline]
    pub(crate) fn has_plain_sight(&self) -> bool {
        !self.has_heights()
            && self.world.cells_per_metre == 1.0
            && (self.opaque & self.tiles().named_grounds()).is_empty()
    }

    /// The block of one tile.
    pub(crate) fn occluders(&self, at: TileAt) -> Blob {
        let (stack, headroom) = (self.stack(at), self.world.headroom.0);
        // Where there is no span, a cell hides at every height or at none.
        let opaque = match self.has_heights() {
            true => stack.first().cells_of(Ground::Unknown),
            false => stack.first().tile(self.opaque),
        };
        let clear = Tile { rows: opaque.rows.map(|row| !row) };
        let reliefs = Vec::from_iter(stack.sheets().filter_map(|sheet| sheet.relief()));
        Occluders::from_fn(headroom, |Rect { min, max }, gaps| {
            if reliefs.iter().all(|relief| relief.present().is_open(min, max)) {
                let is_air = opaque.is_open(min, max);
                gaps.extend(is_air.then_some(Gap::AIR));
                return is_air || clear.is_open(min, max);
            }
            if min == max {
                let start = gaps.len();
                gaps.extend(
                    stack.spans(min).map(|span| {
                        Gap::new(span.floor.0, self.lowest_view(&span).0, span.ceiling.0)
                    }),
                );
                gaps[start..].sort_unstable_by_key(|gap| gap.floor.get());
            }
            min == max
        })
    }
}
