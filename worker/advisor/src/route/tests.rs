use npcgrid_protocol::route::{
    DISTRICT_SIDE, DISTRICT_TILES, Door, Endpoint, RouteAdvice, Side, Spot, Square, Summary,
    Verdict, Window,
};
use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Cell, JobKind, Rect};
use pathfinding::prelude::dijkstra_all;
use proptest::prelude::*;
use proptest::sample::Index;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::jump::{DIAGONAL_COST, STRAIGHT_COST};
use super::*;
use crate::{Advise, Advisor};

/// A job over a window of two by two squares of seeded noise.
struct Scene {
    kind: JobKind,
    cells: Rect,
    tiles: Vec<Tile>,
    /// The goal, then the starts.
    ends: Vec<Cell>,
    glimpse: Vec<u8>,
    blobs: Vec<Blob>,
}

impl Scene {
    fn new(kind: JobKind, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let side = if kind == JobKind::ROUTE { TILE_SIDE } else { DISTRICT_SIDE };
        let squares = [0, 1, 2, 3].map(Square);
        let window = Window { columns: 2, squares: Packed(&squares) };
        let cells = window.cells(side);
        let mut row = |_| {
            let [a, b, c] = [(); 3].map(|()| random.next_u64());
            (0..seed % 8).fold(a & (b | c), |row, _| row & random.next_u64())
        };
        let tiles = cells.in_squares(TILE_SIDE).cells();
        let tiles = tiles.map(|_| Tile { rows: std::array::from_fn(&mut row) }).collect();
        let mut along = || (random.next_u32() % (2 * side) as u32) as i32;
        let ends = (0..2 + seed % 11).map(|_| Cell::new(along(), along())).collect();
        let mut scene = Self { kind, cells, tiles, ends, glimpse: Vec::new(), blobs: Vec::new() };
        if kind == JobKind::ROUTE {
            scene.write_route(window);
        } else {
            scene.write_itinerary(window, seed.is_multiple_of(3));
        }
        scene
    }

    fn write_route(&mut self, window: Window<'_>) {
        self.blobs = self.tiles.iter().map(Tile::to_blob).collect();
        let starts: Vec<Spot> = self.ends[1..].iter().copied().map(Spot::new).collect();
        let glimpse = RouteGlimpse { window, goal: self.ends[0], starts: Packed(&starts) };
        wire::encode(&glimpse, &mut self.glimpse);
    }

    fn write_itinerary(&mut self, window: Window<'_>, is_goal_outside: bool) {
        for district in self.cells.in_squares(DISTRICT_SIDE).cells() {
            let mut bytes = Vec::new();
            for tile in Rect::at(district).in_cells(DISTRICT_TILES).cells() {
                Summary::of(self.tile(Rect::at(tile).in_cells(TILE_SIDE).min)).write(&mut bytes);
            }
            self.blobs.push(Blob::new(&bytes));
        }
        let endpoint = |&end: &Cell| Endpoint::new(end, Door::reached_from(self.tile(end), end));
        let mut ends: Vec<Endpoint> = self.ends.iter().map(endpoint).collect();
        if is_goal_outside {
            ends[0] = Endpoint::new(Cell::new(-70_000, 30_000), None);
        }
        wire::encode(&ItineraryGlimpse { window, ends: Packed(&ends) }, &mut self.glimpse);
    }

    fn tile(&self, cell: Cell) -> &Tile {
        let columns = self.cells.width() as i32 / TILE_SIDE;
        &self.tiles[(cell.y / TILE_SIDE * columns + cell.x / TILE_SIDE) as usize]
    }

    fn is_open(&self, cell: Cell) -> bool {
        self.cells.contains(cell) && !self.tile(cell).is_solid(cell)
    }

    fn steps_from(&self, from: Cell) -> impl Iterator<Item = (Cell, u32)> {
        let is_free = move |&to: &Cell| {
            let swept = [from, to, Cell::new(from.x, to.y), Cell::new(to.x, from.y)];
            swept.into_iter().all(|cell| self.is_open(cell))
        };
        Rect::at(from).grown(1).cells().filter(is_free).map(move |to| {
            (to, if to.x == from.x || to.y == from.y { STRAIGHT_COST } else { DIAGONAL_COST })
        })
    }

    fn advice(&self, advisor: &mut Advisor) -> Option<Vec<u8>> {
        let mut advice = Vec::new();
        advisor.advise(self.kind, &self.glimpse, &self.blobs, &mut advice).ok().map(|_| advice)
    }
}

