//! Bindings: teams of NPCs that fight as one, and the bookkeeping behind them.
//!
//! Updates come in three kinds. Deaths and blows are **eager**. Couplings are **lazy**
//! ([`sightings`]). A binding's players, score and validity are **sampled** ([`review`]). Who
//! should be in it is asked of the advisor ([`glimpse`], [`advice`]), and settled by a
//! [`local`] rule when no answer comes.

mod advice;
mod anchors;
mod glimpse;
mod local;
mod review;
mod roster;
pub mod sightings;
mod tactic;
mod view;

use std::time::Duration;

use npcgrid_protocol::{JobId, Outcome, Vec2};

use self::glimpse::Inquiries;
use self::review::Scratch;
use self::roster::{Combatant, Fight, Roster};
use self::sightings::{Side, Sightings};
pub(crate) use self::tactic::Tactic;
pub use self::view::{Member, Team};
use crate::clock::Clock;
use crate::outbox::Outbox;
use crate::position::{Layer, Position};
use crate::rules::{BindingRules, Fights, Method, Mode, Role, Rulebook};
use crate::world::{Armed, Armoury, Bodies, Body, Mind, Npcs, Slot, World};

#[derive(Debug, Default)]
pub(crate) struct Bindings {
    /// Whether any kind fights. If none does, nothing is kept.
    is_on: bool,
    sightings: Sightings,
    roster: Roster,
    /// This tick's, each as its victim and its attacker.
    blows: Vec<[Slot; 2]>,
    has_lost_players: bool,
    scratch: Scratch,
    inquiries: Inquiries,
}

/// The rest of the world, as bindings read it.
#[derive(Clone, Copy)]
pub(crate) struct Arena<'a> {
    pub(crate) rulebook: &'a Rulebook,
    pub(crate) clock: &'a Clock,
    pub(crate) bodies: &'a Bodies,
    pub(crate) armoury: &'a Armoury,
}

/// Bindings at work on a world.
struct Clerk<'a> {
    arena: Arena<'a>,
    rules: &'a BindingRules,
    npcs: &'a mut Npcs,
    sightings: &'a mut Sightings,
    roster: &'a mut Roster,
    scratch: &'a mut Scratch,
}

impl Bindings {
    pub(crate) fn new(rulebook: &Rulebook) -> Self {
        let fighters = rulebook.kinds.iter().filter(|traits| traits.fights != Fights::Never);
        let sight = fighters.map(|traits| traits.sight).reduce(f32::max);
        let sightings = Sightings::new(rulebook.bindings.cover_metres, sight.unwrap_or(0.0));
        Self { is_on: sight.is_some(), sightings, ..Self::default() }
    }

    /// Indexes everyone again under new rules. Fights go on, without those who no longer fight.
    pub(crate) fn reload(&mut self, rulebook: &Rulebook, bodies: &Bodies) {
        let fresh = Self::new(rulebook);
        (self.is_on, self.sightings) = (fresh.is_on, fresh.sightings);
        for (slot, body) in (0..).map(Slot).zip(&bodies.all.0).filter(|(_, body)| body.is_alive()) {
            self.index(slot, body, rulebook);
        }
        let keeps_teams = self.is_on && rulebook.bindings.method != Method::Lone;
        for seat in self.roster.seats() {
            self.roster[seat].review_seconds = 0.0;
            if !keeps_teams && self.roster[seat].id.is_some() {
                self.roster.release(seat);
            }
        }
        let known = (0..self.roster.combatants.0.len() as u32).map(Slot).zip(&bodies.all.0);
        for (npc, body) in known.filter(|(_, body)| body.is_alive()) {
            let traits = rulebook.traits(body.kind);
            if traits.role != Role::Npc {
                continue;
            }
            let threat = self.is_on.then(|| self.sightings.refine(npc.0)).flatten();
            self.roster.combatants[npc].threat = threat.map_or(Slot::NOBODY, Slot);
            if traits.fights == Fights::Never || self.roster.combatants[npc].seat.is_none() {
                self.roster.leave(npc);
            }
        }
    }

    /// Takes in an entity that has spawned.
    #[inline]
    pub(crate) fn index(&mut self, slot: Slot, body: &Body, rulebook: &Rulebook) {
        if !self.is_on {
            return;
        }
        let combatants = &mut self.roster.combatants.0;
        combatants.resize(combatants.len().max(slot.0 as usize + 1), Combatant::default());
        let traits = rulebook.traits(body.kind);
        let side = match (traits.role, traits.fights) {
            (Role::Player, _) if body.is_fallen => Side::Neither,
            (Role::Player, _) => Side::Player,
            (_, Fights::Never) => Side::Neither,
            _ => Side::Npc(traits.sight),
        };
        self.sightings.insert(slot.0, side, body.layer, body.position);
    }

    #[inline]
    pub(crate) fn moved(&mut self, slot: Slot, layer: Layer, position: Position) {
        self.sightings.report(slot.0, layer, position);
    }

    pub(crate) fn despawned(&mut self, slot: Slot, role: Role) {
        if self.roster.combatants.0.len() <= slot.0 as usize {
            return;
        }
        self.sightings.remove(slot.0);
        match role {
            Role::Npc => self.roster.leave(slot),
            Role::Player => self.has_lost_players = true,
            Role::Item => {}
        }
        self.roster.combatants[slot] = Combatant::default();
    }

