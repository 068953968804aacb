//! Packs in the simulator's game.

use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;
use npcgrid_sim::Random;
use npcgrid_sim::game::scenario::roam::{FormationStats, Roam, RoamStyle, RoamingMobs, hills};
use npcgrid_sim::game::scenario::{DemoScenario, FlatScenario};
use npcgrid_sim::game::{TICK, dungeon};

#[test]
fn followers_keep_their_slots_through_a_dungeon() -> Result<()> {
    let (style, mut random) = (RoamStyle::LastingPacks, Random::new(3));
    let setup = style.setup()?;
    let server = Server::lockstep(&setup.settings()?, Duration::from_secs(1));
    let mut roaming =
        RoamingMobs::new(server, &setup, style, dungeon(4, &mut random), 40, &mut random)?;
    let mut formation = FormationStats::new(&setup)?;
    (0..2400).try_for_each(|_| formation.step(&mut roaming, TICK))?;
    assert!(formation.in_place_share() > 0.8, "{}", formation.in_place_share());
    assert!(formation.longest_astray < Duration::from_secs(10));
    assert_eq!(roaming.game.world().tally().wall_violations, 0);
    Ok(())
}

#[test]
fn in_the_demo_packs_form_flee_and_fight_and_both_sides_lose_some() -> Result<()> {
    let setup = Roam::setup()?;
    let server = Server::lockstep(&setup.settings()?, Duration::from_millis(500));
    let mut roam = Roam::start(server, &setup, None, 200, Random::new(1))?;
    let mut most = vec![0; roam.scores().len()];
    for _ in 0..1200 {
        roam.step()?;
        most.iter_mut().zip(roam.scores()).for_each(|(most, (_, now))| *most = now.max(*most));
    }
    assert!(most.iter().all(|&count| count > 0), "{most:?} of {:?}", roam.scores());
    assert_eq!(roam.game().world().tally().wall_violations, 0);
    Ok(())
}

#[test]
fn joining_and_leaving_allocate_nothing_once_every_mob_has_roamed() -> Result<()> {
    let (style, mut random) = (RoamStyle::Packs, Random::new(1));
    // Only routes allocate, for an NPC whose route is its longest yet.
    let setup = style.setup()?.with("navigation.mode", "classic")?;
    let server = Server::lockstep(&setup.settings()?, Duration::ZERO);
    let mut roaming =
        RoamingMobs::new(server, &setup, style, hills(60, &mut random), 60, &mut random)?;
    let mut allocations_in =
        |ticks| (0..ticks).try_fold(0, |sum, _| anyhow::Ok(sum + roaming.step(TICK)?.allocations));
    assert!(allocations_in(8000)? > 0, "the first ticks do allocate, and that is counted");
    assert_eq!(allocations_in(1000)?, 0);
    Ok(())
}
