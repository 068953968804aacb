//! How the game's changes, and new settings, are applied to the world.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;
use npcgrid_protocol::tile::TileAt;

use super::bodies::{Life, Mark, Speedometer};
use super::{Aim, Body, Chore, Mind, Slot, World};
use crate::changes::{Changes, Detail, Goal};
use crate::columns::Columnar;
use crate::error::InputError;
use crate::field::Advice;
use crate::pack;
use crate::position::{Layer, Position, STEP_METRES, Spot};
use crate::rules::{Kind, Role, Rulebook};
use crate::steer::{Leash, Neighbours, Resolve};

/// A move this much longer than an entity could have walked is a teleport.
const TELEPORT_METRES: f32 = 8.0;
/// An entity that appears or changes brings forward the advice of NPCs this close.
const NEWCOMER_METRES: f32 = 16.0;

impl World {
    /// Applies all of `changes`, or none.
    pub(crate) fn apply(&mut self, changes: &Changes) -> Result<(), InputError> {
        self.admission.check(&self.rulebook, &mut self.bodies, changes)?;
        self.tidy();
        for &id in &changes.despawns {
            self.despawn(self.bodies.slot_of(id).expect("admission found each one, and once"));
        }
        self.reserve(changes);
        for &(id, kind, position) in &changes.spawns {
            self.spawn(id, kind, self.position(position));
        }
        // From here on, an id with no slot is that of an entity which has just been despawned.
        let mut speedometer = Speedometer::new(self.clock.stamp);
        for (row, &(id, position)) in changes.updates.iter().enumerate() {
            let slot = self.admission.rows[row].some().or_else(|| self.bodies.slot_of(id));
            let Some(slot) = slot else { continue };
            self.update(slot, self.position(position), &mut speedometer);
        }
        for &(id, detail) in &changes.details {
            let Some(slot) = self.bodies.slot_of(id) else { continue };
            self.detail(slot, detail);
        }
        for &(id, piece) in &changes.gear {
            let Some(slot) = self.bodies.slot_of(id) else { continue };
            self.armoury.equip(slot, piece, self.rulebook.unit);
        }
        for &(id, home) in &changes.homes {
            let Some(slot) = self.bodies.slot_of(id) else { continue };
            let npc = self.bodies.marks[slot].npc as usize;
            self.npcs.rouse(npc);
            self.npcs.memories[npc].home = self.position(home);
        }
        for &(id, goal) in &changes.goals {
            let Some(slot) = self.bodies.slot_of(id) else { continue };
            self.set_goal(slot, goal);
        }
        self.regions.sort(&self.bodies, self.clock.stamp);
        Ok(())
    }

    /// Near sources follow the new rules at once, and the far field with its next advice.
    pub(crate) fn reload(&mut self, rulebook: Rulebook) {
        let old = std::mem::replace(&mut self.rulebook, rulebook);
        for npc in 0..self.npcs.len() {
            self.npcs.rouse(npc);
            let mind = &mut self.npcs.minds[npc];
            let (slot, traits) = (mind.slot, self.rulebook.traits(mind.kind));
            mind.mood =
                traits.influences.mood(self.armoury.health(slot), self.bodies.all[slot].tags);
            let is_freed = traits.leash.is_none() && mind.leash != Leash::Slack;
            if is_freed {
                (mind.leash, mind.arrived) = (Leash::Slack, false);
            }
            // Only those with bodies have their lists made afresh.
            if !traits.has_body() {
                self.npcs.neighbours.set(npc, Neighbours::default());
            }
            if is_freed || traits.radius != old.traits(mind.kind).radius {
                self.forget_course(slot);
            }
            self.reweigh(npc);
            self.note_special(npc);
        }
        self.regions.stir_all();
        pack::note_reload(self);
        self.bindings.reload(&self.rulebook, &self.bodies);
    }

    #[inline]
    fn position(&self, [x, y]: [f64; 2]) -> Position {
        let unit = self.rulebook.unit;
        Position::of_checked(if unit == 1.0 { [x, y] } else { [x / unit, y / unit] })
    }

    /// Makes room at once, so that a world that spawns in one batch wastes no memory.
    fn reserve(&mut self, changes: &Changes) {
        let roles = changes.spawns.iter().map(|&(_, kind, _)| self.rulebook.traits(kind).role);
        self.npcs.reserve(roles.filter(|&role| role == Role::Npc).count());
        self.bodies.reserve(changes.spawns.len());
    }

