//! How the game's changes, and new settings, are applied to the world.

use npcgrid_protocol::Rect;
use npcgrid_protocol::field::{Drift, MAX_SIGHT_METRES};
use npcgrid_protocol::tile::TileAt;

use super::bodies::{DriftEstimator, Life, Mark};
use super::goals;
use super::npcs::Key;
use super::statuses::Status;
use super::{Body, Event, Leash, Listener, Npc, NpcGoal, World};
use crate::changes::{Changes, Detail};
use crate::columns::RowChange;
use crate::error::InputError;
use crate::noise::Noise;
use crate::point::Point;
use crate::position::{Layer, Position, STEP_METRES, Spot};
use crate::rules::{Kind, Role, Rulebook};
use crate::slot::Slot;

/// A move this much longer than an entity could have walked is a teleport.
const TELEPORT_METRES: f32 = 8.0;

impl World {
    /// Applies all of `changes`, or none.
    pub(crate) fn apply(
        &mut self,
        changes: &Changes,
        listener: &mut impl Listener,
    ) -> Result<(), InputError> {
        if !self.attachments.has_room_for(&self.bodies, changes) {
            return Err(InputError::TooMuchAttached);
        }
        self.admission.check(&self.rulebook, &mut self.bodies, changes)?;
        self.reorder(listener);
        let sounding = changes.noises.iter().filter(|_| !changes.despawns.is_empty());
        let former_makers =
            Vec::from_iter(sounding.map(|it| self.bodies.all[self.maker_of(it)].position));
        for &id in &changes.despawns {
            let slot = self.bodies.slot_of(id).expect("admission found each one, and once");
            self.despawn(slot, listener);
        }
        self.orders.begin_tick(changes.only_changed_orders);
        if changes.moved_as_ordered {
            self.reckon();
        }
        self.reserve(changes, listener);
        for &(id, kind, position) in &changes.spawns {
            self.spawn(id, kind, position, listener);
        }
        // From here on, an id with no slot is that of an entity which has just been despawned.
        let mut estimator = DriftEstimator::new(self.clock.stamp);
        for (row, &(id, position)) in changes.updates.iter().enumerate() {
            let slot = self.admission.rows[row].some().or_else(|| self.bodies.slot_of(id));
            let Some(slot) = slot else { continue };
            self.bodies.points[slot] = position;
            if !changes.moved_as_ordered || self.npc_in(slot).is_none() {
                self.update(slot, position, &mut estimator, listener);
            }
        }
        for place in (0..self.orders.slots.len()).take_while(|_| changes.moved_as_ordered) {
            let slot = self.orders.slots[place];
            self.update(slot, self.bodies.points[slot], &mut estimator, listener);
        }
        for &(id, detail) in &changes.details {
            let Some(slot) = self.bodies.slot_of(id) else { continue };
            self.detail(slot, detail, listener);
        }
        for &(id, piece) in &changes.gear {
            let Some(slot) = self.bodies.slot_of(id) else { continue };
            self.loadouts.equip(slot, piece, self.rulebook.world.unit);
        }
        for &(id, home) in &changes.homes {
            let Some(slot) = self.bodies.slot_of(id) else { continue };
            let (npc, here) = (self.index(slot), self.bodies.all[slot].position);
            let home = self.place(home, here);
            self.npcs.all[npc].set_home(home);
            listener.on_event(self, Event::HomeSet(slot));
        }
        for assignment in &changes.goals {
            let Some(slot) = self.bodies.slot_of(assignment.id) else { continue };
            self.assign(slot, assignment, &changes.patrol_points, listener);
        }
        let mut former = former_makers.into_iter();
        for noise in &changes.noises {
            self.make_noise(noise, former.next().unwrap_or_default(), listener);
        }
        for &(id, made) in &changes.moves {
            if let Some(player) = self.bodies.slot_of(id) {
                listener.on_event(self, Event::MoveMade { player, id, made });
            }
        }
        for (id, part) in &changes.attachments {
            let Some(slot) = self.bodies.slot_of(*id) else { continue };
            self.attachments.set(slot, &changes.attached_bytes[part.clone()]);
        }
        for job in &changes.jobs {
            listener.on_event(self, Event::JobSubmitted(job));
        }
        self.regions.sort(&self.bodies, self.clock.stamp);
        Ok(())
    }

