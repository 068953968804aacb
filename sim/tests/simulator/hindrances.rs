//! With workers connected and yet not steering, the status says why.

use std::time::Duration;

use npcgrid::{Changes, Goal, Ground, Hindrance, Map};
use npcgrid_sim::Random;
use npcgrid_sim::game::Setup;
use npcgrid_sim::game::network::{Conditions, Volunteer};
use npcgrid_sim::game::scenario::{Field, Hunt};

fn after_a_while(setup: &Setup, workers: usize, wolves: usize) -> Option<Hindrance> {
    let volunteer = Volunteer::behind(Conditions::with_round_trip(Duration::from_secs(1)));
    let server = setup.virtual_server(vec![volunteer; workers], Random::new(1)).unwrap();
    let mut field = Field::new(server, setup, wolves, Random::new(2)).unwrap();
    (0..300).for_each(|_| _ = field.step().unwrap());
    field.game.server().status().hindrance
}

#[test]
fn each_slip_is_named_and_a_sound_grid_has_none() -> anyhow::Result<()> {
    let sound = Field::setup()?.with("grid.placement", "grid")?;
    assert_eq!(after_a_while(&sound, 2, 50), None);
    assert_eq!(after_a_while(&sound, 1, 50), Some(Hindrance::LoneTicket));
    assert_eq!(after_a_while(&sound, 2, 0), Some(Hindrance::NoNpcs));
    let slips: [(_, toml::Value, _); 6] = [
        ("grid.placement", "auto".into(), Hindrance::CheaperLocally),
        ("grid.deadline", 0.5.into(), Hindrance::Late),
        ("navigation.max_age", 0.5.into(), Hindrance::Stale),
        ("navigation.mode", "exact".into(), Hindrance::ExactMode),
        ("navigation.mode", "classic".into(), Hindrance::ClassicMode),
        ("influence", toml::Value::Array(vec![]), Hindrance::NoNeed),
    ];
    for (key, value, hindrance) in slips {
        let setup = sound.clone().with(key, value)?;
        assert_eq!(after_a_while(&setup, 2, 50), Some(hindrance), "{key}");
    }
    Ok(())
}

#[test]
fn workers_whose_players_are_in_the_thick_of_it_get_nothing_and_the_status_says_so() {
    for placement in ["grid", "auto"] {
        let setup = Field::setup().unwrap().with("grid.placement", placement).unwrap();
        let setup = setup.with("grid.local_budget", 1e-4).unwrap();
        let link = Conditions::with_round_trip(Duration::from_millis(100));
        let volunteer = |id| Volunteer { player: Some(id), ..Volunteer::behind(link.clone()) };
        let server =
            setup.virtual_server([200, 201].map(volunteer).to_vec(), Random::new(1)).unwrap();
        let mut field = Field::new(server, &setup, 200, Random::new(2)).unwrap();
        (0..100).for_each(|_| _ = field.step().unwrap());
        let status = field.game.server().status();
        assert_eq!((status.replicas_sent, status.hindrance), (0, Some(Hindrance::NearPlayers)));
    }
}

/// Hunts over links of 2 s that lose 5% of their packets. Gives, for each second after the first
/// twenty, the share of NPCs on workers' advice and the hindrance.
fn over_lossy_links(
    wolves: usize,
    workers: usize,
) -> anyhow::Result<Vec<(f64, Option<Hindrance>)>> {
    let link = Conditions { loss: 0.05, ..Conditions::with_round_trip(Duration::from_secs(2)) };
    let (setup, mut random) = (Hunt::setup()?, Random::new(1));
    let server = setup.virtual_server(vec![Volunteer::behind(link); workers], Random::new(1))?;
    let dungeon = Hunt::dungeon_for(wolves, &mut random);
    let mut hunt = Hunt::new(server, &setup, dungeon, wolves, random)?;
    let mut seconds = Vec::new();
    for second in 1..=50 {
        let before = hunt.game.world().tally();
        while hunt.game.now() < Duration::from_secs(second) {
            hunt.step()?;
        }
        let share = (hunt.game.world().tally() - before).advice_share().worker;
        seconds.push((share, hunt.game.server().status().hindrance));
    }
    Ok(seconds.split_off(20))
}

#[test]
fn lossy_links_that_cannot_carry_the_game_are_named_although_some_jobs_get_through() {
    for (wolves, workers) in [(50, 3), (200, 3), (200, 8)] {
        let mut seconds = over_lossy_links(wolves, workers).unwrap();
        seconds.retain(|&(share, _)| share < 0.5);
        assert!(seconds.len() > 10 && seconds.iter().any(|&(share, _)| share > 0.0), "{seconds:?}");
        assert!(seconds.iter().all(|it| it.1 == Some(Hindrance::LossyLinks)), "{seconds:?}");
    }
}

#[test]
fn enough_lossy_links_keep_most_npcs_advised() {
    let seconds = over_lossy_links(200, 40).unwrap();
    let share = seconds.iter().map(|&(share, _)| share).sum::<f64>() / seconds.len() as f64;
    assert!(share > 0.6, "{share}");
}

#[test]
fn advice_that_always_comes_after_the_goal_has_changed_is_called_stale() -> anyhow::Result<()> {
    for (fickle, hindrance) in [(2, None), (8, Some(Hindrance::Stale))] {
        let volunteer = Volunteer::behind(Conditions::with_round_trip(Duration::from_secs(1)));
        let mut server = Hunt::setup()?.virtual_server(vec![volunteer; 2], Random::new(1))?;
        let ground = |x, y| if x == 30 && y < 55 { Ground::Blocked } else { Ground::Open };
        server.set_map(0, &Map::from_fn(60, 60, ground)?)?;
        let mut changes = Changes::new();
        for id in 0..10 {
            changes.spawn(id, server.kind("wolf")?, [5.5, 5.5 + 3.0 * id as f64]);
            changes.goal(id, Goal::Point([50.5, 5.5]));
        }
        for tick in 0..200 {
            let goal = Goal::Point([50.5, if tick % 20 < 10 { 5.5 } else { 35.5 }]);
            (0..fickle).for_each(|id| changes.goal(id, goal));
            server.tick(0.05, &changes)?;
            changes.clear();
        }
        assert_eq!(server.status().hindrance, hindrance);
    }
    Ok(())
}
