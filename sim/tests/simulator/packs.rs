//! Packs in the simulator's game.

use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;
use npcgrid_sim::Random;
use npcgrid_sim::game::scenario::Show;
use npcgrid_sim::game::scenario::roam::{Drill, Habit, Moor, Roam, hills};
use npcgrid_sim::game::{TICK, dungeon};

#[test]
fn followers_keep_their_slots_through_a_dungeon() -> Result<()> {
    let (habit, mut random) = (Habit::LastingPacks, Random::new(3));
    let setup = habit.setup()?;
    let server = Server::lockstep(&setup.settings()?, Duration::from_secs(1));
    let mut moor = Moor::new(server, &setup, habit, dungeon(4, &mut random), 40, &mut random)?;
    let mut drill = Drill::new(&setup)?;
    (0..2400).try_for_each(|_| drill.step(&mut moor, TICK))?;
    assert!(drill.in_place_share() > 0.8, "{}", drill.in_place_share());
    assert!(drill.longest_astray < Duration::from_secs(10));
    assert_eq!(moor.game.world().tally().wall_violations, 0);
    Ok(())
}

#[test]
fn in_the_demo_packs_form_flee_and_fight_and_both_sides_lose_some() -> Result<()> {
    let setup = Roam::setup()?;
    let server = Server::lockstep(&setup.settings()?, Duration::from_millis(500));
    let mut roam = Roam::stage(server, &setup, None, 200, Random::new(1))?;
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
    let (habit, mut random) = (Habit::Packs, Random::new(1));
    // Only routes allocate, for an NPC whose route is its longest yet.
    let setup = habit.setup()?.with("navigation.mode", "classic")?;
    let server = Server::lockstep(&setup.settings()?, Duration::ZERO);
    let mut moor = Moor::new(server, &setup, habit, hills(60, &mut random), 60, &mut random)?;
    let mut allocations_in =
        |ticks| (0..ticks).try_fold(0, |sum, _| anyhow::Ok(sum + moor.step(TICK)?.allocations));
    assert!(allocations_in(8000)? > 0, "the first ticks do allocate, and that is counted");
    assert_eq!(allocations_in(1000)?, 0);
    Ok(())
}
