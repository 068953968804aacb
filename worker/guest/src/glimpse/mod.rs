//! What the engine shows a kind's advisor.

mod bytes;

use crate::entity::{Entity, Role};
use crate::ground::Ground;
use crate::random::Random;
use crate::vec2::Vec2;

/// The most NPCs that one glimpse asks about.
pub const MAX_NPCS: usize = 32;

/// What one NPC, or one team, perceives at one moment.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Glimpse<'a> {
    /// Differs from one glimpse to the next.
    pub seed: u64,
    /// How long the last advice took to come, and so about how old this will be when its plans begin.
    pub delay: f32,
    /// Those that want advice. Each is also the entity with the same number.
    pub npcs: Vec<Npc<'a>>,
    /// The advised NPCs, their goals and attackers, and then all else within their sight, nearest
    /// first. Advice names an entity by its place here.
    pub entities: Vec<Entity<'a>>,
    /// How many more were within sight, for which there was no room.
    pub left_out: u32,
    /// The walls about them.
    pub ground: Ground,
    /// The advisor's read-only data. It reaches a worker once, and is no part of a glimpse's bytes.
    pub data: &'a [u8],
}

/// What is known only of an NPC that wants advice.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Npc<'a> {
    /// Where the game wants it.
    pub goal: Goal,
    /// Where it spawned, unless the game has moved its home.
    pub home: Vec2,
    /// How far from home it may go before the engine calls it back, if there is a limit.
    pub leash: Option<f32>,
    /// The entity that last struck it, if that was lately.
    pub attacker: Option<usize>,
    /// What its last [plan](crate::Plan::memory) left. It is empty at first, and may be lost.
    pub memory: &'a [u8],
    /// The seconds since the glimpse from which that memory came.
    pub memory_age: f32,
    /// Where the origin of that glimpse lies in this one. Add it to a place that was remembered.
    pub memory_origin: Vec2,
}

/// The goal that the game has given an NPC.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// It has none, or one that this glimpse cannot show.
    #[default]
    None,
    /// A place, which may lie beyond the ground.
    Point(Vec2),
    /// One of the entities.
    Entity(usize),
    /// A unit vector.
    Heading(Vec2),
}

impl<'a> Glimpse<'a> {
    /// Draws a glimpse for a test. `#` is a wall, `.` and a space are open, and a letter of the
    /// `legend` is that entity in the middle of its cell. Those of the first letter want advice.
    ///
    /// Entities are numbered in the order of the legend, and those of one letter row by row.
    ///
    /// # Panics
    ///
    /// If a letter is not in the legend.
    pub fn from_rows(rows: &[&str], legend: &[(char, Entity<'a>)]) -> Self {
        for letter in rows.iter().flat_map(|row| row.chars()) {
            let is_known = "#. ".contains(letter) || legend.iter().any(|it| it.0 == letter);
            assert!(is_known, "{letter:?} is not in the legend");
        }
        let mut glimpse = Self { ground: Ground::from_rows(rows), ..Self::default() };
        for (place, (letter, entity)) in legend.iter().enumerate() {
            for (y, row) in rows.iter().enumerate() {
                for (x, _) in row.chars().enumerate().filter(|(_, it)| it == letter) {
                    let position = Vec2::new(x as f32 + 0.5, y as f32 + 0.5);
                    let key = glimpse.entities.len() as u32 + 1;
                    glimpse.entities.push(Entity { key, position, ..entity.clone() });
                    glimpse
                        .npcs
                        .extend((place == 0).then(|| Npc { home: position, ..Npc::default() }));
                }
            }
        }
        for number in glimpse.npcs.len()..glimpse.entities.len() {
            let is_seen = (0..glimpse.npcs.len()).any(|npc| glimpse.sees(npc, number));
            glimpse.entities[number].is_seen = is_seen;
        }
        glimpse
    }

    /// The players that have any health left, with their numbers.
    pub fn players(&self) -> impl Iterator<Item = (usize, &Entity<'a>)> {
        self.others().filter(|(_, entity)| entity.role == Role::Player && entity.health > 0.0)
    }

    /// Every entity but the advised NPCs, with its number.
    pub fn others(&self) -> impl Iterator<Item = (usize, &Entity<'a>)> {
        self.entities.iter().enumerate().skip(self.npcs.len())
    }

    /// The number of the entity with this [key](Entity::key), if it is here.
    pub fn find(&self, key: u32) -> Option<usize> {
        self.entities.iter().position(|entity| entity.key == key)
    }

    /// Whether one entity has another within its sight, with no wall between. The ground shows one
    /// storey, so of two at different heights both must also be [seen](Entity::is_seen).
    ///
    /// # Panics
    ///
    /// If either number is no entity's.
    pub fn sees(&self, viewer: usize, other: usize) -> bool {
        let (viewer, other) = (&self.entities[viewer], &self.entities[other]);
        viewer.distance(other) <= viewer.sight
            && (viewer.height == other.height || viewer.is_seen && other.is_seen)
            && self.ground.line_of_sight(viewer.position, other.position)
    }

    /// A generator with this glimpse's seed.
    pub fn random(&self) -> Random {
        Random::new(self.seed)
    }
}
