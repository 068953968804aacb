//! Writes a batch as a job.

use npcgrid_protocol::route::{
    DISTRICT_SIDE, Endpoint, ItineraryGlimpse, RouteGlimpse, Spot, Square, Window,
};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Blob, BlobHash, Cell, JobId, JobKind, MAX_BLOBS_PER_JOB, Rect, View};
use rustc_hash::FxHashMap;

use super::batch::{Batch, Question};
use super::clearance::{Chunk, ClearanceMap};
use crate::jobs::{Outbox, name_player};

/// A route outlives its job by far, so it is audited more often than a field.
const AUDIT_RATE: f32 = 0.05;
/// What a job costs the tick, with the driver's part.
const POSTING_WORK: u32 = 2000;

/// What a job of one kind costs an advisor, fitted to the `routes` benchmark.
struct Rates {
    square_side: i32,
    per_job: u64,
    /// For each square that is not solid, whether or not it is searched.
    per_square: u64,
    /// For each square that is searched, and for each unit of its roughness.
    per_searched_square: u64,
    per_roughness: u64,
    per_start: u64,
    /// How much of the way between the ends is searched, in percent. Among the starts, all is.
    guided_percent: u64,
}

const ROUTE_RATES: Rates = Rates {
    square_side: TILE_SIDE,
    per_job: 2000,
    per_square: 30,
    per_searched_square: 4000,
    per_roughness: 90,
    per_start: 1000,
    guided_percent: 55,
};
const ITINERARY_RATES: Rates = Rates {
    square_side: DISTRICT_SIDE,
    per_job: 10_000,
    per_square: 1000,
    per_searched_square: 150_000,
    per_roughness: 150,
    per_start: 5000,
    guided_percent: 20,
};

/// Scratch memory for glimpses.
#[derive(Debug, Default)]
pub struct GlimpseWriter {
    squares: Vec<Square>,
    blobs: Vec<Blob>,
    blob_indices: FxHashMap<BlobHash, u8>,
    spots: Vec<Spot>,
    endpoints: Vec<Endpoint>,
    has_private_starts: bool,
}

impl GlimpseWriter {
    pub fn with_private_starts() -> Self {
        Self { has_private_starts: true, ..Self::default() }
    }

    /// Posts the job of a batch, unless the budget runs out before its districts are ready.
    pub fn post(
        &mut self,
        batch: &Batch,
        key_index: usize,
        mut map: ClearanceMap<'_>,
        outbox: &mut Outbox,
    ) -> Option<JobId> {
        let Question { body, target, goal, window: cells } = batch.question;
        let (kind, rates) = match target.is_itinerary() {
            true => (JobKind::ITINERARY, &ITINERARY_RATES),
            false => (JobKind::ROUTE, &ROUTE_RATES),
        };
        let work = self.gather(batch, &mut map, rates)?;
        let columns = cells.in_squares(rates.square_side).width() as u8;
        let window = Window { columns, squares: Packed(&self.squares) };
        let relative = |cell: Cell| cell.shifted(-cells.min.x, -cells.min.y);
        let starts = batch.members.iter().map(|member| member.start);
        let mut job = outbox.draft(kind);
        if target.is_itinerary() {
            let ends = [goal].into_iter().chain(starts);
            self.endpoints.clear();
            self.endpoints.extend(ends.map(|end| Endpoint::new(relative(end), map.door(end))));
            let ends = Packed(&self.endpoints);
            wire::encode(&ItineraryGlimpse { window, ends }, &mut job.glimpse);
        } else {
            self.spots.clear();
            self.spots.extend(starts.map(relative).map(Spot::new));
            let (goal, starts) = (relative(goal), Packed(&self.spots));
            wire::encode(&RouteGlimpse { window, goal, starts }, &mut job.glimpse);
        }
        job.blobs.reserve(MAX_BLOBS_PER_JOB);
        job.blobs.append(&mut self.blobs);
        batch
            .members
            .iter()
            .filter_map(|member| member.player)
            .for_each(|id| name_player(&mut job, id));
        // Walls are thickened by the body, so they show a little beyond the window. A goal may lie
        // far outside it, and be where a player stands although the game gave it as a point.
        let margin = i32::from(body.size);
        let (layer, bodies) = (body.layer, Rect::at(goal).grown(margin));
        job.views.extend([cells.grown(margin), bodies].map(|ground| View {
            layer,
            ground,
            bodies,
        }));
        if self.has_private_starts {
            let starts = batch.members.iter().map(|member| Rect::at(member.start).grown(margin));
            job.views.extend(starts.map(|bodies| View { layer, ground: bodies, bodies }));
        }
        (job.priority, job.work, job.audit_rate) = (batch.priority, work, AUDIT_RATE);
        let id = job.id;
        outbox.post(job, key_index);
        map.budget.spend(POSTING_WORK);
        Some(id)
    }

    /// Lists the squares of a batch's window, and estimates the work of searching them.
    fn gather(&mut self, batch: &Batch, map: &mut ClearanceMap<'_>, rates: &Rates) -> Option<u32> {
        self.squares.clear();
        self.blobs.clear();
        self.blob_indices.clear();
        let Question { target, goal, window, .. } = batch.question;
        let starts = batch.members.iter().map(|member| Rect::at(member.start));
        let starts = starts.reduce(Rect::union).unwrap_or(Rect::at(goal));
        let ends = starts.union(Rect::at(goal));
        let with_detours = ends.grown((ends.width().max(ends.height()) / 4) as i32);
        let mut work = rates.per_job + rates.per_start * batch.members.len() as u64;
        for place in window.in_squares(rates.square_side).cells() {
            let chunk = if target.is_itinerary() { map.district(place)? } else { map.tile(place) };
            let (square, roughness) = match chunk {
                Chunk::Solid => (Square::SOLID, 0),
                Chunk::Open => (Square::OPEN, 0),
                Chunk::Mixed { blob, roughness } => (self.listed(blob), u64::from(*roughness)),
            };
            if square != Square::SOLID {
                let cells = Rect::at(place).in_cells(rates.square_side);
                let whole = rates.per_searched_square + rates.per_roughness * roughness;
                let guided = cells.intersection(with_detours).area() * rates.guided_percent / 100;
                let searched = guided + cells.intersection(starts).area();
                work += rates.per_square + whole * searched / cells.area();
            }
            self.squares.push(square);
        }
        Some(work.try_into().unwrap_or(u32::MAX))
    }

    fn listed(&mut self, blob: &Blob) -> Square {
        Square(*self.blob_indices.entry(blob.hash()).or_insert_with(|| {
            self.blobs.push(blob.clone());
            self.blobs.len() as u8 - 1
        }))
    }
}
