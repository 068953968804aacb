//! npcgrid beside two crowd libraries, on the same walkers with the same goals.

mod detour;
mod dodgy;
mod ours;

use std::time::Duration;

use anyhow::{Result, ensure};

use self::detour::{Avoidance, Program};
use self::dodgy::Dodgy;
use self::ours::Ours;
use crate::Random;
use crate::game::overlapping;
use crate::game::point::{Point, advanced, distance};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, cross};

pub(super) const STUDY: Study = Study {
    name: "peers",
    title: "CPU per walker beside dodgy_2d and DetourCrowd, with overlaps and arrivals",
    measure,
};

const RADIUS_METRES: f64 = 0.5;
const SPEED: f64 = 5.0;
const GOAL_METRES: f64 = 60.0;
/// Each scene's name, and the square metres for each walker.
const SCENES: [(&str, f64); 2] = [("open", 100.0), ("dense", 10.0)];
/// A straight walk takes 240.
const TRIP_TICKS: usize = 320;
/// Every library is timed over the same ticks, once the walkers that started in each other have parted.
const WARM_UP_TICKS: usize = 20;
const MEASURED_TICKS: usize = 20;
const ARRIVAL_METRES: f64 = 2.0;
const TICK: &str = "tick thread (ns/walker)";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Peer {
    Ours,
    OursWithField,
    /// With the seconds that it looks ahead.
    Dodgy(f32),
    Detour(Avoidance),
}

impl Peer {
    /// The less that dodgy_2d looks ahead, the cheaper it is. This much still keeps walkers apart.
    const HASTY_DODGY: Self = Self::Dodgy(0.25);
    const WARY_DODGY: Self = Self::Dodgy(1.0);

    fn name(self) -> String {
        match self {
            Self::Ours => "npcgrid".to_owned(),
            Self::OursWithField => "npcgrid, with a field".to_owned(),
            Self::Dodgy(seconds) => format!("dodgy_2d, {seconds} s"),
            Self::Detour(Avoidance::Off) => "DetourCrowd, plain".to_owned(),
            Self::Detour(Avoidance::On) => "DetourCrowd, avoiding".to_owned(),
        }
    }
}

/// Walkers scattered over a square, each with a goal at a set distance in any direction.
#[derive(Debug)]
struct Scene {
    side_metres: f64,
    starts: Vec<Point>,
    goals: Vec<Point>,
}

/// What one tick cost.
#[derive(Debug, Clone, Copy, Default)]
struct Cpu {
    tick: Duration,
    /// On any other thread.
    deferred: Duration,
}

/// A library that walks a scene.
trait Walk {
    fn step(&mut self) -> Result<Cpu>;

    fn positions(&self) -> Vec<Point>;

    /// The share of moving ticks since the last call that had all the advice they need.
    fn take_advised_share(&mut self) -> f64 {
        1.0
    }
}

/// One trial. Times are nanoseconds for one walker and one tick.
#[derive(Debug, Default)]
struct Outcome {
    tick_nanos: f64,
    process_nanos: f64,
    advised_share: f64,
    overlap_share: f64,
    arrived_share: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let (sizes @ [small, large], seeds) = run.pick(([10_000, 100_000], 6), ([300, 2000], 2));
    let program = Program::build()?;
    let mut peers = vec![Peer::Ours, Peer::OursWithField, Peer::HASTY_DODGY, Peer::WARY_DODGY];
    peers.extend(program.iter().flat_map(|_| [Avoidance::Off, Avoidance::On].map(Peer::Detour)));
    let points = cross(&cross(&SCENES, &sizes), &peers);
    let sweep = run.sweep(points, seeds, |&(((_, area), walkers), peer), seed| {
        let scene = Scene::new(walkers, area, Random::new(seed));
        let walk: Box<dyn Walk> = match (peer, &program) {
            (Peer::Dodgy(seconds), _) => Box::new(Dodgy::new(&scene, seconds)),
            (Peer::Detour(avoidance), Some(program)) => Box::new(program.start(&scene, avoidance)?),
            _ => Box::new(Ours::new(&scene, peer == Peer::OursWithField)?),
        };
        trial(walk, &scene, walkers == small)
    })?;

