//! A worker of another version is told in one line to update, and is never convicted.

use npcgrid::WorkerState::Active;
use npcgrid_advisor::{Advise, Registry};
use npcgrid_grid::Limits;
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, Job, JobKind, Origin, Outcome};
use npcgrid_runtime::drivers::Driver;
use npcgrid_worker::Options;
use npcgrid_worker_runtime::dial::Dialling;
use npcgrid_worker_runtime::start_with;
use quinn::{ConnectionError, TransportErrorCode};
use rustls::AlertDescription;

use crate::peers::{MockServer, Peer};
use crate::process::WorkerProcess;
use crate::rig::{Rig, until};

const UPDATE: &str =
    "error: the server runs another version of npcgrid; update the worker to match it";
const NEW_KIND: JobKind = JobKind { id: 999, version: 1 };

/// An advisor of any kind, whose advice is its glimpse.
#[derive(Debug)]
struct Echo(JobKind);

impl Advise for Echo {
    fn kind(&self) -> JobKind {
        self.0
    }

    fn advise(
        &mut self,
        glimpse: &[u8],
        _: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, WireError> {
        advice.extend(glimpse);
        Ok(1)
    }

    fn exam(&self, glimpse: &mut Vec<u8>) -> Vec<Blob> {
        glimpse.push(1);
        Vec::new()
    }
}

#[tokio::test]
async fn a_worker_is_told_to_update_by_a_server_with_another_protocol() {
    for alpn in [b"npcgrid/1", b"npcgrid/3"] {
        let server = MockServer::start(alpn, true);
        tokio::select! {
            message = WorkerProcess::join(&server.url).failure() => assert_eq!(message, UPDATE),
            _ = server.accept() => panic!("the worker said hello"),
        }
    }
}

/// Workers of every release answer this alert with their line about versions.
#[tokio::test]
async fn a_worker_with_another_protocol_gets_the_alert_for_that_before_it_shows_its_ticket() {
    let (mut rig, mut old) = (Rig::new(), Peer::at(1));
    old.alpn = b"npcgrid/1";
    let error = old.connect(&rig.invite(false)).await.unwrap_err();
    let alert = TransportErrorCode::crypto(AlertDescription::NoApplicationProtocol.into());
    assert!(
        matches!(&error, ConnectionError::ConnectionClosed(it) if it.error_code == alert),
        "{error}"
    );
}

#[tokio::test]
async fn a_worker_with_another_version_of_one_job_kind_is_told_to_update_and_is_not_banned() {
    let newer = JobKind { version: JobKind::FIELD.version + 1, ..JobKind::FIELD };
    let advisors = Registry::default().with(move || Echo(newer)).with(|| Echo(JobKind::ROUTE));
    let mut rig = Rig::with("", advisors, Limits::default());
    assert_eq!(WorkerProcess::join(&rig.invite(false)).failure().await, UPDATE);
    assert_eq!((rig.states(), rig.driver.status().convictions), (vec![], 0));
}

#[tokio::test]
async fn a_registered_kind_goes_to_the_workers_that_have_it_and_the_others_are_told_to_update() {
    WorkerProcess::prepare();
    let advisors = Registry::built_in().with(|| Echo(NEW_KIND));
    let mut rig = Rig::with("", advisors.clone(), Limits::default());
    let (url, options) = (rig.invite(true), Options::default().low_priority(false));
    let _new = start_with(&url, &options, advisors, Dialling::default()).unwrap();
    let old = WorkerProcess::join(&rig.invite(true));
    until("the advice to update", || old.log().contains("update the worker to match")).await;
    rig.until_listed(2).await;

    let job = Job { kind: NEW_KIND, ..rig.next_job() };
    rig.submit(&job);
    let echo = Outcome::Accepted { id: job.id, advice: job.glimpse, origin: Origin::Worker };
    assert_eq!((rig.outcome().await, rig.states()), (echo, vec![Active; 2]));
}
