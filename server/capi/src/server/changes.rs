//! What a game reports. Each item holds the arguments of one method of `npcgrid::Changes`, and
//! never grows. A new type of change is a new list.

use npcgrid::{Kind, Tag};
use npcgrid_runtime::exhaustive::ChangeType;
use strum::VariantArray;

use super::gear::Gear;
use super::job::{Attachment, Job};
use crate::error::{Code, Result};
use crate::memory::{Growing, list};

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

/// A move to another floor or instance, which for an NPC becomes its home.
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

impl Move {
    fn add_to(self, changes: &mut npcgrid::Changes) -> Result {
        let Self { id, number, ends_bout } = self;
        match u8::try_from(number.wrapping_sub(1)) {
            Ok(index) => changes.make_move(id, npcgrid::Move::from_index(index)),
            Err(_) if number == 0 && ends_bout != 0 => {}
            Err(_) => {
                return Err(Code::Input.because(format_args!(
                    "entity {id} was given the move {number}, which did not come from npcgrid_move"
                )));
            }
        }
        if ends_bout != 0 {
            changes.end_bout(id);
        }
        Ok(())
    }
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
}

// SAFETY: it holds only numbers and raw pointers.
unsafe impl Growing for Changes {}

/// Turns the caller's arrays into the library's batch, in memory that is kept between ticks.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    changes: npcgrid::Changes,
    /// Those that the game has asked for by name. Each has the number of its place, from 1.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) tags: Vec<Tag>,
}

impl Batch {
    pub(crate) unsafe fn read(&mut self, from: &Changes) -> Result<&npcgrid::Changes> {
        self.changes.clear();
        for &change_type in ChangeType::VARIANTS {
            // SAFETY: the contract is the same.
            unsafe { self.add(change_type, from)? };
        }
        Ok(&self.changes)
    }

    /// Adds the list that holds changes of this type.
    unsafe fn add(&mut self, change_type: ChangeType, from: &Changes) -> Result {
        macro_rules! items {
            ($list:ident, $count:ident) => {
                // SAFETY: the contract covers the lists that the struct points to.
                unsafe { list(stringify!($list), from.$list, from.$count) }?.iter().copied()
            };
        }
        let Self { changes: to, kinds, tags } = self;
        match change_type {
            ChangeType::Despawn => items!(despawns, despawn_count).for_each(|id| to.despawn(id)),
            ChangeType::Spawn => {
                for Spawn { id, position, kind, layer } in items!(spawns, spawn_count) {
                    to.spawn(id, look_up(kinds, "kind", id, kind)?, position);
                    if layer != 0 {
                        to.layer(id, layer_number(layer.into())?);
                    }
                }
            }
            ChangeType::Update => {
                items!(updates, update_count).for_each(|it| to.update(it.id, it.position));
            }
            ChangeType::Layer => {
                for Layer { id, layer } in items!(layers, layer_count) {
                    to.layer(id, layer_number(layer)?);
                }
            }
            ChangeType::Health => {
                items!(healths, health_count).for_each(|it| to.health(it.id, it.fraction));
            }
            ChangeType::Tag => {
                for Tagging { id, tag, set } in items!(tags, tag_count) {
                    to.tag(id, look_up(tags, "tag", id, tag)?, set != 0);
                }
            }
            ChangeType::Attack => {
                items!(attacks, attack_count).for_each(|it| to.attacked_by(it.victim, it.attacker));
            }
            ChangeType::Home => {
                items!(homes, home_count).for_each(|it| to.home(it.id, it.position));
            }
            ChangeType::NoGoal => {
                for goal in items!(goals, goal_count) {
                    to.goal(goal.id, goal.read()?);
                }
            }
            ChangeType::Gear => {
                for gear in items!(gear, gear_count) {
                    // SAFETY: the contract covers the lists that the gear points to.
                    to.gear(gear.id, &unsafe { gear.read() }?);
                }
            }
            ChangeType::MakeMove => items!(moves, move_count).try_for_each(|it| it.add_to(to))?,
            ChangeType::Attach => {
                for Attachment { id, bytes, length } in items!(attachments, attachment_count) {
                    // SAFETY: the contract covers the bytes that the attachment points to.
                    to.attach(id, unsafe { list("bytes", bytes, length) }?);
                }
            }
            ChangeType::Job => {
                for job in items!(jobs, job_count) {
                    // SAFETY: the contract covers all that the job points to.
                    to.job(unsafe { job.read() }?);
                }
            }
            // The lists of gear, goals, moves and jobs hold these too.
            ChangeType::Weapon | ChangeType::Armour => {}
            ChangeType::PointGoal | ChangeType::EntityGoal | ChangeType::HeadingGoal => {}
            ChangeType::EndBout
            | ChangeType::KeepFrom
            | ChangeType::SpawnAt
            | ChangeType::UpdateAt
            | ChangeType::HomeAt
            | ChangeType::GoalAt => {}
        }
        Ok(())
    }
}

impl Goal {
    fn read(&self) -> Result<npcgrid::Goal> {
        let Self { id, goal_type, entity, vector } = *self;
        let goals = [
            (GoalType::None, npcgrid::Goal::None),
            (GoalType::Point, npcgrid::Goal::Point(vector)),
            (GoalType::Entity, npcgrid::Goal::Entity(entity)),
            (GoalType::Heading, npcgrid::Goal::Heading(vector)),
        ];
        let goal = goals.into_iter().find(|&(its, _)| its as u64 == goal_type);
        goal.map(|(_, goal)| goal).ok_or_else(|| {
            Code::Input
                .because(format_args!("entity {id} was given the unknown goal type {goal_type}"))
        })
    }
}

pub(crate) fn layer_number(layer: u64) -> Result<u16> {
    u16::try_from(layer).map_err(|_| {
        Code::Input.because(format_args!("a layer must be from 0 to {}, not {layer}", u16::MAX))
    })
}

fn look_up<T: Copy>(table: &[T], what: &str, id: u64, number: u32) -> Result<T> {
    table.get((number as usize).wrapping_sub(1)).copied().ok_or_else(|| {
        Code::Input.because(format_args!(
            "entity {id} was given the {what} {number}, which did not come from npcgrid_{what}"
        ))
    })
}