    pub(crate) fn struck(&mut self, victim: Slot, attacker: Slot) {
        if self.is_on {
            self.blows.push([victim, attacker]);
        }
    }

    /// Whether `job` is one of theirs that has not ended.
    pub(crate) fn awaits(&self, job: JobId) -> bool {
        self.inquiries.awaits(job)
    }

    /// Has bindings ask again whose plan is no longer believed, and opens those whose choice of
    /// members is not.
    pub(crate) fn revoke(&mut self, is_revoked: impl Fn(JobId) -> bool) {
        for seat in self.roster.seats() {
            let fight = &mut self.roster[seat].fight;
            fight.sized_by.take_if(|job| is_revoked(*job));
            let has_lost_rally = fight.rallied_by.take_if(|job| is_revoked(*job)).is_some();
            if fight.advice.take_if(|(job, ..)| has_lost_rally || is_revoked(*job)).is_some() {
                (fight.has_failed, fight.asked) = (true, None);
            }
        }
    }
}

/// A tick's bookkeeping, once the game's changes are in.
pub(crate) fn think(world: &mut World, outbox: &mut Outbox) {
    if !world.bindings.is_on {
        return;
    }
    let has_lost_players = std::mem::take(&mut world.bindings.has_lost_players);
    let (mut clerk, blows, inquiries) = Clerk::of(world);
    if has_lost_players {
        clerk.bury_players();
    }
    clerk.look_round();
    blows.drain(..).for_each(|[victim, attacker]| clerk.answer_blow(victim, attacker));
    clerk.review_those_due();
    inquiries.expire(&mut clerk, outbox.deadline());
    if clerk.arena.rulebook.navigation.mode != Mode::Classic {
        inquiries.ask(&mut clerk, outbox);
    }
}

/// Takes in the end of a binding job.
pub(crate) fn handle(world: &mut World, outcome: &Outcome) {
    let (mut clerk, _, inquiries) = Clerk::of(world);
    inquiries.handle(&mut clerk, outcome);
}

impl<'a> Clerk<'a> {
    fn of(world: &'a mut World) -> (Self, &'a mut Vec<[Slot; 2]>, &'a mut Inquiries) {
        let World { rulebook, clock, bodies, armoury, npcs, bindings, .. } = world;
        let Bindings { sightings, roster, scratch, blows, inquiries, .. } = bindings;
        let arena = Arena { rulebook, clock, bodies, armoury };
        (
            Self { arena, rules: &rulebook.bindings, npcs, sightings, roster, scratch },
            blows,
            inquiries,
        )
    }

    fn mind(&self, npc: Slot) -> &Mind {
        &self.npcs.minds[self.arena.bodies.marks[npc].npc as usize]
    }

    /// Whether the members of a binding are settled for good.
    fn is_sealed(&self, fight: &Fight) -> bool {
        self.rules.is_sporting() && fight.is_engaged && fight.sized_by.is_some()
    }
}

impl<'a> Arena<'a> {
    #[inline]
    fn armed(self, slot: Slot) -> Armed<'a> {
        self.armoury.of(self.rulebook, self.bodies, slot)
    }

    #[inline]
    fn offset(self, from: Slot, to: Slot) -> Vec2 {
        self.bodies.spots[from].to(self.bodies.spots[to])
    }

    #[inline]
    fn sight(self, npc: Slot) -> f32 {
        self.rulebook.traits(self.bodies.marks[npc].kind).sight
    }

    /// Whether either of two NPCs has the other within sight.
    #[inline]
    fn are_allied(self, one: Slot, other: Slot) -> bool {
        let sight = self.sight(one).max(self.sight(other));
        self.offset(one, other).length_squared() <= sight * sight
    }

    /// The score of the coupling of an NPC with a player.
    #[inline]
    fn coupling_score(self, npc: Slot, player: Slot) -> f32 {
        let (ours, theirs, distance) =
            (self.armed(npc), self.armed(player), self.offset(npc, player).length());
        npcgrid_protocol::binding::score(
            ours.strength(theirs, distance),
            theirs.strength(ours, distance),
        )
    }

    /// Whether a fight goes on under the local rule, because its advice has failed or is stale.
    fn is_unadvised(self, fight: &Fight) -> bool {
        let since = fight.advice.map_or(fight.began, |(.., taken)| taken);
        let navigation = self.rulebook.navigation;
        let most_seconds = navigation.max_age_seconds + self.rulebook.bindings.refresh_seconds;
        navigation.mode == Mode::Classic
            || (fight.has_failed && fight.advice.is_none())
            || self.clock.seconds_since(since) > most_seconds
    }
}

/// Spreads a chore that everyone has once in a period evenly over the ticks.
#[derive(Debug, Clone, Copy)]
struct Beat {
    /// The part of the period that this tick covers, in 2^-32.
    start: u32,
    length: u64,
}

impl Beat {
    fn new(clock: &Clock, period: Duration) -> Self {
        let phase = |time: Duration| (time.as_micros() << 32).checked_div(period.as_micros());
        match (phase(clock.now), phase(clock.now + clock.length)) {
            (Some(start), Some(end)) => Self { start: start as u32, length: (end - start) as u64 },
            _ => Self { start: 0, length: u64::MAX },
        }
    }

    #[inline]
    fn strikes(self, slot: Slot) -> bool {
        u64::from(slot.0.wrapping_mul(0x9e37_79b9).wrapping_sub(self.start)) < self.length
    }
}
