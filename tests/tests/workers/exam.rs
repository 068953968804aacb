//! The known-answer test at joining.

use npcgrid::WorkerState::Active;
use npcgrid_advisor::Registry;
use npcgrid_protocol::link::{ALPN, Dismissal};
use npcgrid_protocol::{Failure, Outcome};
use npcgrid_runtime::drivers::Driver;

use crate::peers::{MockServer, Peer, dismissal, sit_exam};
use crate::process::WorkerProcess;
use crate::rig::Rig;

#[tokio::test]
async fn one_wrong_bit_in_any_kind_turns_a_worker_away_and_bans_nobody() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    for faulty in Registry::built_in().kinds() {
        let connection = Peer::at(1).greet(&url).await;
        sit_exam(&connection, |kind, advice| advice[0] ^= u8::from(kind == faulty)).await;
        assert_eq!(dismissal(&connection).await.0, Dismissal::FailedExam, "{faulty}");
        assert_eq!(rig.states(), []);
    }
    let _sound = rig.hire(&url).await;
    assert_eq!(rig.states(), [Active]);
    rig.get_advice(|_| {}).await;
    assert_eq!(rig.driver.status().convictions, 0);
}

#[tokio::test]
async fn a_worker_gets_no_job_until_it_has_passed() {
    let mut rig = Rig::new();
    let connection = Peer::at(1).greet(&rig.invite(true)).await;
    let _unanswered = connection.accept_bi().await.unwrap();
    let job = rig.next_job();
    rig.submit(&job);
    assert_eq!(rig.outcome().await, Outcome::Failed { id: job.id, failure: Failure::Unplaced });
}

#[tokio::test]
async fn a_worker_that_has_only_sat_its_exams_has_computed_no_job() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let status = rig.hire(&url).await.stop();
    assert_eq!((status.jobs, status.declined_jobs), (0, 0));
}

#[tokio::test]
async fn a_worker_that_fails_exits_and_says_that_its_build_computes_wrongly() {
    let server = MockServer::start(ALPN, true);
    let worker = WorkerProcess::start(&[&server.url.to_string()]);
    server.welcome().await.close((Dismissal::FailedExam as u32).into(), &[]);
    let message = worker.failure().await;
    assert!(message.contains("this build of the worker computes wrongly"), "{message}");
}
