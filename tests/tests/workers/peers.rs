//! A worker and a server played by hand, to say what the real ones never would.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use npcgrid::JoinUrl;
use npcgrid_advisor::Registry;
use npcgrid_protocol::JobKind;
use npcgrid_protocol::field::{FieldAdvice, NO_SOURCE, Region};
use npcgrid_protocol::link::{self, Dismissal, Hello, Reply, Request, Welcome};
use npcgrid_protocol::url::{CertificateHash, Ticket, UrlParts};
use npcgrid_protocol::wire::Packed;
use npcgrid_quic::tls_config;
use npcgrid_worker::{Options, Worker};
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{ClientConfig, Connection, ConnectionError, Endpoint, ServerConfig, TransportConfig};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::time::timeout;

use crate::rig::{LOOPBACK, PATIENCE, right_advice};

pub fn hello(url: &JoinUrl) -> Hello {
    Hello { ticket: url.ticket(), instance: [0; 8], kinds: Registry::built_in().kinds() }
}

/// A worker's end of a connection, before it is made.
pub struct Peer {
    address: Ipv4Addr,
    instance: [u8; 8],
    pub alpn: &'static [u8],
    pub transport: TransportConfig,
}

impl Peer {
    /// At `127.0.0.host`. The server takes no two for the same worker.
    pub fn at(host: u8) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(1);
        let instance = MADE.fetch_add(1, Ordering::Relaxed).to_le_bytes();
        let mut transport = TransportConfig::default();
        transport.keep_alive_interval(Some(link::IDLE_TIMEOUT / 6));
        Self { address: Ipv4Addr::new(127, 0, 0, host), instance, alpn: link::ALPN, transport }
    }

    /// Shakes hands, and says nothing.
    pub async fn connect(self, url: &JoinUrl) -> Result<Connection, ConnectionError> {
        let mut tls = tls_config(url.certificate());
        tls.alpn_protocols = vec![self.alpn.to_vec()];
        let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
        config.transport_config(Arc::new(self.transport));
        let endpoint = Endpoint::client((self.address, 0).into()).unwrap();
        endpoint.connect_with(config, url.address().parse().unwrap(), "npcgrid").unwrap().await
    }

    /// Says a proper hello.
    pub async fn greet(self, url: &JoinUrl) -> Connection {
        let hello = link::encoded(&Hello { instance: self.instance, ..hello(url) });
        self.say(url, &hello).await
    }

    /// Is welcomed and passes the exam. The server takes a moment more to list it.
    pub async fn join(self, url: &JoinUrl) -> Connection {
        let connection = self.greet(url).await;
        let mut stream = connection.accept_uni().await.unwrap();
        let welcome = stream.read_to_end(Welcome::MAX_BYTES).await.unwrap();
        let kinds = [Registry::built_in().kinds(), vec![JobKind::MODULE]].concat();
        assert_eq!(Welcome::decode(&welcome).unwrap().kinds, kinds);
        sit_exam(&connection, |_, _| {}).await.unwrap();
        connection
    }

    async fn say(self, url: &JoinUrl, hello: &[u8]) -> Connection {
        let connection = self.connect(url).await.unwrap();
        connection.open_uni().await.unwrap().write_all(hello).await.unwrap();
        connection
    }
}

/// Connects as a worker would, and sends `hello`, whatever it is.
pub async fn greet(url: &JoinUrl, hello: &[u8]) -> Connection {
    Peer::at(1).say(url, hello).await
}

/// Joins as a worker would, the same one each time, and then does nothing.
pub async fn join(url: &JoinUrl) -> Connection {
    Peer { instance: hello(url).instance, ..Peer::at(1) }.join(url).await
}

/// Answers the job of each kind, after `spoil` has had its way. `None` if it is cut off.
pub async fn sit_exam(connection: &Connection, spoil: impl Fn(JobKind, &mut [u8])) -> Option<()> {
    for _ in Registry::built_in().kinds() {
        let (mut send, mut receive) = connection.accept_bi().await.ok()?;
        let request = receive.read_to_end(Request::MAX_BYTES).await.ok()?;
        let Request { kind, is_exam, glimpse, .. } = Request::decode(&request).unwrap();
        let job = Registry::built_in().exams().find(|exam| exam.kind == kind).unwrap();
        assert!(is_exam && glimpse.0 == job.glimpse);
        let mut advice = right_advice(&job);
        spoil(kind, &mut advice);
        send.write_all(&link::encoded(&Reply::Advice(Packed(&advice)))).await.ok()?;
    }
    Some(())
}

