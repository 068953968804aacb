//! The limits, set small enough to reach. Those that a test is not about are out of its reach.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::routing::{get, post};
use tokio::sync::Notify;

use super::connection::Endpoint;
use super::guard::{Guard, Tokens};
use super::limits::Limits;
use super::{Monitor, MonitorError};
use crate::{Changes, Server, Settings};

const SOON: Duration = Duration::from_millis(50);
const NEVER: Duration = Duration::from_secs(3600);
const TOKEN: &str = "sixteen-letters!";
const ECHO: &str = "POST /echo HTTP/1.1\r\nAuthorization: Bearer sixteen-letters!\r\n";
const METRICS: &str = "GET /metrics HTTP/1.1\r\nAuthorization: Bearer only-for-looking\r\n";

fn loopback() -> SocketAddr {
    ([127, 0, 0, 1], 0).into()
}

fn no_timeouts() -> Limits {
    Limits { first_request: NEVER, body_time: NEVER, idle: NEVER, ..Limits::default() }
}

fn open_with(router: Router, limits: Limits) -> Monitor {
    let tokens = Tokens { full: Some(TOKEN.into()), read_only: Some("only-for-looking".into()) };
    let guard = Guard::new(loopback(), &tokens).unwrap();
    Monitor::start(Endpoint::new(router, guard, limits), loopback(), None).unwrap()
}

fn open(limits: Limits) -> Monitor {
    let router = Router::new().route("/echo", post(async |body: Bytes| body));
    open_with(router.route("/metrics", get("seen")), limits)
}

struct Client(TcpStream);

impl Client {
    fn new(port: &Monitor, text: &str) -> Self {
        let stream = TcpStream::connect(port.address()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let mut client = Self(stream);
        client.send(text);
        client
    }

    fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).unwrap();
    }

    /// Reads until `wanted` has come.
    #[track_caller]
    fn expect(&mut self, wanted: &str) {
        let (mut received, mut byte) = (String::new(), [0]);
        while !received.ends_with(wanted) {
            self.0.read_exact(&mut byte).unwrap_or_else(|error| panic!("{error} after {received}"));
            received.push(byte[0].into());
        }
    }

    fn echo(&mut self) {
        self.send(&format!("{ECHO}Content-Length: 4\r\n\r\nping"));
        self.expect("ping");
    }

    #[track_caller]
    fn await_closing(mut self) {
        let error = self.0.read_to_end(&mut Vec::new()).err().map(|error| error.kind());
        assert!(matches!(error, None | Some(std::io::ErrorKind::ConnectionReset)), "{error:?}");
    }
}

#[test]
fn a_client_that_stalls_at_any_stage_is_dropped() {
    let port = open(Limits { first_request: SOON, ..no_timeouts() });
    Client::new(&port, "").await_closing();
    Client::new(&port, "GET /healthz HTTP/1.1\r\n\r\n").await_closing();

    let port = open(Limits { body_time: SOON, ..no_timeouts() });
    let mut client = Client::new(&port, &format!("{ECHO}Content-Length: 4\r\n\r\npi"));
    client.expect("408 Request Timeout");
    client.await_closing();

    let port = open(Limits { idle: SOON, ..no_timeouts() });
    Client::new(&port, &format!("{ECHO}\r\nPOST /ec")).await_closing();
}

#[test]
fn a_body_is_refused_as_soon_as_it_is_known_to_be_too_large() {
    let port = open(Limits { body_bytes: 4, ..no_timeouts() });
    Client::new(&port, "").echo();
    Client::new(&port, &format!("{ECHO}Content-Length: 5\r\n\r\n")).expect("413 Payload Too Large");
    let chunks = format!("{ECHO}Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n2\r\nde\r\n");
    Client::new(&port, &chunks).expect("413 Payload Too Large");
}

