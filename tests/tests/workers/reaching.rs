//! Workers that cannot reach their server: in an outage, after a sleep or a restart, from one port,
//! or at one of its addresses.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use npcgrid::{JoinUrl, StateDir};
use npcgrid_advisor::Registry;
use npcgrid_protocol::link::{ALPN, STANDBY_TIMEOUT};
use npcgrid_sim::game::network::{Conditions, Relay};
use npcgrid_worker::{Options, State, Worker};
use npcgrid_worker_runtime::dial::Dialling;
use npcgrid_worker_runtime::start_with;

use crate::middlebox::Middlebox;
use crate::peers::MockServer;
use crate::rig::{LOOPBACK, Rig, find, until};

fn address(url: &JoinUrl) -> SocketAddr {
    url.address().parse().unwrap()
}

fn start(url: &JoinUrl, dialling: Dialling) -> Worker {
    start_with(url, &Options::default().low_priority(false), Registry::built_in(), dialling)
        .unwrap()
}

/// A worker for `url` by way of a name, which resolves to `addresses`.
fn start_by_name(url: &JoinUrl, addresses: &[SocketAddr]) -> Worker {
    let url = url.to_string().replace("127.0.0.1", "play.invalid").parse().unwrap();
    let dialling = Dialling { addresses: Some(addresses.to_vec()), ..Dialling::default() };
    start(&url, dialling)
}

/// Both loopback addresses, or just one twice on a machine without IPv6.
fn loopbacks() -> [SocketAddr; 2] {
    let six = SocketAddr::from((Ipv6Addr::LOCALHOST, 0));
    [if UdpSocket::bind(six).is_ok() { six } else { LOOPBACK }, (Ipv4Addr::LOCALHOST, 0).into()]
}

#[tokio::test]
async fn in_a_long_outage_it_names_udp_and_the_port_backs_off_to_a_cap_and_recovers() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let open = Conditions::with_round_trip(Duration::from_millis(20));
    let relay = Relay::start(LOOPBACK, address(&url), open.clone()).unwrap();
    let dialling = Dialling { speed: 60, ..Dialling::default() };
    let worker = start(&url.via(relay.address()), dialling);
    rig.until_listed(1).await;
    rig.get_advice(|_| {}).await;

    let outages = vec![Duration::ZERO..Duration::from_secs(3600); 1];
    relay.set_conditions(Conditions { outages, ..open.clone() }).unwrap();
    let message = format!("cannot reach {} over UDP: timed out", relay.address());
    until("the worker to say so", || worker.status().trouble.as_ref() == Some(&message)).await;
    let cap = Some(Duration::from_secs(15));
    until("the back-off to reach its cap", || worker.status().retry_interval >= cap).await;
    // Another minute, at this speed.
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(worker.status().retry_interval, cap);

    relay.set_conditions(open).unwrap();
    until("the worker to join again", || worker.status().state == State::Joined).await;
    rig.get_advice(|_| {}).await;
    assert_eq!((rig.states().len(), worker.status().trouble), (1, None));
}

#[tokio::test]
async fn a_worker_whose_port_never_gets_through_again_takes_a_new_one() {
    let mut rig = Rig::new();
    let middlebox = Middlebox::before(&rig.invite(true)).await;
    let dialling = Dialling { speed: 5, ..Dialling::default() };
    let worker = start(&middlebox.url, dialling);
    rig.until_listed(1).await;
    let stale = middlebox.rules().client;
    middlebox.rules().stale_client = stale;
    until("a new port", || middlebox.rules().client != stale).await;
    until("the worker to join again", || worker.status().state == State::Joined).await;
    rig.get_advice(|_| {}).await;
}

#[tokio::test]
async fn a_server_that_died_without_a_word_resets_its_old_connections_once_it_is_back() {
    let folder = tempfile::tempdir().unwrap();
    let state = StateDir::open(folder.path().join("state")).unwrap();
    let start = || Rig::open_on(&state).0;
    let mut rig = start();
    let middlebox = Middlebox::before(&rig.invite(true)).await;
    let worker = rig.hire(&middlebox.url).await;
    // On a loaded machine a restart may outlast the idle timeout, and then it shows nothing.
    for _ in 0..10 {
        middlebox.rules().is_one_way = true;
        // Or the worker would be back before its trouble could be read.
        middlebox.rules().loses_handshakes = true;
        drop(rig);
        rig = start();
        middlebox.rules().new_server = Some(address(&rig.invite(false)));
        // The middlebox has yet to read the old server's goodbye, and to lose it.
        tokio::time::sleep(Duration::from_millis(50)).await;
        middlebox.rules().is_one_way = false;
        let trouble = find("the worker to notice", || worker.status().trouble).await;
        middlebox.rules().loses_handshakes = false;
        rig.until_listed(1).await;
        if trouble == "lost the server: it has forgotten this connection, as after a restart" {
            return rig.get_advice(|_| {}).await;
        }
    }
    panic!("the worker was never told");
}

