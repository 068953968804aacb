//! One small job of each kind, for a worker to answer before it is given real ones.

use npcgrid_protocol::binding::{
    Amount, Arms, BindingGlimpse, Character, Post, Team, Tuning, Weapon,
};
use npcgrid_protocol::field::{
    Centroid, Drift, Expansion, LawRecord, NO_SOURCE, Personal, Place, Profile, Region, Source,
    Subject, Walls,
};
use npcgrid_protocol::law::Law;
use npcgrid_protocol::mining::{BREAK, MiningGlimpse, Recipe, Shape};
use npcgrid_protocol::route::{
    DISTRICT_SIDE, DISTRICT_TILES, Door, Endpoint, ItineraryGlimpse, RouteGlimpse, Spot, Square,
    Summary, Window,
};
use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Blob, Cell, Job, JobKind};

use crate::with_default_float_mode;

/// Each way of raising a distance to a power has its own arithmetic.
const DECAYS: [[f32; 4]; 2] = [[0.0, 1.0, 2.0, 3.0], [0.3, 1.5, 2.7, 4.1]];
/// Several vectors, and part of another.
const SOURCES: u16 = 43;
const SUBJECTS: u16 = 6;
const STARTS: usize = 12;

/// A job that a faulty build of this advisor is likely to get wrong, unless the kind is unknown.
///
/// It is the same on every call. Only its kind, its glimpse and its blobs are set.
pub fn exam(kind: JobKind) -> Option<Job> {
    with_default_float_mode(|| write_exam(kind))
}

fn write_exam(kind: JobKind) -> Option<Job> {
    let (dice, mut glimpse) = (&mut Dice(1), Vec::new());
    let blobs = match kind {
        JobKind::FIELD => vec![field(dice, &mut glimpse)],
        JobKind::ROUTE => vec![route(dice, &mut glimpse)],
        JobKind::ITINERARY => vec![itinerary(dice, &mut glimpse)],
        JobKind::BINDING => {
            binding(dice, &mut glimpse);
            Vec::new()
        }
        JobKind::MINING => {
            mining(dice, &mut glimpse);
            Vec::new()
        }
        _ => return None,
    };
    Some(Job { kind, glimpse, blobs, ..Job::default() })
}

/// A region for each expansion with each set of decays.
fn field(dice: &mut Dice, glimpse: &mut Vec<u8>) -> Blob {
    for expansion in [Expansion::Plain, Expansion::NearFar { lead_seconds: 0.7 }] {
        for decays in DECAYS {
            region(dice, expansion, decays, glimpse);
        }
    }
    dice.tile(6).to_blob()
}

fn region(dice: &mut Dice, expansion: Expansion, decays: [f32; 4], glimpse: &mut Vec<u8>) {
    // Steeper laws weigh more, so that none is lost in the rounding of a sum.
    let law = |weight: f32, decay: f32| LawRecord::from(Law { weight, decay });
    let laws = [0.7, -11.3, 170.9, -2900.1].into_iter().zip(decays).map(|(w, d)| law(w, d));
    let laws: Vec<LawRecord> = laws.collect();
    let source = |number: u16| {
        let drift = Drift::new(dice.place().offset() * 0.2);
        Source { place: dice.place(), drift, class: (number % 4) as u8 }
    };
    let sources: Vec<Source> = (0..SOURCES).map(source).collect();
    let subject = |(number, &Source { place, drift, .. }): (u16, _)| {
        let special = [SUBJECTS + number, NO_SOURCE].map(Into::into);
        Subject { place, drift, profile: 0, itself: number.into(), special }
    };
    let subjects: Vec<Subject> = (0..SUBJECTS).zip(&sources).map(subject).collect();
    let region = Region {
        expansion,
        softening_metres: 0.3,
        profiles: Packed(&[Profile { sight: 45.0.into(), speed: 5.3.into() }]),
        laws: Packed(&laws),
        subjects: Packed(&subjects),
        sources: Packed(&sources),
        centroids: Packed(&[Centroid { place: dice.place(), class: 1, count: 7.into() }]),
        personal: Packed(&[Personal { subject: 0, place: dice.place(), law: laws[2] }]),
        walls: Packed(&[Walls { tile: [0, 0], blob: 0 }, Walls { tile: [-1, -1], blob: 0 }]),
    };
    wire::encode(&region, glimpse);
}