#[test]
fn a_slow_route_keeps_its_bodys_room_and_holds_up_no_other() {
    let (entered, has_entered) = std::sync::mpsc::channel();
    let release = Arc::new(Notify::new());
    let released = Arc::clone(&release);
    let slow = async move |body: Bytes| {
        entered.send(()).unwrap();
        released.notified().await;
        body
    };
    let router = Router::new().route("/echo", post(slow)).route("/healthz", get("well"));
    let port = open_with(router, Limits { held_bytes: 6, ..no_timeouts() });
    let request = format!("{ECHO}Content-Length: 4\r\n\r\nping");

    let mut first = Client::new(&port, &request);
    has_entered.recv().unwrap();
    Client::new(&port, &request).expect("429 Too Many Requests");
    Client::new(&port, "GET /healthz HTTP/1.1\r\n\r\n").expect("well");
    release.notify_one();
    first.expect("ping");
    release.notify_one();
    first.echo();
}

#[test]
fn strangers_cannot_fill_the_port_or_push_out_the_game() {
    let port = open(Limits { connections: 3, ..no_timeouts() });
    let mut game = Client::new(&port, "");
    game.echo();
    let mut strangers: Vec<_> = (0..10).map(|_| Client::new(&port, "")).collect();
    Client::new(&port, "").echo();
    game.echo();
    strangers.drain(..9).for_each(Client::await_closing);
}

#[test]
fn viewers_cannot_fill_the_port_or_push_out_a_game_that_has_yet_to_speak() {
    let port = open(Limits { connections: 4, ..no_timeouts() });
    let viewer = |_| {
        let mut viewer = Client::new(&port, &format!("{METRICS}\r\n"));
        viewer.expect("seen");
        viewer
    };
    let _earlier = Vec::from_iter((0..10).map(viewer));
    let mut game = Client::new(&port, "");
    let _later = Vec::from_iter((0..10).map(viewer));
    game.echo();
    let _last = Vec::from_iter((0..10).map(viewer));
    game.echo();
}

#[test]
fn a_viewer_takes_none_of_the_room_for_bodies() {
    let port = open(Limits { held_bytes: 4, ..no_timeouts() });
    let mut viewer = Client::new(&port, &format!("{METRICS}Content-Length: 5\r\n\r\nabcd"));
    viewer.expect("seen");
    Client::new(&port, "").echo();
}

#[test]
fn a_link_carries_the_token_as_the_page_reads_it_and_debug_output_does_not() {
    let mut server = Server::lockstep(&Settings::from_toml("").unwrap(), Duration::ZERO);
    let monitor = server.monitor(loopback(), Some("horse_&-battery%#+")).unwrap();
    let link = format!("http://{}/#token=horse_%26-battery%25%23%2B", monitor.address());
    assert_eq!(monitor.link(), link);
    assert!(!format!("{monitor:?}").contains("horse"));
}

#[test]
fn a_newcomer_waits_while_the_port_is_full_of_known_clients() {
    let port = open(Limits { connections: 1, ..no_timeouts() });
    let mut first = Client::new(&port, "");
    first.echo();
    let mut second = Client::new(&port, &format!("{ECHO}\r\n"));
    (0..10).for_each(|_| first.echo());
    second.0.set_nonblocking(true).unwrap();
    assert!(second.0.peek(&mut [0]).is_err());
    second.0.set_nonblocking(false).unwrap();
    drop(first);
    second.expect("200 OK");
}

#[test]
fn a_game_that_links_the_library_can_be_watched_and_not_driven() {
    let mut server = Server::lockstep(&Settings::from_toml("").unwrap(), Duration::ZERO);
    let everywhere = ([0, 0, 0, 0], 0).into();
    assert!(matches!(server.monitor(everywhere, None), Err(MonitorError::NoToken(_))));
    assert!(matches!(server.monitor(loopback(), Some("")), Err(MonitorError::Token)));

    let monitor = server.monitor(loopback(), None).unwrap();
    server.tick(0.5, &Changes::new()).unwrap();
    let mut client = Client::new(&monitor, "GET /v1/status HTTP/1.1\r\n\r\n");
    client.expect(r#""ticks":1,"game_time":0.5"#);
    client.send("POST /v1/tick HTTP/1.1\r\n\r\n");
    client.expect("there is no such route");
    drop(monitor);
    client.await_closing();
}
