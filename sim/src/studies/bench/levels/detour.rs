//! Recast and Detour on the same triangles, trips and crowd. `detour.cpp` says what passes.

use std::io::Write;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};

use super::course::{BODY, CELL_METRES, Course};
use crate::game::level::Place;
use crate::studies::bench::recast::Compiled;

pub(super) const ABSENT: &str = "Recast and Detour are absent, so no cost was compared with \
    theirs: install a C++ compiler and Recast's development package, such as librecast-dev.";

#[derive(Debug)]
pub(super) struct Detour(Compiled);

/// Times are CPU seconds, and those of routes are for one route.
#[derive(Debug)]
pub(super) struct Outcome {
    pub bake: f64,
    pub bytes: f64,
    pub lone: f64,
    /// With a search for each of the crowd, and with one search from their goal.
    pub crowd: [f64; 2],
    /// Of each trip, unless it found no way.
    pub lengths: Vec<Option<f64>>,
}

impl Detour {
    pub(super) fn build() -> Result<Option<Self>> {
        Ok(Compiled::new(include_str!("detour.cpp"))?.map(Self))
    }

    pub(super) fn run(&self, course: &Course, crowd: &[Place]) -> Result<Outcome> {
        let triangles = course.solids.triangles.all();
        let counts = [triangles.len(), course.trips.len(), crowd.len()].map(|count| count as f64);
        let ends = course.trips.iter().flat_map(|trip| [&trip.start, &trip.goal]);
        let places = triangles.as_flattened().iter().chain(ends).chain(crowd).flatten().copied();
        let rules = [CELL_METRES].into_iter().chain(BODY.map(|(_, value)| value));
        let numbers = counts.into_iter().chain(rules).chain(places);

        let mut child = self.0.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let input = Vec::from_iter(numbers.flat_map(f64::to_ne_bytes));
        child.stdin.take().context("no pipe")?.write_all(&input)?;
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "Detour's program failed");
        let numbers = output.stdout.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
        let [bake, bytes, lone, searches, one_search, ref lengths @ ..] =
            Vec::from_iter(numbers)[..]
        else {
            bail!("Detour's program gave no costs");
        };
        let lengths = lengths.iter().map(|&metres| (metres >= 0.0).then_some(metres)).collect();
        Ok(Outcome { bake, bytes, lone, crowd: [searches, one_search], lengths })
    }
}