    fn despawn(&mut self, slot: Slot) {
        pack::note_despawn(self, slot);
        if let Some(npc) = self.npc_in(slot) {
            self.router.forget(slot.0);
            self.npcs.remove(npc, &mut self.bodies);
        }
        self.bindings.despawned(slot, self.rulebook.traits(self.bodies.all[slot].kind).role);
        self.armoury.vacate(slot);
        self.regions.leave(self.bodies.marks[slot].region);
        self.bodies.remove(slot);
    }

    fn spawn(&mut self, id: u64, kind: Kind, position: Position) {
        let (since_tick, reported) = (self.clock.tick, self.clock.stamp);
        let (life, is_fallen) = (Life::Alive, false);
        let body = Body { id, position, tags: 0, since_tick, layer: 0, kind, life, is_fallen };
        let region = self.regions.enter(0, TileAt::of(position.cell()));
        let npc = self.npcs.len() as u32;
        let slot =
            self.bodies.insert(body, Mark { region, npc, reported, kind, ..Mark::default() });
        let traits = self.rulebook.traits(kind);
        if traits.role == Role::Npc {
            let mood = traits.influences.mood(1.0, 0);
            let needs_advice = traits.influences.feels(mood);
            let mind = Mind { slot, kind, mood, needs_advice, ..Mind::default() };
            self.npcs.push(id, mind, position);
            self.tidying.newcomers += 1;
        }
        self.bindings.index(slot, &body, &self.rulebook);
        self.announce(slot);
    }

    #[inline]
    fn update(&mut self, slot: Slot, position: Position, speedometer: &mut Speedometer) {
        let (body, mark) = (&mut self.bodies.all[slot], &mut self.bodies.marks[slot]);
        let before = std::mem::replace(&mut body.position, position);
        if !position.shares_tile(before) {
            self.regions.leave(mark.region);
            mark.region = self.regions.enter(body.layer, TileAt::of(position.cell()));
        }
        self.bodies.spots[slot] = Spot::new(position, body.layer);
        self.bindings.moved(slot, body.layer, position);

        let steps = before.steps_to(position);
        if let Some(drift) = speedometer.drift(steps, mark.reported) {
            (mark.drift, mark.reported) = (drift, self.clock.stamp);
        }
        if steps[0].abs() + steps[1].abs() > (TELEPORT_METRES / STEP_METRES) as i64 {
            let walkable = self.rulebook.traits(body.kind).speed * self.clock.last_dt.max(0.5);
            if before.to(position).length() > TELEPORT_METRES + walkable {
                self.jump(slot);
            }
        }
    }

    /// Drops all that was known about the surroundings of an entity that is suddenly elsewhere.
    #[cold]
    fn jump(&mut self, slot: Slot) {
        self.bodies.all[slot].since_tick = self.clock.tick;
        self.bodies.marks[slot].drift = Drift::default();
        if let Some(npc) = self.npc_in(slot) {
            self.npcs.rouse(npc);
            self.npcs.advice.set(npc, Advice::default());
            let mind = &mut self.npcs.minds[npc];
            (mind.arrived, mind.instinct, mind.resolve) = (false, Slot::NOBODY, Resolve::default());
            self.forget_course(slot);
        }
        pack::note_jump(self, slot);
        self.announce(slot);
    }

    fn announce(&mut self, slot: Slot) {
        let Body { layer, position, .. } = self.bodies.all[slot];
        self.regions.stir_around(Chore::Field, layer, position, NEWCOMER_METRES);
        self.regions.stir_around(Chore::Neighbours, layer, position, 0.0);
        if self.rulebook.has_packs {
            self.regions.stir_around(Chore::Packs, layer, position, 0.0);
        }
    }

    fn detail(&mut self, slot: Slot, detail: Detail) {
        let npc = self.npc_in(slot);
        match detail {
            Detail::Layer(layer) => self.set_layer(slot, layer),
            Detail::Tag(tag, set) => {
                let tags = &mut self.bodies.all[slot].tags;
                if (*tags & tag.bit() != 0) != set {
                    *tags ^= tag.bit();
                    self.announce(slot);
                }
            }
            Detail::Health(health) => {
                self.armoury.set_health(slot, health as f32);
                self.set_fallen(slot, health as f32 == 0.0);
            }
            Detail::Attacker(attacker) => {
                let Some(attacker) = self.bodies.slot_of(attacker) else { return };
                self.bindings.struck(slot, attacker);
                pack::note_attack(self, slot, attacker);
                if let Some(npc) = npc.filter(|_| attacker != slot) {
                    self.npcs.rouse(npc);
                    self.npcs.minds[npc].attacker = attacker;
                    self.npcs.memories[npc].attacked = self.clock.stamp;
                }
            }
        }
        if let Some(npc) = npc {
            self.reconsider_mood(slot, npc);
            self.note_special(npc);
        }
    }

