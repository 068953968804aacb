//! A batch of changes one at a time, in the form in which recordings store them.

use npcgrid_protocol::binding::{STRATEGIES, Strategy};
use serde::{Deserialize, Serialize};
use strum::{EnumDiscriminants, VariantArray};

use crate::changes::{Assignment, Changes, Detail, Given, PlainJob, WayQuery};
use crate::gear::Piece;
use crate::goal::{Aim, Goal};
use crate::noise::Noise;
use crate::point::Point;
use crate::rules::{Kind, Move, Tag};

/// One call on [`Changes`]. It is a stored format: variants may only be added, at the end.
///
/// Kinds, tags and moves are numbered as the rulebook lists their names.
///
/// A new input fails to compile in [`all_in`](Self::all_in) until it has a variant here. The HTTP
/// routes and the C ABI match on [`ChangeType`], so they then fail to compile until they accept it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, EnumDiscriminants)]
#[strum_discriminants(name(ChangeType), derive(VariantArray), allow(missing_docs))]
#[strum_discriminants(doc = "A [`Change`] without its arguments.")]
#[expect(missing_docs, reason = "each is the method of the same name")]
pub enum Change<'a> {
    Despawn(u64),
    Spawn(u64, u16, [f64; 2]),
    Update(u64, [f64; 2]),
    Layer(u64, u16),
    Health(u64, f64),
    Tag(u64, u8, bool),
    Attack(u64, u64),
    Home(u64, [f64; 2]),
    NoGoal(u64),
    PointGoal(u64, [f64; 2]),
    EntityGoal(u64, u64),
    HeadingGoal(u64, [f64; 2]),
    Gear(u64, f64),
    Weapon(u64, u8, f64, f64),
    Armour(u64, u8, f64),
    MakeMove(u64, u8),
    EndBout(u64),
    Attach(u64, &'a [u8]),
    Job(u64, &'a str, &'a [u8], Option<u64>),
    KeepFrom(u64, u64),
    SpawnAt(u64, u16, [f64; 3]),
    UpdateAt(u64, [f64; 3]),
    HomeAt(u64, [f64; 3]),
    /// With the first two numbers of the point, and any third.
    GoalAt(u64, Option<u16>, [f64; 2], Option<f64>),
    /// Each end is a layer, and a point in that same form.
    MeasureWay(u64, u16, [(u16, [f64; 2], Option<f64>); 2]),
    Facing(u64, [f64; 2]),
    Visibility(u64, f64),
    Speed(u64, f64),
    AddThreat(u64, u64, f64),
    ForceTarget(u64, u64, f64),
    /// By the strategy's number on the wire.
    Strategy(u64, Option<u8>),
    EndAction(u64),
    NearGoal(u64, StoredAim),
    DistanceGoal(u64, StoredAim, f64),
    FleeGoal(u64, StoredAim, f64),
    InterceptGoal(u64, u64),
    /// A patrol with no points yet...
    Patrol(u64),
    /// ...and the next of them.
    PatrolPoint(u64, [f64; 2], Option<f64>),
    /// The goal or the patrol just before is for the NPC's pack.
    ForPack(u64),
    /// Its layer and its point, its range and its maker.
    Noise((Option<u16>, [f64; 2], Option<f64>), f64, Option<u64>),
    /// Recordings have the positions in its place, and every order in that of the next.
    MovedAsOrdered,
    OnlyChangedOrders,
}

/// An [`Aim`] as recordings store it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the variant of the same name")]
pub enum StoredAim {
    Entity(u64),
    Point((Option<u16>, [f64; 2], Option<f64>)),
}

impl From<Aim> for StoredAim {
    fn from(aim: Aim) -> Self {
        match aim {
            Aim::Entity(id) => Self::Entity(id),
            Aim::Point { layer, point } => Self::Point(split(layer, point)),
        }
    }
}

impl From<StoredAim> for Aim {
    fn from(aim: StoredAim) -> Self {
        match aim {
            StoredAim::Entity(id) => Self::Entity(id),
            StoredAim::Point((layer, plan, third)) => {
                Self::Point { layer, point: joined(plan, third) }
            }
        }
    }
}

