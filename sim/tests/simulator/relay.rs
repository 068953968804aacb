//! The relay, between real sockets on loopback.

use std::collections::BTreeSet;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use npcgrid_sim::game::network::{Conditions, LOOPBACK, Relay, RoundTrips};

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind(LOOPBACK).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket
}

fn receive(socket: &UdpSocket) -> (Vec<u8>, SocketAddr) {
    let mut buffer = [0; 9000];
    let (length, from) = socket.recv_from(&mut buffer).unwrap();
    (buffer[..length].to_vec(), from)
}

fn relayed_server(conditions: Conditions) -> (Relay, UdpSocket) {
    let server = socket();
    (Relay::start(LOOPBACK, server.local_addr().unwrap(), conditions).unwrap(), server)
}

#[test]
fn each_of_many_clients_gets_its_own_reply_after_the_round_trip() {
    let round_trip = Duration::from_millis(200);
    let (relay, server) = relayed_server(Conditions::with_round_trip(round_trip));
    let clients: Vec<_> =
        (0..50).map(|index| (socket(), vec![index; usize::from(index)])).collect();
    let started = Instant::now();
    for (client, message) in &clients {
        client.send_to(message, relay.address()).unwrap();
    }
    let mut ports = BTreeSet::new();
    for _ in &clients {
        let (message, from) = receive(&server);
        server.send_to(&message, from).unwrap();
        ports.insert(from);
    }
    assert_eq!(ports.len(), clients.len());
    for (client, message) in clients {
        assert_eq!(receive(&client), (message, relay.address()));
        assert!(started.elapsed() >= round_trip - Duration::from_millis(1));
    }
    assert_eq!(relay.egress_bytes(), (0..50).map(|bytes| bytes + 28).sum::<u64>());
}

#[test]
fn loss_and_jitter_thin_datagrams_out_and_keep_their_order() {
    let jitter = Duration::from_millis(30);
    let (relay, server) = relayed_server(Conditions { jitter, loss: 0.5, ..Conditions::default() });
    let client = socket();
    // The second hundred only mark the end of the first: some of them will get through.
    for number in 0..200 {
        client.send_to(&[number], relay.address()).unwrap();
    }
    let arrivals = std::iter::repeat_with(|| receive(&server).0[0]);
    let passed: Vec<_> = arrivals.take_while(|&number| number < 100).collect();
    assert!(passed.is_sorted() && (20..80).contains(&passed.len()), "{passed:?}");
}

#[test]
fn conditions_change_while_the_relay_runs() {
    let (relay, server) = relayed_server(Conditions::default());
    let client = socket();
    let passes = |message: &[u8]| {
        client.send_to(message, relay.address()).unwrap();
        receive(&server).0 == message
    };
    assert!(passes(b"before"));

    let outages = vec![Duration::ZERO..Duration::MAX];
    relay.set_conditions(Conditions { outages, ..Conditions::default() }).unwrap();
    client.send_to(b"during", relay.address()).unwrap();
    server.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
    assert!(server.recv(&mut [0; 8]).is_err());

    relay.set_conditions(Conditions::default()).unwrap();
    server.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    // A relay that was starved of CPU may only now come to the datagram of the outage.
    assert!(passes(b"after") || receive(&server).0 == b"after");
}

#[test]
fn a_dropped_relay_frees_its_port_and_none_relays_to_itself() {
    let (relay, server) = relayed_server(Conditions::default());
    let (address, server) = (relay.address(), server.local_addr().unwrap());
    let error = |to| Relay::start(address, to, Conditions::default()).unwrap_err().to_string();
    assert_eq!(error(server), format!("cannot listen on {address}"));
    drop(relay);
    assert_eq!(error(address), format!("cannot relay {address} to itself"));
}

#[test]
fn each_client_keeps_the_round_trip_that_it_drew() {
    // The far ones are too far to be heard from within the test.
    let round_trips = Some(Arc::new(RoundTrips::parse("0.001 60").unwrap()));
    let conditions = Conditions { round_trips, ..Conditions::default() };
    let (relay, server) = relayed_server(conditions.clone());
    let clients: Vec<_> = (0..60).map(|_| socket()).collect();
    for (client, number) in clients.iter().zip(0..) {
        client.send_to(&[number], relay.address()).unwrap();
    }
    let mut near = Vec::from_iter((0..10).map(|_| receive(&server)));
    relay.set_conditions(conditions).unwrap();
    for (message, port) in &near {
        let client = &clients[usize::from(message[0])];
        client.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        server.send_to(message, port).unwrap();
        assert_eq!(&receive(client).0, message);
    }
    server.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
    near.extend(std::iter::from_fn(|| server.recv_from(&mut [0]).ok()).map(|it| (vec![], it.1)));
    assert!(near.len() < 50, "about half are far");
}

#[tokio::test]
async fn a_relay_starts_fails_and_stops_inside_a_runtime() {
    let (relay, server) = relayed_server(Conditions::default());
    socket().send_to(b"ping", relay.address()).unwrap();
    assert_eq!(receive(&server).0, b"ping");
    let taken = Relay::start(relay.address(), server.local_addr().unwrap(), Conditions::default());
    assert!(taken.is_err());
}
