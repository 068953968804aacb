//! Measures a level: its size, its storeys and its islands.

use std::collections::VecDeque;

use npcgrid_engine::ground::GroundSet;
use npcgrid_engine::position::Height;
use npcgrid_engine::rules::Rulebook;
use npcgrid_engine::terrain::{Floor, Level, SpanRef, Terrain, cells_of};
use npcgrid_protocol::Rect;
use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt};
use rustc_hash::FxHashMap;

use crate::LevelError;

/// What a level's floors come to. Every named ground counts as floor, so doors are open.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Survey {
    /// The cells within which all floors lie.
    pub bounds: Option<Rect>,
    /// The lowest floor and the highest.
    pub heights: Option<[Height; 2]>,
    /// The most floors over one cell.
    pub storeys: usize,
    /// How many cells of floor there are, on all storeys.
    pub cells: u64,
    /// How many parts the floors fall into, between which no body can walk.
    pub islands: u64,
    /// The cells of the largest.
    pub largest_island: u64,
}

/// Walks all the floors of a bounded level.
pub fn survey(level: &Level, rulebook: &Rulebook) -> Result<Survey, LevelError> {
    let mut terrain = Terrain::new(rulebook.world(), rulebook.grounds());
    terrain.set_level(0, level)?;
    let (mut survey, mut seen) = (Survey::default(), Seen::default());
    let Some(floor) = terrain.layer(0) else { return Ok(survey) };
    for cell in floor.tiles().listed().flat_map(|at| cells_of(at).cells()) {
        let mut storeys = 0;
        for span in floor.spans(cell).filter(|span| span.is_open(GroundSet::NONE)) {
            storeys += 1;
            let [low, high] = survey.heights.unwrap_or([span.height(); 2]);
            survey.heights = Some([low.min(span.height()), high.max(span.height())]);
            survey.bounds = Some(survey.bounds.unwrap_or(Rect::at(cell)).union(Rect::at(cell)));
            if seen.insert(span) {
                let cells = flood(floor, span, &mut seen);
                survey.islands += 1;
                survey.cells += cells;
                survey.largest_island = survey.largest_island.max(cells);
            }
        }
        survey.storeys = survey.storeys.max(storeys);
    }
    Ok(survey)
}

/// Marks the rest of the island of `seed`, and counts its cells.
fn flood<'a>(floor: &'a Floor, seed: SpanRef<'a>, seen: &mut Seen) -> u64 {
    let (mut due, mut cells) = (VecDeque::from([seed]), 0);
    while let Some(span) = due.pop_front() {
        cells += 1;
        let steps = [(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(dx, dy)| floor.step(span, dx, dy));
        let open = steps.into_iter().flatten().filter(|next| next.is_open(GroundSet::NONE));
        due.extend(open.filter(|&next| seen.insert(next)));
    }
    cells
}

/// Spans, as a bit for each by their tile and the address of their sheet.
#[derive(Default)]
struct Seen(FxHashMap<(TileAt, usize), Box<Tile>>);

impl Seen {
    /// Whether the span is new.
    fn insert(&mut self, SpanRef { cell, sheet }: SpanRef<'_>) -> bool {
        let key = (TileAt::of(cell), std::ptr::from_ref(sheet).addr());
        let tile = self.0.entry(key).or_insert_with(|| Box::new(Tile::OPEN));
        let is_new = !tile.is_solid(cell);
        tile.rows[cell.y.rem_euclid(TILE_SIDE) as usize] |= 1 << cell.x.rem_euclid(TILE_SIDE);
        is_new
    }
}
