//! The example boss in its fights, as the module that is kept in the repository.

use std::ops::ControlFlow;
use std::time::Duration;

use npcgrid_report::Estimate;
use npcgrid_runtime::tools::advisors_of;
use npcgrid_sim::Random;
use npcgrid_sim::game::network::{Conditions, Volunteer};
use npcgrid_sim::game::scenario::BossFights;
use npcgrid_sim::game::{Setup, Terrain, dungeon};

fn played(setup: &Setup, workers: usize, map: Option<&Terrain>, count: usize) -> BossFights {
    let link = Conditions::with_round_trip(Duration::from_millis(150));
    let server = setup.virtual_server(vec![Volunteer::behind(link); workers], Random::new(1));
    let mut fights = BossFights::new(server.unwrap(), setup, map, count, Random::new(2)).unwrap();
    fights.rollouts = 400;
    while fights.game.now() < Duration::from_secs(30) {
        fights.step().unwrap();
    }
    assert_eq!(fights.game.world().tally().wall_violations, 0);
    assert_eq!(fights.game.server().activity().dropped_advice, 0);
    fights
}

#[test]
fn the_module_gives_the_advice_of_its_source() {
    let settings = BossFights::setup().unwrap().settings().unwrap();
    for seed in 0..10 {
        let glimpse = npcgrid_boss::sample::glimpse(200, seed);
        let program = &advisors_of(&settings)[0].program;
        let run = program.run(&glimpse, Box::new(|| ControlFlow::Continue(())));
        let native = npcgrid_guest::run(npcgrid_boss::advise, &glimpse, &[]);
        assert_eq!(run.advice, Ok(native), "run `worker/guest/examples/build boss`");
    }
}

/// These 40 fights have the budget that they would get as part of a server with 1,000.
#[test]
fn the_boss_scores_more_with_workers_than_on_a_crowded_server() {
    let setup = BossFights::setup().unwrap().with("grid.local_budget", 0.02).unwrap();
    let [alone, helped] = [0, 12].map(|workers| played(&setup, workers, None, 40));
    assert!(2.0 * alone.advised_share() < helped.advised_share());
    let [alone, helped] = [alone, helped].map(|fights| fights.per_minute(|it| it.score));
    let gain = Estimate::ratio(&helped, &alone);
    assert!(gain.interval()[0] > 1.0, "{gain}");
}

#[test]
fn with_no_advice_the_boss_still_fights_in_halls_cut_from_any_map() {
    let setup = BossFights::setup().unwrap().with("grid.local_budget", 0).unwrap();
    let fights = played(&setup, 0, Some(&dungeon(3, &mut Random::new(3))), 12);
    let [dealt, taken] =
        [fights.per_minute(|it| it.score), fights.per_minute(|it| it.damage_taken)];
    assert_eq!(fights.advised_share(), 0.0);
    assert!(Estimate::of(&dealt).mean > 500.0, "{dealt:?}");
    assert!(Estimate::of(&taken).mean > 500.0, "{taken:?}");
}
