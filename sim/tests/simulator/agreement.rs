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

#[test]
#[ignore = "runs for a minute in real time, and needs an idle machine"]
fn advice_is_as_old_in_game_time_as_over_real_quic() -> Result<()> {
    for (round_trip, jitter, loss) in
        [(200, 0, 0.0), (1000, 0, 0.0), (500, 100, 0.0), (200, 20, 0.02)]
    {
        let [round_trip, jitter] = [round_trip, jitter].map(Duration::from_millis);
        let link = Conditions { round_trip, jitter, loss, ..Conditions::default() };
        let setup = Hunt::setup()?;
        let volunteers = vec![Volunteer::behind(link.clone()); WORKERS];
        let simulated = mean_age(setup.virtual_server(volunteers, Random::new(1))?, |_| {})?;

        let mut server = Server::listen(&setup.settings()?, LOOPBACK)?;
        let crew = Crew::start(&mut server, WORKERS, link.clone())?;
        assert!(crew.wait_until_joined(&server, Duration::from_secs(60)));
        let started = Instant::now();
        let real = mean_age(server, |now| thread::sleep(now.saturating_sub(started.elapsed())))?;

        println!("{link:?}: {simulated:.3} s in game time, {real:.3} s over QUIC");
        assert!((simulated / real - 1.0).abs() < 0.1);
    }
    Ok(())
}
