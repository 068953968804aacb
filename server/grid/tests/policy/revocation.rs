//! Advice stands only while a ban could still take it back.

use std::collections::BTreeSet;
use std::time::Duration;

use npcgrid_grid::WorkerState::Banned;
use npcgrid_grid::{ADVICE_LIFETIME, MAX_VOTES, TicketId};
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{JobId, Outcome};

use crate::world::Conduct::{Honest, Lying};
use crate::world::{ON_GRID, World, millis};

/// Two honest workers, and the ticket of one.
fn pair() -> (World, TicketId) {
    let mut world = World::new("placement = 'grid'\negress_cap = 1e11");
    let [suspect, _] = [(); 2].map(|()| world.hire("honest", Honest, 2));
    let ticket = world.volunteer(suspect).ticket;
    (world, ticket)
}

fn ban(world: &mut World, ticket: TicketId) {
    world.grid.set_banned(ticket, true);
    world.drain();
}

#[test]
fn a_ban_revokes_all_of_a_tickets_advice_however_old_and_no_other() {
    let mut world = World::new(ON_GRID);
    let [suspect, _] = [(); 2].map(|()| world.hire("honest", Honest, 20));
    let old = [true, false].map(|droppable| world.submit(|job| job.droppable = droppable));
    world.pass(Duration::from_secs(700));
    let ticket = world.volunteer(suspect).ticket;
    world.leave(suspect);
    world.hire("other", Honest, 20);
    world.stream(3, |_| {});
    world.pass(millis(100));
    assert!(world.revoked().is_empty());
    ban(&mut world, ticket);
    assert_eq!(world.revoked(), old);
}

#[test]
fn all_advice_is_withdrawn_within_its_lifetime_in_few_batches_and_counts_against_nobody() {
    let (mut world, ticket) = pair();
    for second in 0..600 {
        world.submit(|job| job.droppable = second % 2 == 0);
        world.pass(Duration::from_secs(1));
    }
    world.pass(ADVICE_LIFETIME);
    let mut batches = BTreeSet::new();
    for (at, outcome) in &world.outcomes {
        if let Outcome::Revoked { id } = outcome {
            let age = *at - Duration::from_secs(id.0 - 1);
            assert!((ADVICE_LIFETIME * 3 / 4..ADVICE_LIFETIME).contains(&age), "{age:?}");
            batches.insert(*at);
        }
    }
    assert!(batches.len() <= 20, "{batches:?}");
    ban(&mut world, ticket);
    assert_eq!((world.revoked().len(), BTreeSet::from_iter(world.revoked()).len()), (600, 600));
    assert_eq!((world.grid.status().jobs.revoked, world.grid.poll_timeout()), (0, None));
}

#[test]
fn with_more_votes_than_are_kept_a_ban_still_leaves_no_advice_standing() {
    let (mut world, ticket) = pair();
    let route = world.submit(|_| {});
    let fields = MAX_VOTES / 2 + 5000;
    for _ in 0..fields {
        world.submit(|job| (job.droppable, job.glimpse) = (true, Vec::new()));
        world.pass(millis(1));
    }
    world.pass(millis(10));
    let early = world.revoked();
    assert!((5000..10_000).contains(&early.len()) && early.is_sorted() && !early.contains(&route));
    ban(&mut world, ticket);
    let mut revoked = world.revoked();
    revoked.sort_unstable();
    assert!(revoked.into_iter().eq((1..=1 + fields as u64).map(JobId)));
}

#[test]
fn advice_that_is_disputed_too_late_for_the_referees_budget_is_withdrawn() {
    for (rules, liars) in [("vote = 'first'", 1), ("replicas = 3", 2)] {
        for budget in [0.0, 1e-6] {
            let mut world = World::new(&format!("{ON_GRID}\n{rules}\nreferee_budget = {budget}"));
            (0..liars).for_each(|_| _ = world.hire("liar", Lying(0), 10));
            world.hire("honest", Honest, 50);
            (0..5).for_each(|_| _ = world.submit(|_| {}));
            world.pass(millis(49));
            assert_eq!((world.grid.status().jobs.worker, world.revoked().len()), (5, 0));
            // The one job that a budget lets start is still being refereed.
            world.pass(millis(1));
            assert_eq!(world.revoked().len(), if budget > 0.0 { 4 } else { 5 });
            world.pass(2 * ADVICE_LIFETIME);
            assert_eq!(world.revoked().len(), 5);
        }
    }
}

#[test]
fn a_guest_on_probation_has_no_advice_withdrawn_by_disputing_it() {
    let mut world = World::new("placement = 'grid'\nreferee_budget = 0");
    (0..2).for_each(|_| _ = world.hire("honest", Honest, 10));
    let guest = world.grid.add_guest("guest");
    let guest = world.join(guest, Lying(0), 50);
    world.pass(Duration::from_secs(1));
    assert_eq!((world.ask().len(), world.volunteer(guest).jobs_received), (1, 1));
}

#[test]
fn an_ended_tickets_advice_stands_until_it_is_banned_or_forgotten() {
    for is_forgotten in [false, true] {
        let (mut world, ticket) = pair();
        let id = world.submit(|_| {});
        world.pass(millis(100));
        world.grid.end_ticket(ticket, Dismissal::Revoked);
        world.settle();
        assert!(world.revoked().is_empty());
        if is_forgotten {
            world.grid.remove_ticket(ticket, Dismissal::Revoked);
        } else {
            world.grid.set_banned(ticket, true);
        }
        world.drain();
        assert_eq!((world.revoked(), world.states().contains(&Banned)), (vec![id], !is_forgotten));
    }
}
