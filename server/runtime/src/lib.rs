//! npcgrid's server at work: threads, QUIC, the state folder, recordings, the dashboard and the
//! metrics.
//!
//! **Internal to npcgrid.** Games use the `npcgrid` crate, which names the part of this one that is
//! promised. The rest is for `npcgrid-server`, the simulator and the tests.

mod activity;
mod driver;
#[cfg(feature = "http")]
pub mod http;
mod quic;
mod recording;
mod server;
mod settings;
mod size_limit;
mod state;
mod tickets;
mod watch;

pub use activity::{Activity, SourceCounts};
pub use driver::{Driver, Lockstep, NetworkError, Threaded, compute};
pub use npcgrid_engine::habit::{Habits, ImportError, Move, Pattern, Prediction, Response};
pub use npcgrid_engine::rules::{Kind, ReloadError, Tag};
pub use npcgrid_engine::terrain::{Ground, Map, MapError, TerrainError};
pub use npcgrid_engine::{
    Changes, Conduct, Gear, Goal, InputError, Inspection, Order, Source, State,
};
pub use npcgrid_engine::{binding, position, view};
pub use npcgrid_grid::{Hindrance, JobCounts, Status, WorkerState, WorkerStatus};
pub use npcgrid_protocol::binding::Strategy;
pub use npcgrid_protocol::url::{JoinUrl, UrlError};
pub use quic::Limits;
pub use recording::{Difference, RecordingError, Replay, ReplayedTick, server_of};
pub use server::{Server, attend, view_of, watch, with_driver};
pub use settings::{Settings, SettingsError, text_of};
pub use state::{
    Access, DEFAULT_LISTEN_ADDRESS, DEFAULT_STATE_DIR, Invite, StateDir, StateError, TicketError,
    TicketPage, TicketQuery, TicketStatus, check_terms,
};
pub use tickets::TicketHandle;
pub use watch::Watch;