#[tokio::test]
async fn both_of_a_names_addresses_are_tried_whichever_has_the_server() {
    let [six, four] = loopbacks();
    for (served, silent) in [(six, four), (four, six)] {
        let mut rig = Rig::new();
        let url = rig.invite(true);
        let relay =
            Relay::start(served, address(&url), Conditions::with_round_trip(Duration::ZERO));
        let (relay, silent) = (relay.unwrap(), UdpSocket::bind(silent).unwrap());
        let mut addresses = [relay.address(), silent.local_addr().unwrap()];
        addresses.sort_by_key(SocketAddr::is_ipv4);
        let _worker = start_by_name(&url, &addresses);
        rig.until_listed(1).await;
        rig.get_advice(|_| {}).await;
        silent.set_nonblocking(true).unwrap();
        until("an attempt at the other address", || silent.recv(&mut [0; 2048]).is_ok()).await;
    }
}

#[tokio::test]
async fn a_stranger_at_one_of_a_names_addresses_does_not_hide_the_server_at_another() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let slow = Conditions::with_round_trip(Duration::from_millis(300));
    let relay = Relay::start(LOOPBACK, address(&url), slow).unwrap();
    let stranger = MockServer::start(ALPN, true);
    let worker = start_by_name(&url, &[address(&stranger.url), relay.address()]);
    tokio::select! {
        () = until("a verdict", || worker.status().state != State::Connecting) => {}
        _ = stranger.accept() => panic!("the worker said hello to a stranger"),
    }
    assert_eq!(worker.status().state, State::Joined);
}

#[tokio::test]
async fn when_no_address_answers_the_message_lists_them_all() {
    let url = Rig::new().invite(true);
    let silent = loopbacks().map(|address| UdpSocket::bind(address).unwrap());
    let [six, four] = silent.each_ref().map(|socket| socket.local_addr().unwrap());
    let worker = start_by_name(&url, &[six, four]);
    assert_eq!(
        find("the worker to say so", || worker.status().trouble).await,
        format!("cannot reach play.invalid:{} over UDP at [{six}, {four}]: timed out", url.port())
    );
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn a_worker_that_sleeps_past_the_idle_timeout_with_a_job_returns_unaided_and_unbanned() {
    use npcgrid::WorkerState::Active;
    use npcgrid_protocol::Outcome;
    use npcgrid_runtime::drivers::Driver;

    use crate::process::WorkerProcess;

    WorkerProcess::prepare();
    // With no audits, the referee works only if the sleeper's job is taken for a dispute.
    let mut rig = Rig::with("audit_rate = 0", Registry::built_in(), Default::default());
    let (awake, asleep) = (rig.invite(false), rig.invite(false));
    let _witness = rig.hire(&awake).await;
    let sleeper = WorkerProcess::join(&asleep);
    rig.until_listed(2).await;
    rig.get_advice(|_| {}).await;

    sleeper.signal("STOP");
    crate::rig::until("the worker to stop", || sleeper.is_stopped()).await;
    let job = rig.next_job();
    rig.submit(&job);
    rig.until_listed(1).await;
    assert!(matches!(rig.outcome().await, Outcome::Failed { .. }));
    sleeper.signal("CONT");
    rig.until_listed(2).await;
    rig.get_advice(|_| {}).await;
    assert_eq!((rig.states(), rig.driver.status().referee_work), (vec![Active; 2], 0));
}

#[tokio::test]
async fn a_worker_that_stands_by_stays_connected_on_few_packets() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let worker = rig.hire(&url).await;
    tokio::time::sleep(Duration::from_secs(4)).await;
    let before = worker.status().bytes_sent;
    tokio::time::sleep(STANDBY_TIMEOUT + Duration::from_secs(2)).await;
    // A ping each second would take about 2,000 bytes, and a new handshake more.
    let sent = worker.status().bytes_sent - before;
    assert!((1..1000).contains(&sent), "{sent} bytes");
    rig.get_advice(|_| {}).await;
}
