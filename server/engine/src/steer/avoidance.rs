//! The fourth stage, avoidance between bodies: pass, queue, yield, and never walk into anyone.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;

use super::closest::{Limit, closest};
use super::contact::{Contact, GIVE, MARGIN_METRES, Rank, Stance};
use super::mover::Mover;
use super::neighbours::MAX_NEIGHBOURS;
use super::passage::Passage;
use crate::inspection::Reason;
use crate::rules::Role;
use crate::slot::Slot;

/// An NPC that has been blocked for this long insists on its way.
pub(super) const BLOCKED_SECONDS: f32 = 0.4;
/// It goes on insisting for this long after it was last blocked.
const INSIST_SECONDS: f32 = 2.0;
/// An NPC looks this long for a gap in the crowd at its goal before it settles behind it.
const QUEUE_SECONDS: f32 = 0.7;
/// One that has only a single row before it looks this long, which takes it right round.
const RING_SECONDS: f32 = 2.0;
/// One that is this far into a narrow passage has the right of way without being blocked first.
const PASSAGE_METRES: f32 = 1.5;

/// It is blocked while it makes less than this share of the headway that it wants.
pub(super) const BLOCKED_SHARE: f32 = 0.25;
/// A body that goes its way at this share of its speed is followed, and not passed.
pub(super) const SAME_WAY_SHARE: f32 = 0.5;
/// A body that is no further to one side than this is met head on.
pub(super) const HEAD_ON: f32 = 0.02;
/// It tries to pass so many bodies at once.
pub(super) const MAX_TURNS: usize = 4;

/// One that has been pressed into a corner or an arch for this long has nowhere to give way to...
const WEDGED_SECONDS: f32 = 0.6;
/// ...and has the right of way for this long, to get out.
const UNWEDGING_SECONDS: f32 = 1.5;

/// An NPC among the bodies close to it.
pub(super) struct Crowd<'a> {
    pub(super) me: &'a Mover<'a>,
    /// The entity that it is going for, which it does not try to pass.
    pub(super) target: Slot,
    /// How far it is going; bodies beyond that are not in its way.
    pub(super) range: f32,
}

/// What an NPC remembers of the crowd between ticks.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Avoidance {
    pub(super) blocked_seconds: f32,
    queued_seconds: f32,
    wedged_seconds: f32,
    unwedging_seconds: f32,
    /// The side on which it is passing: 1, -1, or 0 when its way is free.
    pub(super) side: f32,
    /// Whether, on this tick, it has looked for a gap long enough and walks up to the crowd.
    closes_in: bool,
    /// Whom it gave way to when it was last planned.
    presser: Slot,
}

impl Avoidance {
    /// Whether the NPC is held back by others who have arrived where it is going, which is
    /// `left_metres` along `way`.
    pub(super) fn is_held(
        &mut self,
        contacts: &[Contact],
        me: Stance,
        (way, left_metres): (Vec2, f32),
        dt: f32,
    ) -> bool {
        let ahead = contacts.iter().filter(|other| {
            let has_arrived = other.stance.arrived && other.stance.goal == me.goal;
            has_arrived && other.is_standing() && other.normal.dot(way) > 0.3
        });
        let ahead = ahead.min_by(|a, b| a.gap().total_cmp(&b.gap()));
        let change = if ahead.is_some() { dt } else { -0.5 * dt };
        self.queued_seconds = (self.queued_seconds + change).clamp(0.0, RING_SECONDS);
        ahead.is_some_and(|ahead| {
            let is_second_row = left_metres - ahead.gap() < 1.4 * ahead.reach;
            let patience = if is_second_row { RING_SECONDS } else { QUEUE_SECONDS };
            self.closes_in = me.arrived || self.queued_seconds >= patience;
            self.closes_in && ahead.touches()
        })
    }

    /// Whether the crowd has left no mark on the NPC.
    #[inline]
    pub(super) fn is_calm(&self) -> bool {
        self.blocked_seconds < BLOCKED_SECONDS
            && self.queued_seconds == 0.0
            && self.presser == Slot::NOBODY
    }

