//! How a worker behaves as a guest: its priority, what it says, and how it pauses and stops.

use npcgrid_runtime::drivers::Driver;
use npcgrid_worker::State;

use crate::process::WorkerProcess;
use crate::rig::{Rig, until};

#[tokio::test]
async fn a_paused_worker_leaves_the_server_and_a_resumed_one_carries_on_its_count() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let worker = rig.hire(&url).await;
    rig.get_advice(|_| {}).await;
    worker.pause();
    until("the worker to pause", || worker.status().state == State::Paused).await;
    until("the worker to leave", || rig.states().is_empty()).await;
    let paused = worker.status();

    worker.resume();
    rig.until_listed(1).await;
    rig.get_advice(|_| {}).await;
    worker.finish();
    worker.resume();
    until("the worker to stop", || worker.status().state == State::Stopped).await;
    let (stopped, server) = (worker.stop(), rig.driver.status());
    assert!(paused.jobs > 0 && stopped.jobs > paused.jobs && stopped.cpu_time > paused.cpu_time);
    assert!(stopped.bytes_received > paused.bytes_received.max(server.bytes_sent));
    assert!(stopped.bytes_sent > paused.bytes_sent.max(server.bytes_received));
}

#[tokio::test]
async fn without_a_terminal_plain_lines_say_why_it_is_idle_and_keep_the_ticket_secret() {
    WorkerProcess::prepare();
    let mut rig = Rig::new();
    let url = rig.invite(false).to_string();
    let worker = WorkerProcess::start(&[&url]);
    until("a status line", || worker.log().contains("idle: the server has sent no job yet")).await;
    let (log, ticket) = (worker.log(), url.rsplit('/').next().unwrap());
    assert!(!log.contains(['\r', '\x1b']) && !log.contains(ticket), "{log}");
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn only_the_threads_that_compute_give_way() {
    use std::collections::BTreeSet;
    use std::fs;

    fn name_and_niceness(task: &std::path::Path) -> Option<(String, i32)> {
        let stat = fs::read_to_string(task.join("stat")).ok()?;
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        Some((name.to_owned(), fields.split(' ').nth(16)?.parse().ok()?))
    }

    WorkerProcess::prepare();
    let normal = name_and_niceness("/proc/thread-self".as_ref()).unwrap().1;
    for (flags, advising) in [(&[][..], 19), (&["--normal-priority"], normal)] {
        let mut rig = Rig::new();
        let worker = WorkerProcess::start(&[&[&*rig.invite(true).to_string()], flags].concat());
        rig.until_listed(1).await;
        rig.get_advice(|_| {}).await;
        let tasks = fs::read_dir(format!("/proc/{}/task", worker.id())).unwrap();
        let threads = tasks.filter_map(|task| name_and_niceness(&task.unwrap().path()));
        let expected = [("npcgrid-advisor".into(), advising), ("npcgrid-worker".into(), normal)];
        assert_eq!(BTreeSet::from_iter(threads), expected.into());
    }
}

#[cfg(unix)]
mod signals {
    use npcgrid_protocol::link::{ALPN, Dismissal, Reply};
    use quinn::{Connection, RecvStream};

    use crate::peers::{MockServer, dismissal};
    use crate::process::WorkerProcess;
    use crate::requests::{catch_up, framed, reply, request, send};
    use crate::rig::{field_job, until};

    /// A worker that has had one signal, and holds a job that waits for its blob.
    async fn finishing(
        server: &MockServer,
        signal: &str,
    ) -> (WorkerProcess, Connection, RecvStream) {
        let worker = WorkerProcess::join(&server.url);
        let connection = server.welcome().await;
        let held = send(&connection, &request(&field_job(1), 0)).await;
        catch_up(&connection).await;
        worker.signal(signal);
        until("the worker to say so", || worker.log().contains("Ctrl-C again")).await;
        (worker, connection, held)
    }

    #[tokio::test]
    async fn a_first_signal_finishes_the_jobs_in_hand_takes_no_more_and_says_goodbye() {
        for signal in ["INT", "TERM"] {
            let server = MockServer::start(ALPN, true);
            let (mut worker, connection, held) = finishing(&server, signal).await;
            let late = reply(send(&connection, &request(&field_job(1), 0)).await).await;
            assert_eq!(Reply::decode(&late), Ok(Reply::Busy));
            let mut blobs = connection.open_uni().await.unwrap();
            blobs.write_all(&framed(&field_job(1).blobs[0])).await.unwrap();
            assert!(matches!(Reply::decode(&reply(held).await), Ok(Reply::Advice(_))));
            assert_eq!(dismissal(&connection).await.0, Dismissal::Stopping);
            assert_eq!(worker.exit_code().await, Some(0));
            assert!(worker.log().contains("stopped, with thanks: 1 job, "), "{}", worker.log());
        }
    }

    #[tokio::test]
    async fn a_second_signal_quits_at_once() {
        let server = MockServer::start(ALPN, true);
        let (mut worker, _connection, _held) = finishing(&server, "INT").await;
        worker.signal("INT");
        assert_eq!(worker.exit_code().await, Some(130));
    }

    #[tokio::test]
    async fn a_job_that_can_never_finish_does_not_keep_the_worker() {
        let server = MockServer::start(ALPN, true);
        let (mut worker, connection, _held) = finishing(&server, "TERM").await;
        assert_eq!(dismissal(&connection).await.0, Dismissal::Stopping);
        assert_eq!(worker.exit_code().await, Some(0));
    }
}
