//! What a game reports in one tick.

use std::ops::Range;

use crate::gear::{Gear, Piece};
use crate::point::Point;
use crate::position::Layer;
use crate::rules::{Kind, Move, Tag};

/// Where an NPC should go.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// Nowhere: it follows the influences alone, and stands still when there are none.
    None,
    /// A point of its own layer.
    Point([f64; 2]),
    /// Another entity, wherever that goes. The goal ends when the entity despawns.
    Entity(u64),
    /// A direction from the game's own pathfinder, which pulls as a goal ten metres away would.
    /// Its length does not matter, except that zero means no goal.
    Heading([f64; 2]),
    /// A point that may have a height, and may be on a layer that links lead to.
    At {
        /// With none, the NPC's own.
        layer: Option<u16>,
        /// Among storeys, two numbers mean the floor that is nearest to the NPC's own height.
        point: Point,
    },
}

impl Goal {
    /// A point of the NPC's own layer, with two numbers or three.
    pub fn at(point: impl Into<Point>) -> Self {
        Self::At { layer: None, point: point.into() }
    }

    /// A point of any layer.
    pub fn on_layer(layer: u16, point: impl Into<Point>) -> Self {
        Self::At { layer: Some(layer), point: point.into() }
    }
}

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
    pub(crate) goals: Vec<(u64, Goal)>,
    /// With no move, the end of a bout.
    pub(crate) moves: Vec<(u64, Option<Move>)>,
    /// Each is a part of `attached_bytes`.
    pub(crate) attachments: Vec<(u64, Range<usize>)>,
    pub(crate) attached_bytes: Vec<u8>,
    pub(crate) jobs: Vec<PlainJob>,
    pub(crate) ways: Vec<WayQuery>,
}

/// Changes that do not affect each other, so that their order does not matter.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Detail {
    Layer(Layer),
    Health(f64),
    Tag(Tag, bool),
    Attacker(u64),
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
        self.goals.push((id, goal));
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
            moves,
            attachments,
            attached_bytes,
            jobs,
            ways,
        } = self;
        despawns.clear();
        spawns.clear();
        updates.clear();
        details.clear();
        gear.clear();
        homes.clear();
        goals.clear();
        moves.clear();
        attachments.clear();
        attached_bytes.clear();
        jobs.clear();
        ways.clear();
    }
}
