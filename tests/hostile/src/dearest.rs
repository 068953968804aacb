//! The dearest jobs known that are within the limits, as a hostile server would write them.

use npcgrid_protocol::binding::{
    Amount, Arms, BindingGlimpse, Character, MAX_NPCS, MAX_PLAYERS, MAX_POINTS, MAX_ROLLOUTS,
    MAX_TEAMS, MAX_WEAPONS, Post, Team, Tuning, Weapon,
};
use npcgrid_protocol::falloff::Falloff;
use npcgrid_protocol::field::{
    BlockGrid, Drift, Expansion, FalloffRecord, MAX_LEAD_SECONDS, MAX_PROFILES, MAX_SIGHT_METRES,
    MAX_SPEED, MAX_SUBJECTS, NO_SOURCE, Place, Profile, Region, Source, Subject, Walls,
};
use npcgrid_protocol::mining::{MAX_SEQUENCE_LENGTH, MiningGlimpse, Recipe, Shape};
use npcgrid_protocol::occluders::{Gap, Occluders};
use npcgrid_protocol::route::{
    DISTRICT_SIDE, DISTRICT_TILES, Door, Endpoint, ItineraryGlimpse, MAX_STARTS, RouteGlimpse,
    Side, Spot, Square, Window,
};
use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Blob, Cell, Job, JobKind, MAX_BLOBS_PER_JOB, Rect, Vec2};

use crate::maps::Dice;

/// Each with its name.
pub fn jobs() -> Vec<(&'static str, Job)> {
    vec![
        ("sight lines", field(1.0, Some(Tile::OPEN.to_blob()), None)),
        ("fine sight lines", field(1.0, Some(ripples()), Some(FINE))),
        ("subnormal weights", field(1e-36, None, None)),
        ("pillars", pillars()),
        ("colonnade", colonnade()),
        ("doors", itinerary(8, MAX_STARTS - 1)),
        ("flood", itinerary(64, 0)),
        ("stalemate", stalemate(1)),
        ("stalemates", stalemate(MAX_TEAMS)),
        ("same moves", same_moves()),
    ]
}

fn job(kind: JobKind, glimpse: Vec<u8>, blobs: Vec<Blob>) -> Job {
    Job { kind, glimpse, blobs, ..Job::default() }
}

fn tile(mut is_solid: impl FnMut(i32, i32) -> bool) -> Tile {
    let row = |y| (0..TILE_SIDE).map(|x| u64::from(is_solid(x, y as i32)) << x).sum();
    Tile { rows: std::array::from_fn(row) }
}

/// Every subject has every source at the edge of its sight. Sources are sighted where they are now,
/// so they start from further off still. A listed tile has each line walked, and stops none.
fn field(weight: f32, walls: Option<Blob>, grid: Option<BlockGrid>) -> Job {
    let dice = &mut Dice::new(1);
    let mut near = |x: f32, y: f32| {
        let [dx, dy] = [(); 2].map(|()| dice.below(1000) as f32 / 100.0);
        Place::new(Vec2::new(x + dx, y + dy))
    };
    let (itself, special) = (NO_SOURCE.into(), [NO_SOURCE.into(); 2]);
    let subject = |number| {
        let profile = (number % MAX_PROFILES) as u8;
        Subject { place: near(-130.0, -100.0), drift: Drift::default(), profile, itself, special }
    };
    let subjects: Vec<Subject> = (0..MAX_SUBJECTS).map(subject).collect();
    let drift = Drift::new(Vec2::new(-32.0, -32.0));
    let source = |_| Source { place: near(145.0, 125.0), drift, class: 0 };
    let sources: Vec<Source> = (0..if grid.is_some() { 905 } else { 910 }).map(source).collect();
    let profile = Profile { sight: MAX_SIGHT_METRES.into(), speed: MAX_SPEED.into() };
    let region = Region {
        expansion: Expansion::NearFar { lead_seconds: MAX_LEAD_SECONDS },
        softening_metres: 1.0,
        profiles: Packed(&[profile; MAX_PROFILES]),
        falloffs: Packed(&[FalloffRecord::from(Falloff { weight, decay: 0.5 }); MAX_PROFILES]),
        subjects: Packed(&subjects),
        sources: Packed(&sources),
        centroids: Packed(&[]),
        personal: Packed(&[]),
        walls: Packed(&[Walls::default()][..walls.is_some().into()]),
        grid,
        heights: Packed(&[]),
    };
    let mut glimpse = Vec::new();
    wire::encode(&region, &mut glimpse);
    job(JobKind::FIELD, glimpse, Vec::from_iter(walls))
}

/// One block covers the middle of every line.
const FINE: BlockGrid =
    BlockGrid { cells_per_metre: 8.0, origin: [1024.0; 2], level: 11, eye_level: 384 };

/// A block whose every cell is a leaf of many gaps, of which only the last lets a line through.
fn ripples() -> Blob {
    let tile = Occluders::from_fn(1, |cells, gaps| {
        if cells.area() == 1 {
            gaps.extend([Gap::new(-9000, -9000, -8000 - (cells.min.x + cells.min.y) % 2); 63]);
            gaps.push(Gap::new(0, 0, 1000));
        }
        cells.area() == 1
    });
    (7..=FINE.level).fold(tile, |quarter, level| {
        Occluders::join(1, [Occluders::read(&quarter).expect("a block"); 4], level).0
    })
}

/// A long window full of corners. Starts all over it leave the search no guide, and the ways from
/// them are pulled taut past many pillars.
fn pillars() -> Job {
    let (tile, columns) = (&tile(|x, y| x % 3 == 0 && y % 3 == 0), 2);
    let cells = window_of(columns, &[Square(0); MAX_BLOBS_PER_JOB]).cells(TILE_SIDE);
    let dice = &mut Dice::new(2);
    let [goal, starts @ ..] =
        [(); 1 + MAX_STARTS].map(|()| dice.cell(cells, |cell| !tile.is_solid(cell)));
    route(tile, columns, goal, &starts)
}

