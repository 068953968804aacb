//! Whether the virtual network can be believed: the same hunts in game time and over real QUIC.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use npcgrid::Server;

use crate::Random;
use crate::game::network::{Conditions, LOOPBACK, LoopbackWorkers, Volunteer};
use crate::game::scenario::Hunt;
use crate::game::{Ages, TICK};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, Trials};

pub(super) const STUDY: Study = Study {
    name: "agreement",
    title: "The age of advice in the virtual network, against real QUIC through the relay",
    measure,
};

/// So few that the real hunts leave the machine nearly idle. A busy one would add to their ages.
const WOLVES: usize = 100;
const WORKERS: usize = 3;
const REAL_HUNTS_AT_ONCE: usize = 8;
const JOIN_PATIENCE: Duration = Duration::from_secs(60);
/// Until then the first advice is still on its way.
const WARM_UP: Duration = Duration::from_secs(3);
const OUTAGE_AT: Duration = Duration::from_secs(4);

#[derive(Debug, Clone, Copy, PartialEq)]
struct Link {
    name: &'static str,
    round_trip: f64,
    jitter: f64,
    loss: f64,
    outage: f64,
}

const USUAL: Link =
    Link { name: "1 ± 0.1 s", round_trip: 1.0, jitter: 0.1, loss: 0.0, outage: 0.0 };
const LINKS: [Link; 5] = [
    Link { name: "0.2 s", round_trip: 0.2, jitter: 0.0, ..USUAL },
    USUAL,
    Link { name: "2 s", round_trip: 2.0, jitter: 0.0, ..USUAL },
    Link { name: "0.5 s, lossy", round_trip: 0.5, jitter: 0.0, loss: 0.02, ..USUAL },
    Link { name: "0.2 s, cut", round_trip: 0.2, jitter: 0.0, outage: 5.0, ..USUAL },
];

impl Link {
    /// The conditions, by a clock on which the hunt begins at `start`.
    fn conditions(&self, start: Duration) -> Conditions {
        let [round_trip, jitter, outage] =
            [self.round_trip, self.jitter, self.outage].map(Duration::from_secs_f64);
        let outages = vec![start + OUTAGE_AT..start + OUTAGE_AT + outage];
        Conditions { round_trip, jitter, loss: self.loss, outages, round_trips: None }
    }
}

#[derive(Debug)]
struct Outcome {
    ages: Ages,
    /// Game time over the CPU time of the game's thread.
    speedup: f64,
    /// The share of ticks that began a whole tick behind the clock.
    late_share: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let (links, seconds, seeds) = run.pick((&LINKS[..], 18, 8), (&[USUAL][..], 10, 4));
    let length = Duration::from_secs(seconds);
    let simulated =
        run.sweep(links.into(), seeds, |link, seed| in_game_time(link, length, seed))?;
    let real = run.sweep_on(REAL_HUNTS_AT_ONCE, links.into(), seeds, |link, seed| {
        over_quic(link, length, seed)
    })?;

    let ratio = |link: Link, measure: fn(&Outcome) -> f64| {
        Estimate::ratio(&simulated.at(link).samples(measure), &real.at(link).samples(measure))
    };
    let mean: fn(&Outcome) -> f64 = |it| it.ages.mean();
    let p90: fn(&Outcome) -> f64 = |it| it.ages.quantile(0.9);
    let ages = links.iter().flat_map(|&link| {
        let row = |network, trials: &Trials<Outcome>| {
            Row::of("link", link.name)
                .and("network", network)
                .and("mean age (s)", trials.mean(mean))
                .and("p90 age (s)", trials.mean(p90))
        };
        [row("virtual", simulated.at(link)), row("QUIC", real.at(link))]
    });
    let ratios = links.iter().map(|&link| {
        let of_means = ratio(link, mean);
        let margin = of_means.margin.map(|margin| 100.0 * margin);
        let error = Estimate { mean: 100.0 * (of_means.mean - 1.0), margin, ..of_means };
        Row::of("link", link.name)
            .and("mean age (ratio)", of_means)
            .and("error (percent)", error)
            .and("p90 age (ratio)", ratio(link, p90))
            .and("virtual speed (times real)", simulated.at(link).mean(|it| it.speedup))
            .and("late real ticks (share)", real.at(link).mean(|it| it.late_share))
    });
    let panel = |title, y| Panel::by_category(title, "link", y);
    let miss = |ratio: &Estimate| (ratio.mean - 1.0).abs();
    let worst =
        links.iter().map(|&link| ratio(link, mean)).max_by(|a, b| miss(a).total_cmp(&miss(b)));
    let report = Report::default()
        .table("Age of advice", ages, [panel("Age of advice", "mean age (s)").series("network")])
        .table("Virtual over QUIC", ratios, [panel("Virtual against QUIC", "error (percent)")])
        .figure("age_ratio_1s", ratio(USUAL, mean))
        .figure("worst_age_ratio", worst.expect("there are links"))
        .figure("speedup_over_real_time", simulated.at(USUAL).mean(|it| it.speedup));
    let legend = "Links are named by their round trips. The lossy one loses 2%; the cut one is down for 5 s.";
    Ok(if links.len() > 1 { report.note(legend) } else { report })
}

fn in_game_time(link: &Link, length: Duration, seed: u64) -> Result<Outcome> {
    let mut random = Random::new(seed);
    let hunt = random.fork();
    let volunteers = vec![Volunteer::behind(link.conditions(Duration::ZERO)); WORKERS];
    play(Hunt::setup()?.virtual_server(volunteers, random)?, length, hunt, None)
}

fn over_quic(link: &Link, length: Duration, seed: u64) -> Result<Outcome> {
    let mut server = Server::listen(&Hunt::setup()?.settings()?, LOOPBACK)?;
    let relay_started = Instant::now();
    let mut workers = LoopbackWorkers::start(&mut server, WORKERS, link.conditions(JOIN_PATIENCE))?;
    ensure!(workers.wait_until_joined(&server, JOIN_PATIENCE), "the workers did not join");
    workers.set_conditions(link.conditions(relay_started.elapsed()))?;
    play(server, length, Random::new(seed).fork(), Some(Instant::now()))
}

/// Plays a hunt as fast as it can, or in step with a clock that `started` then.
fn play(
    server: Server,
    length: Duration,
    mut random: Random,
    started: Option<Instant>,
) -> Result<Outcome> {
    let cpu = ThreadTime::now();
    let terrain = Hunt::dungeon_for(WOLVES, &mut random);
    let mut hunt = Hunt::new(server, &Hunt::setup()?, terrain, WOLVES, random)?;
    let (mut ages, mut late) = (Ages::default(), Duration::ZERO);
    while hunt.game.now() < length {
        // The server's clock gives a tick the time at which it ends.
        if let Some(due) = started.map(|started| started + hunt.game.now() + TICK) {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            late += TICK * u32::from(due.elapsed() > TICK);
        }
        hunt.step()?;
        if hunt.game.now() > WARM_UP {
            ages.sample(&hunt.game);
        }
    }
    let speedup = length.div_duration_f64(cpu.elapsed());
    Ok(Outcome { ages, speedup, late_share: late.div_duration_f64(length) })
}
