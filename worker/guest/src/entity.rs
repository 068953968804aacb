//! What a glimpse says of each thing in it.

use crate::vec2::Vec2;

/// An NPC, a player or an item.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entity<'a> {
    /// The same in each glimpse of one kind's advisor until the entity despawns or teleports, so
    /// that memory can name it. It is not the game's id.
    pub key: u32,
    /// That of its kind.
    pub role: Role,
    /// Its kind's name, as the settings spell it.
    pub kind: &'a str,
    /// Whether any of the advised NPCs has it in sight with no wall or floor between.
    pub is_seen: bool,
    /// From the least corner of the [ground](crate::Ground).
    pub position: Vec2,
    /// How much higher it is than the first of the advised NPCs.
    pub height: f32,
    /// As its last move showed.
    pub velocity: Vec2,
    /// That of its body.
    pub radius: f32,
    /// Its top speed.
    pub speed: f32,
    /// How far it sees.
    pub sight: f32,
    /// From 0 to 1.
    pub health: f32,
    /// How many it has at full health.
    pub hit_points: f32,
    /// The names of those that the game has set.
    pub tags: Vec<&'a str>,
    /// What it fights with.
    pub weapons: Vec<Weapon>,
    /// Its best against each type of damage that it has any for.
    pub armours: Vec<Armour>,
    /// The bytes that the game has attached to it.
    pub attached: &'a [u8],
    /// What it is likely to do next, if it is a player of whom anything is expected.
    pub prediction: Option<Prediction<'a>>,
}

/// A player's likeliest next move.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Prediction<'a> {
    /// Its name, as the settings spell it.
    pub next: &'a str,
    /// From 0 to 1.
    pub chance: f32,
    /// What the settings make of that chance.
    pub response: Response,
}

/// How an NPC meets the move that it expects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Response {
    /// It takes what comes. So it does for a response that is newer than this crate.
    TakeHit = 0,
    /// It defends against the move.
    Defend = 1,
    /// It defends, and then strikes back.
    Counter = 2,
}

impl<'a> Prediction<'a> {
    /// That `next` comes with this `chance`.
    pub fn new(next: &'a str, chance: f32, response: Response) -> Self {
        Self { next, chance, response }
    }

    /// Whether the move is called `name`, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.next.eq_ignore_ascii_case(name)
    }
}

/// What an entity is to the engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// One that is newer than this crate.
    Unknown = 0,
    /// It gets orders.
    Npc = 1,
    /// It has a body, and moves as it likes.
    Player = 2,
    /// It stands in nobody's way.
    Item = 3,
}

/// One way of doing damage.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Weapon {
    /// The game's own number for it.
    pub damage_type: u32,
    /// Hit points a second, against no armour.
    pub damage: f32,
    /// From centre to centre.
    pub range: f32,
}

/// Protection from one type of damage.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Armour {
    /// The game's own number for it.
    pub damage_type: u32,
    /// The share that it stops, from 0 to 1.
    pub absorbs: f32,
}

impl Weapon {
    /// One that does `damage` a second within `range`.
    pub fn new(damage_type: u32, damage: f32, range: f32) -> Self {
        Self { damage_type, damage, range }
    }
}

impl Armour {
    /// One that `absorbs` a share of one type of damage.
    pub fn new(damage_type: u32, absorbs: f32) -> Self {
        Self { damage_type, absorbs }
    }
}

impl<'a> Entity<'a> {
    /// One with the size, speed and sight that a kind has by default, unhurt and unarmed.
    pub fn new(role: Role, kind: &'a str) -> Self {
        Self {
            key: 0,
            role,
            kind,
            is_seen: true,
            position: Vec2::ZERO,
            height: 0.0,
            velocity: Vec2::ZERO,
            radius: 0.3,
            speed: 5.0,
            sight: 40.0,
            health: 1.0,
            hit_points: 100.0,
            tags: Vec::new(),
            weapons: Vec::new(),
            armours: Vec::new(),
            attached: &[],
            prediction: None,
        }
    }

    /// A [new](Self::new) NPC.
    pub fn npc(kind: &'a str) -> Self {
        Self::new(Role::Npc, kind)
    }

    /// A [new](Self::new) player.
    pub fn player(kind: &'a str) -> Self {
        Self::new(Role::Player, kind)
    }

    /// A [new](Self::new) item.
    pub fn item(kind: &'a str) -> Self {
        Self::new(Role::Item, kind)
    }

    /// Whether it is of the kind called `name`, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.kind.eq_ignore_ascii_case(name)
    }

    /// Whether it has the tag called `name`, in any letter case.
    pub fn has_tag(&self, name: &str) -> bool {
        self.tags.iter().any(|tag| tag.eq_ignore_ascii_case(name))
    }

    /// The distance to another in a straight line, heights included.
    pub fn distance(&self, other: &Entity) -> f32 {
        let (apart, rise) = (self.position - other.position, self.height - other.height);
        (apart.dot(apart) + rise * rise).sqrt()
    }

    /// The hit points a second that its best weapon takes from `victim` at `distance`.
    pub fn damage_to(&self, victim: &Entity, distance: f32) -> f32 {
        let in_range = self.weapons.iter().filter(|weapon| distance <= weapon.range);
        let damages = in_range.map(|weapon| {
            let armours = victim.armours.iter().filter(|it| it.damage_type == weapon.damage_type);
            weapon.damage * (1.0 - armours.map(|it| it.absorbs).fold(0.0, f32::max))
        });
        damages.fold(0.0, f32::max)
    }
}
