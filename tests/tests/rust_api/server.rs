//! The `npcgrid` library.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use npcgrid::*;

// The server, and its settings.

traits!(Server, Replay: Debug + Send);
functions!(Server {
    fn listen(settings: &Settings, address: SocketAddr) -> Result<Server, NetworkError>;
    fn listen_with(settings: &Settings, at: SocketAddr, state: &StateDir) -> Result<Server, NetworkError>;
    fn local(settings: &Settings) -> Result<Server, NetworkError>;
    fn lockstep(settings: &Settings, advice_delay: Duration) -> Server;
    fn reload(&mut self, settings: &Settings) -> Result<(), ReloadError>;
});
traits!(Settings: Debug + Clone + Send + Sync);
functions!(Settings {
    fn from_toml(text: &str) -> Result<Settings, SettingsError>;
    fn load(path: impl AsRef<Path>) -> Result<Settings, SettingsError>;
    fn kind(&self, name: &str) -> Result<Kind, InputError>;
    fn tag(&self, name: &str) -> Result<Tag, InputError>;
});
traits!(SettingsError, ReloadError: Error + Clone + Eq + Send + Sync);
functions!(SettingsError {
    fn line(&self) -> Option<usize>;
});
traits!(NetworkError: Error + From<StateError> + Send + Sync);
variants!(NetworkError {
    Listen { address: SocketAddr, cause: io::Error }, State(StateError), System(io::Error),
});

// The tick.

functions!(Server {
    fn kind(&self, name: &str) -> Result<Kind, InputError>;
    fn tag(&self, name: &str) -> Result<Tag, InputError>;
    fn tick(&mut self, dt: f64, changes: &Changes) -> Result<&[Order], InputError>;
    fn orders(&self) -> &[Order];
    fn order(&self, id: u64) -> Option<&Order>;
    fn inspect(&self, id: u64) -> Option<Inspection>;
});
traits!(Kind, Tag, State, Source, Strategy, Conduct: Debug + Copy + Eq + Hash + Send + Sync);
traits!(Kind: Default);
traits!(Changes: Debug + Clone + Default + Send + Sync);
functions!(Changes {
    fn new() -> Changes;
    fn despawn(&mut self, id: u64);
    fn spawn(&mut self, id: u64, kind: Kind, position: [f64; 2]);
    fn update(&mut self, id: u64, position: [f64; 2]);
    fn layer(&mut self, id: u64, layer: u16);
    fn health(&mut self, id: u64, fraction: f64);
    fn tag(&mut self, id: u64, tag: Tag, set: bool);
    fn attacked_by(&mut self, victim: u64, attacker: u64);
    fn gear(&mut self, id: u64, gear: &Gear);
    fn home(&mut self, id: u64, position: [f64; 2]);
    fn goal(&mut self, id: u64, goal: Goal);
    fn make_move(&mut self, id: u64, made: Move);
    fn end_bout(&mut self, id: u64);
    fn clear(&mut self);
});
traits!(Gear, Inspection: Debug + Clone + PartialEq + Send + Sync);
functions!(Gear {
    fn new(hit_points: f64) -> Gear;
    fn weapon(self, damage_type: u8, damage: f64, range: f64) -> Gear;
    fn armour(self, damage_type: u8, absorbs: f64) -> Gear;
});
traits!(Goal, Order: Debug + Copy + PartialEq + Send + Sync);
variants!(Goal { None, Point([f64; 2]), Entity(u64), Heading([f64; 2]) });
fields!(Order {
    id: u64, velocity: [f64; 2], state: State, source: Source, target: Option<u64>,
    binding: Option<NonZeroU32>, strategy: Option<Strategy>,
    pack: Option<NonZeroU32>, is_leader: bool, conduct: Option<Conduct>,
});
variants!(State { Idle, Moving, Arrived, Unreachable, Returning });
variants!(Source { Worker, Local, Fallback });
variants!(Conduct { Resting, Wandering, Seeking, Fleeing });
variants!(Strategy { Approach, Attack, Besiege, Defense, Retreat, Allure, Follow });
functions!(Strategy {
    fn fights(self) -> bool;
});
fields!(Inspection {
    field: [f64; 2], near: Vec<u64>, route: Vec<[f64; 2]>, advice_age: Option<f64>,
    formation_slot: Option<[f64; 2]>,
});
traits!(InputError: Error + Clone + PartialEq + Send + Sync);
variants!(InputError {
    Dt(f64), UnknownId(u64), DuplicateId(u64), DoubleDespawn(u64), UnknownKind(String), UnknownTag(String),
    UnknownMove(String), OtherSettings(u64), Coordinates(u64, [f64; 2]), Health(u64, f64),
    Gear(u64, String), NotAnNpc(u64), NotAPlayer(u64), OwnGoal(u64), TooManyEntities,
});

