//! Audits, revocation, players, guests and exams.

use std::collections::BTreeSet;
use std::time::Duration;

use npcgrid_grid::WorkerState::{Active, Banned, Probation};
use npcgrid_grid::{Hindrance, PROBATION, WorkerId};
use npcgrid_protocol::{Failure, JobId, Origin, Outcome, Priority};

use crate::world::Conduct::{self, Honest, Lying, Silent};
use crate::world::{ON_GRID, World, accepted, failed, millis, truth};

const AUDITED: &str = "placement = 'grid'\naudit_rate = 0.02";

fn with_honest(settings: &str, count: usize) -> World {
    let mut world = World::new(settings);
    (0..count).for_each(|_| _ = world.hire("honest", Honest, 20));
    world
}

fn guest(world: &mut World, conduct: Conduct) -> WorkerId {
    let ticket = world.grid.add_guest("guest");
    world.join(ticket, conduct, 10)
}

#[test]
fn one_job_in_fifty_is_audited_and_more_on_a_small_grid_or_if_the_job_asks() {
    for (workers, asked, expected) in [(40, 0.0, 100.0), (2, 0.0, 500.0), (40, 0.25, 1250.0)] {
        let mut world = with_honest(AUDITED, workers);
        world.stream(5000, |job| job.audit_rate = asked);
        world.settle();
        let status = world.grid.status();
        assert!((status.audits as f64 - expected).abs() < 3.0 * f64::sqrt(expected), "{status:?}");
        assert_eq!((status.referee_work, status.convictions), (status.audits * 1_000_000, 0));
    }
}

#[test]
fn an_audit_convicts_two_who_always_agree_and_revokes_each_of_their_lies_once() {
    let mut world = World::new(AUDITED);
    (0..2).for_each(|_| _ = world.hire("colluder", Lying(0), 20));
    world.stream(300, |_| {});
    world.settle();
    assert_eq!(world.states(), [Banned, Banned]);
    let (lies, revoked) = (world.grid.status().jobs.worker as usize, world.revoked());
    assert!(lies > 0 && revoked.len() == lies && BTreeSet::from_iter(revoked).len() == lies);
}

#[test]
fn a_flood_of_disputes_does_not_stop_the_audits() {
    let mut world = with_honest("placement = 'grid'\naudit_rate = 1\nreferee_budget = 0.002", 1);
    let liar = world.hire("liar", Lying(0), 10);
    (0..50).for_each(|_| _ = world.submit(|job| job.work = 100_000_000));
    world.volunteer(liar).conduct = Honest;
    world.submit(|_| {});
    world.pass(millis(30));
    let status = world.grid.status();
    assert_eq!((status.jobs.disputed, status.audits), (49, 1));
}

#[test]
fn with_no_referee_the_most_votes_decide_and_nobody_is_banned() {
    let lie = Outcome::Accepted { id: JobId(1), advice: vec![0], origin: Origin::Worker };
    for (conducts, expected) in [
        (&[Lying(0), Honest, Honest][..], accepted(30, Origin::Worker)),
        (&[Honest, Lying(0), Lying(0)], (millis(30), lie)),
        (&[Honest, Lying(0), Lying(1)], failed(30, Failure::Disputed)),
        (&[Honest, Honest, Lying(0), Lying(1), Lying(2)], accepted(50, Origin::Worker)),
        (&[Honest, Honest, Lying(0), Lying(0), Lying(1)], failed(50, Failure::Disputed)),
    ] {
        let replicas = conducts.len();
        let mut world =
            World::new(&format!("{ON_GRID}\nreferee_budget = 0\nreplicas = {replicas}"));
        (1..).zip(conducts).for_each(|(place, &it)| _ = world.hire("worker", it, 10 * place));
        assert_eq!(world.ask(), [expected], "{conducts:?}");
        assert!(!world.states().contains(&Banned));
    }
}

#[test]
fn with_no_referee_a_job_that_the_server_rescues_bans_nobody() {
    let mut world = World::new("referee_budget = 0");
    world.hire("liar", Lying(0), 10);
    world.hire("absent", Silent, 10);
    let outcomes = world.ask();
    assert_eq!(outcomes, [accepted(outcomes[0].0.as_millis() as u64, Origin::Local)]);
    assert!(!world.states().contains(&Banned));
}