/// A hall with pillars down both sides. Routes have a node at each, all in sight of the goal, so
/// each is pulled taut across the whole hall.
fn colonnade() -> Job {
    let length = TILE_SIDE * MAX_BLOBS_PER_JOB as i32;
    let starts = [1, 62].map(|x| Cell::new(x, length - 1));
    route(&tile(|x, y| x % 63 == 0 && y % 2 == 0), 1, Cell::new(32, 0), &starts)
}

fn route(tile: &Tile, columns: u8, goal: Cell, starts: &[Cell]) -> Job {
    let window = window_of(columns, &[Square(0); MAX_BLOBS_PER_JOB]);
    let starts: Vec<Spot> = starts.iter().copied().map(Spot::new).collect();
    let mut glimpse = Vec::new();
    wire::encode(&RouteGlimpse { window, goal, starts: Packed(&starts) }, &mut glimpse);
    job(JobKind::ROUTE, glimpse, vec![tile.to_blob()])
}

/// Summaries that no tile could have: every other cell of each border is a door into any of `rooms`.
/// The window's own edge is shut and the last start has no door, so a flood of it all follows any
/// search for the others that ends within its budget.
fn itinerary(rooms: u32, other_starts: usize) -> Job {
    const DOORS: u64 = 0x5555_5555_5555_5555;
    let squares: Vec<Square> = (0..MAX_BLOBS_PER_JOB as u8).map(Square).collect();
    let (window, dice) = (window_of(8, &squares), &mut Dice::new(3));
    let cells = window.cells(DISTRICT_SIDE);
    let last = cells.in_squares(TILE_SIDE).max;
    let district = |place: Cell| {
        let mut bytes = Vec::new();
        for Cell { x, y } in Rect::at(place).in_cells(DISTRICT_TILES).cells() {
            let borders = [y > 0, y < last.y, x > 0, x < last.x].map(|is| DOORS * u64::from(is));
            bytes.extend(borders.iter().flat_map(|border| border.to_le_bytes()));
            let doors = borders.iter().map(|border| border.count_ones()).sum();
            bytes.extend((0..doors).map(|_| dice.below(rooms) as u8));
        }
        Blob::new(&bytes)
    };
    let blobs = cells.in_squares(DISTRICT_SIDE).cells().map(district).collect();
    let end = |number| {
        let door = (number <= other_starts).then(|| Door::new(Side::South, 0));
        Endpoint::new(dice.cell(cells, |_| true), door)
    };
    let ends: Vec<Endpoint> = (0..other_starts + 2).map(end).collect();
    let mut glimpse = Vec::new();
    wire::encode(&ItineraryGlimpse { window, ends: Packed(&ends) }, &mut glimpse);
    job(JobKind::ITINERARY, glimpse, blobs)
}

/// As many characters as may be, in one melee in which nobody falls, so that every rollout runs to
/// its last step. Half of the NPCs are free to be tried as recruits.
fn stalemate(teams: usize) -> Job {
    let (dice, mut weapons) = (&mut Dice::new(4), Vec::new());
    let mut character = |post| {
        let mut arms = Arms::default();
        for damage_type in 0..MAX_WEAPONS as u8 {
            let (damage, range_metres) = (1.0 + dice.below(9) as f32, 2.0 + dice.below(30) as f32);
            arms.add_weapon(Weapon { damage, range_metres, damage_type });
        }
        let place = Place::new(Vec2::new(dice.below(60) as f32, dice.below(60) as f32));
        let [health, speed, sight] = [MAX_POINTS, 5.0, MAX_SIGHT_METRES].map(Amount::new);
        let mut character = Character { place, health, speed, sight, post, ..Character::default() };
        character.arm(&arms, &mut weapons);
        character
    };
    let players = [Post::FREE; MAX_PLAYERS].map(&mut character);
    let post = |npc: usize| match npc < MAX_PLAYERS {
        true => Post { team: (npc % teams) as u8, target: npc as u8 },
        false => Post::FREE,
    };
    let npcs = Vec::from_iter((0..MAX_NPCS).map(post).map(character));
    let fight = BindingGlimpse {
        tuning: Tuning::Rollouts { difficulty: 0.5, rollouts: MAX_ROLLOUTS, seed: 1 },
        min_members: 1,
        max_members: MAX_NPCS as u8,
        teams: Packed(&[Team::default(); MAX_TEAMS][..teams]),
        players: Packed(&players),
        npcs: Packed(&npcs),
        weapons: Packed(&weapons),
    };
    let mut glimpse = Vec::new();
    wire::encode(&fight, &mut glimpse);
    job(JobKind::BINDING, glimpse, Vec::new())
}

/// Every sequence has the same different moves, so each of nearly as many patterns as a job can
/// report is projected in all of them.
fn same_moves() -> Job {
    let (shape, sequences) = (Shape::Subsequences(MAX_SEQUENCE_LENGTH as u8), u8::MAX);
    let recipe = Recipe { shape, sequences, pattern_length: 4, least_count: sequences };
    let moves =
        Vec::from_iter((0..recipe.batch_bytes()).map(|at| (at % MAX_SEQUENCE_LENGTH) as u8));
    let mut glimpse = Vec::new();
    wire::encode(&MiningGlimpse { recipe, moves: Packed(&moves) }, &mut glimpse);
    job(JobKind::MINING, glimpse, Vec::new())
}

fn window_of(columns: u8, squares: &[Square]) -> Window<'_> {
    Window { columns, squares: Packed(squares) }
}
