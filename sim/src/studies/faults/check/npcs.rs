//! What the game sees: the advice that its NPCs hold, and their orders.

use anyhow::{Result, bail, ensure};
use npcgrid_grid::ADVICE_LIFETIME;
use npcgrid_protocol::Failure;

use super::history::{History, JobRecord};
use crate::game::point::{advanced, cell_of};
use crate::studies::faults::Event;

/// An NPC does not say which job its advice is from, so any that it could be from will do.
pub(super) fn disuse(history: &History, event: &Event) -> Result<()> {
    let Event::Ordered { npc, glimpsed, route_end, .. } = *event else { return Ok(()) };
    let stands = |job: u64| history.job(job).advice().is_some();
    if let Some(at) = glimpsed {
        let mut jobs = history.fields.get(&at).into_iter().flatten().copied();
        ensure!(jobs.any(stands), "NPC {npc} has field advice from {at:?}, of which none stands");
    }
    if let Some(end) = route_end {
        let is_believed = history.sources_of_route(npc, end).any(stands);
        ensure!(is_believed, "NPC {npc} has a route from no job that stands");
    }
    Ok(())
}

pub(super) fn freshness(history: &History, event: &Event) -> Result<()> {
    if let Event::Ordered { npc, glimpsed: Some(now), .. } = *event
        && let Some(before) = history.npcs.get(&npc).and_then(|it| it.glimpsed)
    {
        ensure!(now >= before, "NPC {npc} goes from advice of {before:?} to advice of {now:?}");
    }
    Ok(())
}

pub(super) fn orders(history: &History, event: &Event) -> Result<()> {
    let Event::Ordered { npc, from, velocity, .. } = *event else { return Ok(()) };
    ensure!(velocity.iter().all(|it| it.is_finite()), "NPC {npc} is to move at {velocity:?}");
    let to = advanced(from, velocity, history.dt.as_secs_f64());
    // One that an edit has walled in may climb out.
    let is_buried = !history.terrain.is_open(cell_of(from));
    ensure!(is_buried || history.terrain.is_clear(from, to), "NPC {npc} hits a wall by {to:?}");
    Ok(())
}

/// A starved scenario has only to get some advice. Any other may shed a burst, but fails no job in
/// another way, and its NPCs get fresh advice.
pub(super) fn recovery(history: &History, event: &Event) -> Result<()> {
    let (Event::Drained { .. }, Some(healed_at)) = (event, history.healed_at) else {
        return Ok(());
    };
    let since = |at| history.jobs.iter().filter(move |(_, job)| job.submitted_at >= at);
    let Some((_, first)) = since(healed_at).next() else { bail!("the engine asks for nothing") };
    let is_advised = |job: &JobRecord| job.stood_after(job.submitted_at + ADVICE_LIFETIME / 2);
    ensure!(since(healed_at).any(|(_, job)| is_advised(job)), "no job gets advice");
    if history.scenario.is_starved() {
        return Ok(());
    }
    for (id, job) in since(healed_at + history.scenario.recovery()) {
        if let Some((_, Err(failure))) = job.ending {
            ensure!(failure == Failure::Shed, "job {id} still fails: {failure}");
        }
    }
    let is_advised = history.npcs.values().any(|npc| npc.glimpsed >= Some(first.glimpsed));
    ensure!(is_advised, "no NPC ends with advice from after the faults");
    Ok(())
}