    pub(super) fn hindrance(&self) -> Option<Reason> {
        let blocked = (self.blocked_seconds >= BLOCKED_SECONDS).then_some(Reason::Blocked);
        self.presser.some().map(|_| Reason::Yielding).or(blocked)
    }

    /// Whether `velocity` takes it away from a player who comes at it, which cannot wait.
    pub(super) fn is_dodge(&self, contacts: &[Contact], velocity: Vec2) -> bool {
        let presser = contacts.iter().find(|it| it.slot == self.presser);
        presser.is_some_and(|it| {
            it.is_unyielding() && !it.is_standing() && velocity.dot(it.normal) < 0.0
        })
    }

    /// The body that is behind its hindrance, if one is.
    pub(super) fn culprit(&self) -> Slot {
        self.presser
    }

    /// Makes the NPC insist on its way, because going round has got it nowhere.
    pub(super) fn insist(&mut self) {
        self.blocked_seconds = BLOCKED_SECONDS + INSIST_SECONDS;
    }

    /// The velocity to take instead of `desired`, and the one that it would if no body held it back.
    /// Updates `stance` to what others should see.
    pub(super) fn settle(
        &mut self,
        crowd: &Crowd,
        desired: Vec2,
        stance: &mut Stance,
        passage: &mut Passage,
    ) -> [Vec2; 2] {
        let (me, is_insisting) = (crowd.me, self.blocked_seconds >= BLOCKED_SECONDS);
        let lead = if self.unwedging_seconds > 0.0 { f32::INFINITY } else { passage.metres() };
        if desired != Vec2::ZERO && (is_insisting || lead > PASSAGE_METRES) {
            stance.rank = Rank::insisting(me.traits.radius, lead, me.slot);
        }
        let (presser, closes_in) =
            (crowd.presser(stance, passage.metres() > 0.0), std::mem::take(&mut self.closes_in));
        let opponent = presser.filter(|presser| !crowd.keeps_ahead_of(presser, desired));
        let hemmed_in = passage.is_cramped(me.scene.clock).then(|| crowd.hemmed_in()).flatten();
        let (opponent, presser) = (opponent.or(hemmed_in), presser.or(hemmed_in));
        // One whose own way leads away has nothing to wait for.
        if opponent.is_none()
            && passage.retreat().is_some_and(|it| desired.dot(it.way) > 0.5 * me.speed)
        {
            passage.end_retreat();
        }
        let backing = (opponent.is_some() || passage.retreat().is_some())
            .then(|| passage.back_out(me, opponent));
        let (chosen, yielding) = match (backing.flatten().zip(passage.retreat()), presser) {
            (Some((away, it)), _) => {
                (away, Some((it.presser, it.rank, it.cause, Drift::new(it.way))))
            }
            (None, Some(it)) => {
                let away = opponent.map_or(desired, |opponent| crowd.give_way(opponent));
                (
                    away,
                    Some((it.slot, it.stance.rank.passed_on(), it.stance.cause, it.stance.drive)),
                )
            }
            (None, None) if closes_in => (desired, None),
            (None, None) => (self.pass(crowd, desired, stance), None),
        };
        self.presser = Slot::NOBODY;
        if let Some(yielding) = yielding {
            (self.presser, stance.rank, stance.cause, stance.drive) = yielding;
            stance.desired = Drift::new(chosen);
        }
        let velocity = crowd.keep_apart(chosen, yielding.is_some());

        // Two who are pushed towards a doorway along its wall hold each other up, as an arch does.
        let is_in_arch = me.is_near_walls
            && passage.retreat().is_none()
            && velocity.dot(chosen) < BLOCKED_SHARE * chosen.length_squared();
        let is_wedged = opponent.is_some_and(|it| !it.is_unyielding())
            && desired != Vec2::ZERO
            && (is_in_arch || crowd.is_in_corner());
        self.wedged_seconds = if is_wedged { self.wedged_seconds + me.seconds } else { 0.0 };
        self.unwedging_seconds = (self.unwedging_seconds - me.seconds).max(0.0);
        if self.wedged_seconds > WEDGED_SECONDS {
            self.unwedging_seconds = UNWEDGING_SECONDS;
            passage.end_retreat();
        }

        let is_plain = !is_insisting && yielding.is_none();
        let is_blocked = velocity.dot(desired)
            < if is_plain { BLOCKED_SHARE } else { 0.6 } * desired.length_squared();
        self.blocked_seconds = match (is_blocked, is_plain) {
            (true, true) => self.blocked_seconds + me.seconds,
            (true, false) if yielding.is_none() => BLOCKED_SECONDS + INSIST_SECONDS,
            (true, false) => self.blocked_seconds,
            (false, _) => (self.blocked_seconds - me.seconds).max(0.0),
        };
        [velocity, chosen]
    }

