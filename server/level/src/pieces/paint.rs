//! Carries what a game has painted, and the doors that it has opened, over to a tile's next bake.

use std::sync::Arc;

use npcgrid_engine::rules::WorldRules;
use npcgrid_engine::terrain::{Heightfield, Span, Stack};

/// The `new` bake of a tile, with the changes that the game has made to the `old` one by `now`.
///
/// Paint stays where the floor is within a step of where it was, and is baked as the same ground.
pub(super) fn with_paint(
    new: &Arc<Stack>,
    [old, now]: [&Arc<Stack>; 2],
    world: &WorldRules,
) -> Arc<Stack> {
    if old == now || new.first().relief().is_none() {
        return Arc::clone(new);
    }
    let painted = Heightfield::from_fn(|cell, spans| {
        let start = spans.len();
        spans.extend(new.spans(cell));
        spans[start..].sort_unstable_by_key(|span| span.floor);
        // Painting leaves a tile's spans in their order.
        for (old, now) in old.spans(cell).zip(now.spans(cell)).filter(|(old, now)| old != now) {
            let is_same = |span: &&mut Span| {
                span.ground == old.ground && (span.floor.0 - old.floor.0).abs() <= world.climb.0
            };
            if let Some(span) = spans[start..].iter_mut().find(is_same) {
                span.ground = now.ground;
            }
        }
    });
    painted.map_or_else(|_| Arc::clone(new), |field| Arc::new(field.into_stack(world)))
}
