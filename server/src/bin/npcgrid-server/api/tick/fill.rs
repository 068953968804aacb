//! Turns the body of a tick into the library's batch.

use npcgrid::{Aim, Changes, PlainJob, Point, Server, Up};
use npcgrid_runtime::exhaustive::ChangeType;
use npcgrid_runtime::http::Refusal;
use strum::VariantArray;

use super::locate::locate;
use super::request::{Gear, Goal, Job, Move, Noise, Spawn, Tagging, Tick, WayQuery};

impl Tick {
    /// Replaces what `changes` holds with this tick's, in the kinds, tags and moves of `server`.
    pub fn fill(&self, changes: &mut Changes, server: &Server) -> Result<(), Refusal> {
        changes.clear();
        ChangeType::VARIANTS
            .iter()
            .try_for_each(|&change_type| self.add(change_type, changes, server))
    }

    /// Adds the list that holds changes of this type.
    fn add(
        &self,
        change_type: ChangeType,
        to: &mut Changes,
        server: &Server,
    ) -> Result<(), Refusal> {
        let up = server.settings().up();
        let unknown = |error| locate(self, &error);
        match change_type {
            ChangeType::Despawn => self.despawn.0.iter().for_each(|id| to.despawn(id.0)),
            ChangeType::Spawn => {
                for Spawn { id, kind, pos, layer } in self.spawn.iter() {
                    to.spawn_at(id.0, server.kind(kind).map_err(unknown)?, pos.0);
                    layer.iter().for_each(|layer| to.layer(id.0, layer.0));
                }
            }
            ChangeType::Update => self.update.iter().for_each(|it| to.update_at(it.id.0, it.pos.0)),
            ChangeType::Layer => self.layers.iter().for_each(|it| to.layer(it.id.0, it.layer.0)),
            ChangeType::Health => self.health.iter().for_each(|it| to.health(it.id.0, it.fraction)),
            ChangeType::Tag => {
                for Tagging { id, tag, set } in self.tags.iter() {
                    to.tag(id.0, server.tag(tag).map_err(unknown)?, *set);
                }
            }
            ChangeType::Attack => {
                self.attacks.iter().for_each(|it| to.attacked_by(it.victim.0, it.attacker.0));
            }
            ChangeType::Facing => {
                self.facings
                    .iter()
                    .for_each(|it| to.facing(it.id.0, it.heading.0.along_ground(up)));
            }
            ChangeType::Visibility => {
                self.visibility.iter().for_each(|it| to.visibility(it.id.0, it.fraction));
            }
            ChangeType::Speed => self.speeds.iter().for_each(|it| to.speed(it.id.0, it.factor)),
            ChangeType::AddThreat => {
                self.threats.iter().for_each(|it| to.add_threat(it.id.0, it.enemy.0, it.amount));
            }
            ChangeType::ForceTarget => {
                let rows = self.forced_targets.iter();
                rows.for_each(|it| to.force_target(it.id.0, it.target.0, it.seconds));
            }
            ChangeType::Strategy => {
                let rows = self.strategies.iter();
                rows.for_each(|it| to.strategy(it.id.0, it.strategy.map(|it| it.0)));
            }
            ChangeType::EndAction => self.ended_actions.0.iter().for_each(|id| to.end_action(id.0)),
            ChangeType::Noise => self.noises.iter().for_each(|it| to.noise(it.read())),
            ChangeType::Gear => self.gear.iter().for_each(|it| to.gear(it.id.0, &it.read())),
            ChangeType::Home => self.homes.iter().for_each(|it| to.home_at(it.id.0, it.pos.0)),
            ChangeType::NoGoal => {
                for (row, goal) in self.goals.iter().enumerate() {
                    let faulty = |cause| Refusal::bad(format!("goals[{row}]: {cause}"));
                    goal.add_to(to, up).map_err(faulty)?;
                }
            }
            ChangeType::MakeMove => {
                for Move { id, r#move } in self.moves.iter() {
                    match r#move {
                        Some(name) => to.make_move(id.0, server.move_named(name).map_err(unknown)?),
                        None => to.end_bout(id.0),
                    }
                }
            }
            ChangeType::Attach => {
                self.attachments.iter().for_each(|it| to.attach(it.id.0, &it.bytes.0));
            }
            ChangeType::Job => self.jobs.iter().for_each(|it| to.job(it.read())),
            ChangeType::MeasureWay => {
                for WayQuery { id, kind, from, to: end } in self.ways.iter() {
                    let [from, end] = [from.0, end.0].map(<(u16, Point)>::from);
                    to.measure_way(id.0, server.kind(kind).map_err(unknown)?, from, end);
                }
            }
            ChangeType::MovedAsOrdered if self.moved_as_ordered == Some(true) => {
                to.moved_as_ordered();
            }
            ChangeType::OnlyChangedOrders if self.only_changed_orders == Some(true) => {
                to.only_changed_orders();
            }
            ChangeType::MovedAsOrdered | ChangeType::OnlyChangedOrders => {}
            // The lists of gear, goals, moves and jobs hold these too.
            ChangeType::Weapon | ChangeType::Armour => {}
            ChangeType::PointGoal | ChangeType::EntityGoal | ChangeType::HeadingGoal => {}
            ChangeType::GoalAt | ChangeType::EndBout | ChangeType::KeepFrom => {}
            ChangeType::NearGoal | ChangeType::DistanceGoal | ChangeType::FleeGoal => {}
            ChangeType::InterceptGoal | ChangeType::Patrol | ChangeType::PatrolPoint => {}
            ChangeType::ForPack => {}
            // These differ only in having three numbers.
            ChangeType::SpawnAt | ChangeType::UpdateAt | ChangeType::HomeAt => {}
        }
        Ok(())
    }
}