    pub(crate) fn reload(&mut self, rulebook: Rulebook, listener: &mut impl Listener) {
        let previous = std::mem::replace(&mut self.rulebook, rulebook);
        (0..self.npcs.len()).for_each(|npc| _ = self.update_rule_mask(npc));
        listener.on_event(self, Event::Reloaded { previous: &previous });
        if previous.grounds != self.rulebook.grounds {
            for layer in Vec::from_iter(self.terrain.layers()) {
                listener.on_event(self, Event::TerrainEdited { layer, cells: Rect::EVERYWHERE });
            }
        }
    }

    /// Despawns every entity on `layer`, and gives their ids.
    pub(crate) fn empty_layer(&mut self, layer: Layer, listener: &mut impl Listener) -> Vec<u64> {
        let bodies = self.bodies.all.0.iter();
        let there = bodies.filter(|body| body.is_alive() && body.position.layer == layer);
        let ids = Vec::from_iter(there.map(|body| body.id));
        for slot in Vec::from_iter(ids.iter().filter_map(|&id| self.bodies.slot_of(id))) {
            self.despawn(slot, listener);
        }
        if !ids.is_empty() {
            self.orders.retain_changes(|id| self.bodies.slot_of(id).is_some());
            self.regions.sort(&self.bodies, self.clock.stamp);
        }
        ids
    }

    /// Each NPC's id, and where the game has it.
    pub(crate) fn npc_points(&self) -> impl Iterator<Item = (u64, Point)> {
        self.orders.slots.iter().map(|&slot| (self.bodies.all[slot].id, self.bodies.points[slot]))
    }

    /// Moves each NPC's point on by its order, in the game's own arithmetic, so that the two never
    /// drift apart. It stops at the edge of the world.
    fn reckon(&mut self) {
        let Self { rulebook, orders, bodies, .. } = self;
        for (order, &slot) in orders.all.iter().zip(&orders.slots) {
            let (plan, height) = bodies.points[slot].split(rulebook.world.up);
            let plan = [0, 1].map(|axis| plan[axis] + order.velocity[axis] * orders.held_seconds);
            let height = height.map(|it| it + order.vertical_speed * orders.held_seconds);
            let point = height.map_or(plan.into(), |it| rulebook.world.up.join(plan, it).into());
            if rulebook.world.holds(point) {
                bodies.points[slot] = point;
            }
        }
    }

    /// Makes room at once, so that a world that spawns in one batch wastes no memory.
    fn reserve(&mut self, changes: &Changes, listener: &mut impl Listener) {
        let roles = changes.spawns.iter().map(|&(_, kind, _)| self.rulebook.traits(kind).role);
        let npcs = roles.filter(|&role| role == Role::Npc).count();
        self.change_rows(RowChange::Reserve(npcs), listener);
        self.orders.all.reserve(npcs);
        self.bodies.reserve(changes.spawns.len());
    }

    fn change_rows(&mut self, change: RowChange, listener: &mut impl Listener) {
        change.apply_to_columns(&mut self.npcs.keys);
        change.apply_to_rows(&mut self.npcs.all);
        change.apply_to_rows(&mut self.orders.places);
        listener.on_event(self, Event::Rows(change));
    }

    pub(super) fn swap_npcs(&mut self, one: usize, other: usize, listener: &mut impl Listener) {
        self.bodies.marks[self.npcs.all[one].slot].npc = other as u32;
        self.bodies.marks[self.npcs.all[other].slot].npc = one as u32;
        self.change_rows(RowChange::Swap(one, other), listener);
    }

    fn despawn(&mut self, slot: Slot, listener: &mut impl Listener) {
        listener.on_event(self, Event::Despawning(slot));
        if let Some(npc) = self.npc_in(slot) {
            let bodies = &self.bodies;
            self.orders.remove(npc, |moved| bodies.marks[moved].npc as usize);
            self.swap_npcs(npc, self.npcs.len() - 1, listener);
            self.change_rows(RowChange::Pop, listener);
        }
        self.loadouts.clear(slot);
        self.statuses.clear(slot);
        self.guesses.clear(slot);
        self.audience.remove(slot);
        self.attachments.set(slot, &[]);
        self.regions.leave(self.bodies.marks[slot].region);
        self.bodies.remove(slot);
    }

