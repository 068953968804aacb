//! A level of many square kilometres: baking it, holding it, and crossing it.

use std::sync::Arc;

use anyhow::Result;

use super::country::{CELL_METRES, Country};
use super::course::{self, Trip};
use super::walks::Walks;
use super::{bytes_of, costs};
use crate::Random;
use crate::game::level::{Axes, Limits, Solids, Triangles};
use crate::studies::bench::usage::peak_resident_kib;
use crate::studies::runner::{Estimate, Report, Row, Run};

const NPCS: usize = 20;

pub(super) fn measure(run: &Run, report: Report) -> Result<Report> {
    let (side_metres, mut random) = (run.pick(4000, 512), Random::new(1));
    let (setup, country) = (course::setup(CELL_METRES)?, Country::new(side_metres, &mut random));
    let (axes, shapes) = (Axes::of(&setup)?, country.shapes(false));
    let (level, bake_seconds) = costs::bake(&setup, &shapes.mesh(axes)?)?;
    let peak_kib = peak_resident_kib().unwrap_or(f64::NAN);

    let (side, triangles) = (f64::from(side_metres), shapes.0.len());
    let trips = Vec::from_iter((0..NPCS).map(|_| {
        let [start, goal] = [0.0, side].map(|x| country.street([x, random.between(0.0..side)]));
        Trip { start, goal, detour_metres: None }
    }));
    let solids = Solids::new(Arc::new(Triangles::new(shapes.0, Limits::of(&setup))), axes);
    let walks = Walks::make(&setup, (&level, &solids), &trips, random)?;

    let arrived_share = walks.all.iter().filter(|it| it.has_arrived).count() as f64 / NPCS as f64;
    let megabytes = bytes_of(level) / 1e6;
    let baking = Row::of("side (m)", side)
        .and("triangles", triangles)
        .and("bake (s)", Estimate::from(bake_seconds))
        .and("level (MB)", Estimate::from(megabytes))
        .and("process at its peak (MB)", Estimate::from(peak_kib * 1024.0 / 1e6));
    let crossing = Row::of("NPCs", NPCS)
        .and("arrived (share)", arrived_share)
        .and("way (m)", Estimate::from_iter(walks.all.iter().map(|walk| walk.metres)))
        .and("faulty steps", walks.tally.faulty_steps() as usize)
        .and("mean tick (µs)", Estimate::from(walks.mean_tick.as_secs_f64() * 1e6))
        .and("worst tick (ms)", Estimate::from(walks.worst_tick.as_secs_f64() * 1e3))
        .and("server and workers (MB)", Estimate::from(walks.server_bytes / 1e6));
    Ok(report
        .table("A large level, in cells of 0.5 m", [baking], [])
        .table("Crossing it. The ticks include the simulated workers", [crossing], [])
        .figure("large_bake_seconds", bake_seconds)
        .figure("large_megabytes", megabytes)
        .figure("large_arrived_share", arrived_share))
}
