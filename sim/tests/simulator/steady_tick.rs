//! The tick thread's use of the heap.

use npcgrid_sim::Random;
use npcgrid_sim::game::scenario::Field;
use npcgrid_sim::studies::bench::Pacer;

#[test]
fn the_steady_tick_allocates_nothing() -> anyhow::Result<()> {
    let setup = Field::setup()?.with("grid.local_budget", 1.0)?;
    let (server, pacer) = Pacer::local_server(&setup)?;
    let mut field = Field::new(server, &setup, 1000, Random::new(1))?;
    let mut allocations_in = |ticks| -> anyhow::Result<u64> {
        (0..ticks).try_fold(0, |sum, _| {
            pacer.wait(field.game.server())?;
            Ok(sum + field.step()?.allocations)
        })
    };
    assert!(allocations_in(200)? > 0, "the first ticks do allocate, and that is counted");
    assert_eq!(allocations_in(2000)?, 0);
    assert!(field.game.world().tally().advice_share().local > 0.9);
    Ok(())
}
