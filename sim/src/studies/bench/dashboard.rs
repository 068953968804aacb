//! What a frame for the dashboard costs the game's thread, beside the tick that it follows.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use cpu_time::ThreadTime;
use npcgrid_protocol::{Cell, Rect};
use npcgrid_runtime::observe::view::{Request, Subject};
use npcgrid_runtime::observe::{refresh_watch, watch};

use super::Pacer;
use crate::Random;
use crate::game::scenario::Field;
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study};

pub(super) const STUDY: Study = Study {
    name: "dashboard",
    title: "The game thread's CPU for one frame of the dashboard, with an NPC selected",
    measure,
};

const HEADLINE_NPCS: usize = 10_000;
/// Each view's name, and the side of its window unless it shows the whole world.
const VIEWS: [(&str, Option<i32>); 3] =
    [("whole", None), ("2 km", Some(2000)), ("200 m", Some(200))];
/// No frame is made sooner after the last.
const FRAME_PERIOD: Duration = Duration::from_millis(100);

/// Means over one trial, and for each of the views.
#[derive(Debug, Default)]
struct Cost {
    tick_micros: f64,
    frame_micros: [f64; 3],
    dots: [f64; 3],
}

fn measure(run: &Run) -> Result<Report> {
    let (largest, rounds, seeds) = run.pick((1_000_000, 5, 5), (30_000, 2, 2));
    let sizes =
        run.sweep(vec![HEADLINE_NPCS, largest], seeds, |&npcs, seed| trial(npcs, rounds, seed))?;
    let rows = sizes.iter().flat_map(|(npcs, trials)| {
        VIEWS.iter().enumerate().map(move |(view, &(name, _))| {
            Row::of("NPCs", *npcs)
                .and("view", name)
                .and("dots", trials.mean(|cost| cost.dots[view]))
                .and("frame (µs)", trials.mean(|cost| cost.frame_micros[view]))
                .and("tick (µs)", trials.mean(|cost| cost.tick_micros))
        })
    });
    let panel = Panel::new("One frame", ("NPCs", Scale::Log), ("frame (µs)", Scale::Linear));
    let headline = sizes.at(HEADLINE_NPCS);
    let frames = headline.samples(|cost| cost.frame_micros[0]);
    let ticks = headline.samples(|cost| cost.tick_micros);
    Ok(Report::default()
        .table("Cost by CPU time", rows, [panel.series("view")])
        .figure("frame_micros", Estimate::of(&frames))
        .figure("frame_over_tick", Estimate::ratio(&frames, &ticks)))
}

fn trial(npcs: usize, rounds: u32, seed: u64) -> Result<Cost> {
    const WARM_UP_TICKS: usize = 12;
    let setup = Field::setup()?.with("grid.local_budget", 1.0)?;
    let (mut server, pacer) = Pacer::local_server(&setup)?;
    let watch = watch(&mut server);
    let mut field = Field::new(server, &setup, npcs, Random::new(seed))?;
    for _ in 0..WARM_UP_TICKS {
        field.step()?;
        pacer.wait(field.game.server())?;
    }

    let mut cost = Cost::default();
    let share_of = |cpu: Duration| cpu.as_secs_f64() * 1e6 / f64::from(rounds);
    for (view, (_, side)) in (0..rounds).flat_map(|_| VIEWS.into_iter().enumerate()) {
        thread::sleep(FRAME_PERIOD);
        cost.tick_micros += share_of(field.step()?.cpu) / VIEWS.len() as f64;
        let window = side.map(|side| Rect { min: Cell::default(), max: Cell::new(side, side) });
        let subject = Some(Subject::Id(0));
        let request = Request { window, subject, arrow_spacing: 2.0, ..Request::default() };
        let mut awaited = watch.ask(request).context("the request was refused")?;
        let started = ThreadTime::now();
        refresh_watch(field.game.server());
        cost.frame_micros[view] += share_of(started.elapsed());
        cost.dots[view] += awaited.try_recv()?.dots.len() as f64 / f64::from(rounds);
        pacer.wait(field.game.server())?;
    }
    Ok(cost)
}