// Terrain.

functions!(Server {
    fn set_map(&mut self, layer: u16, map: &Map) -> Result<(), TerrainError>;
    fn fill_terrain(&mut self, layer: u16, ground: Ground);
    fn edit_terrain(&mut self, layer: u16, origin: [i32; 2], patch: &Map) -> Result<(), TerrainError>;
});
traits!(Ground: Debug + Copy + Eq + Hash + Send + Sync);
variants!(Ground { Open, Blocked, Unknown });
traits!(Map: Debug + Clone + Eq + Send + Sync);
functions!(Map {
    fn from_fn(width: u32, height: u32, ground: impl FnMut(u32, u32) -> Ground) -> Result<Map, MapError>;
    fn parse(bytes: &[u8]) -> Result<Map, MapError>;
    fn load(path: impl AsRef<Path>) -> Result<Map, MapError>;
    fn width(&self) -> u32;
    fn height(&self) -> u32;
    fn ground(&self, x: u32, y: u32) -> Ground;
});
traits!(MapError, TerrainError: Error + Clone + Eq + Send + Sync);
variants!(MapError {
    Size { width: u32, height: u32 },
    Malformed { line: usize, cause: String },
    File { path: PathBuf, cause: String },
});
variants!(TerrainError { TooManyTiles { tiles: usize }, OutOfRange { x: i32, y: i32 } });

// Habits.

functions!(Server {
    fn move_named(&self, name: &str) -> Result<Move, InputError>;
    fn move_names(&self) -> &[String];
    fn predict(&self, id: u64) -> Result<Prediction, InputError>;
    fn predictions(&self) -> &[Prediction];
    fn habits(&self, id: u64) -> Result<Habits, InputError>;
    fn export_habits(&self, id: u64) -> Result<Vec<u8>, InputError>;
    fn import_habits(&mut self, id: u64, habits: &[u8]) -> Result<(), ImportError>;
});
traits!(Move: Debug + Copy + Ord + Hash + Send + Sync);
const _: u8 = Move::from_index(0_u8).index();
traits!(Prediction: Debug + Copy + PartialEq + Send + Sync);
fields!(Prediction { id: u64, next: Option<Move>, chance: f64, response: Response });
traits!(Response: Debug + Copy + Eq + Hash + Send + Sync);
variants!(Response { TakeHit, Defend, Counter });
traits!(Habits, Pattern: Debug + Clone + PartialEq + Send + Sync);
fields!(Habits {
    patterns: Vec<Pattern>, is_complete: bool, sequences: f64,
    counted_moves: u64, waiting_moves: u64, dropped_moves: u64,
});
fields!(Pattern { moves: Vec<Move>, count: f64, overestimate: f64 });
traits!(ImportError: Error + Clone + PartialEq + From<InputError> + Send + Sync);
variants!(ImportError {
    Input(InputError), Foreign,
    LaterFormat { format: u64 },
    Damaged { cause: String },
    OtherSettings { setting: String },
});

