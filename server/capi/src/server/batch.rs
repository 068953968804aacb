//! Reads a tick's lists into the library's batch.

use npcgrid::{Kind, Point, Tag, Up};
use npcgrid_runtime::exhaustive::ChangeType;
use strum::VariantArray;

use super::changes::{Changes, Goal, GoalAt, GoalType, Layer, Move, Spawn, Spawn3d, Tagging};
use super::job::Attachment;
use super::values::{layer_number, point_of};
use crate::error::{Code, Result};
use crate::memory::list;

/// Turns the caller's arrays into the library's batch, in memory that is kept between ticks.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    changes: npcgrid::Changes,
    /// Those that the game has asked for by name. Each has the number of its place, from 1.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) tags: Vec<Tag>,
}

impl Batch {
    pub(crate) unsafe fn read(&mut self, from: &Changes, up: Up) -> Result<&npcgrid::Changes> {
        self.changes.clear();
        for &change_type in ChangeType::VARIANTS {
            // SAFETY: the contract is the same.
            unsafe { self.add(change_type, from, up)? };
        }
        Ok(&self.changes)
    }

    /// The kind that `npcgrid_kind` gave this number.
    pub(crate) fn kind(&self, number: u32) -> Result<Kind> {
        kind_numbered(&self.kinds, number)
    }

    /// Adds the list that holds changes of this type.
    unsafe fn add(&mut self, change_type: ChangeType, from: &Changes, up: Up) -> Result {
        macro_rules! items {
            ($list:ident, $count:ident) => {
                // SAFETY: the contract covers the lists that the struct points to.
                unsafe { list(stringify!($list), from.$list, from.$count) }?.iter().copied()
            };
        }
        let Self { changes: to, kinds, tags } = self;
        match change_type {
            ChangeType::Despawn => items!(despawns, despawn_count).for_each(|id| to.despawn(id)),
            // The two lists of spawns go together, before any move between layers.
            ChangeType::Spawn => {
                let mut spawn = |id, position: Point, kind, layer: u32| -> Result {
                    to.spawn_at(id, look_up(kinds, "kind", id, kind)?, position);
                    if layer != 0 {
                        to.layer(id, layer_number(layer)?);
                    }
                    Ok(())
                };
                for Spawn { id, position, kind, layer } in items!(spawns, spawn_count) {
                    spawn(id, position.into(), kind, layer)?;
                }
                for Spawn3d { id, position, kind, layer } in items!(spawns_3d, spawn_3d_count) {
                    spawn(id, position.into(), kind, layer)?;
                }
            }
            ChangeType::Update => {
                items!(updates, update_count).for_each(|it| to.update(it.id, it.position));
            }
            ChangeType::UpdateAt => {
                items!(updates_3d, update_3d_count).for_each(|it| to.update_at(it.id, it.position));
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
            ChangeType::HomeAt => {
                items!(homes_3d, home_3d_count).for_each(|it| to.home_at(it.id, it.position));
            }
            ChangeType::GoalAt => {
                for goal in items!(goals_at, goal_at_count) {
                    to.goal(goal.id, goal.read()?);
                }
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
            ChangeType::MeasureWay => {
                for way in items!(ways, way_count) {
                    let [from, end] = way.ends()?;
                    to.measure_way(way.id, kind_numbered(kinds, way.kind)?, from, end);
                }
            }
            ChangeType::Facing => {
                items!(facings, facing_count).for_each(|it| to.facing(it.id, it.heading));
            }
            ChangeType::Visibility => {
                items!(visibilities, visibility_count)
                    .for_each(|it| to.visibility(it.id, it.fraction));
            }
            ChangeType::Speed => {
                items!(speeds, speed_count).for_each(|it| to.speed(it.id, it.factor));
            }
            ChangeType::AddThreat => {
                items!(threats, threat_count)
                    .for_each(|it| to.add_threat(it.id, it.enemy, it.amount));
            }
            ChangeType::ForceTarget => {
                let targets = items!(forced_targets, forced_target_count);
                targets.for_each(|it| to.force_target(it.id, it.target, it.seconds));
            }
            ChangeType::Strategy => {
                for strategy in items!(strategies, strategy_count) {
                    to.strategy(strategy.id, strategy.read()?);
                }
            }
            ChangeType::EndAction => {
                items!(ended_actions, ended_action_count).for_each(|id| to.end_action(id));
            }
            ChangeType::Patrol => {
                for task in items!(tasks, task_count) {
                    // SAFETY: the contract covers the points that the task points to.
                    unsafe { task.add_to(to, up) }?;
                }
            }
            ChangeType::Noise => {
                for noise in items!(noises, noise_count) {
                    to.noise(noise.read()?);
                }
            }
            ChangeType::MovedAsOrdered if from.moved_as_ordered != 0 => to.moved_as_ordered(),
            ChangeType::OnlyChangedOrders if from.only_changed_orders != 0 => {
                to.only_changed_orders();
            }
            ChangeType::MovedAsOrdered | ChangeType::OnlyChangedOrders => {}
            // The list of tasks holds these too.
            ChangeType::NearGoal | ChangeType::DistanceGoal | ChangeType::FleeGoal => {}
            ChangeType::InterceptGoal | ChangeType::PatrolPoint | ChangeType::ForPack => {}
            // The lists of spawns, gear, goals, moves and jobs hold these too.
            ChangeType::Weapon | ChangeType::Armour => {}
            ChangeType::PointGoal | ChangeType::EntityGoal | ChangeType::HeadingGoal => {}
            ChangeType::SpawnAt | ChangeType::EndBout | ChangeType::KeepFrom => {}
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

impl GoalAt {
    fn read(&self) -> Result<npcgrid::Goal> {
        let layer = (self.has_layer != 0).then(|| layer_number(self.layer)).transpose()?;
        Ok(npcgrid::Goal::At { layer, point: point_of(self.point, self.dimensions)? })
    }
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

fn kind_numbered(kinds: &[Kind], number: u32) -> Result<Kind> {
    kinds.get((number as usize).wrapping_sub(1)).copied().ok_or_else(|| {
        Code::Input.because(format_args!("the kind {number} did not come from npcgrid_kind"))
    })
}

fn look_up<T: Copy>(table: &[T], what: &str, id: u64, number: u32) -> Result<T> {
    table.get((number as usize).wrapping_sub(1)).copied().ok_or_else(|| {
        Code::Input.because(format_args!(
            "entity {id} was given the {what} {number}, which did not come from npcgrid_{what}"
        ))
    })
}
