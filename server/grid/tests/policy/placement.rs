//! Who gets a job, and how much the server does itself.

use npcgrid_grid::MAX_OPEN_JOBS;
use npcgrid_protocol::{
    Blob, Failure, JobKind, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES, Origin, Outcome,
    Priority,
};

use crate::world::Conduct::{Honest, Silent};
use crate::world::{KIND, ON_GRID, World, accepted, failed, millis};

fn with_two_workers(settings: &str) -> World {
    let mut world = World::new(settings);
    world.hire("first", Honest, 50);
    world.hire("second", Honest, 50);
    world
}

#[test]
fn with_no_workers_a_job_fails_at_once_on_the_grid_and_is_otherwise_computed_locally() {
    assert_eq!(World::new(ON_GRID).ask(), [failed(0, Failure::Unplaced)]);
    assert_eq!(World::new("local_budget = 0").ask(), [failed(0, Failure::Unplaced)]);
    assert_eq!(World::new("").ask(), [accepted(1, Origin::Local)]);
}

#[test]
fn local_placement_leaves_the_workers_idle() {
    assert_eq!(with_two_workers("placement = 'local'").ask(), [accepted(1, Origin::Local)]);
}

#[test]
fn a_job_is_shipped_only_if_that_costs_less_than_computing_it() {
    // Two replicas of 100 bytes cost 2 * (40 µs + 100 * 7 ns).
    for (work, (local, worker)) in [(81_399, (1, 0)), (81_401, (0, 1))] {
        let mut world = with_two_workers("");
        world.submit(|job| job.work = work);
        world.settle();
        let jobs = world.grid.status().jobs;
        assert_eq!((jobs.local, jobs.worker), (local, worker));
    }
}

#[test]
fn jobs_end_up_where_their_true_work_puts_them_whatever_the_engine_estimates() {
    for (work_factor, ends_on_the_grid) in [(1, false), (8, true)] {
        let mut world = with_two_workers("");
        world.work_factor = work_factor;
        world.stream(200, |job| job.work = 50_000);
        world.settle();
        let jobs = world.grid.status().jobs;
        assert!(if ends_on_the_grid { jobs.local < 5 } else { jobs.worker == 0 }, "{jobs:?}");
    }
}

#[test]
fn light_jobs_spill_to_the_grid_past_the_local_budget() {
    let mut world = with_two_workers("local_budget = 0.0025");
    world.stream(2000, |job| job.work = 50_000);
    world.settle();
    let jobs = world.grid.status().jobs;
    assert_eq!(jobs.local + jobs.worker, 2000);
    assert!((1000..1030).contains(&jobs.local), "{jobs:?}");
}

#[test]
fn the_local_advisor_steps_in_for_a_late_replica_that_nobody_can_replace() {
    let mut world = World::new("");
    world.hire("silent", Silent, 100);
    world.hire("silent", Silent, 100);
    assert_eq!(world.ask(), [accepted(205, Origin::Local)]);
}

#[test]
fn losing_every_worker_raises_local_work_to_the_budget_and_no_further() {
    for work_factor in [1, 4] {
        let mut world = with_two_workers("local_budget = 0.02");
        world.work_factor = work_factor;
        world.stream(500, |_| {});
        assert_eq!(world.grid.status().local_work, 0);
        let workers: Vec<_> = world.volunteers.keys().copied().collect();
        workers.into_iter().for_each(|worker| world.leave(worker));
        world.stream(6000, |_| {});
        let share = world.grid.status().local_work as f64 / 60e9;
        assert!((0.0198..0.0204).contains(&share), "{share}");
    }
}

#[test]
fn watched_jobs_go_first_when_the_budget_is_short() {
    let mut world = World::new("local_budget = 0.02");
    let is_watched = |number: u64| number.is_multiple_of(10);
    world.stream(3000, |job| {
        job.droppable = true;
        job.priority = if is_watched(job.id.0) { Priority::Watched } else { Priority::Background };
    });
    world.settle();
    for (at, outcome) in &world.outcomes {
        match outcome {
            Outcome::Accepted { id, .. } if is_watched(id.0) => {
                assert!(*at <= millis(10 * id.0 + 50), "it waited for more than one other job");
            }
            Outcome::Failed { id, .. } => assert!(!is_watched(id.0)),
            _ => {}
        }
    }
    assert!(world.grid.status().jobs.shed > 2000);
}