// Tickets.

functions!(Server {
    fn invite(&mut self, invite: impl Into<Invite>) -> Result<JoinUrl, TicketError>;
    fn public_url(&self) -> Option<JoinUrl>;
    fn tickets(&self) -> Vec<TicketStatus>;
    fn revoke(&mut self, which: &str) -> Result<usize, TicketError>;
    fn ban(&mut self, which: &str) -> Result<usize, TicketError>;
    fn unban(&mut self, which: &str) -> Result<usize, TicketError>;
});
traits!(StateDir: Debug + Send + Sync);
functions!(StateDir {
    fn open(path: impl AsRef<Path>) -> Result<StateDir, StateError>;
    fn token(&self, access: Access) -> Result<String, StateError>;
    fn invite(&self, invite: impl Into<Invite>) -> Result<JoinUrl, TicketError>;
    fn tickets(&self) -> Result<Vec<TicketStatus>, StateError>;
    fn revoke(&self, which: &str) -> Result<usize, TicketError>;
    fn ban(&self, which: &str) -> Result<usize, TicketError>;
    fn unban(&self, which: &str) -> Result<usize, TicketError>;
});
traits!(Access: Debug + Copy + Eq + Send + Sync);
variants!(Access { Full, ReadOnly });
traits!(Invite, TicketStatus, JoinUrl: Debug + Clone + Eq + Send + Sync);
traits!(Invite: From<String> + for<'a> From<&'a str>);
functions!(Invite {
    fn new(name: impl Into<String>) -> Invite;
    fn trusted(self, trusted: bool) -> Invite;
    fn expires_in(self, lifetime: Duration) -> Invite;
    fn player(self, id: u64) -> Invite;
});
fields!(TicketStatus {
    id: String, name: String, trusted: bool, player: Option<u64>, expires: Option<SystemTime>,
    banned: bool, workers: usize,
});
traits!(JoinUrl: Display + FromStr<Err = UrlError>);
functions!(JoinUrl {
    fn host(&self) -> &str;
    fn port(&self) -> u16;
    fn address(&self) -> String;
    fn via(&self, address: SocketAddr) -> JoinUrl;
    fn ticket_id(&self) -> String;
});
traits!(UrlError: Error + Copy + Eq + Send + Sync);
variants!(UrlError { Scheme, Path, Host, Port, Certificate, Ticket });
traits!(StateError: Error + Send + Sync);
variants!(StateError {
    File { path: PathBuf, cause: io::Error },
    Damaged { path: PathBuf, cause: String },
    LaterFormat { path: PathBuf, format: u64 },
    InUse(PathBuf), Busy(PathBuf), System(io::Error),
});
traits!(TicketError: Error + From<StateError> + Send + Sync);
variants!(TicketError {
    NotListening, Name, Expiry, TooMany(usize), NotFound(Option<String>), State(StateError),
});

// Watching.

functions!(Server {
    fn status(&self) -> Status;
    fn activity(&self) -> Activity;
    fn monitor(&mut self, address: SocketAddr, token: Option<&str>) -> Result<Monitor, MonitorError>;
});
traits!(Status, WorkerStatus: Debug + Clone + PartialEq + Send + Sync);
traits!(Status, Activity, JobCounts, SourceCounts: Default);
fields!(Status {
    workers: Vec<WorkerStatus>, hindrance: Option<Hindrance>, jobs: JobCounts,
    bytes_sent: u64, bytes_received: u64, replicas_sent: u64, audits: u64, convictions: u64,
    local_work: u64, referee_work: u64, recording_fault: Option<String>, state_fault: Option<String>,
});
fields!(WorkerStatus {
    name: String, state: WorkerState, trusted: bool, round_trip: Option<Duration>,
    outstanding_jobs: usize,
});
traits!(WorkerState, Hindrance, JobCounts, SourceCounts: Debug + Copy + Eq + Send + Sync);
traits!(WorkerState: Display);
traits!(Hindrance: Error);
fields!(JobCounts {
    worker: u64,
    local: u64,
    unplaced: u64,
    shed: u64,
    late: u64,
    disputed: u64,
    refused: u64,
    revoked: u64,
});
traits!(Activity: Debug + Copy + PartialEq + Send + Sync);
fields!(Activity {
    ticks: u64,
    game_time: Duration,
    entities: usize,
    npcs: usize,
    steered: SourceCounts,
    tick_time: Duration,
});
fields!(SourceCounts { worker: u64, local: u64, fallback: u64 });
traits!(Monitor: Debug + Send + Sync);
functions!(Monitor {
    fn address(&self) -> SocketAddr;
    fn link(&self) -> String;
});
traits!(MonitorError: Error + Send + Sync);
variants!(MonitorError {
    NoToken(SocketAddr), Token, Listen { address: SocketAddr, cause: io::Error },
});

