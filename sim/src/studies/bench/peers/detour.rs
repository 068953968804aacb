//! Recast's DetourCrowd, in a program of its own that is compiled if the library is installed.

use std::io::{BufReader, BufWriter, Read, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Cpu, GOAL_METRES, RADIUS_METRES, SPEED, Scene, Walk};
use crate::game::TICK;
use crate::game::point::Point;
use crate::studies::bench::recast::Compiled;

pub(super) const ABSENT: &str = "DetourCrowd is absent, so nothing was compared with it: install \
    a C++ compiler and Recast's development package, such as librecast-dev.";
/// DetourCrowd numbers its agents in 16 bits. A larger scene is cut into strips, whose walkers do
/// not see each other.
const MOST_IN_A_CROWD: usize = 10_000;

/// Whether it samples velocities to avoid others, beyond pushing apart those that overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Avoidance {
    Off,
    On,
}

#[derive(Debug)]
pub(super) struct Program(Compiled);

impl Program {
    /// None if the compiler or the library is missing.
    pub(super) fn build() -> Result<Option<Self>> {
        Ok(Compiled::new(include_str!("detour.cpp"))?.map(Self))
    }

    pub(super) fn start(&self, scene: &Scene, avoidance: Avoidance) -> Result<Crowds> {
        let mut order = Vec::from_iter(0..scene.starts.len());
        order.sort_by(|&a, &b| scene.starts[a][0].total_cmp(&scene.starts[b][0]));
        let mut command = self.0.command();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut crowds = Crowds { child, order, positions: scene.starts.clone() };

        let (margin, avoids) = (GOAL_METRES + 20.0, f64::from(avoidance == Avoidance::On));
        let floor = [-margin, scene.side_metres + margin];
        let counts = [scene.starts.len(), MOST_IN_A_CROWD].map(|count| count as f64);
        let rules = [RADIUS_METRES, SPEED, TICK.as_secs_f64(), avoids];
        let trips = crowds.order.iter().flat_map(|&it| [scene.starts[it], scene.goals[it]]);
        let mut input = BufWriter::new(crowds.child.stdin.as_mut().context("no pipe")?);
        for number in floor.into_iter().chain(counts).chain(rules).chain(trips.flatten()) {
            input.write_all(&number.to_ne_bytes())?;
        }
        input.into_inner().map_err(|error| error.into_error())?;
        Ok(crowds)
    }
}

/// The program at work. `detour.cpp` says what passes through its pipes.
#[derive(Debug)]
pub(super) struct Crowds {
    child: Child,
    /// The walker that each of its agents is.
    order: Vec<usize>,
    positions: Vec<Point>,
}

impl Walk for Crowds {
    fn step(&mut self) -> Result<Cpu> {
        self.child.stdin.as_mut().context("no pipe")?.write_all(b"t")?;
        let mut output = BufReader::new(self.child.stdout.as_mut().context("no pipe")?);
        let mut number = || {
            let mut bytes = [0; 8];
            output.read_exact(&mut bytes).context("DetourCrowd's program has ended")?;
            anyhow::Ok(f64::from_ne_bytes(bytes))
        };
        let tick = Duration::try_from_secs_f64(number()?)?;
        for &walker in &self.order {
            self.positions[walker] = [number()?, number()?];
        }
        Ok(Cpu { tick, ..Cpu::default() })
    }

    fn positions(&self) -> Vec<Point> {
        self.positions.clone()
    }
}

impl Drop for Crowds {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        self.child.stdout = None;
        _ = self.child.wait();
    }
}