#[test]
fn neither_speed_nor_more_connections_earn_a_ticket_more_jobs() {
    let mut world = World::new(ON_GRID);
    let crowd = world.grid.add_ticket("crowd", false);
    let crowd = [(); 10].map(|()| world.join(crowd, Honest, 100));
    let loners = [1, 100, 1500].map(|round_trip| world.hire("loner", Honest, round_trip));
    world.stream(10_000, |_| {});
    let mut shares = loners.map(|worker| world.volunteer(worker).jobs_received).to_vec();
    shares.push(crowd.iter().map(|&worker| world.volunteer(worker).jobs_received).sum());
    // Each is binomial, with a standard deviation of 50.
    assert!(shares.iter().all(|share| share.abs_diff(5000) < 200), "{shares:?}");
}

#[test]
fn a_worker_of_another_version_gets_no_jobs() {
    let mut world = World::new(ON_GRID);
    let ticket = world.grid.add_ticket("newer", true);
    world.grid.handle_join(ticket, &[JobKind { version: 2, ..KIND }], millis(1)).unwrap();
    assert_eq!(world.ask(), [failed(0, Failure::Unplaced)]);
}

#[test]
fn the_largest_job_is_sent_and_its_blobs_go_only_once() {
    let mut world = with_two_workers(ON_GRID);
    let blob = |name| Blob::new(&[name as u8; MAX_BLOB_BYTES]);
    let blobs: Vec<_> = (0..MAX_BLOBS_PER_JOB).map(blob).collect();
    for _ in 0..3 {
        world.submit(|job| job.blobs = blobs.clone());
        world.settle();
    }
    let status = world.grid.status();
    let bytes = 2 * (MAX_BLOBS_PER_JOB * MAX_BLOB_BYTES + 3 * 100);
    assert_eq!((status.jobs.worker, status.bytes_sent), (3, bytes as u64));
}

#[test]
fn a_job_over_the_limits_is_refused_and_not_sent() {
    let mut world = with_two_workers(ON_GRID);
    world.submit(|job| job.glimpse = vec![0; MAX_GLIMPSE_BYTES + 1]);
    world.submit(|job| job.blobs = vec![Blob::new(&[]); MAX_BLOBS_PER_JOB + 1]);
    world.submit(|job| job.blobs = vec![Blob::new(&[0; MAX_BLOB_BYTES + 1])]);
    let status = world.grid.status();
    assert_eq!((status.jobs.refused, status.bytes_sent), (3, 0));
}

#[test]
fn the_grid_holds_a_bounded_number_of_jobs_even_if_they_claim_to_be_free() {
    let mut world = World::new("");
    (0..MAX_OPEN_JOBS + 5).for_each(|_| _ = world.submit(|job| job.work = 0));
    assert_eq!((world.grid.open_jobs(), world.grid.status().jobs.shed), (MAX_OPEN_JOBS, 5));
    world.settle();
}

#[test]
fn jobs_that_come_together_share_their_workers_and_every_ticket_gets_its_share() {
    let mut world = World::new(ON_GRID);
    (0..20).for_each(|_| _ = world.hire("worker", Honest, 50));
    let received =
        |world: &World| Vec::from_iter(world.volunteers.values().map(|it| it.jobs_received));
    for (count, work, most_each) in [(10, 100_000, 10), (4, 4_000_000, 4)] {
        let before = received(&world);
        (0..count).for_each(|_| _ = world.submit(|job| job.work = work));
        let gains = received(&world).into_iter().zip(before).map(|(now, before)| now - before);
        let gains = Vec::from_iter(gains.filter(|&gain| gain > 0));
        assert_eq!(gains.len() == 2, work < 1_000_000, "heavy jobs are spread: {gains:?}");
        assert!(gains.iter().all(|&gain| gain <= most_each));
        world.settle();
    }
    for _ in 0..10_000 {
        (0..5).for_each(|_| _ = world.submit(|job| job.work = 100_000));
        world.pass(millis(50));
    }
    assert!(
        received(&world).iter().all(|jobs| (4500..5500).contains(jobs)),
        "{:?}",
        received(&world)
    );
}

#[test]
fn each_advisor_thread_has_a_local_budget() {
    let mut world = with_two_workers("local_budget = 0.0005\nadvisor_threads = 5");
    world.stream(2000, |job| job.work = 50_000);
    world.settle();
    assert!((1000..1030).contains(&world.grid.status().jobs.local));
}
