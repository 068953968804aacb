//! Thousands of workers in a process of their own.
//!
//! They speak the worker's protocol with its QUIC settings and its advisor, but share one thread
//! and a few sockets, where real ones would need several threads each.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};
use npcgrid::JoinUrl;
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_protocol::link::{self, BlobCache, Hello, Reply, Request, Welcome};
use npcgrid_protocol::url::UrlParts;
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Blob, BlobHash, JobKind};
use npcgrid_quic::{client_config, keep_alive};
use quinn::{ClientConfig, Connection, Endpoint, RecvStream, SendStream};
use tokio::runtime::Builder;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::Random;

/// The stay of a worker that does not leave.
pub(super) const FOR_EVER: Duration = Duration::from_secs(u32::MAX as u64);
/// The workers come from so many loopback addresses, since the server limits each.
const ADDRESSES: u8 = 64;
/// Between one new worker and the next, which keeps within the server's rate of handshakes.
const ARRIVAL_INTERVAL: Duration = Duration::from_millis(10);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const MAX_REMEMBERED_REPLIES: usize = 4096;

thread_local! {
    static ADVISOR: RefCell<SharedAdvisor> = RefCell::default();
}

/// The process. It ends when this is dropped, or when its parent dies.
#[derive(Debug)]
pub(super) struct Fleet(Child);

impl Fleet {
    pub fn start() -> Result<Self> {
        Self::running("fleet")
    }

    /// For a few workers that must run modules, and so are real ones. They never leave.
    pub fn of_real_workers() -> Result<Self> {
        Self::running("volunteers")
    }

    fn running(command: &str) -> Result<Self> {
        let child = Command::new(env::current_exe()?).arg(command).stdin(Stdio::piped()).spawn();
        child.map(Self).context("cannot start the workers' process")
    }

    /// Adds a worker that makes way for a new one after `mean_stay` on average.
    pub fn add(&mut self, url: &JoinUrl, mean_stay: Duration) -> Result<()> {
        let input = self.0.stdin.as_mut().expect("it was piped");
        // As text, or a broken pipe would pass for a reader of the results that has seen enough.
        let ended = |error| anyhow::anyhow!("the workers' process has ended: {error}");
        writeln!(input, "{} {url}", mean_stay.as_secs()).map_err(ended)
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Runs a worker for each line of standard input, which has a mean stay in seconds and a join URL,
/// until that input ends.
pub fn run_fleet() -> Result<()> {
    // Unbounded, so that the parent never waits for a pipe. It writes a line for each ticket.
    let (sender, mut lines) = mpsc::unbounded_channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.send(line)));
    Builder::new_current_thread().enable_all().build()?.block_on(async {
        let bind = |host| Endpoint::client((Ipv4Addr::new(127, 0, 1, host), 0).into());
        let endpoints = (1..=ADDRESSES).map(bind).collect::<Result<Vec<_>, _>>()?;
        let (mut endpoints, mut random) = (endpoints.iter().cycle(), Random::new(1));
        let mut arrival = Instant::now();
        while let Some((line, endpoint)) = lines.recv().await.zip(endpoints.next()) {
            let line = line?;
            let (stay, url) = line.split_once(' ').context("expected seconds and a join URL")?;
            let worker = come_and_go(endpoint.clone(), url.parse()?, stay.parse()?, random.fork());
            // All are timed at once, since on a busy machine each sleep in turn would run long.
            arrival = (arrival + ARRIVAL_INTERVAL).max(Instant::now());
            tokio::spawn(async move {
                sleep_until(arrival).await;
                worker.await;
            });
        }
        Ok(())
    })
}

async fn come_and_go(endpoint: Endpoint, url: JoinUrl, mean_stay_seconds: u32, mut random: Random) {
    let config = client_config(url.certificate());
    loop {
        let stay = Duration::from_secs_f64(random.exponential(mean_stay_seconds.into()));
        let (instance, kinds) = (random.seed().to_le_bytes(), Registry::built_in().kinds());
        let hello = Hello { ticket: url.ticket(), instance, kinds };
        match connect(&endpoint, &config, &url).await {
            Ok(connection) if timeout(stay, work(&connection, hello)).await.is_err() => {
                connection.close(0_u32.into(), &[]);
            }
            // The server's count of its workers shows how often this happens.
            _ => sleep(RETRY_INTERVAL).await,
        }
    }
}

async fn connect(endpoint: &Endpoint, config: &ClientConfig, url: &JoinUrl) -> Result<Connection> {
    Ok(endpoint.connect_with(config.clone(), url.address().parse()?, "npcgrid")?.await?)
}

/// Joins, and answers jobs until the connection ends.
async fn work(connection: &Connection, hello: Hello) -> Result<()> {
    connection.open_uni().await?.write_all(&link::encoded(&hello)).await?;
    connection.accept_uni().await?.read_to_end(Welcome::MAX_BYTES).await?;
    let (cache_writer, cache) = watch::channel(BlobCache::default());
    let jobs = async {
        while let Ok((send, receive)) = connection.accept_bi().await {
            tokio::spawn(answer(send, receive, cache.clone()));
        }
    };
    tokio::select! {
        () = jobs => bail!("the connection ended"),
        () = keep_alive(connection) => bail!("the server is silent"),
        ended = receive_blobs(connection, cache_writer) => ended,
    }
}

async fn receive_blobs(connection: &Connection, cache: watch::Sender<BlobCache>) -> Result<()> {
    let (mut stream, mut header) = (connection.accept_uni().await?, [0; 4]);
    loop {
        stream.read_exact(&mut header).await?;
        let mut bytes = vec![0; link::blob_len(header)?];
        stream.read_exact(&mut bytes).await?;
        cache.send_modify(|cache| cache.push(Blob::new(&bytes)));
    }
}

async fn answer(
    mut send: SendStream,
    mut receive: RecvStream,
    mut cache: watch::Receiver<BlobCache>,
) -> Result<()> {
    let request = receive.read_to_end(Request::MAX_BYTES).await?;
    let Request { kind, blob_numbers, glimpse, .. } = Request::decode(&request)?;
    let has_arrived = |cache: &BlobCache| blob_numbers.iter().all(|&it| it < cache.arrived());
    let blobs = cache.wait_for(has_arrived).await?.get(&blob_numbers);
    let reply = match blobs {
        Some(blobs) => ADVISOR.with_borrow_mut(|shared| shared.reply(kind, &glimpse, &blobs)),
        None => link::encoded(&Reply::Miss),
    };
    Ok(send.write_all(&reply).await?)
}

/// The advisor that all the workers share. It computes a job once for all its replicas, which
/// leaves more of the machine to the servers.
#[derive(Default)]
struct SharedAdvisor {
    advisor: Advisor,
    replies: HashMap<(Vec<u8>, Vec<BlobHash>), Vec<u8>>,
}

impl SharedAdvisor {
    fn reply(&mut self, kind: JobKind, glimpse: &[u8], blobs: &[Blob]) -> Vec<u8> {
        if self.replies.len() >= MAX_REMEMBERED_REPLIES {
            self.replies.clear();
        }
        let job =
            ([&link::encoded(&kind), glimpse].concat(), blobs.iter().map(Blob::hash).collect());
        let compute = || {
            let mut advice = Vec::new();
            link::encoded(&match self.advisor.advise(kind, glimpse, blobs, &mut advice) {
                Ok(_) => Reply::Advice(Packed(&advice)),
                Err(_) => Reply::Refused,
            })
        };
        self.replies.entry(job).or_insert_with(compute).clone()
    }
}
