//! Slow workers, silent workers and deadlines.

use npcgrid_grid::Path;
use npcgrid_grid::WorkerState::{self, Active};
use npcgrid_protocol::link::MAX_JOBS_PER_WORKER;
use npcgrid_protocol::{Failure, MAX_GLIMPSE_BYTES, Origin, Priority};

use crate::world::Conduct::{Declining, Honest, Silent};
use crate::world::{ON_GRID, World, accepted, failed, millis};

/// Two workers on links of 100 ms hold a job, and `spare_millis` away is one who does not. One of
/// the two takes `slow_millis` this time, and is late after 204.
fn replace(slow_millis: u64, spare_millis: u64) -> World {
    let mut world = World::new(ON_GRID);
    world.hire("prompt", Honest, 100);
    let slow = world.hire("slow", Honest, 100);
    world.volunteer(slow).round_trip = millis(slow_millis);
    world.submit(|_| {});
    world.hire("spare", Honest, spare_millis);
    world.settle();
    world
}

#[test]
fn a_late_replica_is_replaced() {
    assert_eq!(replace(1000, 100).outcomes, [accepted(304, Origin::Worker)]);
}

#[test]
fn a_late_reply_counts_if_it_comes_before_its_replacements() {
    let world = replace(250, 100);
    assert_eq!(world.outcomes, [accepted(250, Origin::Worker)]);
    assert_eq!(world.grid.status().bytes_sent, 300);
}

#[test]
fn no_replacement_is_sent_that_could_not_be_back_in_time() {
    let world = replace(5000, 2900);
    assert_eq!(world.outcomes, [failed(3000, Failure::Late)]);
    assert_eq!(world.grid.status().bytes_sent, 200);
}

#[test]
fn a_worker_that_leaves_is_replaced_at_once() {
    let mut world = World::new(ON_GRID);
    world.hire("staying", Honest, 100);
    let leaving = world.hire("leaving", Honest, 100);
    world.submit(|_| {});
    world.hire("spare", Honest, 100);
    world.pass(millis(30));
    world.leave(leaving);
    world.settle();
    assert_eq!(world.outcomes, [accepted(130, Origin::Worker)]);
}

#[test]
fn a_steady_link_of_two_seconds_gets_no_duplicates() {
    let mut world = World::new(ON_GRID);
    for round_trip in [2000, 2000, 2000, 50] {
        world.hire("steady", Honest, round_trip);
    }
    world.stream(3000, |_| {});
    world.settle();
    let status = world.grid.status();
    assert_eq!((status.jobs.worker, status.bytes_sent), (3000, 3000 * 2 * 100));
}

#[test]
fn a_link_that_slows_down_is_soon_judged_by_its_new_round_trip() {
    let mut world = World::new(ON_GRID);
    let workers = [(); 3].map(|()| world.hire("steady", Honest, 50));
    world.stream(100, |_| {});
    world.volunteer(workers[0]).round_trip = millis(2000);
    world.stream(1000, |_| {});
    let bytes_before = world.grid.status().bytes_sent;
    world.stream(1000, |_| {});
    let status = world.grid.status();
    assert_eq!(status.bytes_sent - bytes_before, 1000 * 2 * 100);
    assert!(status.workers[0].round_trip.unwrap().abs_diff(millis(2000)) < millis(10));
}

#[test]
fn a_worker_silent_for_ten_minutes_holds_few_jobs_and_delays_none() {
    let mut world = World::new(ON_GRID);
    world.hire("honest", Honest, 100);
    world.hire("honest", Honest, 100);
    let silent = world.hire("silent", Silent, 100);
    world.stream(500, |_| {});
    for _ in 0..600 {
        world.stream(100, |_| {});
        assert!(world.volunteer(silent).held.len() <= 7 && world.grid.open_jobs() <= 20);
    }
    assert_eq!(world.states(), [Active, Active, WorkerState::Silent]);
    assert_eq!(world.grid.status().jobs.worker, 60_500 - 9, "all but those on their way");

    world.volunteer(silent).conduct = Honest;
    world.stream(100, |_| {});
    assert_eq!(world.states(), [Active; 3]);
}