/// Joins, and from then on gives `reply` to every job.
pub async fn join_and_reply(url: &JoinUrl, reply: Vec<u8>) -> Connection {
    serve(join(url).await, move |_| reply.clone())
}

fn serve(
    connection: Connection,
    reply: impl Fn(Request) -> Vec<u8> + Send + Sync + 'static,
) -> Connection {
    let jobs = connection.clone();
    tokio::spawn(async move {
        while let Ok((mut send, mut receive)) = jobs.accept_bi().await {
            if let Ok(request) = receive.read_to_end(Request::MAX_BYTES).await {
                let _ = send.write_all(&reply(Request::decode(&request).unwrap())).await;
            }
        }
    });
    connection
}

/// Joins, and from then on [lies](lie).
pub async fn join_and_lie(url: &JoinUrl) -> Connection {
    lie(join(url).await)
}

/// From now on answers field jobs with well-formed advice that sends everyone west.
pub fn lie(connection: Connection) -> Connection {
    let mut lie = FieldAdvice { near: [NO_SOURCE.into(); _], ..FieldAdvice::default() };
    lie.terms[0] = (-1e6).into();
    let reply = move |request: Request| {
        let (mut glimpse, mut advice) = (request.glimpse.0, Vec::new());
        while !glimpse.is_empty() {
            let region = Region::take(&mut glimpse, request.blob_numbers.len()).unwrap();
            region.subjects.iter().for_each(|_| lie.write(&mut advice));
        }
        link::encoded(&Reply::Advice(Packed(&advice)))
    };
    serve(connection, reply)
}

/// Waits for the other side to close `connection`, and returns its reasons.
pub async fn dismissal(connection: &Connection) -> (Dismissal, String) {
    match timeout(PATIENCE, connection.closed()).await.unwrap() {
        ConnectionError::ApplicationClosed(close) => (
            Dismissal::from_code(close.error_code.into_inner()).unwrap(),
            String::from_utf8(close.reason.to_vec()).unwrap(),
        ),
        other => panic!("the connection ended with no dismissal: {other}"),
    }
}

/// A server with a port and a certificate, and no mind of its own.
pub struct MockServer {
    endpoint: Endpoint,
    pub url: JoinUrl,
}

impl MockServer {
    /// Unless `has_its_key`, it signs with a key that is not its certificate's.
    pub fn start(alpn: &[u8], has_its_key: bool) -> Self {
        let generate = || rcgen::generate_simple_self_signed(["npcgrid".to_owned()]).unwrap();
        let identity = generate();
        let key = if has_its_key { identity.signing_key } else { generate().signing_key };
        let key = PrivatePkcs8KeyDer::from(key.serialize_der());
        let provider = Arc::new(aws_lc_rs::default_provider());
        let key = provider.key_provider.load_private_key(key.into()).unwrap();
        let certified = CertifiedKey::new(vec![identity.cert.der().clone()], key);
        let mut tls = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(certified)));
        tls.alpn_protocols = vec![alpn.to_vec()];
        let config = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).unwrap()));
        let endpoint = Endpoint::server(config, LOOPBACK).unwrap();
        let certificate = CertificateHash::of(identity.cert.der());
        let url = JoinUrl::new(endpoint.local_addr().unwrap(), certificate, Ticket::new([1; 16]));
        Self { endpoint, url }
    }

    /// Starts a real worker for it, at normal priority.
    pub fn hire(&self) -> Worker {
        Worker::start(&self.url, &Options::default().low_priority(false)).unwrap()
    }

    /// The next connection that says hello, passing over attempts that the worker gave up.
    pub async fn accept(&self) -> Connection {
        loop {
            let incoming = timeout(PATIENCE, self.endpoint.accept()).await.unwrap().unwrap();
            if let Ok(connection) = incoming.await
                && let Ok(mut stream) = connection.accept_uni().await
            {
                let hello = stream.read_to_end(Hello::MAX_BYTES).await.unwrap();
                assert_eq!(Hello::decode(&hello).unwrap().ticket, self.url.ticket());
                return connection;
            }
        }
    }

    /// The next worker, once it has been welcomed.
    pub async fn welcome(&self) -> Connection {
        let connection = self.accept().await;
        let welcome = link::encoded(&Welcome { kinds: Registry::built_in().kinds() });
        connection.open_uni().await.unwrap().write_all(&welcome).await.unwrap();
        connection
    }
}
