//! What a game reports. Each item holds the arguments of one method of `npcgrid::Changes`, and
//! never grows. A new type of change is a new list.

use super::gear::Gear;
use super::job::{Attachment, Job};
use super::senses::{Facing, ForcedTarget, Noise, Speed, TeamStrategy, Threat, Visibility};
use super::tasks::Task;
use super::ways::WayQuery;
use crate::memory::Growing;

/// A new entity, with full health and no tags. An NPC's home is where it spawns.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Spawn {
    /// The game's own id, which may be any number.
    pub id: u64,
    /// Where it is.
    pub position: [f64; 2],
    /// From `npcgrid_kind`.
    pub kind: u32,
    /// Its floor or instance, from 0 to 65,535.
    pub layer: u32,
}

/// A point for an entity: where it is now, or its home.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Place {
    /// The entity.
    pub id: u64,
    /// The point.
    pub position: [f64; 2],
}

/// The same as `NpcgridSpawn`, in the game's three axes.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Spawn3d {
    /// The game's own id, which may be any number.
    pub id: u64,
    /// Where its feet are.
    pub position: [f64; 3],
    /// From `npcgrid_kind`.
    pub kind: u32,
    /// Its instance, from 0 to 65,535.
    pub layer: u32,
}

/// The same as `NpcgridPlace`, in the game's three axes.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Place3d {
    /// The entity.
    pub id: u64,
    /// The point, at the height of its feet.
    pub position: [f64; 3],
}

/// A move to another layer, which for an NPC becomes its home unless it comes by a link.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Layer {
    /// The entity.
    pub id: u64,
    /// From 0 to 65,535.
    pub layer: u64,
}

/// An entity's health, which rules test with `health_below`.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Health {
    /// The entity.
    pub id: u64,
    /// From 0 to 1.
    pub fraction: f64,
}

/// The setting or clearing of one of an entity's tags.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Tagging {
    /// The entity.
    pub id: u64,
    /// From `npcgrid_tag`.
    pub tag: u32,
    /// Zero clears it.
    pub set: u32,
}

/// A blow, which rules test with `when = "attacker"`.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Attack {
    /// Who was hurt.
    pub victim: u64,
    /// By whom.
    pub attacker: u64,
}

/// What a goal is.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum GoalType {
    /// Nothing: the NPC follows the influences alone.
    None = 0,
    /// The point `vector`, on the NPC's layer.
    Point = 1,
    /// `entity`, wherever that goes.
    Entity = 2,
    /// The direction `vector`, from the game's own pathfinder.
    Heading = 3,
}

/// An NPC's goal, which holds until the next is set.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Goal {
    /// The NPC.
    pub id: u64,
    /// An `NpcgridGoalType`.
    pub goal_type: u64,
    /// The entity to go for.
    pub entity: u64,
    /// The point or the heading.
    pub vector: [f64; 2],
}

/// A goal at a point that may have a height, and may be on a layer that links lead to.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct GoalAt {
    /// The NPC.
    pub id: u64,
    /// The point.
    pub point: [f64; 3],
    /// How many of those numbers count: 2 or 3.
    pub dimensions: u32,
    /// Zero for the NPC's own layer.
    pub has_layer: u32,
    /// The point's layer, if `has_layer`.
    pub layer: u64,
}

/// A player's move, or the end of their bout, after which their next move opens a new one.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Move {
    /// The player.
    pub id: u64,
    /// From `npcgrid_move`, or 0 for none.
    pub number: u32,
    /// Unless it is zero, the bout ends after this move.
    pub ends_bout: u32,
}

/// What has changed since the last tick, in the order in which it applies. It can grow.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs, reason = "a count goes with the list above it")]
pub struct Changes {
    /// The ids of the entities to remove.
    pub despawns: *const u64,
    pub despawn_count: usize,
    /// The entities to add.
    pub spawns: *const Spawn,
    pub spawn_count: usize,
    /// Where entities are now. It is cheapest to list them in the same order on every tick.
    pub updates: *const Place,
    pub update_count: usize,
    /// Moves between layers.
    pub layers: *const Layer,
    pub layer_count: usize,
    /// Changes of health.
    pub healths: *const Health,
    pub health_count: usize,
    /// Changes of tags.
    pub tags: *const Tagging,
    pub tag_count: usize,
    /// Who has just hurt whom.
    pub attacks: *const Attack,
    pub attack_count: usize,
    /// The points to which NPCs' leashes are tied.
    pub homes: *const Place,
    pub home_count: usize,
    /// New goals.
    pub goals: *const Goal,
    pub goal_count: usize,
    /// What entities fight with.
    pub gear: *const Gear,
    pub gear_count: usize,
    /// What players have just done, each player's in order.
    pub moves: *const Move,
    pub move_count: usize,
    /// The game's own bytes, for kinds' advisors to read.
    pub attachments: *const Attachment,
    pub attachment_count: usize,
    /// Questions for the game's own advisors.
    pub jobs: *const Job,
    pub job_count: usize,
    /// More entities to add. Each of these four lists applies just after its like above.
    pub spawns_3d: *const Spawn3d,
    pub spawn_3d_count: usize,
    /// Where more entities are now.
    pub updates_3d: *const Place3d,
    pub update_3d_count: usize,
    /// More homes.
    pub homes_3d: *const Place3d,
    pub home_3d_count: usize,
    /// More goals.
    pub goals_at: *const GoalAt,
    pub goal_at_count: usize,
    /// Ways whose length the game would know.
    pub ways: *const WayQuery,
    pub way_count: usize,
    /// Which way NPCs face.
    pub facings: *const Facing,
    pub facing_count: usize,
    /// How visible entities are.
    pub visibilities: *const Visibility,
    pub visibility_count: usize,
    /// How fast entities can go.
    pub speeds: *const Speed,
    pub speed_count: usize,
    /// Threat to add.
    pub threats: *const Threat,
    pub threat_count: usize,
    /// Targets to force.
    pub forced_targets: *const ForcedTarget,
    pub forced_target_count: usize,
    /// Strategies for teams.
    pub strategies: *const TeamStrategy,
    pub strategy_count: usize,
    /// The ids of the NPCs that have finished what they were performing.
    pub ended_actions: *const u64,
    pub ended_action_count: usize,
    /// Goals of any sort. They apply after `goals` and `goals_at`.
    pub tasks: *const Task,
    pub task_count: usize,
    /// What there has just been to hear.
    pub noises: *const Noise,
    pub noise_count: usize,
    /// Unless 0, every NPC that has no update has held its last order for all of the last tick:
    /// `position += velocity * dt`, in doubles.
    pub moved_as_ordered: u32,
    /// Unless 0, `npcgrid_orders` lists only the orders that differ from the last tick's, those of
    /// new NPCs, and those with an action.
    pub only_changed_orders: u32,
}

// SAFETY: it holds only numbers and raw pointers.
unsafe impl Growing for Changes {}