    fn spawn(&mut self, id: u64, kind: Kind, point: Point, listener: &mut impl Listener) {
        let (position, has_height) = (self.place(point, Position::ORIGIN), point.has_height());
        self.has_heights |= has_height;
        let (since_tick, reported) = (self.clock.tick, self.clock.stamp);
        let (life, is_fallen) = (Life::Alive, false);
        let body = Body { id, position, tags: 0, since_tick, kind, life, is_fallen, has_height };
        let region = self.regions.enter(0, TileAt::of(position.square()), reported);
        let npc = self.npcs.len();
        let mark = Mark { region, npc: npc as u32, reported, kind, ..Mark::default() };
        let slot = self.bodies.insert(body, mark, point);
        if self.rulebook.traits(kind).role == Role::Npc {
            self.change_rows(RowChange::Push, listener);
            self.npcs.keys.set(npc, Key { slot, kind });
            self.npcs.all[npc] = Npc { slot, kind, home: position, ..Npc::default() };
            self.update_rule_mask(npc);
            self.orders.add(npc, slot, id);
            self.reordering.newcomers += 1;
        } else if self.rulebook.traits(kind).role == Role::Player {
            self.audience.add(slot);
        }
        listener.on_event(self, Event::Spawned(slot));
    }

    #[inline]
    fn update(
        &mut self,
        slot: Slot,
        point: Point,
        estimator: &mut DriftEstimator,
        listener: &mut impl Listener,
    ) {
        let position = self.step_to(point, self.bodies.all[slot].position);
        let (body, mark) = (&mut self.bodies.all[slot], &mut self.bodies.marks[slot]);
        let before = std::mem::replace(&mut body.position, position);
        body.has_height = point.has_height();
        self.has_heights |= body.has_height;
        if !position.shares_tile(before) {
            self.regions.leave(mark.region);
            let tile = TileAt::of(position.square());
            mark.region = self.regions.enter(position.layer, tile, self.clock.stamp);
            self.audience.note_arrival(slot);
        }
        self.bodies.spots[slot] = Spot::new(position);
        listener.on_move(slot, position);

        let steps = before.steps_to(position);
        if let Some(drift) = estimator.drift(steps, mark.reported) {
            (mark.drift, mark.reported) = (drift, self.clock.stamp);
        }
        if steps[0].abs() + steps[1].abs() > (TELEPORT_METRES / STEP_METRES) as i64 {
            let walkable = self.rulebook.traits(body.kind).speed * self.clock.last_dt.max(0.5);
            if before.to(position).length() > TELEPORT_METRES + walkable {
                self.jump(slot, listener);
            }
        } else if self.terrain.has_heights() {
            // No stair is so steep, so it has been put on another storey.
            let rise = before.height.to(position.height).abs() - 2.0 * before.to(position).length();
            if f64::from(rise) > self.rulebook.world.headroom.metres() {
                self.jump(slot, listener);
            }
        }
    }

    #[cold]
    fn jump(&mut self, slot: Slot, listener: &mut impl Listener) {
        self.bodies.all[slot].since_tick = self.clock.tick;
        self.bodies.marks[slot].drift = Drift::default();
        listener.on_event(self, Event::Jumped(slot));
    }