impl<'a> Change<'a> {
    /// Calls that would build `batch`.
    pub fn all_in(batch: &'a Changes) -> impl Iterator<Item = Self> {
        let Changes {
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
        } = batch;
        let details = details.iter().map(|&(id, detail)| match detail {
            Detail::Layer(layer) => Self::Layer(id, layer),
            Detail::Health(fraction) => Self::Health(id, fraction),
            Detail::Tag(tag, set) => Self::Tag(id, tag.index() as u8, set),
            Detail::Attacker(attacker) => Self::Attack(id, attacker),
            Detail::Facing(heading) => Self::Facing(id, heading),
            Detail::Visibility(fraction) => Self::Visibility(id, fraction),
            Detail::Speed(factor) => Self::Speed(id, factor),
            Detail::Threat(enemy, amount) => Self::AddThreat(id, enemy, amount),
            Detail::ForcedTarget(target, seconds) => Self::ForceTarget(id, target, seconds),
            Detail::Strategy(strategy) => Self::Strategy(id, strategy.map(|it: Strategy| it as u8)),
            Detail::ActionEnd => Self::EndAction(id),
        });
        let gear = gear.iter().map(|&(id, piece)| match piece {
            Piece::Body { hit_points } => Self::Gear(id, hit_points),
            Piece::Weapon { damage_type, damage, range } => {
                Self::Weapon(id, damage_type, damage, range)
            }
            Piece::Armour { damage_type, absorbs } => Self::Armour(id, damage_type, absorbs),
        });
        let goals = goals.iter().flat_map(|&Assignment { id, ref given, is_for_pack }| {
            let (first, points) = match given {
                &Given::Goal(goal) => (Self::of_goal(id, goal), &[][..]),
                Given::Patrol(part) => (Self::Patrol(id), &patrol_points[part.clone()]),
            };
            let points = points.iter().map(move |&point| {
                let ((), plan, third) = split((), point);
                Self::PatrolPoint(id, plan, third)
            });
            std::iter::once(first).chain(points).chain(is_for_pack.then_some(Self::ForPack(id)))
        });
        let noises = noises.iter().map(|&Noise { point, range, layer, maker }| {
            Self::Noise(split(layer, point), range, maker)
        });
        let spawns = spawns.iter().map(|&(id, kind, at)| {
            let kind = kind.index() as u16;
            by_length(at, |at| Self::Spawn(id, kind, at), |at| Self::SpawnAt(id, kind, at))
        });
        let updates = updates.iter().map(|&(id, at)| Self::of_update(id, at));
        let homes = (homes.iter())
            .map(|&(id, at)| by_length(at, |at| Self::Home(id, at), |at| Self::HomeAt(id, at)));
        let moves = moves.iter().map(|&(id, made)| match made {
            Some(made) => Self::MakeMove(id, made.index()),
            None => Self::EndBout(id),
        });
        let attachments =
            attachments.iter().map(|(id, part)| Self::Attach(*id, &attached_bytes[part.clone()]));
        let jobs = jobs.iter().flat_map(|PlainJob { id, advisor, glimpse, players, replaces }| {
            let players = players.iter().map(|&player| Self::KeepFrom(*id, player));
            std::iter::once(Self::Job(*id, advisor, glimpse, *replaces)).chain(players)
        });
        let ways = ways.iter().map(|&WayQuery { id, kind, ends }| {
            Self::MeasureWay(id, kind.index() as u16, ends.map(|(layer, at)| split(layer, at)))
        });
        (despawns.iter().map(|&id| Self::Despawn(id)))
            .chain(spawns)
            .chain(updates)
            .chain(details)
            .chain(gear)
            .chain(homes)
            .chain(goals)
            .chain(noises)
            .chain(moves)
            .chain(attachments)
            .chain(jobs)
            .chain(ways)
            .chain(moved_as_ordered.then_some(Self::MovedAsOrdered))
            .chain(only_changed_orders.then_some(Self::OnlyChangedOrders))
    }

    pub(crate) fn of_update(id: u64, at: Point) -> Self {
        by_length(at, |at| Self::Update(id, at), |at| Self::UpdateAt(id, at))
    }

    fn of_goal(id: u64, goal: Goal) -> Self {
        match goal {
            Goal::None => Self::NoGoal(id),
            Goal::Point(point) => Self::PointGoal(id, point),
            Goal::Entity(entity) => Self::EntityGoal(id, entity),
            Goal::Heading(heading) => Self::HeadingGoal(id, heading),
            Goal::At { layer, point } => {
                let (layer, plan, third) = split(layer, point);
                Self::GoalAt(id, layer, plan, third)
            }
            Goal::Near(aim) => Self::NearGoal(id, aim.into()),
            Goal::KeepDistance(aim, distance) => Self::DistanceGoal(id, aim.into(), distance),
            Goal::Flee(aim, distance) => Self::FleeGoal(id, aim.into(), distance),
            Goal::Intercept(entity) => Self::InterceptGoal(id, entity),
        }
    }