impl Gear {
    fn read(&self) -> npcgrid::Gear {
        let armed = self.weapons.iter().fold(npcgrid::Gear::new(self.hit_points), |gear, it| {
            gear.weapon(it.r#type.unwrap_or_default().0, it.damage, it.range)
        });
        self.armours
            .iter()
            .fold(armed, |gear, it| gear.armour(it.r#type.unwrap_or_default().0, it.absorbs))
    }
}

impl Job {
    fn read(&self) -> PlainJob {
        let job = PlainJob::new(self.id.0, &self.advisor, &*self.glimpse.0)
            .keep_from(self.keep_from.0.iter().map(|player| player.0));
        self.replaces.iter().fold(job, |job, older| job.replaces(older.0))
    }
}

impl Noise {
    fn read(&self) -> npcgrid::Noise {
        let noise = npcgrid::Noise::new(self.pos.0, self.range);
        let noise = self.layer.iter().fold(noise, |noise, layer| noise.on_layer(layer.0));
        self.maker.iter().fold(noise, |noise, maker| noise.made_by(maker.0))
    }
}

impl Goal {
    fn add_to(&self, changes: &mut Changes, up: Up) -> Result<(), &'static str> {
        let (id, goal) = (self.id.0, self.in_manner(self.read(up)?)?);
        let patrol = self.patrol.as_ref().map(|points| points.0.iter().map(|point| point.0));
        match (patrol, self.pack == Some(true)) {
            (None, false) => changes.goal(id, goal),
            (None, true) => changes.pack_goal(id, goal),
            (Some(points), false) => changes.patrol(id, points),
            (Some(points), true) => changes.pack_patrol(id, points),
        }
        Ok(())
    }

    fn read(&self, up: Up) -> Result<npcgrid::Goal, &'static str> {
        match (self.entity, self.point, self.heading, &self.patrol) {
            (_, None, ..) if self.layer.is_some() => Err("a goal's `layer` goes with a `point`"),
            // With no patrol either, this is what Lua makes of `{id = 1, entity = nil}`.
            (None, None, None, _) => Ok(npcgrid::Goal::None),
            (Some(entity), None, None, None) => Ok(npcgrid::Goal::Entity(entity.0)),
            (None, Some(point), None, None) => Ok(match (self.layer, point.0.coordinates()) {
                (None, &[x, y]) => npcgrid::Goal::Point([x, y]),
                (layer, _) => npcgrid::Goal::At { layer: layer.map(|it| it.0), point: point.0 },
            }),
            (None, None, Some(way), None) => Ok(npcgrid::Goal::Heading(way.0.along_ground(up))),
            _ => Err("a goal has at most one of `entity`, `point`, `heading` and `patrol`"),
        }
    }

    fn in_manner(&self, goal: npcgrid::Goal) -> Result<npcgrid::Goal, &'static str> {
        let [nearest, intercept] = [self.nearest, self.intercept].map(|flag| flag == Some(true));
        match (goal.aim(), self.distance, self.flee, nearest, intercept) {
            (_, None, None, false, false) => Ok(goal),
            (Some(aim), Some(far), None, false, false) => Ok(npcgrid::Goal::KeepDistance(aim, far)),
            (Some(aim), None, Some(far), false, false) => Ok(npcgrid::Goal::Flee(aim, far)),
            (Some(aim), None, None, true, false) => Ok(npcgrid::Goal::Near(aim)),
            (Some(Aim::Entity(id)), None, None, false, true) => Ok(npcgrid::Goal::Intercept(id)),
            (_, None, None, false, true) => Err("a goal's `intercept` goes with an `entity`"),
            (None, ..) => {
                Err("a goal's `distance`, `flee` or `nearest` goes with an `entity` or a `point`")
            }
            _ => Err("a goal has at most one of `distance`, `flee`, `nearest` and `intercept`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use npcgrid::Settings;
    use npcgrid_engine::Change;
    use serde::Deserialize;

    use super::*;

    #[test]
    fn the_example_has_every_type_of_change_but_those_that_undo_something_or_need_an_advisor() {
        let text = "tags = ['armed']\nprediction.moves = ['jab']
            kinds = { wolf = {}, orc = {}, deer = {}, hero = {} }";
        let server = Server::lockstep(&Settings::from_toml(text).unwrap(), Default::default());
        let (tick, mut changes) = (Tick::deserialize(Tick::example()).unwrap(), Changes::new());
        tick.fill(&mut changes, &server).unwrap();
        let mut missing = ChangeType::VARIANTS.to_vec();
        missing.retain(|&change_type| {
            Change::all_in(&changes).all(|made| ChangeType::from(made) != change_type)
        });
        use ChangeType::{Despawn, Job, KeepFrom, NoGoal};
        assert_eq!(missing, [Despawn, NoGoal, Job, KeepFrom]);
    }
}