#[test]
fn guests_decide_nothing_until_they_have_served_their_probation() {
    let mut world = World::new(ON_GRID);
    (0..2).for_each(|_| _ = guest(&mut world, Honest));
    world.submit(|_| {});
    world.pass(PROBATION - millis(1));
    world.submit(|_| {});
    let status = world.grid.status();
    assert_eq!((status.jobs.unplaced, status.hindrance), (2, Some(Hindrance::Probation)));
    assert_eq!(world.states(), [Probation, Probation]);
    world.pass(millis(1));
    world.submit(|_| {});
    world.settle();
    assert_eq!((world.grid.status().jobs.worker, world.states()), (1, vec![Active, Active]));
}

#[test]
fn guests_who_lie_on_probation_are_convicted_and_however_many_they_are_hold_up_no_advice() {
    let mut world = with_honest("placement = 'grid'\nreferee_budget = 0.01", 2);
    (0..500).for_each(|_| _ = guest(&mut world, Lying(0)));
    world.pass(Duration::from_secs(1));
    world.stream(300, |_| {});
    world.settle();
    for (id, (at, outcome)) in (1..).map(JobId).zip(&world.outcomes) {
        assert!(matches!(outcome, Outcome::Accepted { advice, .. } if *advice == truth(id)));
        assert!(*at <= millis(1010 + 10 * id.0));
    }
    assert_eq!(world.outcomes.len(), 300);
    assert!(world.grid.status().convictions > 10);
}

#[test]
fn guests_who_lie_leave_the_referee_room_for_a_real_dispute() {
    let mut world = with_honest("placement = 'grid'\nreferee_budget = 0.01", 1);
    let turncoat = world.hire("turncoat", Honest, 20);
    (0..500).for_each(|_| _ = guest(&mut world, Lying(0)));
    world.pass(Duration::from_secs(1));
    world.stream(300, |_| {});
    world.volunteer(turncoat).conduct = Lying(1);
    let id = world.submit(|_| {});
    world.pass(millis(500));
    let advice = Outcome::Accepted { id, advice: truth(id), origin: Origin::Worker };
    assert!(world.outcomes.iter().any(|(_, outcome)| *outcome == advice));
    assert!(world.volunteer(turncoat).is_dismissed);
}

#[test]
fn the_egress_cap_holds_and_jobs_near_players_go_first() {
    let mut world = with_honest("placement = 'grid'\negress_cap = 200_000", 4);
    let is_watched = |id: JobId| id.0.is_multiple_of(10);
    world.stream(2000, |job| {
        job.glimpse = vec![0; 4000];
        job.priority = if is_watched(job.id) { Priority::Watched } else { Priority::Background };
    });
    world.settle();
    let bytes_per_second = world.grid.status().bytes_sent / 20;
    assert!((180_000..200_000).contains(&bytes_per_second), "{bytes_per_second}");
    let is_shed =
        |(_, it): &(_, Outcome)| matches!(*it, Outcome::Failed { id, .. } if is_watched(id));
    assert!(!world.outcomes.iter().any(is_shed));
}

#[test]
fn jobs_move_to_the_grid_when_computing_turns_out_dearer_than_was_thought() {
    for (unit_nanos, ends_on_the_grid) in [(1, false), (4, true)] {
        let mut world = with_honest("", 2);
        for _ in 0..10 {
            world.stream(100, |job| job.work = 100_000);
            let status = world.grid.status();
            let advisor = Duration::from_nanos(unit_nanos * status.local_work);
            let network = Duration::from_micros(80 * status.replicas_sent) + world.now / 1000;
            world.grid.handle_cpu(world.now, network, advisor, 0);
        }
        assert_eq!(world.grid.status().jobs.worker > 700, ends_on_the_grid);
    }
}

#[test]
fn a_guest_whose_lies_the_referee_had_no_budget_for_stays_on_probation() {
    let mut world = with_honest("placement = 'grid'\nreferee_budget = 0.001", 2);
    (0..20).for_each(|_| _ = guest(&mut world, Lying(0)));
    world.stream(7000, |job| job.work = 50_000_000);
    assert_eq!(world.states().iter().filter(|&&state| state == Active).count(), 2);
    assert!(world.states().contains(&Probation));
}

#[test]
fn a_worker_that_seems_slower_than_the_deadline_is_still_replaced_in_time() {
    let mut world = with_honest(ON_GRID, 1);
    world.hire("stalling", Silent, 2900);
    world.submit(|_| {});
    world.hire("spare", Honest, 20);
    world.settle();
    assert_eq!(world.outcomes, [accepted(2520, Origin::Worker)]);
}
