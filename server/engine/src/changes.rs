//! What a game reports in one tick.

use std::ops::Range;

use npcgrid_protocol::binding::Strategy;

use crate::gear::{Gear, Piece};
use crate::goal::Goal;
use crate::noise::Noise;
use crate::point::Point;
use crate::position::Layer;
use crate::rules::{Kind, Move, Tag};

/// A question for one of the game's own advisors: bytes in, and bytes out.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct PlainJob {
    pub(crate) id: u64,
    pub(crate) advisor: String,
    pub(crate) glimpse: Vec<u8>,
    pub(crate) players: Vec<u64>,
    pub(crate) replaces: Option<u64>,
}

impl PlainJob {
    /// A job for the advisor of this name in the settings.
    ///
    /// `id` is the game's own, and has nothing to do with entities' ids. It is free to use again
    /// once the job has ended.
    pub fn new(id: u64, advisor: &str, glimpse: impl Into<Vec<u8>>) -> Self {
        let (advisor, glimpse) = (advisor.to_owned(), glimpse.into());
        Self { id, advisor, glimpse, players: Vec::new(), replaces: None }
    }

    /// Keeps it from the workers whose tickets name these players.
    pub fn keep_from(mut self, players: impl IntoIterator<Item = u64>) -> Self {
        self.players.extend(players);
        self
    }

    /// Has the job `older` fail as [`Replaced`](npcgrid_protocol::Failure::Replaced), unless it
    /// has its advice by then.
    pub fn replaces(self, older: u64) -> Self {
        Self { replaces: Some(older), ..self }
    }
}

/// One call of [`Changes::measure_way`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct WayQuery {
    pub(crate) id: u64,
    pub(crate) kind: Kind,
    pub(crate) ends: [(Layer, Point); 2],
}

/// One call that gives a goal or a patrol.
#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    pub(crate) id: u64,
    pub(crate) given: Given,
    pub(crate) is_for_pack: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Given {
    Goal(Goal),
    /// A part of the batch's `patrol_points`.
    Patrol(Range<usize>),
}

/// What has changed in the game since its last tick.
///
/// Ids are the game's own. Whatever the order of the calls, changes apply in the order in which
/// the methods are listed here, so an id can be despawned, spawned and given a goal in one tick.
/// Keep one batch and [`clear`](Self::clear) it, so that its memory is reused.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    pub(crate) despawns: Vec<u64>,
    pub(crate) spawns: Vec<(u64, Kind, Point)>,
    pub(crate) updates: Vec<(u64, Point)>,
    pub(crate) details: Vec<(u64, Detail)>,
    pub(crate) gear: Vec<(u64, Piece)>,
    pub(crate) homes: Vec<(u64, Point)>,
    pub(crate) goals: Vec<Assignment>,
    pub(crate) patrol_points: Vec<Point>,
    pub(crate) noises: Vec<Noise>,
    /// With no move, the end of a bout.
    pub(crate) moves: Vec<(u64, Option<Move>)>,
    /// Each is a part of `attached_bytes`.
    pub(crate) attachments: Vec<(u64, Range<usize>)>,
    pub(crate) attached_bytes: Vec<u8>,
    pub(crate) jobs: Vec<PlainJob>,
    pub(crate) ways: Vec<WayQuery>,
    pub(crate) moved_as_ordered: bool,
    pub(crate) only_changed_orders: bool,
}

/// Changes to one entity, which apply in the order of the calls.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Detail {
    Layer(Layer),
    Health(f64),
    Tag(Tag, bool),
    Attacker(u64),
    Facing([f64; 2]),
    Visibility(f64),
    Speed(f64),
    /// The enemy, and the amount.
    Threat(u64, f64),
    /// The target, and the seconds.
    ForcedTarget(u64, f64),
    Strategy(Option<Strategy>),
    ActionEnd,
}

impl Changes {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes an entity.
    ///
    /// The same batch may still report on it, as when it strikes and dies in one tick. Such reports
    /// are checked and have no effect, except that a goal at it ends the NPC's last goal. If the
    /// batch spawns the id again, they are about the new entity.
    pub fn despawn(&mut self, id: u64) {
        self.despawns.push(id);
    }

    /// Adds an entity, on layer 0, with full health and no tags. An NPC's home is where it spawns.
    pub fn spawn(&mut self, id: u64, kind: Kind, position: [f64; 2]) {
        self.spawn_at(id, kind, position);
    }

