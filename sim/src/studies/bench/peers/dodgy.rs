//! The dodgy_2d crate, at its best: walkers are sorted into a grid on each tick, and then steered
//! in that order, so that their neighbours are in the cache.

use std::borrow::Cow;

use anyhow::Result;
use cpu_time::ThreadTime;
use dodgy_2d::{Agent, AvoidanceOptions, Vec2};

use super::{Cpu, GOAL_METRES, RADIUS_METRES, SPEED, Scene, Walk};
use crate::game::TICK;
use crate::game::point::Point;

const DT: f32 = TICK.as_secs_f32();

pub(super) struct Dodgy {
    agents: Vec<Agent>,
    goals: Vec<Vec2>,
    options: AvoidanceOptions,
    grid: Grid,
    /// Where each cell starts in `sorted`.
    starts: Vec<u32>,
    /// Each agent with its goal and its index.
    sorted: Vec<(Agent, Vec2, u32)>,
}

/// Square cells over all that the walkers can reach, with an empty rim.
#[derive(Clone, Copy)]
struct Grid {
    /// Walkers further apart cannot meet within the time that they look ahead.
    cell_metres: f32,
    columns: usize,
}

impl Grid {
    const MARGIN_METRES: f32 = GOAL_METRES as f32 + 20.0;

    fn cell(self, position: Vec2) -> usize {
        let cell = (position + Self::MARGIN_METRES) / self.cell_metres;
        let [x, y] = [cell.x, cell.y].map(|at| (at as usize).clamp(1, self.columns - 2));
        y * self.columns + x
    }
}

impl Dodgy {
    pub(super) fn new(scene: &Scene, horizon_seconds: f32) -> Self {
        let (radius, narrow) =
            (RADIUS_METRES as f32, |&[x, y]: &Point| Vec2::new(x as f32, y as f32));
        let agent = |position| Agent {
            position,
            velocity: Vec2::ZERO,
            radius,
            avoidance_responsibility: 1.0,
        };
        let agents = Vec::from_iter(scene.starts.iter().map(narrow).map(agent));
        let cell_metres = 2.0 * (radius + SPEED as f32 * horizon_seconds);
        let across = scene.side_metres as f32 + 2.0 * Grid::MARGIN_METRES;
        let grid = Grid { cell_metres, columns: (across / cell_metres) as usize + 1 };
        Self {
            goals: scene.goals.iter().map(narrow).collect(),
            options: AvoidanceOptions {
                obstacle_margin: radius,
                time_horizon: horizon_seconds,
                obstacle_time_horizon: horizon_seconds,
            },
            grid,
            starts: vec![0; grid.columns * grid.columns + 1],
            sorted: agents.iter().map(|agent| (agent.clone(), Vec2::ZERO, 0)).collect(),
            agents,
        }
    }

    fn sort(&mut self) {
        self.starts.fill(0);
        self.agents.iter().for_each(|agent| self.starts[self.grid.cell(agent.position)] += 1);
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        for ((agent, &goal), index) in self.agents.iter().zip(&self.goals).zip(0..) {
            let start = &mut self.starts[self.grid.cell(agent.position)];
            *start -= 1;
            self.sorted[*start as usize] = (agent.clone(), goal, index);
        }
    }

    fn steer(&mut self) {
        let (Grid { cell_metres, columns }, mut neighbours) = (self.grid, Vec::new());
        for (agent, goal, index) in &self.sorted {
            let cell = self.grid.cell(agent.position);
            neighbours.clear();
            for middle in [cell - columns, cell, cell + columns] {
                let row = self.starts[middle - 1] as usize..self.starts[middle + 2] as usize;
                for (other, _, other_index) in &self.sorted[row] {
                    let squared = other.position.distance_squared(agent.position);
                    if other_index != index && squared < cell_metres * cell_metres {
                        neighbours.push(Cow::Borrowed(other));
                    }
                }
            }
            let wish = ((*goal - agent.position) / DT).clamp_length_max(SPEED as f32);
            self.agents[*index as usize].velocity = agent.compute_avoiding_velocity(
                &neighbours,
                &[],
                wish,
                SPEED as f32,
                DT,
                &self.options,
            );
        }
    }
}

impl Walk for Dodgy {
    fn step(&mut self) -> Result<Cpu> {
        let started = ThreadTime::now();
        self.sort();
        self.steer();
        let tick = started.elapsed();
        self.agents.iter_mut().for_each(|agent| agent.position += agent.velocity * DT);
        Ok(Cpu { tick, ..Cpu::default() })
    }

    fn positions(&self) -> Vec<Point> {
        self.agents.iter().map(|agent| agent.position.to_array().map(f64::from)).collect()
    }
}