#[test]
fn a_burst_is_shed_once_the_workers_hold_their_limit_of_jobs_or_bytes() {
    for (bytes, priority, limit) in [
        (1, Priority::Watched, MAX_JOBS_PER_WORKER),
        (1, Priority::Background, MAX_JOBS_PER_WORKER * 3 / 4),
        (MAX_GLIMPSE_BYTES, Priority::Watched, 256),
    ] {
        let mut world = World::new(ON_GRID);
        let [worker, _] = [(); 2].map(|()| world.hire("silent", Silent, 100));
        for _ in 0..2000 {
            world.submit(|job| (job.glimpse, job.priority) = (vec![0; bytes], priority));
        }
        assert_eq!(world.volunteer(worker).held.len(), limit);
        world.settle();
        let jobs = world.grid.status().jobs;
        assert_eq!((jobs.late, jobs.shed), (limit as u64, 2000 - limit as u64));
        assert!(world.volunteer(worker).held.is_empty(), "stale jobs were not cancelled");
    }
}

#[test]
fn advice_resumes_within_a_second_of_an_outage_of_every_worker() {
    let mut world = World::new(ON_GRID);
    let workers = [(); 3].map(|()| world.hire("cut off", Silent, 100));
    world.stream(1000, |_| {});
    workers.iter().for_each(|&worker| world.volunteer(worker).conduct = Honest);
    world.stream(100, |_| {});
    let before = world.grid.status().jobs.worker;
    world.stream(100, |_| {});
    assert_eq!(world.grid.status().jobs.worker - before, 100);
}

#[test]
fn a_narrow_link_gets_what_it_can_carry_and_the_rest_goes_elsewhere() {
    let mut world = World::new(ON_GRID);
    let [narrow, ..] = [(); 3].map(|()| world.hire("honest", Honest, 100));
    let path = Path { bytes_per_second: 1000, round_trip: millis(100) };
    world.grid.handle_path(world.now, narrow, path);
    world.stream(1000, |job| job.priority = Priority::Watched);
    world.settle();
    assert_eq!(world.grid.status().jobs.worker, 1000);
    // Ten seconds of 100-byte jobs, and a quarter of a second more in its queue.
    assert!((100..=103).contains(&world.volunteer(narrow).jobs_received));
}

#[test]
fn a_worker_that_declines_a_burst_is_cut_back_once_and_not_for_each_job() {
    let mut world = World::new(ON_GRID);
    let ticket = world.grid.add_ticket("busy", true);
    let worker = world.join(ticket, Honest, 100);
    world.submit(|_| {});
    world.volunteer(worker).conduct = Declining;
    (0..99).for_each(|_| _ = world.submit(|_| {}));
    world.pass(millis(200));
    (0..200).for_each(|_| _ = world.submit(|job| job.priority = Priority::Watched));
    assert_eq!(world.volunteer(worker).held.len(), 99);
}

#[test]
fn a_worker_much_slower_than_its_link_is_given_few_jobs_and_one_on_a_slow_link_its_share() {
    for (path_millis, held) in [(100, 7..=8), (2000, 100..=170)] {
        let mut world = World::new(ON_GRID);
        let [slow, ..] =
            [2000, 100, 100].map(|round_trip| world.hire("honest", Honest, round_trip));
        let path = Path { bytes_per_second: u64::MAX, round_trip: millis(path_millis) };
        world.grid.handle_path(world.now, slow, path);
        world.stream(3000, |job| job.priority = Priority::Watched);
        assert!(held.contains(&world.volunteer(slow).held.len()));
    }
}

#[test]
fn a_spare_goes_at_once_only_over_lossy_links_that_leave_no_time_for_a_second_try() {
    for (windows, round_trip, replicas) in [
        ([128_000, 90_000, 90_000], 2000, 2),
        ([128_000, 128_000, 90_000], 2000, 3),
        ([2400; 3], 2000, 3),
        ([128_000, 128_000, 90_000], 500, 2),
    ] {
        let mut world = World::new(ON_GRID);
        let workers = [(); 6].map(|()| world.hire("honest", Honest, round_trip));
        for window_bytes in windows {
            world.pass(millis(40_000));
            let bytes_per_second = window_bytes * 1000 / round_trip;
            let path = Path { bytes_per_second, round_trip: millis(round_trip) };
            workers.iter().for_each(|&worker| world.grid.handle_path(world.now, worker, path));
        }
        world.submit(|_| {});
        assert_eq!(world.grid.status().replicas_sent, replicas);
    }
}