    /// The same at a point that may have three numbers.
    pub fn spawn_at(&mut self, id: u64, kind: Kind, position: impl Into<Point>) {
        self.spawns.push((id, kind, position.into()));
    }

    /// Says where an entity is now. Entities that have not moved may be left out. It is cheapest
    /// to report them in the same order on every tick.
    #[inline]
    pub fn update(&mut self, id: u64, position: [f64; 2]) {
        self.update_at(id, position);
    }

    /// The same for a point that may have three numbers: those of the entity's feet. With two, an
    /// entity among storeys is taken to have followed the floor.
    #[inline]
    pub fn update_at(&mut self, id: u64, position: impl Into<Point>) {
        self.updates.push((id, position.into()));
    }

    /// Says that every NPC that this batch does not [`update`](Self::update) has held its last
    /// order for the whole of the last tick: `position += velocity * dt`, in `f64`.
    pub fn moved_as_ordered(&mut self) {
        self.moved_as_ordered = true;
    }

    /// Moves an entity to another layer. For an NPC that becomes its home, unless it comes by a link.
    pub fn layer(&mut self, id: u64, layer: u16) {
        self.details.push((id, Detail::Layer(layer)));
    }

    /// Sets an entity's health, from 0 to 1, which rules test with `health_below` and by which
    /// fights are judged.
    pub fn health(&mut self, id: u64, fraction: f64) {
        self.details.push((id, Detail::Health(fraction)));
    }

    /// Sets or clears one of an entity's tags.
    pub fn tag(&mut self, id: u64, tag: Tag, set: bool) {
        self.details.push((id, Detail::Tag(tag, set)));
    }

    /// Says that `attacker` has just hurt `victim`, which rules test with `when = "attacker"`.
    pub fn attacked_by(&mut self, victim: u64, attacker: u64) {
        self.details.push((victim, Detail::Attacker(attacker)));
    }

    /// Says which way an NPC faces, as seen from above. It faces so until it moves or turns to look
    /// at something, on a tick with no such report. The length of `heading` does not matter.
    pub fn facing(&mut self, id: u64, heading: [f64; 2]) {
        self.details.push((id, Detail::Facing(heading)));
    }

    /// Sets the share of an NPC's sight from which an entity is seen, from 0 to 1. It starts at 1.
    pub fn visibility(&mut self, id: u64, fraction: f64) {
        self.details.push((id, Detail::Visibility(fraction)));
    }

    /// Sets the share of its kind's speed at which an entity can go, from 0 to 4. It starts at 1.
    pub fn speed(&mut self, id: u64, factor: f64) {
        self.details.push((id, Detail::Speed(factor)));
    }

    /// Tells an NPC of `enemy`, and adds to the threat that it holds against it. Of those that it
    /// can get at, it goes for the one with the most. `amount` may be negative.
    pub fn add_threat(&mut self, id: u64, enemy: u64, amount: f64) {
        self.details.push((id, Detail::Threat(enemy, amount)));
    }

    /// Has an NPC go for `target` and nobody else for so many seconds, as a taunt does. It follows
    /// the target through walls meanwhile. Zero seconds end any such spell.
    pub fn force_target(&mut self, id: u64, target: u64, seconds: f64) {
        self.details.push((id, Detail::ForcedTarget(target, seconds)));
    }

    /// Sets the strategy of the team that an NPC is in, or else of the next that it joins, for the
    /// rest of that fight. With `None` the choice is npcgrid's again.
    pub fn strategy(&mut self, id: u64, strategy: Option<Strategy>) {
        self.details.push((id, Detail::Strategy(strategy)));
    }

    /// Says that an NPC has finished what its order has it [perform](crate::Order::performing).
    pub fn end_action(&mut self, id: u64) {
        self.details.push((id, Detail::ActionEnd));
    }

    /// Gives an entity gear of its own, in place of any other and of its kind's.
    pub fn gear(&mut self, id: u64, gear: &Gear) {
        self.gear.extend(gear.pieces.iter().map(|&piece| (id, piece)));
    }

    /// Sets the point to which an NPC's leash is tied.
    pub fn home(&mut self, id: u64, position: [f64; 2]) {
        self.home_at(id, position);
    }