    /// To bindings and packs, a player with no health is gone until it has some again.
    fn set_fallen(&mut self, slot: Slot, is_fallen: bool) {
        let body = &mut self.bodies.all[slot];
        if body.is_fallen != is_fallen && self.rulebook.traits(body.kind).role == Role::Player {
            body.is_fallen = is_fallen;
            self.bindings.despawned(slot, Role::Player);
            self.bindings.index(slot, body, &self.rulebook);
            pack::note_departure(self, slot);
        }
    }

    /// Near sources follow a new mood at once; the far field must wait for advice.
    fn reconsider_mood(&mut self, slot: Slot, npc: usize) {
        let (body, mind) = (&self.bodies.all[slot], &mut self.npcs.minds[npc]);
        let influences = &self.rulebook.traits(body.kind).influences;
        let mood = influences.mood(self.armoury.health(slot), body.tags);
        if mood != mind.mood {
            mind.mood = mood;
            self.regions.stir_around(Chore::Field, body.layer, body.position, 0.0);
            self.npcs.rouse(npc);
            self.reweigh(npc);
        }
    }

    fn reweigh(&mut self, npc: usize) {
        let Mind { kind, mood, .. } = self.npcs.minds[npc];
        let influences = &self.rulebook.traits(kind).influences;
        let ruling = |source: Slot| influences.ruling(mood, self.bodies.all[source].looks());
        self.npcs.advice.set(npc, self.npcs.advice.get(npc).reweighed(ruling));
    }

    /// Has the field leave out a new goal or attacker from this tick on.
    fn note_special(&mut self, npc: usize) {
        let mind = &self.npcs.minds[npc];
        let special = mind.special(self.rulebook.traits(mind.kind), &self.bodies);
        let (helms, lane) = self.npcs.helms.lane(npc);
        special.put(&mut helms.special, lane);
    }

    fn set_layer(&mut self, slot: Slot, layer: Layer) {
        let (body, mark) = (&mut self.bodies.all[slot], &mut self.bodies.marks[slot]);
        if std::mem::replace(&mut body.layer, layer) == layer {
            return;
        }
        let position = body.position;
        self.regions.leave(mark.region);
        mark.region = self.regions.enter(layer, TileAt::of(position.cell()));
        self.bodies.spots[slot] = Spot::new(position, layer);
        self.bindings.moved(slot, layer, position);
        if let Some(npc) = self.npc_in(slot) {
            (self.npcs.memories[npc].home, self.npcs.minds[npc].leash) = (position, Leash::Slack);
        }
        self.jump(slot);
    }

    fn set_goal(&mut self, slot: Slot, goal: Goal) {
        let aim = match goal {
            Goal::None => Aim::None,
            Goal::Point(point) => Aim::Point(self.position(point)),
            Goal::Entity(id) => self.bodies.slot_of(id).map_or(Aim::None, Aim::Entity),
            Goal::Heading([x, y]) => {
                let longest = x.abs().max(y.abs());
                let scaled = Vec2::new((x / longest) as f32, (y / longest) as f32);
                scaled.direction().map_or(Aim::None, Aim::Heading)
            }
        };
        if aim != Aim::None {
            pack::note_goal(self, slot);
        }
        let npc = self.bodies.marks[slot].npc as usize;
        if self.npcs.minds[npc].aim == aim {
            return;
        }
        self.npcs.rouse(npc);
        let mind = &mut self.npcs.minds[npc];
        // A game that steers by points or headings sends a slightly different one on each tick.
        let continues = match (std::mem::replace(&mut mind.aim, aim), aim) {
            (Aim::Point(old), Aim::Point(new)) => {
                mind.arrived &= old == new;
                old.to(new).length() < 2.0
            }
            (Aim::Heading(_), Aim::Heading(_)) => true,
            (old, new) => old == new,
        };
        if !continues && mind.leash != Leash::Returning {
            (mind.arrived, mind.resolve) = (false, Resolve::default());
            // A goal close to the last one is served by the same route, and the course can tell.
            match (aim, &mut self.npcs.memories[npc].course) {
                (Aim::Point(_) | Aim::Entity(_), Some(course)) => course.doubt(&self.clock),
                _ => self.forget_course(slot),
            }
        }
        self.note_special(npc);
    }
}
