//! The last pass: the vertical speed that keeps each NPC on its floor.

use super::Steering;
use crate::world::World;

impl Steering {
    /// Completes the orders of the NPCs that the game reports with three numbers.
    pub(crate) fn follow_floors(&self, world: &mut World) {
        let World { rulebook, clock, terrain, bodies, npcs, orders, has_heights: true, .. } = world
        else {
            return;
        };
        for index in 0..npcs.len() {
            let body = &bodies.all[npcs.keys.get(index).slot];
            let step = self.store.kinematics.get(index).velocity * clock.dt;
            let floor = terrain.layer(body.position.layer);
            // It aims for the floor itself, so that errors do not add up. One that stands is left be.
            let rise = floor
                .filter(|_| body.has_height && step != Default::default())
                .map(|floor| body.position.height.to(floor.moved(body.position, step).height));
            let order = orders.get_mut(index);
            order.up = body.has_height.then_some(rulebook.world.up);
            order.vertical_speed =
                rise.map_or(0.0, |rise| f64::from(rise / clock.dt) * rulebook.world.unit);
        }
    }
}
