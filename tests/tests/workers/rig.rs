//! A threaded driver to test against, real jobs to give it, and patience.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;
use std::time::{Duration, Instant};

use npcgrid::{Invite, JoinUrl, StateDir, WorkerState};
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{GridSettings, Limits};
use npcgrid_protocol::falloff::Falloff;
use npcgrid_protocol::field::{
    Expansion, NO_SOURCE, Place, Profile, Region, Source, Subject, Walls,
};
use npcgrid_protocol::tile::Tile;
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Job, JobId, JobKind, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, Threaded, compute};
use npcgrid_worker::{Options, Worker};

/// Any free port on loopback.
pub const LOOPBACK: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0));
/// Far longer than anything takes, even on a heavily loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits until `probe` finds something.
pub async fn find<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// Waits until `condition` holds.
pub async fn until(what: &str, mut condition: impl FnMut() -> bool) {
    find(what, || condition().then_some(())).await;
}

/// A field job whose advice depends on its number and on its blob: a wall hides the source from
/// the subject in every other one.
pub fn field_job(number: u64) -> Job {
    crowded_field_job(number, 1, 1)
}

/// The same, with its subject and its source many times over.
pub fn crowded_field_job(number: u64, subjects: usize, sources: usize) -> Job {
    let mut tile = Tile::OPEN;
    tile.rows[5] = if number.is_multiple_of(2) { u64::MAX } else { 0 };
    tile.rows[63] = number % 16;
    let none = NO_SOURCE.into();
    let place = Place::from_steps([100, 100]);
    let subject = Subject { place, itself: none, special: [none; 2], ..Subject::default() };
    let place = Place::from_steps([(number % 1000) as i16, 640]);
    let source = Source { place, ..Source::default() };
    let (subjects, sources) = (vec![subject; subjects], vec![source; sources]);
    let region = Region {
        expansion: Expansion::Plain,
        softening_metres: 0.5,
        profiles: Packed(&[Profile { sight: 40.0.into(), speed: 5.0.into() }]),
        falloffs: Packed(&[Falloff { weight: 20.0, decay: 2.0 }.into()]),
        subjects: Packed(&subjects),
        sources: Packed(&sources),
        centroids: Packed(&[]),
        personal: Packed(&[]),
        walls: Packed(&[Walls::default()]),
        grid: None,
        heights: Packed(&[]),
    };
    let (id, kind, blobs) = (JobId(number), JobKind::FIELD, vec![tile.to_blob()]);
    let mut job = Job { id, kind, blobs, deadline: PATIENCE, work: 1000, ..Job::default() };
    wire::encode(&region, &mut job.glimpse);
    job
}

/// What the advisor makes of a job when it is called directly.
pub fn right_advice(job: &Job) -> Vec<u8> {
    compute(&mut Advisor::new(), job).unwrap().advice
}

pub fn right_outcome(job: &Job, origin: Origin) -> Outcome {
    Outcome::Accepted { id: job.id, advice: right_advice(job), origin }
}

fn settings(more: &str) -> GridSettings {
    toml::from_str(&format!("placement = 'grid'\n{more}")).unwrap()
}

/// A listening driver that places every job on the grid.
pub struct Rig {
    pub driver: Threaded,
    jobs_made: u64,
}

impl Rig {
    pub fn new() -> Self {
        Self::with("", Registry::built_in(), Limits::default())
    }

    pub fn with(more_settings: &str, advisors: Registry, limits: Limits) -> Self {
        let driver = Threaded::listen(&settings(more_settings), advisors, LOOPBACK, limits);
        Self { driver: driver.unwrap(), jobs_made: 0 }
    }

    /// One that guests may join too, and its public URL.
    pub fn open(limits: Limits) -> (Self, JoinUrl) {
        Self::with("open_joining = true", Registry::built_in(), limits).and_public_url()
    }

    /// The same, on a state folder.
    pub fn open_on(state: &StateDir) -> (Self, JoinUrl) {
        let settings = settings("open_joining = true");
        let driver = Threaded::listen_with(&settings, Registry::built_in(), LOOPBACK, state);
        Self { driver: driver.unwrap(), jobs_made: 0 }.and_public_url()
    }

    fn and_public_url(self) -> (Self, JoinUrl) {
        let url = self.driver.tickets().unwrap().public_url().unwrap();
        (self, url)
    }

    pub fn invite(&mut self, trusted: bool) -> JoinUrl {
        self.driver.tickets().unwrap().invite(Invite::new("alice").trusted(trusted)).unwrap()
    }

    /// Starts a worker on threads of this process, and waits for it to join.
    pub async fn hire(&mut self, url: &JoinUrl) -> Worker {
        self.hire_with(url, Options::default().threads(2)).await
    }

    /// At normal priority, or a loaded machine would starve it.
    pub async fn hire_with(&mut self, url: &JoinUrl, options: Options) -> Worker {
        let before = self.states().len();
        let worker = Worker::start(url, &options.low_priority(false)).unwrap();
        until("a worker to join", || self.states().len() > before).await;
        worker
    }

    pub fn states(&self) -> Vec<WorkerState> {
        self.driver.status().workers.iter().map(|worker| worker.state).collect()
    }

    /// Waits until so many workers and bans are listed.
    pub async fn until_listed(&self, count: usize) {
        until(&format!("{count} to be listed"), || self.states().len() == count).await;
    }

    pub fn next_job(&mut self) -> Job {
        self.jobs_made += 1;
        field_job(self.jobs_made)
    }

    pub fn submit(&mut self, job: &Job) {
        self.driver.submit(Duration::ZERO, Arc::new(job.clone()));
        self.driver.flush();
    }

    /// The end of the next job. A ban revokes earlier ones, which is passed over.
    pub async fn outcome(&mut self) -> Outcome {
        let is_end = |outcome: &Outcome| !matches!(outcome, Outcome::Revoked { .. });
        let next = || std::iter::from_fn(|| self.driver.poll(Duration::ZERO)).find(is_end);
        find("an outcome", next).await
    }

    /// Submits jobs one by one until workers answer one, and checks that advice. A stall of the
    /// machine can make the grid shed a few.
    pub async fn get_advice(&mut self, adjust: impl Fn(&mut Job)) {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            let mut job = self.next_job();
            adjust(&mut job);
            self.submit(&job);
            if let accepted @ Outcome::Accepted { .. } = self.outcome().await {
                return assert_eq!(accepted, right_outcome(&job, Origin::Worker));
            }
        }
        panic!("no job was answered: {:?}", self.driver.status());
    }

    /// Checks one piece of advice after another until the draw has exposed a liar.
    pub async fn get_advice_until_a_ban(&mut self) {
        for _ in 0..200 {
            self.get_advice(|_| {}).await;
            if self.states().contains(&WorkerState::Banned) {
                return;
            }
        }
        panic!("nobody was banned: {:?}", self.driver.status());
    }
}