/// Through rubble and across an open tile.
fn route(dice: &mut Dice, glimpse: &mut Vec<u8>) -> Blob {
    let tile = dice.tile(3);
    let window = Window { columns: 2, squares: Packed(&[Square(0), Square::OPEN]) };
    let starts = [(); STARTS].map(|()| Spot::new(dice.cell(TILE_SIDE)));
    wire::encode(
        &RouteGlimpse { window, goal: Cell::new(100, 9), starts: Packed(&starts) },
        glimpse,
    );
    tile.to_blob()
}

/// Towards a goal far outside the window, where distances are at their least exact.
fn itinerary(dice: &mut Dice, glimpse: &mut Vec<u8>) -> Blob {
    let (tile, mut district) = (dice.tile(5), Vec::new());
    let summary = Summary::of(&tile);
    for _ in 0..DISTRICT_TILES * DISTRICT_TILES {
        if dice.below(5) == 0 { &Summary::SOLID } else { &summary }.write(&mut district);
    }
    let mut ends = vec![Endpoint::new(Cell::new(70_001, 30_011), None)];
    let starts = [(); STARTS].map(|()| dice.cell(DISTRICT_SIDE));
    ends.extend(starts.map(|start| Endpoint::new(start, Door::reached_from(&tile, start))));
    let window = Window { columns: 2, squares: Packed(&[Square(0); 2]) };
    wire::encode(&ItineraryGlimpse { window, ends: Packed(&ends) }, glimpse);
    Blob::new(&district)
}

/// One NPC that has met a few players, with more at hand than a fair fight needs.
fn binding(dice: &mut Dice, glimpse: &mut Vec<u8>) {
    let mut weapons = Vec::new();
    let mut characters = [(); 8].map(|()| {
        let mut arms = Arms::default();
        for _ in 0..3 {
            let (damage, range_metres) = (5.3 + dice.below(9) as f32, 2.0 + dice.below(30) as f32);
            arms.add_weapon(Weapon { damage, range_metres, damage_type: dice.below(4) as u8 });
            arms.add_armour(dice.below(4) as u8, 0.07 * dice.below(9) as f32);
        }
        let [health, speed, sight] = [70.0 + dice.below(60) as f32, 5.3, 80.0].map(Amount::new);
        let mut character = Character {
            place: dice.place(),
            health,
            speed,
            sight,
            post: Post::FREE,
            ..Character::default()
        };
        character.arm(&arms, &mut weapons);
        character
    });
    let (players, npcs) = characters.split_at_mut(2);
    npcs[0].post = Post { team: 0, target: 0 };
    let fight = BindingGlimpse {
        tuning: Tuning::Rollouts { difficulty: 0.5, rollouts: 4, seed: 1 },
        min_members: 1,
        max_members: 100,
        teams: Packed(&[Team::default()]),
        players: Packed(players),
        npcs: Packed(npcs),
        weapons: Packed(&weapons),
    };
    wire::encode(&fight, glimpse);
}

/// Patterns with gaps, some of them too rare to report, in sequences that breaks cut short.
fn mining(dice: &mut Dice, glimpse: &mut Vec<u8>) {
    let shape = Shape::Subsequences(6);
    let recipe = Recipe { shape, sequences: 12, pattern_length: 4, least_count: 2 };
    let symbol = |_| if dice.below(12) == 0 { BREAK } else { 50 * dice.below(5) as u8 };
    let moves = Vec::from_iter((0..4 * recipe.batch_bytes()).map(symbol));
    wire::encode(&MiningGlimpse { recipe, moves: Packed(&moves) }, glimpse);
}

/// Knuth's linear congruential generator, whose high bits are irregular enough for scenery.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: i32) -> i32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as i32 % bound
    }

    fn cell(&mut self, side: i32) -> Cell {
        Cell::new(self.below(side), self.below(side))
    }

    /// Within 32 metres of the origin along each axis.
    fn place(&mut self) -> Place {
        Place::from_steps([(); 2].map(|()| self.below(4096) as i16 - 2048))
    }

    /// One cell in `2^halvings` is solid.
    fn tile(&mut self, halvings: u32) -> Tile {
        let mut solid_bit = |x| u64::from(self.below(1 << halvings) == 0) << x;
        Tile { rows: std::array::from_fn(|_| (0..TILE_SIDE).map(&mut solid_bit).sum()) }
    }
}
