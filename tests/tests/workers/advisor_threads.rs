//! The server's own advisor on several threads.

use std::time::Duration;

use npcgrid_advisor::Registry;
use npcgrid_protocol::Origin;
use npcgrid_runtime::drivers::{Driver, Threaded};

use crate::rig::{field_job, find, right_outcome};

#[tokio::test]
async fn a_server_with_several_advisor_threads_ends_every_job_rightly() {
    let settings = toml::from_str("advisor_threads = 4").unwrap();
    let mut driver = Threaded::local(&settings, Registry::built_in()).unwrap();
    let jobs = Vec::from_iter((1..=200).map(field_job));
    jobs.iter().for_each(|job| driver.submit(Duration::ZERO, job.clone().into()));
    driver.flush();
    let mut outcomes = Vec::new();
    while outcomes.len() < jobs.len() {
        outcomes.push(find("an outcome", || driver.poll(Duration::ZERO)).await);
    }
    assert!(jobs.iter().all(|job| outcomes.contains(&right_outcome(job, Origin::Local))));
}
