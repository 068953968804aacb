//! A batch of changes one at a time, in the form in which recordings store them.

use serde::{Deserialize, Serialize};

use crate::changes::{Changes, Detail, Goal};
use crate::gear::Piece;
use crate::habit::Move;
use crate::rulebook::{Kind, Tag};

/// One call on [`Changes`]. It is a stored format: variants may only be added, at the end.
///
/// Kinds, tags and moves are numbered as the rulebook lists their names.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the method of the same name")]
pub enum Change {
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
}

impl Changes {
    /// Calls that would build this batch.
    #[doc(hidden)]
    pub fn iter(&self) -> impl Iterator<Item = Change> {
        let Self { despawns, spawns, updates, details, gear, homes, goals, moves } = self;
        let details = details.iter().map(|&(id, detail)| match detail {
            Detail::Layer(layer) => Change::Layer(id, layer),
            Detail::Health(fraction) => Change::Health(id, fraction),
            Detail::Tag(tag, set) => Change::Tag(id, tag.index() as u8, set),
            Detail::Attacker(attacker) => Change::Attack(id, attacker),
        });
        let gear = gear.iter().map(|&(id, piece)| match piece {
            Piece::Body { hit_points } => Change::Gear(id, hit_points),
            Piece::Weapon { damage_type, damage, range } => {
                Change::Weapon(id, damage_type, damage, range)
            }
            Piece::Armour { damage_type, absorbs } => Change::Armour(id, damage_type, absorbs),
        });
        let goals = goals.iter().map(|&(id, goal)| match goal {
            Goal::None => Change::NoGoal(id),
            Goal::Point(point) => Change::PointGoal(id, point),
            Goal::Entity(entity) => Change::EntityGoal(id, entity),
            Goal::Heading(heading) => Change::HeadingGoal(id, heading),
        });
        let moves = moves.iter().map(|&(id, made)| match made {
            Some(made) => Change::MakeMove(id, made.index()),
            None => Change::EndBout(id),
        });
        (despawns.iter().map(|&id| Change::Despawn(id)))
            .chain(spawns.iter().map(|&(id, kind, at)| Change::Spawn(id, kind.index() as u16, at)))
            .chain(updates.iter().map(|&(id, at)| Change::Update(id, at)))
            .chain(details)
            .chain(gear)
            .chain(homes.iter().map(|&(id, at)| Change::Home(id, at)))
            .chain(goals)
            .chain(moves)
    }

    /// Makes one call, unless its kind or its tag is past the end of these lists, or it is a
    /// piece of no gear.
    #[doc(hidden)]
    pub fn push(&mut self, change: Change, kinds: &[Kind], tags: &[Tag]) -> Option<()> {
        match change {
            Change::Despawn(id) => self.despawn(id),
            Change::Spawn(id, kind, at) => self.spawn(id, *kinds.get(usize::from(kind))?, at),
            Change::Update(id, at) => self.update(id, at),
            Change::Layer(id, layer) => self.layer(id, layer),
            Change::Health(id, fraction) => self.health(id, fraction),
            Change::Tag(id, tag, set) => self.tag(id, *tags.get(usize::from(tag))?, set),
            Change::Attack(victim, attacker) => self.attack(victim, attacker),
            Change::Home(id, at) => self.home(id, at),
            Change::NoGoal(id) => self.goal(id, Goal::None),
            Change::PointGoal(id, point) => self.goal(id, Goal::Point(point)),
            Change::EntityGoal(id, entity) => self.goal(id, Goal::Entity(entity)),
            Change::HeadingGoal(id, heading) => self.goal(id, Goal::Heading(heading)),
            Change::Gear(id, hit_points) => self.gear.push((id, Piece::Body { hit_points })),
            Change::Weapon(id, damage_type, damage, range) => {
                self.add_piece(id, Piece::Weapon { damage_type, damage, range })?;
            }
            Change::Armour(id, damage_type, absorbs) => {
                self.add_piece(id, Piece::Armour { damage_type, absorbs })?;
            }
            Change::MakeMove(id, index) => self.make_move(id, Move::from_index(index)),
            Change::EndBout(id) => self.end_bout(id),
        }
        Some(())
    }

    fn add_piece(&mut self, id: u64, piece: Piece) -> Option<()> {
        (self.gear.last()?.0 == id).then(|| self.gear.push((id, piece)))
    }
}