// Recordings.

functions!(Server {
    fn record(&mut self, path: impl AsRef<Path>) -> Result<(), RecordingError>;
    fn recording_path(&self) -> Option<&Path>;
    fn stop_recording(&mut self) -> Result<(), RecordingError>;
});
functions!(Replay {
    fn open(path: impl AsRef<Path>) -> Result<Replay, RecordingError>;
    fn recorded_by(&self) -> &str;
    fn next_tick(&mut self) -> Result<Option<ReplayedTick>, RecordingError>;
    fn is_cut_short(&self) -> bool;
    fn inspect(&self, id: u64) -> Option<Inspection>;
});
traits!(ReplayedTick: Debug + Clone + PartialEq + Send + Sync);
fields!(ReplayedTick {
    number: u64, time: Duration, dt: f64, orders: Vec<Order>, differences: Vec<Difference>,
    predictions: Vec<Prediction>, differing_predictions: Vec<u64>,
});
traits!(Difference: Debug + Copy + PartialEq + Send + Sync);
fields!(Difference { id: u64, recorded: Option<Order>, replayed: Option<Order> });
traits!(RecordingError: Error + Send + Sync);
variants!(RecordingError {
    TooLate, Underway, Overrun(PathBuf),
    File { path: PathBuf, cause: io::Error },
    Damaged { path: PathBuf, cause: String },
    LaterFormat { path: PathBuf, format: u64 },
});

#[test]
fn promised_constants_and_short_names_keep_their_values() {
    const DEFAULTS: (&str, SocketAddr) = (DEFAULT_STATE_DIR, DEFAULT_LISTEN_ADDRESS);
    assert_eq!(DEFAULTS, ("npcgrid-state", "127.0.0.1:4433".parse().unwrap()));

    use WorkerState::{Active, Banned, Silent};
    let states = [Active, Silent, Banned, WorkerState::Probation].map(|state| state.to_string());
    assert_eq!(states, ["active", "silent", "banned", "probation"]);

    for (hindrance, code) in [
        (Hindrance::NoPort, "no_port"),
        (Hindrance::Replay, "replay"),
        (Hindrance::LocalPlacement, "local_placement"),
        (Hindrance::ClassicMode, "classic_mode"),
        (Hindrance::NoWorkers, "no_workers"),
        (Hindrance::Probation, "probation"),
        (Hindrance::LoneTicket, "lone_ticket"),
        (Hindrance::SilentWorkers, "silent_workers"),
        (Hindrance::NoNpcs, "no_npcs"),
        (Hindrance::ExactMode, "exact_mode"),
        (Hindrance::NoNeed, "no_need"),
        (Hindrance::CheaperLocally, "cheaper_locally"),
        (Hindrance::Late, "late"),
        (Hindrance::Stale, "stale"),
        (Hindrance::Overloaded, "overloaded"),
    ] {
        let found: &'static str = hindrance.code();
        assert_eq!(found, code);
    }
}