#[test]
fn jumps_find_the_costs_of_dijkstra_and_only_pockets_are_unreachable() {
    let mut advisor = RouteAdvisor::default();
    let mut counts = [0; 3];
    for seed in (0..40).chain((5..45).map(|seed| 8 * seed)) {
        let (scene, mut advice) = (Scene::new(JobKind::ROUTE, seed), Vec::new());
        advisor.advise(&scene.glimpse, &scene.blobs, &mut advice).unwrap();
        let (goal, starts) = (scene.ends[0], &scene.ends[1..]);
        let advice = RouteAdvice::decode(&advice, starts.len(), scene.cells).unwrap();
        let costs_from = |from| dijkstra_all(&from, |&cell| scene.steps_from(cell));
        let is_walled_in = |end: Cell| {
            costs_from(end)
                .into_keys()
                .chain([end])
                .all(|cell| scene.cells.grown(-1).contains(cell))
        };
        let costs = costs_from(goal);
        for (&start, &verdict) in starts.iter().zip(advice.verdicts.iter()) {
            let node = advisor.search.settled_at(&mut advisor.grid, start);
            let cost = node.map(|node| advisor.search.frontier.cost(node));
            assert_eq!(cost, costs.get(&start).map(|&(_, cost)| cost), "seed {seed}");
            let are_open = scene.is_open(start) && scene.is_open(goal);
            let is_cut_off =
                cost.is_none() && are_open && [start, goal].into_iter().any(is_walled_in);
            assert_eq!(Verdict::from(verdict) == Verdict::Unreachable, is_cut_off, "seed {seed}");
            counts[usize::from(cost.is_none()) + usize::from(is_cut_off)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 10), "{counts:?}");
}

/// If this fails, advice has changed: raise the version of the job kind along with its hash.
#[test]
fn advice_matches_its_golden_hash_whatever_the_advisor_did_before() {
    let mut used = Advisor::new();
    for (kind, version, golden) in
        [(JobKind::ROUTE, 1, "daf6822432ee94a4"), (JobKind::ITINERARY, 1, "12092a3a3eaea48b")]
    {
        let mut hasher = blake3::Hasher::new();
        for scene in (0..24).map(|seed| Scene::new(kind, seed)) {
            let advice = scene.advice(&mut used).unwrap();
            assert_eq!(scene.advice(&mut Advisor::new()).as_ref(), Some(&advice));
            hasher.update(&advice);
        }
        assert_eq!((kind.version, &hasher.finalize().to_hex()[..16]), (version, golden));
    }
}

#[test]
fn a_flood_that_is_past_its_budget_finds_no_pocket() {
    let mut squares = [Square::SOLID; 9];
    squares[4] = Square::OPEN;
    let window = Window { columns: 3, squares: Packed(&squares) };
    let middle = Endpoint::new(Cell::new(700, 700), Some(Door::new(Side::North, 0)));
    let pocket_after = |work| {
        let mut graph = gates::GateGraph::default();
        graph.load(&window, &[]).unwrap();
        graph.work = work;
        graph.pocket_round(middle)
    };
    let district = Rect::at(Cell::new(1, 1)).in_cells(DISTRICT_SIDE);
    assert_eq!(pocket_after(MAX_SEARCH_WORK), Some(district));
    assert_eq!(pocket_after(2 * MAX_SEARCH_WORK - 1000), None);
}

#[test]
fn a_window_past_the_limits_is_refused() {
    for (columns, squares, fault) in [
        (0, vec![Square::OPEN], "the window is not a rectangle"),
        (1, vec![], "the window is empty or too large"),
        (1, vec![Square::SOLID; 401], "the window is empty or too large"),
        (1, vec![Square::OPEN; 129], "too much of the window is open"),
        (1, vec![Square(0)], "a blob is missing"),
        (1, vec![Square::OPEN], "a start or the goal is outside the window"),
    ] {
        let (window, mut bytes) = (Window { columns, squares: Packed(&squares) }, Vec::new());
        let starts = Packed(&[Spot::new(Cell::new(64, 0))]);
        wire::encode(&RouteGlimpse { window, goal: Cell::default(), starts }, &mut bytes);
        let result = RouteAdvisor::default().advise(&bytes, &[], &mut Vec::new());
        assert_eq!(result, Err(WireError::Invalid(fault)));
    }
}

fn damage() -> impl Strategy<Value = Vec<(Index, u8)>> {
    let byte = prop_oneof![any::<u8>(), 0..4_u8, 127..129_u8, 254..=255_u8];
    prop::collection::vec((any::<Index>(), byte), 0..4)
}

proptest! {
    #[test]
    fn a_damaged_job_is_refused_or_given_well_formed_advice(
        kind in prop::sample::select(&[JobKind::ROUTE, JobKind::ITINERARY][..]),
        seed: u32,
        glimpse_damage in damage(),
        blob_damage in damage(),
    ) {
        let mut scene = Scene::new(kind, seed.into());
        let mut blob = scene.blobs[0].bytes().to_vec();
        glimpse_damage.iter().for_each(|(at, byte)| *at.get_mut(&mut scene.glimpse) = *byte);
        blob_damage.iter().for_each(|(at, byte)| *at.get_mut(&mut blob) = *byte);
        scene.blobs[0] = Blob::new(&blob);
        if let Some(advice) = scene.advice(&mut Advisor::new()) {
            let (start_count, cells) = if kind == JobKind::ROUTE {
                let glimpse = RouteGlimpse::decode(&scene.glimpse, 4).unwrap();
                (glimpse.starts.len(), glimpse.window.cells(TILE_SIDE))
            } else {
                let glimpse = ItineraryGlimpse::decode(&scene.glimpse, 4).unwrap();
                (glimpse.ends.len() - 1, glimpse.window.cells(DISTRICT_SIDE))
            };
            prop_assert_eq!(RouteAdvice::decode(&advice, start_count, cells).err(), None);
        }
    }
}
