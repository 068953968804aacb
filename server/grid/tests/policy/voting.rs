//! Which replies become advice, and who is banned.

use npcgrid_grid::WorkerState::{Active, Banned};
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Failure, JobId, MAX_ADVICE_BYTES, Origin, Outcome};

use crate::world::Conduct::{Declining, Honest, Lying, Silent};
use crate::world::{KIND, ON_GRID, World, accepted, failed, millis, truth};

#[test]
fn two_identical_replies_are_advice_without_the_referee() {
    let mut world = World::new(ON_GRID);
    world.hire("fast", Honest, 20);
    world.hire("slow", Honest, 80);
    assert_eq!(world.ask(), [accepted(80, Origin::Worker)]);
    let status = world.grid.status();
    assert_eq!((status.referee_work, status.bytes_sent, status.bytes_received), (0, 200, 16));
}

#[test]
fn one_untrusted_ticket_gets_no_jobs_however_many_workers_it_has() {
    for settings in [ON_GRID, "placement = 'grid'\nreplicas = 1"] {
        let mut world = World::new(settings);
        let ticket = world.grid.add_ticket("alone", false);
        (0..3).for_each(|_| _ = world.join(ticket, Honest, 20));
        assert_eq!(world.ask(), [failed(0, Failure::Unplaced)]);
        assert_eq!(world.grid.status().bytes_sent, 0);
    }
}

#[test]
fn a_lone_reply_is_enough_from_a_trusted_worker_or_when_the_first_decides() {
    for (vote, trusted) in [("plurality", true), ("first", false)] {
        let mut world = World::new(&format!("{ON_GRID}\nvote = '{vote}'"));
        let ticket = world.grid.add_ticket("alone", trusted);
        world.join(ticket, Honest, 20);
        assert_eq!(world.ask(), [accepted(20, Origin::Worker)]);
    }
}

#[test]
fn five_replicas_need_three_identical_replies() {
    let mut world = World::new("placement = 'grid'\nreplicas = 5");
    (1..=5).for_each(|place| _ = world.hire("honest", Honest, 10 * place));
    assert_eq!(world.ask(), [accepted(30, Origin::Worker)]);
}

#[test]
fn a_reply_that_is_repeated_or_unasked_for_is_no_vote() {
    let mut world = World::new(ON_GRID);
    let eager = world.hire("eager", Silent, 20);
    world.hire("silent", Silent, 20);
    let id = world.submit(|_| {});
    let stranger = world.hire("stranger", Silent, 5000);
    for worker in [eager, eager, stranger] {
        world.grid.handle_reply(world.now, worker, id, Some(truth(id)));
    }
    world.settle();
    assert_eq!(world.outcomes, [failed(3000, Failure::Late)]);
}

#[test]
fn oversized_advice_is_no_vote_even_from_a_trusted_worker() {
    let mut world = World::new(ON_GRID);
    let ticket = world.grid.add_ticket("trusted", true);
    let worker = world.join(ticket, Silent, 20);
    let id = world.submit(|_| {});
    world.grid.handle_reply(world.now, worker, id, Some(vec![0; MAX_ADVICE_BYTES + 1]));
    assert_eq!(world.grid.poll_outcome(), Some(failed(0, Failure::Unplaced).1));
}

#[test]
fn the_referee_settles_a_disagreement_and_the_liars_ticket_is_banned() {
    let mut world = World::new(ON_GRID);
    world.hire("honest", Honest, 50);
    let ticket = world.grid.add_ticket("liar", false);
    let liars = [world.join(ticket, Lying(0), 10), world.join(ticket, Lying(0), 10)];
    assert_eq!(world.ask(), [accepted(51, Origin::Worker)]);
    assert_eq!(world.states(), [Active, Banned]);
    assert!(liars.iter().all(|&liar| world.volunteer(liar).is_dismissed));
    assert_eq!(world.grid.handle_join(ticket, &[KIND], millis(10)), Err(Dismissal::Banned));
}

#[test]
fn an_honest_worker_outvoted_by_colluders_is_cleared_and_they_are_banned() {
    let mut world = World::new("placement = 'grid'\nreplicas = 3");
    world.hire("honest", Honest, 10);
    world.hire("colluder", Lying(0), 20);
    world.hire("colluder", Lying(0), 20);
    assert_eq!(world.ask(), [accepted(21, Origin::Worker)]);
    assert_eq!(world.states(), [Active, Banned, Banned]);
}

#[test]
fn when_every_reply_is_wrong_the_referees_advice_is_used() {
    let mut world = World::new(ON_GRID);
    world.hire("liar", Lying(0), 10);
    world.hire("liar", Lying(1), 10);
    assert_eq!(world.ask(), [accepted(11, Origin::Local)]);
}

#[test]
fn a_lie_that_was_accepted_is_revoked_when_a_slower_reply_exposes_it() {
    let mut world = World::new("placement = 'grid'\nvote = 'first'");
    world.hire("honest", Honest, 50);
    world.hire("liar", Lying(7), 10);
    let lie = Outcome::Accepted { id: JobId(1), advice: vec![7], origin: Origin::Worker };
    assert_eq!(world.ask(), [(millis(10), lie), (millis(51), Outcome::Revoked { id: JobId(1) })]);
    assert_eq!(world.states(), [Active, Banned]);
}

#[test]
fn a_ban_voids_the_votes_that_the_ticket_has_cast_in_other_jobs() {
    let mut world = World::new(ON_GRID);
    world.hire("liar", Lying(0), 10);
    let other = world.hire("other", Honest, 50);
    world.submit(|_| {});
    let accomplice = world.volunteer(other);
    (accomplice.conduct, accomplice.round_trip) = (Lying(0), millis(90));
    world.submit(|_| {});
    world.settle();
    let second = Outcome::Failed { id: JobId(2), failure: Failure::Unplaced };
    assert_eq!(world.outcomes, [accepted(51, Origin::Worker), (millis(51), second)]);
}

#[test]
fn a_lie_at_the_last_moment_fails_the_job_but_is_still_convicted() {
    let mut world = World::new(ON_GRID);
    world.hire("honest", Honest, 10);
    world.hire("liar", Lying(0), 2990);
    world.submit(|job| job.work = 50_000_000);
    world.settle();
    assert_eq!(world.outcomes, [failed(3000, Failure::Disputed)]);
    assert_eq!(world.states(), [Active, Banned]);
}

#[test]
fn disputes_beyond_the_referees_budget_fail() {
    let mut world = World::new("placement = 'grid'\nreferee_budget = 0.002");
    world.hire("honest", Honest, 10);
    world.hire("liar", Lying(0), 10);
    (0..20).for_each(|_| _ = world.submit(|_| {}));
    world.settle();
    // Disputes have half. A quarter of a second in hand and three more to come pay for four jobs of a millisecond.
    let status = world.grid.status();
    assert_eq!((status.jobs.disputed, status.referee_work), (16, 4_000_000));
}

#[test]
fn declining_is_no_offence_and_another_worker_is_asked() {
    let mut world = World::new(ON_GRID);
    world.hire("honest", Honest, 10);
    world.hire("busy", Declining, 10);
    world.submit(|_| {});
    world.hire("spare", Honest, 10);
    world.settle();
    assert_eq!(world.outcomes, [accepted(20, Origin::Worker)]);
    assert!(!world.states().contains(&Banned));
}
