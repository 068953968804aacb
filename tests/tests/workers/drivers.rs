//! The drivers, with honest workers.

use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_advisor::Registry;
use npcgrid_grid::{GridSettings, Limits};
use npcgrid_protocol::{Blob, Failure, Job, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, Lockstep, Threaded};

use crate::rig::{LOOPBACK, Rig, field_job, find, right_outcome, until};

#[test]
fn lockstep_releases_advice_after_its_delay_and_fails_what_would_miss_its_deadline() {
    let seconds = Duration::from_secs;
    let mut driver = Lockstep::new(&Registry::built_in(), seconds(2));
    let (patient, hasty) = (field_job(1), Job { deadline: seconds(1), ..field_job(2) });
    driver.submit(seconds(10), Arc::new(patient.clone()));
    driver.submit(seconds(10), Arc::new(hasty.clone()));
    let late = Outcome::Failed { id: hasty.id, failure: Failure::Late };
    assert_eq!(
        [10, 11, 11, 12, 12].map(|now| driver.poll(seconds(now))),
        [None, Some(late), None, Some(right_outcome(&patient, Origin::Local)), None]
    );
    assert!(driver.tickets().is_none());
}

#[tokio::test]
async fn the_local_driver_advises_without_allocating_on_the_tick_and_lets_go_of_its_jobs() {
    let mut driver = Threaded::local(&GridSettings::default(), Registry::built_in()).unwrap();
    let jobs: Vec<_> = (0..150).map(|number| Arc::new(field_job(number))).collect();
    let mut allocations = allocation_counter::measure(|| {
        jobs.iter().for_each(|job| driver.submit(Duration::ZERO, Arc::clone(job)));
        driver.flush();
    });
    for job in &jobs {
        let poll = || {
            let mut outcome = None;
            allocations += allocation_counter::measure(|| outcome = driver.poll(Duration::ZERO));
            outcome
        };
        assert_eq!(find("advice", poll).await, right_outcome(job, Origin::Local));
    }
    assert_eq!((allocations.count_total, driver.status().jobs.local), (0, 150));
    until("the jobs to be free", || jobs.iter().all(|job| Arc::strong_count(job) == 1)).await;
}

#[tokio::test]
async fn jobs_that_find_the_queue_full_are_shed_and_every_job_still_ends() {
    let mut rig = Rig::new();
    (0..10_000).for_each(|number| rig.driver.submit(Duration::ZERO, Arc::new(field_job(number))));
    rig.driver.flush();
    for _ in 0..10_000 {
        rig.outcome().await;
    }
    let jobs = rig.driver.status().jobs;
    assert_eq!((jobs.unplaced, jobs.shed), (8192, 10_000 - 8192));
}

#[tokio::test]
async fn workers_give_the_advice_that_the_server_would_have_computed() {
    let mut rig = Rig::new();
    let urls = [rig.invite(false), rig.invite(false)];
    let workers = [rig.hire(&urls[0]).await, rig.hire(&urls[1]).await];
    for _ in 0..40 {
        rig.get_advice(|_| {}).await;
    }
    assert!(workers.iter().all(|worker| worker.status().jobs >= 40));
    assert_eq!(rig.driver.status().convictions, 0);
    drop(workers);
    until("the workers to leave", || rig.states().is_empty()).await;
}

#[tokio::test]
async fn a_job_with_the_most_and_largest_blobs_is_answered() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let _worker = rig.hire(&url).await;
    let blob = |name| Blob::new(&[name as u8; MAX_BLOB_BYTES]);
    rig.get_advice(|job| job.blobs.extend((1..MAX_BLOBS_PER_JOB).map(blob))).await;
}

#[tokio::test]
async fn a_dropped_driver_frees_its_port_and_its_workers_say_what_they_cannot_reach() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let worker = rig.hire(&url).await;
    drop(rig);
    let _kept_from_other_tests = find("the port", || UdpSocket::bind(url.address()).ok()).await;
    let expected = format!("cannot reach {} over UDP: timed out", url.address());
    until("the worker to say so", || worker.status().trouble.as_ref() == Some(&expected)).await;
}

#[test]
fn a_port_in_use_is_named() {
    let taken = UdpSocket::bind(LOOPBACK).unwrap();
    let address = taken.local_addr().unwrap();
    let (settings, limits) = (GridSettings::default(), Limits::default());
    let error = Threaded::listen(&settings, Registry::built_in(), address, limits).unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot listen on UDP {address}: ")), "{error}");
}
