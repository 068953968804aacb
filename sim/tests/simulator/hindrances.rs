//! With workers connected and yet not steering, the status says why.

use std::time::Duration;

use npcgrid::Hindrance;
use npcgrid_sim::Random;
use npcgrid_sim::game::Setup;
use npcgrid_sim::network::{Conditions, Volunteer};
use npcgrid_sim::scenario::Field;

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