    fn detail(&mut self, slot: Slot, detail: Detail, listener: &mut impl Listener) {
        let (npc, status) = (self.npc_in(slot), self.statuses.of(slot));
        let body = &mut self.bodies.all[slot];
        match detail {
            Detail::Layer(layer) if layer != body.position.layer => {
                self.set_layer(slot, layer, listener);
            }
            Detail::Tag(tag, set) if (body.tags & tag.bit() != 0) != set => {
                body.tags ^= tag.bit();
                listener.on_event(self, Event::TagsChanged(slot));
            }
            Detail::Layer(_) | Detail::Tag(..) => {}
            Detail::Health(health) => {
                let lost = self.loadouts.health(slot) - health as f32;
                self.loadouts.set_health(slot, health as f32);
                let is_fallen = health as f32 == 0.0;
                if std::mem::replace(&mut body.is_fallen, is_fallen) != is_fallen {
                    listener.on_event(self, Event::FallenChanged(slot));
                }
                if lost > 0.0 {
                    let hit_points =
                        lost * self.loadouts.kit(&self.rulebook, &self.bodies, slot).hit_points;
                    listener.on_event(self, Event::Wounded { slot, hit_points });
                }
            }
            Detail::Attacker(attacker) => {
                let attacker = self.bodies.slot_of(attacker).filter(|&attacker| attacker != slot);
                let Some(attacker) = attacker else { return };
                if let Some(npc) = npc.map(|npc| &mut self.npcs.all[npc]) {
                    (npc.attacker, npc.attacked) = (attacker, self.clock.stamp);
                }
                listener.on_event(self, Event::Attacked { victim: slot, attacker });
            }
            Detail::Visibility(fraction) => {
                if self.statuses.set(slot, Status { visibility: fraction as f32, ..status }) {
                    listener.on_event(self, Event::VisibilityChanged(slot));
                }
            }
            Detail::Speed(factor) => {
                if self.statuses.set(slot, Status { speed_factor: factor as f32, ..status }) {
                    listener.on_event(self, Event::SpeedChanged(slot));
                }
            }
            Detail::Facing(heading) => {
                let Some(heading) = goals::direction(heading) else { return };
                listener.on_event(self, Event::Faced { slot, heading });
            }
            Detail::Threat(enemy, amount) => {
                let Some(enemy) = self.bodies.slot_of(enemy) else { return };
                listener
                    .on_event(self, Event::ThreatAdded { npc: slot, enemy, amount: amount as f32 });
            }
            Detail::ForcedTarget(target, seconds) => {
                let Some(target) = self.bodies.slot_of(target) else { return };
                let seconds = seconds as f32;
                listener.on_event(self, Event::TargetForced { npc: slot, target, seconds });
            }
            Detail::Strategy(strategy) => {
                listener.on_event(self, Event::StrategySet { npc: slot, strategy });
            }
            Detail::ActionEnd => listener.on_event(self, Event::ActionEnded(slot)),
        }
        if npc.is_some_and(|npc| self.update_rule_mask(npc)) {
            listener.on_event(self, Event::RuleMaskChanged(slot));
        }
    }

    /// Returns whether it has changed.
    fn update_rule_mask(&mut self, npc: usize) -> bool {
        let npc = &mut self.npcs.all[npc];
        let (health, tags) = (self.loadouts.health(npc.slot), self.bodies.all[npc.slot].tags);
        let rule_mask = self.rulebook.traits(npc.kind).influences.rule_mask(health, tags);
        std::mem::replace(&mut npc.rule_mask, rule_mask) != rule_mask
    }

    fn set_layer(&mut self, slot: Slot, layer: Layer, listener: &mut impl Listener) {
        let Body { position, has_height, .. } = self.bodies.all[slot];
        let hop = self.npc_in(slot).and_then(|npc| self.npcs.all[npc].crossing().copied());
        let exit = hop.map(|hop| hop.to).filter(|exit| exit.layer == layer);
        let position = match has_height {
            true => position.on(layer),
            false => self.landed(position.on(layer).at_height(exit.unwrap_or_default().height)),
        };
        let mark = &mut self.bodies.marks[slot];
        self.regions.leave(mark.region);
        mark.region = self.regions.enter(layer, TileAt::of(position.square()), self.clock.stamp);
        self.audience.note_arrival(slot);
        (self.bodies.all[slot].position, self.bodies.spots[slot]) = (position, Spot::new(position));
        listener.on_move(slot, position);
        let npc = self.npc_in(slot).map(|npc| &mut self.npcs.all[npc]);
        if let Some(npc) = npc.filter(|_| exit.is_none()) {
            (npc.home, npc.leash, npc.passage) = (position, Leash::Slack, None);
            if let (NpcGoal::Point(goal), false) = (&mut npc.goal, npc.goal_has_layer) {
                goal.layer = layer;
            }
        }
        self.jump(slot, listener);
    }

    fn maker_of(&self, noise: &Noise) -> Slot {
        noise.maker.and_then(|id| self.bodies.slot_of(id)).unwrap_or_default()
    }

    /// `former` is where its maker was before the batch, in case that has despawned it.
    fn make_noise(&mut self, noise: &Noise, former: Position, listener: &mut impl Listener) {
        let maker = self.maker_of(noise);
        let near = maker.some().map_or(former, |it| self.bodies.all[it].position);
        let place = self.place(noise.point, near.on(noise.layer.unwrap_or(near.layer)));
        let metres = ((noise.range / self.rulebook.world.unit) as f32).min(MAX_SIGHT_METRES);
        listener.on_event(self, Event::Noise { place, metres, maker });
    }
}
