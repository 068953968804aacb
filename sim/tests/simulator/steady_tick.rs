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

#[test]
fn nor_does_it_in_clumps() -> anyhow::Result<()> {
    let setup = Field::setup()?.with("grid.local_budget", 1.0)?;
    let (server, pacer) = Pacer::local_server(&setup)?;
    let mut field = Field::new(server, &setup, 900, Random::new(1))?;
    field.gather(300, Random::new(1));
    let mut allocations = Vec::new();
    for _ in 0..1500 {
        pacer.wait(field.game.server())?;
        allocations.push(field.step()?.allocations);
    }
    // Clumps that meet may need more jobs at once than there have been, and the pool then grows.
    assert!(allocations[500..].iter().filter(|&&calls| calls > 0).count() <= 5);
    Ok(())
}