    /// Turns `desired` round the bodies in its way, keeping to one side until the way is free.
    fn pass(&mut self, crowd: &Crowd, desired: Vec2, me: &Stance) -> Vec2 {
        let Some((way, first)) =
            desired.direction().and_then(|way| Some((way, crowd.blocker(way, desired, me)?)))
        else {
            self.side = 0.0;
            return desired;
        };
        if self.side == 0.0 {
            // Two who meet head on choose the same side.
            self.side = if way.cross(first.normal) < HEAD_ON { 1.0 } else { -1.0 };
        }
        // Those who stand will not clear the way, so it is worth going further round them.
        let widest_turn = if first.is_standing() { -0.6 } else { 0.0 };
        for side in [self.side, -self.side] {
            let mut blocker = first;
            for _ in 0..MAX_TURNS {
                let turned = blocker.tangent(side);
                if turned.dot(way) < widest_turn {
                    break;
                }
                match crowd.blocker(turned, desired, me).filter(|next| next.slot != blocker.slot) {
                    Some(next) => blocker = next,
                    None if crowd.has_room(turned * blocker.distance.min(1.0)) => {
                        self.side = side;
                        return turned * desired.length();
                    }
                    None => break,
                }
            }
        }
        desired
    }
}

impl Crowd<'_> {
    fn has_room(&self, step: Vec2) -> bool {
        self.me.walls.is_none_or(|walls| walls.is_clear(step))
    }

    /// Whether it has a wall at its side along both axes.
    fn is_in_corner(&self) -> bool {
        let axes = [Vec2::new(MARGIN_METRES, 0.0), Vec2::new(0.0, MARGIN_METRES)];
        self.me.is_near_walls
            && axes.into_iter().all(|step| !self.has_room(step) || !self.has_room(-step))
    }

    /// The nearest body along `direction` that is not already going the NPC's way, and will not
    /// step aside for it.
    fn blocker(&self, direction: Vec2, desired: Vec2, me: &Stance) -> Option<&Contact> {
        let in_the_way = self.me.contacts.iter().filter(|other| {
            other.blocks(direction)
                && other.slot != self.target
                && !(other.is_standing() && other.stance.yields_to(me))
                && other.gap() < self.range
                && other.velocity.dot(desired) < SAME_WAY_SHARE * desired.length_squared()
        });
        in_the_way.min_by(|a, b| a.gap().total_cmp(&b.gap()))
    }

    /// The highest-ranking body that outranks `me` and is coming at it. In a passage it does not back
    /// out for the sake of one who goes its own way.
    fn presser(&self, me: &Stance, is_in_passage: bool) -> Option<&Contact> {
        let presses = |other: &&Contact| {
            let desired = other.stance.desired.velocity();
            let closing = -desired.dot(other.normal);
            let warning = if other.is_unyielding() { closing * (0.2 + self.me.dt) } else { 0.0 };
            me.yields_to(&other.stance)
                && !(is_in_passage && other.stance.has_drive_of(me))
                && closing > 0.05 * desired.length()
                && other.gap() < 3.0 * MARGIN_METRES + warning
                && desired.cross(other.normal).abs() * other.distance
                    < (other.reach + MARGIN_METRES) * desired.length()
        };
        self.me.contacts.iter().filter(presses).max_by_key(|other| other.stance.rank)
    }

    /// The player that the NPC is after, if it has left them no room to show where they want to go.
    fn hemmed_in(&self) -> Option<&Contact> {
        let is_player = |it: &Contact| {
            self.me.scene.rulebook.traits(self.me.scene.bodies.marks[it.slot].kind).role
                == Role::Player
        };
        self.me
            .contacts
            .iter()
            .find(|it| it.slot == self.target && it.touches() && it.is_standing() && is_player(it))
    }

    /// Whether the NPC is going the presser's way already, and fast enough.
    fn keeps_ahead_of(&self, presser: &Contact, desired: Vec2) -> bool {
        let ahead = presser.stance.desired.velocity().direction().unwrap_or(-presser.normal);
        desired.dot(presser.normal) < 0.0 && desired.dot(ahead) > 0.5 * self.me.speed
    }

    /// Out of the presser's way: aside and back, or ahead of it where there is no room for that.
    fn give_way(&self, presser: &Contact) -> Vec2 {
        let back = -presser.normal;
        let ahead = presser.stance.desired.velocity().direction().unwrap_or(back);
        let offset = ahead.cross(back);
        let aside = ahead.perpendicular()
            * if offset.abs() < 0.02 { self.me.hand() } else { offset.signum() };
        let gentle = (2.0 * self.me.traits.radius / self.me.dt).min(self.me.speed);
        let ways = [back + aside, back, ahead].map(|way| way.direction().unwrap_or(back));
        let way = ways.into_iter().find(|&way| self.has_room(way * self.me.traits.radius));
        let away = way.unwrap_or(ahead) * gentle;
        self.me.walls.map_or(away, |walls| {
            walls.slide(away * self.me.dt, None, self.me.hand()) * self.me.dt.recip()
        })
    }

    /// Limits `desired` so that it brings about no overlap, and pushes out of any that there is.
    fn keep_apart(&self, desired: Vec2, is_yielding: bool) -> Vec2 {
        let (mut push, mut deepest) = (Vec2::ZERO, 0.0f32);
        for other in self.me.contacts.iter().filter(|other| other.gap() < 0.25 * MARGIN_METRES) {
            push -= other.normal * ((0.75 * MARGIN_METRES - other.gap()) * 0.5 / self.me.dt);
            deepest = deepest.max(-other.gap() / other.reach);
        }
        // A squeezed NPC stops pushing towards its goal.
        let drive = if is_yielding { 1.0 } else { (1.0 - deepest / GIVE).max(0.0) };
        let velocity = self.limited(desired * drive, is_yielding);
        if push == Vec2::ZERO {
            return velocity;
        }
        self.limited((velocity + push).at_most(self.me.speed), true)
    }

    fn limited(&self, desired: Vec2, may_squeeze: bool) -> Vec2 {
        if desired == Vec2::ZERO {
            return desired;
        }
        let (mut limits, mut count) = ([Limit::default(); MAX_NEIGHBOURS + 4], 0);
        let (stride, per_second) = (desired.length() * self.me.dt, self.me.dt.recip());
        let mut limit = |normal: Vec2, room_metres: f32| {
            limits[count] = Limit { normal, speed: room_metres.max(0.0) * per_second };
            // The answer is no longer than `desired`, so a limit beyond that never counts.
            count += usize::from(room_metres < stride);
        };
        // In a heap, someone has to move towards someone else for the heap to spread.
        for other in self.me.contacts.iter().filter(|other| other.gap() > -2.0 * GIVE * other.reach)
        {
            limit(other.normal, other.room(may_squeeze, self.me.dt));
        }
        if let Some(walls) = self.me.walls.filter(|walls| !walls.are_beyond(stride)) {
            let slips_past = walls.is_clear(desired * self.me.dt);
            for normal in
                [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)].map(|(x, y)| Vec2::new(x, y))
            {
                let room = walls.clip(normal * stride).dot(normal);
                if !(slips_past && desired.dot(normal) * self.me.dt > room) {
                    limit(normal, room);
                }
            }
        }
        closest(desired, &limits[..count])
    }
}