    /// Makes the call, unless its kind or its tag is past the end of these lists, or it is a
    /// part of no gear, goal or job.
    pub fn add_to(self, batch: &mut Changes, kinds: &[Kind], tags: &[Tag]) -> Option<()> {
        match self {
            Self::Despawn(id) => batch.despawn(id),
            Self::Spawn(id, kind, at) => batch.spawn(id, *kinds.get(usize::from(kind))?, at),
            Self::Update(id, at) => batch.update(id, at),
            Self::Layer(id, layer) => batch.layer(id, layer),
            Self::Health(id, fraction) => batch.health(id, fraction),
            Self::Tag(id, tag, set) => batch.tag(id, *tags.get(usize::from(tag))?, set),
            Self::Attack(victim, attacker) => batch.attacked_by(victim, attacker),
            Self::Home(id, at) => batch.home(id, at),
            Self::NoGoal(id) => batch.goal(id, Goal::None),
            Self::PointGoal(id, point) => batch.goal(id, Goal::Point(point)),
            Self::EntityGoal(id, entity) => batch.goal(id, Goal::Entity(entity)),
            Self::HeadingGoal(id, heading) => batch.goal(id, Goal::Heading(heading)),
            Self::Gear(id, hit_points) => batch.gear.push((id, Piece::Body { hit_points })),
            Self::Weapon(id, damage_type, damage, range) => {
                add_piece(batch, id, Piece::Weapon { damage_type, damage, range })?;
            }
            Self::Armour(id, damage_type, absorbs) => {
                add_piece(batch, id, Piece::Armour { damage_type, absorbs })?;
            }
            Self::MakeMove(id, index) => batch.make_move(id, Move::from_index(index)),
            Self::EndBout(id) => batch.end_bout(id),
            Self::Attach(id, bytes) => batch.attach(id, bytes),
            Self::Job(id, advisor, glimpse, replaces) => {
                batch.job(PlainJob { replaces, ..PlainJob::new(id, advisor, glimpse) });
            }
            Self::KeepFrom(id, player) => {
                batch.jobs.last_mut().filter(|job| job.id == id)?.players.push(player);
            }
            Self::SpawnAt(id, kind, at) => batch.spawn_at(id, *kinds.get(usize::from(kind))?, at),
            Self::UpdateAt(id, at) => batch.update_at(id, at),
            Self::HomeAt(id, at) => batch.home_at(id, at),
            Self::GoalAt(id, layer, plan, third) => {
                batch.goal(id, Goal::At { layer, point: joined(plan, third) });
            }
            Self::MeasureWay(id, kind, ends) => {
                let [from, to] = ends.map(|(layer, plan, third)| (layer, joined(plan, third)));
                batch.measure_way(id, *kinds.get(usize::from(kind))?, from, to);
            }
            Self::Facing(id, heading) => batch.facing(id, heading),
            Self::Visibility(id, fraction) => batch.visibility(id, fraction),
            Self::Speed(id, factor) => batch.speed(id, factor),
            Self::AddThreat(id, enemy, amount) => batch.add_threat(id, enemy, amount),
            Self::ForceTarget(id, target, seconds) => batch.force_target(id, target, seconds),
            Self::Strategy(id, None) => batch.strategy(id, None),
            Self::Strategy(id, Some(number)) => {
                batch.strategy(id, Some(*STRATEGIES.get(usize::from(number))?));
            }
            Self::EndAction(id) => batch.end_action(id),
            Self::NearGoal(id, aim) => batch.goal(id, Goal::Near(aim.into())),
            Self::DistanceGoal(id, aim, far) => batch.goal(id, Goal::KeepDistance(aim.into(), far)),
            Self::FleeGoal(id, aim, far) => batch.goal(id, Goal::Flee(aim.into(), far)),
            Self::InterceptGoal(id, entity) => batch.goal(id, Goal::Intercept(entity)),
            Self::Patrol(id) => batch.patrol::<Point>(id, []),
            Self::PatrolPoint(id, plan, third) => {
                let last = batch.goals.last_mut().filter(|last| last.id == id)?;
                let Given::Patrol(part) = &mut last.given else { return None };
                batch.patrol_points.push(joined(plan, third));
                part.end += 1;
            }
            Self::ForPack(id) => {
                batch.goals.last_mut().filter(|it| it.id == id)?.is_for_pack = true;
            }
            Self::Noise((layer, plan, third), range, maker) => {
                batch.noise(Noise { point: joined(plan, third), range, layer, maker });
            }
            Self::MovedAsOrdered => batch.moved_as_ordered(),
            Self::OnlyChangedOrders => batch.only_changed_orders(),
        }
        Some(())
    }
}

#[inline]
fn by_length<T>(point: Point, two: impl Fn([f64; 2]) -> T, three: impl Fn([f64; 3]) -> T) -> T {
    let numbers = point.coordinates();
    numbers.try_into().map_or_else(|_| two([numbers[0], numbers[1]]), three)
}

fn split<L>(layer: L, point: Point) -> (L, [f64; 2], Option<f64>) {
    let numbers = point.coordinates();
    (layer, [numbers[0], numbers[1]], numbers.get(2).copied())
}

fn joined([x, y]: [f64; 2], third: Option<f64>) -> Point {
    third.map_or([x, y].into(), |z| [x, y, z].into())
}

fn add_piece(batch: &mut Changes, id: u64, piece: Piece) -> Option<()> {
    (batch.gear.last()?.0 == id).then(|| batch.gear.push((id, piece)))
}