    let row = |&(((scene, _), walkers), peer): &(((&str, f64), usize), Peer)| {
        Row::of("scene", scene).and("walkers", walkers).and("library", peer.name().as_str())
    };
    let costs = sweep.iter().map(|(point, trials)| {
        row(point)
            .and(TICK, trials.mean(|it| it.tick_nanos))
            .and("whole process (ns/walker)", trials.mean(|it| it.process_nanos))
    });
    let trips = sweep.iter().filter(|(((_, walkers), _), _)| *walkers == small);
    let trips = trips.map(|(point, trials)| {
        row(point)
            .and("overlapping (%)", trials.mean(|it| 100.0 * it.overlap_share))
            .and("arrived (%)", trials.mean(|it| 100.0 * it.arrived_share))
    });
    let panels = SCENES.map(|(scene, _)| {
        let title = format!("The {scene} scene");
        let panel = Panel::new(&title, ("walkers", Scale::Log), (TICK, Scale::Log));
        panel.series("library").only("scene", scene).sharing_y()
    });

    let speedup = |scene: usize, [peer, ours]: [Peer; 2], of: fn(&Outcome) -> f64| {
        let samples = |peer| sweep.at(((SCENES[scene], large), peer)).samples(of);
        Estimate::ratio(&samples(peer), &samples(ours))
    };
    let (tick, process) = (|it: &Outcome| it.tick_nanos, |it: &Outcome| it.process_nanos);
    let [plain, with_field] = [Peer::Ours, Peer::OursWithField].map(|it| [Peer::HASTY_DODGY, it]);
    let advised = sweep.at(((SCENES[0], large), Peer::OursWithField)).mean(|it| it.advised_share);
    let report = Report::default()
        .table("Cost of one tick, by CPU time", costs, panels)
        .table("The whole trip", trips, [])
        .note(format!("The figures are for {large} walkers, in the open unless they say dense."))
        .figure("speedup_vs_dodgy", speedup(0, plain, tick))
        .figure("speedup_vs_dodgy_dense", speedup(1, plain, tick))
        .figure("speedup_vs_wary_dodgy", speedup(0, [Peer::WARY_DODGY, Peer::Ours], tick))
        .figure("speedup_with_field_vs_dodgy", speedup(0, with_field, tick))
        .figure("speedup_with_field_vs_dodgy_dense", speedup(1, with_field, tick))
        .figure("process_speedup_with_field_vs_dodgy", speedup(0, with_field, process))
        .figure("advised_share", advised);
    Ok(match program {
        Some(_) => report.figure(
            "speedup_vs_detour",
            speedup(0, [Peer::Detour(Avoidance::On), Peer::Ours], tick),
        ),
        None => report.note(detour::ABSENT),
    })
}

impl Scene {
    fn new(walkers: usize, square_metres_each: f64, mut random: Random) -> Self {
        let side_metres = (walkers as f64 * square_metres_each).sqrt();
        let walker = |_| {
            let start = [(); 2].map(|()| random.between(0.0..side_metres));
            (start, advanced(start, random.direction(), GOAL_METRES))
        };
        let (starts, goals) = (0..walkers).map(walker).unzip();
        Self { side_metres, starts, goals }
    }
}

/// Measures the cost while all are under way, and may then play the trip to its end.
fn trial(mut walk: Box<dyn Walk>, scene: &Scene, plays_on: bool) -> Result<Outcome> {
    /// Walkers that start in each other have parted after this many ticks.
    const SAMPLE_TICKS: usize = 20;
    let (warm_up, measured) = (WARM_UP_TICKS, MEASURED_TICKS);
    let (walkers, mut outcome) = (scene.starts.len(), Outcome::default());
    let (radii, mut overlaps) = (vec![RADIUS_METRES; walkers], Vec::new());
    let share = |count: usize| count as f64 / walkers as f64;
    let each = |cpu: Duration| cpu.as_nanos() as f64 / (walkers * measured) as f64;
    for tick in 1..=if plays_on { TRIP_TICKS } else { warm_up + measured } {
        let Cpu { tick: cpu, deferred } = walk.step()?;
        if (warm_up + 1..=warm_up + measured).contains(&tick) {
            outcome.tick_nanos += each(cpu);
            outcome.process_nanos += each(cpu + deferred);
        }
        if [warm_up, warm_up + measured].contains(&tick) {
            outcome.advised_share = walk.take_advised_share();
        }
        if plays_on && tick.is_multiple_of(SAMPLE_TICKS) {
            let overlapping = overlapping(&walk.positions(), &radii);
            overlaps.push(share(overlapping.into_iter().filter(|&it| it).count()));
        }
    }
    ensure!(outcome.advised_share >= 0.95, "too few ticks were advised for the cost to count");
    let left = walk.positions().into_iter().zip(&scene.goals).map(|(at, &goal)| distance(at, goal));
    let arrived_share = share(left.filter(|&left| left <= ARRIVAL_METRES).count());
    Ok(Outcome { overlap_share: Estimate::of(&overlaps).mean, arrived_share, ..outcome })
}
