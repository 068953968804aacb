//! What each way into npcgrid costs: the Rust library, the C ABI and HTTP.

mod http;
mod linked;

use std::time::Duration;

use anyhow::{Result, ensure};

use self::http::{Program, ThroughHttp};
use self::linked::{ThroughC, ThroughRust};
use crate::Random;
use crate::game::TICK;
use crate::game::point::{Point, advanced};
use crate::game::scenario::Field;
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, Trials};

pub(super) const STUDY: Study = Study {
    name: "api",
    title: "The server's CPU per moving NPC through Rust, C and HTTP",
    measure,
};

const WAYS: [&str; 3] = ["Rust", "C", "HTTP"];
const SIZES: [usize; 2] = [1000, 10_000];
/// A turn is one round of refreshes, so each does the same work.
const TICKS_PER_TURN: usize = 10;
const WARM_UP_TURNS: usize = 2;
const DT: f64 = TICK.as_secs_f64();

/// Wolves that cross an open field, as dense as that of `bench tick`. An id is an index.
#[derive(Debug)]
struct Population {
    /// The wolves', then the heroes'.
    starts: Vec<Point>,
    /// The wolves'.
    goals: Vec<Point>,
}

impl Population {
    fn new(wolves: usize, mut random: Random) -> Self {
        let side = (wolves as f64 * 50.0).sqrt();
        let scatter = |_| random.point(0.0..side);
        let starts: Vec<_> = (0..wolves + wolves / 100).map(scatter).collect();
        let goals =
            starts[..wolves].iter().map(|&start| advanced(start, random.direction(), 500.0));
        Self { goals: goals.collect(), starts }
    }

    /// Each entity's id, kind and position.
    fn spawns(&self) -> impl Iterator<Item = (u64, &'static str, Point)> {
        let kind = |id| if id < self.goals.len() as u64 { "wolf" } else { "hero" };
        (0..).zip(&self.starts).map(move |(id, &start)| (id, kind(id), start))
    }
}

/// A server in lockstep that has been given a [`Population`].
trait Api {
    /// Reports where the wolves are, and moves them as they are ordered to.
    fn tick(&mut self, wolves: &mut [Point]) -> Result<()>;

    /// The CPU time so far on npcgrid's side, advice included.
    fn cpu(&self) -> Result<Duration>;

    /// How much of that went on advice, where that can be seen.
    fn advice_cpu(&self) -> Option<Duration>;
}

fn obey(wolves: &mut [Point], id: u64, velocity: Point) {
    wolves[id as usize] = advanced(wolves[id as usize], velocity, DT);
}

/// One trial, in nanoseconds for one NPC and one tick, in the order of [`WAYS`].
#[derive(Debug)]
struct Costs {
    with_advice: [f64; 3],
    tick: [f64; 3],
}

fn measure(run: &Run) -> Result<Report> {
    let program = Program::find()?;
    let (turns, seeds) = run.pick((12, 16), (3, 3));
    let sweep =
        run.sweep(SIZES.to_vec(), seeds, |&npcs, seed| trial(&program, npcs, turns, seed))?;

    let over_rust = |trials: &Trials<Costs>, api: usize| {
        let [above, below] = [api, 0].map(|api| trials.samples(|costs| costs.tick[api]));
        Estimate::ratio(&above, &below)
    };
    let rows = sweep.iter().flat_map(|(npcs, trials)| {
        WAYS.into_iter().enumerate().map(move |(api, name)| {
            Row::of("NPCs", *npcs)
                .and("through", name)
                .and("tick (ns/NPC)", trials.mean(|costs| costs.tick[api]))
                .and("over Rust (ratio)", over_rust(trials, api))
                .and("with advice (ns/NPC)", trials.mean(|costs| costs.with_advice[api]))
        })
    });
    let panels = [("The tick alone", "tick (ns/NPC)"), ("With its advice", "with advice (ns/NPC)")]
        .map(|(title, y)| Panel::by_category(title, "NPCs", y).series("through"));
    let worst = |api| {
        let [small, large] = SIZES.map(|npcs| over_rust(sweep.at(npcs), api));
        if small.mean > large.mean { small } else { large }
    };
    Ok(Report::default()
        .table("Cost of one tick, by CPU time", rows, panels)
        .note("Each figure is for the tick alone, at the size where it is worse.")
        .figure("c_over_rust", worst(1))
        .figure("http_over_rust", worst(2)))
}

fn trial(program: &Program, npcs: usize, turns: usize, seed: u64) -> Result<Costs> {
    let (setup, population) = (Field::setup()?, Population::new(npcs, Random::new(seed)));
    let mut apis: [Box<dyn Api>; 3] = [
        Box::new(ThroughRust::new(&setup, &population)?),
        Box::new(ThroughC::new(&setup, &population)?),
        Box::new(ThroughHttp::new(program, &setup, &population)?),
    ];
    let mut packs = [(); 3].map(|()| population.starts[..npcs].to_vec());
    let mut play = |turns: usize| -> Result<[[f64; 2]; 3]> {
        for turn in 0..turns {
            // Rust and C swap places, so that neither always follows the other.
            for api in [turn % 2, 1 - turn % 2, 2] {
                (0..TICKS_PER_TURN).try_for_each(|_| apis[api].tick(&mut packs[api]))?;
            }
        }
        // The program's advice cannot be timed apart, but its jobs are the library's.
        let [rust, c, http] = apis.each_ref().map(|api| {
            let advice = api.advice_cpu().or(apis[0].advice_cpu()).unwrap_or_default();
            api.cpu().map(|cpu| [cpu, advice].map(|time| time.as_nanos() as f64))
        });
        Ok([rust?, c?, http?])
    };
    let (before, after) = (play(WARM_UP_TURNS)?, play(turns)?);
    ensure!(packs[0] != population.starts[..npcs], "the wolves did not move");
    ensure!(packs[1] == packs[0], "C and Rust gave different orders");
    ensure!(packs[2] == packs[0], "HTTP and Rust gave different orders: {}", Program::REMEDY);

    let npc_ticks = (npcs * turns * TICKS_PER_TURN) as f64;
    let spent = |api: usize, part: usize| (after[api][part] - before[api][part]) / npc_ticks;
    let with_advice = [0, 1, 2].map(|api| spent(api, 0));
    Ok(Costs { with_advice, tick: [0, 1, 2].map(|api| with_advice[api] - spent(api, 1)) })
}
