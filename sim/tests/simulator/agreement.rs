//! The virtual network against real QUIC through the relay.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use npcgrid::Server;
use npcgrid_sim::Random;
use npcgrid_sim::network::{Conditions, Crew, LOOPBACK, Volunteer};
use npcgrid_sim::runner::Estimate;
use npcgrid_sim::scenario::Hunt;

const WOLVES: usize = 300;
const WORKERS: usize = 3;
/// Which packets happen to be lost moves one run's mean by a tenth.
const RUNS: u64 = 10;

/// The mean age of the advice in use from 3 s to 15 s. `pace` is told the game time at each tick.
fn mean_age(server: Server, pace: impl Fn(Duration)) -> Result<f64> {
    let mut random = Random::new(1);
    let terrain = Hunt::dungeon_for(WOLVES, &mut random);
    let mut hunt = Hunt::new(server, &Hunt::setup()?, terrain, WOLVES, random)?;
    let mut ages = Vec::new();
    while hunt.game.now().as_secs() < 15 {
        pace(hunt.game.now());
        hunt.step()?;
        if hunt.game.now().as_secs() >= 3 {
            ages.extend(hunt.wolves().filter_map(|id| hunt.game.advice_age(id)));
        }
    }
    Ok(Estimate::of(&ages).mean)
}

fn in_game_time(link: &Conditions, seed: u64) -> Result<f64> {
    let volunteers = vec![Volunteer::behind(link.clone()); WORKERS];
    mean_age(Hunt::setup()?.virtual_server(volunteers, Random::new(seed))?, |_| {})
}

fn over_quic(link: &Conditions) -> Result<f64> {
    let mut server = Server::listen(&Hunt::setup()?.settings()?, LOOPBACK)?;
    let crew = Crew::start(&mut server, WORKERS, link.clone())?;
    assert!(crew.wait_until_joined(&server, Duration::from_secs(60)));
    let started = Instant::now();
    mean_age(server, |now| thread::sleep(now.saturating_sub(started.elapsed())))
}

#[test]
#[ignore = "runs for a minute in real time, and needs an idle machine"]
fn advice_is_as_old_in_game_time_as_over_real_quic() -> Result<()> {
    let mut are_all_close = true;
    for (round_trip, jitter, loss) in
        [(200, 0, 0.0), (1000, 100, 0.0), (200, 20, 0.02), (500, 0, 0.005)]
    {
        let [round_trip, jitter] = [round_trip, jitter].map(Duration::from_millis);
        let link = Conditions { round_trip, jitter, loss, ..Conditions::default() };
        let simulated: Result<Vec<_>> = (0..RUNS).map(|seed| in_game_time(&link, seed)).collect();
        let real: Result<Vec<_>> = thread::scope(|scope| {
            let runs: Vec<_> = (0..RUNS).map(|_| scope.spawn(|| over_quic(&link))).collect();
            runs.into_iter().map(|run| run.join().unwrap()).collect()
        });
        let (simulated, real) = (Estimate::of(&simulated?), Estimate::of(&real?));
        println!("{link:?}: {simulated} s in game time, {real} s over QUIC");
        are_all_close &= (simulated.mean / real.mean - 1.0).abs() < 0.1;
    }
    assert!(are_all_close);
    Ok(())
}
