//! Tells the grid where its volunteers' players are, so that it can keep jobs away from them.
//!
//! Only the players whose workers are connected are looked up, once for all of a tick's jobs. The
//! grid makes the comparisons, off the tick, and only for the workers that it draws.

use std::sync::Arc;

use npcgrid_protocol::Whereabouts;

use crate::jobs::{Outbox, restock_count};
use crate::slot::Slot;
use crate::world::Bodies;

#[derive(Debug, Default)]
pub(crate) struct Locator {
    players: Arc<[u64]>,
    /// Where each was last found, so that an id is seldom hashed.
    slots: Vec<Slot>,
    /// Each is reused once no job holds it.
    pool: Vec<Arc<Whereabouts>>,
}

impl Locator {
    pub(crate) fn follow(&mut self, players: Arc<[u64]>) {
        self.slots.resize(players.len(), Slot::NOBODY);
        self.players = players;
    }

    /// Gives the jobs that have been posted the places of the players.
    pub(crate) fn locate(&mut self, bodies: &Bodies, outbox: &mut Outbox) {
        if self.players.is_empty() || outbox.is_empty() {
            return;
        }
        let index = self.spare(outbox);
        let Whereabouts { players, places } =
            Arc::get_mut(&mut self.pool[index]).expect("no job holds a spare one");
        players.clone_from(&self.players);
        places.clear();
        places.extend(players.iter().zip(&mut self.slots).map(|(&id, slot)| {
            if !(bodies.all[*slot].is_alive() && bodies.all[*slot].id == id) {
                *slot = bodies.slot_of(id)?;
            }
            Some((bodies.all[*slot].position.layer, bodies.all[*slot].position.square()))
        }));
        outbox.enclose(&self.pool[index]);
    }

    fn spare(&mut self, outbox: &mut Outbox) -> usize {
        let find = |pool: &[Arc<_>]| pool.iter().position(|it| Arc::strong_count(it) == 1);
        let found = find(&self.pool).or_else(|| {
            outbox.release_whereabouts();
            find(&self.pool)
        });
        found.unwrap_or_else(|| {
            let (count, room) = (self.pool.len(), self.players.len());
            let blank = || Whereabouts { places: Vec::with_capacity(room), ..Default::default() };
            self.pool.resize_with(count + restock_count(count), || Arc::new(blank()));
            count
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;
    use std::time::Duration;

    use npcgrid_protocol::JobKind;

    use super::*;

    #[test]
    fn locating_allocates_nothing_in_steady_state_and_keeps_only_what_jobs_in_flight_need() {
        let (mut locator, bodies) = (Locator::default(), Bodies::default());
        let (mut outbox, mut flying) = (Outbox::new(Duration::ZERO), VecDeque::with_capacity(999));
        locator.follow((0..4096).collect());
        for tick in 0..2000 {
            let memory = allocation_counter::measure(|| {
                // A burst leaves many idle jobs, which are then reused slowly.
                for _ in 0..if tick == 0 { 500 } else { 1 } {
                    let job = outbox.draft(JobKind::FIELD);
                    outbox.post(job, 0);
                }
                outbox.expire(Duration::MAX, |_| {});
                locator.locate(&bodies, &mut outbox);
                flying.extend(std::iter::from_fn(|| outbox.poll()));
                flying.drain(..flying.len().saturating_sub(20));
            });
            assert!(tick < 100 || memory.count_total == 0, "tick {tick}: {memory:?}");
            assert_eq!(flying[19].whereabouts.as_ref().map(|it| it.places.len()), Some(4096));
        }
        assert!(locator.pool.len() <= 36, "{}", locator.pool.len());
    }
}
