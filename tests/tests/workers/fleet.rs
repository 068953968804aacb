//! Worker processes that come, are killed and come back, beside a liar.

use npcgrid::WorkerState::{Active, Banned};
use npcgrid_protocol::{Failure, Outcome};

use crate::peers::join_and_lie;
use crate::process::WorkerProcess;
use crate::rig::{Rig, until};

#[tokio::test]
async fn advice_stays_right_beside_a_liar_and_resumes_when_killed_workers_return() {
    WorkerProcess::prepare();
    let mut rig = Rig::new();
    let urls = [(); 2].map(|()| rig.invite(false).to_string());
    let start_workers = || urls.each_ref().map(|url| WorkerProcess::start(&[url]));
    let workers = start_workers();
    let _liar = join_and_lie(&rig.invite(false)).await;
    until("the workers to join", || rig.states().len() == 3).await;
    rig.get_advice_until_a_ban().await;
    assert_eq!(rig.states()[2], Banned);

    drop(workers);
    let job = rig.next_job();
    rig.submit(&job);
    assert_eq!(rig.outcome().await, Outcome::Failed { id: job.id, failure: Failure::Unplaced });
    until("the silence to be noticed", || rig.states() == [Banned]).await;

    let _workers = start_workers();
    until("the workers to return", || rig.states() == [Active, Active, Banned]).await;
    rig.get_advice(|_| {}).await;
}
