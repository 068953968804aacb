//! A seeded fault simulator over the production engine, grid, worker session and advisor.
//!
//! A seed draws a [`Scenario`]. Playing it gives a [`Trace`] of all that went into the production
//! code and came out of it. The [checkers](check) see that trace and nothing else.

mod answers;
mod check;
mod injection;
mod network;
mod scenario;
mod trace;
mod worker;
mod world;

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, ensure};

pub use self::check::{Coverage, Invariant, Path, Verdict, Violation, check};
use self::network::Network;
pub use self::scenario::{Conduct, Fault, Holder, Scenario, Standing};
pub use self::trace::{Digest, Event, Trace};
use self::world::World;

/// How much game time the faults last.
const FAULTY_TIME: Duration = Duration::from_secs(6);
/// How long the game goes on once the grid has had time to recover.
const CALM_TIME: Duration = Duration::from_millis(1500);
/// One seed in so many is played twice, to see that it repeats.
const REPEAT_INTERVAL: u64 = 8;

/// Plays a seed and checks it.
pub fn simulate(seed: u64) -> Verdict {
    let scenario = Scenario::new(seed);
    let again = seed.is_multiple_of(REPEAT_INTERVAL).then(|| play(&scenario));
    check(&scenario, &play(&scenario), again.as_ref())
}

/// Prints a seed's scenario and its trace, and fails if it breaks an invariant.
pub fn replay(seed: u64, with_orders: bool, screen: &mut dyn Write) -> Result<()> {
    let scenario = Scenario::new(seed);
    let trace = play(&scenario);
    let verdict = check(&scenario, &trace, Some(&play(&scenario)));
    writeln!(screen, "{scenario}")?;
    for (step, (at, event)) in trace.iter().enumerate() {
        let mut broken = verdict.violations.iter().filter(|it| it.step == step).peekable();
        if with_orders || broken.peek().is_some() || !matches!(event, Event::Ordered { .. }) {
            writeln!(screen, "{:9.4}  {event}", at.as_secs_f64())?;
        }
        broken.try_for_each(|violation| writeln!(screen, "VIOLATION  {violation}"))?;
    }
    ensure!(verdict.violations.is_empty(), "{verdict}");
    Ok(writeln!(screen, "\nEvery invariant held.")?)
}

/// Runs the production code through a scenario. A panic or an error ends the trace, and is in it.
pub fn play(scenario: &Scenario) -> Trace {
    let mut trace = Trace::new();
    let cause = match panic::catch_unwind(AssertUnwindSafe(|| run(scenario, &mut trace))) {
        Ok(Ok(())) => return trace,
        Ok(Err(error)) => format!("{error:#}"),
        Err(panic) => match panic.downcast::<String>() {
            Ok(message) => *message,
            Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"a panic").to_string(),
        },
    };
    trace.push((trace.last().map_or(Duration::ZERO, |&(at, _)| at), Event::Crashed { cause }));
    trace
}

fn run(scenario: &Scenario, trace: &mut Trace) -> Result<()> {
    let (outcomes, inbox) = mpsc::channel();
    let (players, player_inbox) = mpsc::channel();
    let mut network = Network::new(scenario, outcomes, players, trace)?;
    let mut world = World::new(scenario, inbox, player_inbox)?;
    while world.now() < FAULTY_TIME {
        network.inject_faults()?;
        world.tick(&mut network)?;
    }
    world.end_visit();
    network.heal()?;
    let end = world.now() + scenario.recovery() + CALM_TIME;
    while world.now() < end {
        network.welcome_back()?;
        world.tick(&mut network)?;
    }
    network.drain()
}