    /// The same for a point that may have three numbers.
    pub fn home_at(&mut self, id: u64, position: impl Into<Point>) {
        self.homes.push((id, position.into()));
    }

    /// Sets an NPC's goal, which holds until the next is set. Repeating a goal changes nothing.
    pub fn goal(&mut self, id: u64, goal: Goal) {
        self.goals.push(Assignment { id, given: Given::Goal(goal), is_for_pack: false });
    }

    /// Gives an NPC the goal of walking round up to 256 points, again and again. It leaves its round
    /// to fight or to look at what it notices, so a single point is a sentry's post.
    pub fn patrol<P: Into<Point>>(&mut self, id: u64, points: impl IntoIterator<Item = P>) {
        let given = self.add_patrol(points);
        self.goals.push(Assignment { id, given, is_for_pack: false });
    }

    /// Sets the goal of the pack that an NPC is in, which goes there in formation instead of roaming.
    pub fn pack_goal(&mut self, id: u64, goal: Goal) {
        self.goals.push(Assignment { id, given: Given::Goal(goal), is_for_pack: true });
    }

    /// The same for a patrol.
    pub fn pack_patrol<P: Into<Point>>(&mut self, id: u64, points: impl IntoIterator<Item = P>) {
        let given = self.add_patrol(points);
        self.goals.push(Assignment { id, given, is_for_pack: true });
    }

    fn add_patrol<P: Into<Point>>(&mut self, points: impl IntoIterator<Item = P>) -> Given {
        let start = self.patrol_points.len();
        self.patrol_points.extend(points.into_iter().map(Into::into));
        Given::Patrol(start..self.patrol_points.len())
    }

    /// Says that there has just been a noise.
    pub fn noise(&mut self, noise: Noise) {
        self.noises.push(noise);
    }

    /// Says that a player has made a move. A player's moves count in the order of the calls.
    pub fn make_move(&mut self, id: u64, made: Move) {
        self.moves.push((id, Some(made)));
    }

    /// Says that a player's bout is over, so that their next move opens a new one and does not
    /// follow from the last. It takes its place among their moves.
    pub fn end_bout(&mut self, id: u64) {
        self.moves.push((id, None));
    }

    /// Gives an entity up to 64 KiB of the game's own, for a kind's advisor to read. They stay
    /// until the next call replaces them, or the entity despawns.
    pub fn attach(&mut self, id: u64, bytes: &[u8]) {
        let start = self.attached_bytes.len();
        self.attached_bytes.extend_from_slice(bytes);
        self.attachments.push((id, start..self.attached_bytes.len()));
    }

    /// Asks one of the game's own advisors. The job ends exactly once, on this tick or a later one.
    pub fn job(&mut self, job: PlainJob) {
        self.jobs.push(job);
    }

    /// Asks how long the way is for a body of `kind` with no tags. Each end is a layer and a point.
    ///
    /// It is answered exactly once, on this tick or a later one. `id` is the game's own, and only
    /// comes back with the answer. While 4,096 queries are open, any more fail.
    pub fn measure_way(
        &mut self,
        id: u64,
        kind: Kind,
        from: (u16, impl Into<Point>),
        to: (u16, impl Into<Point>),
    ) {
        self.ways.push(WayQuery { id, kind, ends: [(from.0, from.1.into()), (to.0, to.1.into())] });
    }

    /// Has this tick return only the orders that differ from the last tick's, those of new NPCs,
    /// and those with an `action`. Every other NPC goes on with the order that it has.
    pub fn only_changed_orders(&mut self) {
        self.only_changed_orders = true;
    }

    /// Empties the batch for the next tick.
    pub fn clear(&mut self) {
        let Self {
            despawns,
            spawns,
            updates,
            details,
            gear,
            homes,
            goals,
            patrol_points,
            noises,
            moves,
            attachments,
            attached_bytes,
            jobs,
            ways,
            moved_as_ordered,
            only_changed_orders,
        } = self;
        despawns.clear();
        spawns.clear();
        updates.clear();
        details.clear();
        gear.clear();
        homes.clear();
        goals.clear();
        patrol_points.clear();
        noises.clear();
        moves.clear();
        attachments.clear();
        attached_bytes.clear();
        jobs.clear();
        ways.clear();
        (*moved_as_ordered, *only_changed_orders) = (false, false);
    }
}
