//! npcgrid's server at work: threads, QUIC, the state folder, recordings, the dashboard and the
//! metrics.
//!
//! **Internal to npcgrid.** Games use the `npcgrid` crate, which exports the names at the root of
//! this one. The modules are for `npcgrid-server`, the C ABI, the simulator and the tests, and are
//! not promised.

mod activity;
mod baker;
mod driver;
#[cfg(feature = "http")]
pub mod http;
mod level_file;
mod network_error;
mod quic;
mod recording;
mod replay;
mod server;
mod settings;
mod size_limit;
mod state;
mod tick_threads;
mod tickets;
mod watch;

pub use activity::{Activity, SourceCounts};
pub use level_file::LevelFile;
pub use network_error::NetworkError;
pub use npcgrid_engine::ground::NamedGround;
pub use npcgrid_engine::habit::{Habits, ImportError, Move, Pattern, Prediction, Response};
pub use npcgrid_engine::rules::{Kind, ReloadError, Tag};
pub use npcgrid_engine::terrain::{Ground, Level, Link, Map, MapError, TerrainError};
pub use npcgrid_engine::{
    Action, Advice, Aim, Awareness, Changes, Conduct, Details, Gear, Goal, InputError, Inspection,
    Known, Noise, Order, PlainJob, Point, Reason, Sense, Source, State, Up, Way, WayLength,
};
pub use npcgrid_grid::{AdvisorStatus, Hindrance, JobCounts, Status, WorkerState, WorkerStatus};
pub use npcgrid_level::file::LevelFormat;
pub use npcgrid_level::{LevelError, Mesh, Voxel, Voxels};
pub use npcgrid_protocol::Failure;
pub use npcgrid_protocol::binding::Strategy;
pub use npcgrid_protocol::url::{JoinUrl, UrlError};
pub use recording::RecordingError;
pub use replay::{Difference, Replay, ReplayedTick};
pub use server::Server;
pub use settings::{Settings, SettingsError};
pub use state::{
    Access, DEFAULT_LISTEN_ADDRESS, DEFAULT_STATE_DIR, Invite, StateDir, StateError, TicketError,
    TicketPage, TicketQuery, TicketStatus,
};
pub use tickets::TicketHandle;

/// Running a [`Server`] over any way of getting its jobs done.
pub mod drivers {
    pub use crate::driver::{Driver, Lockstep, Threaded, compute};
    pub use crate::server::with_driver;
}

/// Exhaustive forms of types that are `#[non_exhaustive]` to games. Code that must deal with every
/// input or every field matches on these, so that it fails to compile when one is added.
pub mod exhaustive {
    pub use npcgrid_engine::{
        ChangeType, DetailsFields, InspectionFields, KnownFields, OrderFields,
    };
    pub use npcgrid_grid::{
        AdvisorStatusFields, JobCountsFields, StatusFields, WorkerStatusFields,
    };

    pub use crate::activity::{ActivityFields, SourceCountsFields};
}

/// Looking inside a [`Server`] or a [`Replay`], as the dashboard does.
pub mod observe {
    pub use npcgrid_engine::{binding, position, senses, view};

    pub use crate::replay::server_of;
    pub use crate::server::{level_of, refresh_watch, set_simd_level, view_of, watch};
    pub use crate::watch::Watch;
}

/// What the command-line tools need beyond the library.
pub mod tools {
    pub use npcgrid_engine::MAX_PATROL_POINTS;
    pub use npcgrid_engine::ground::number_of;
    pub use npcgrid_level::{Survey, survey};

    pub use crate::level_file::load_with_any_grounds;
    pub use crate::replay::{RecordedJob, jobs_of};
    pub use crate::settings::{advisors_of, load_module, rulebook_of, text_of};
    pub use crate::state::check_terms;
}
