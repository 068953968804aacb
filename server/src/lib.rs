//! NPC AI for game servers, with the heavy thinking done by untrusted workers.
//!
//! The game owns the loop, the physics and the truth. On each tick it reports its [`Changes`] to a
//! [`Server`] and gets back an [`Order`] for each NPC. Routes, lines of sight and influence fields
//! are computed off the tick, by workers on other machines or by a thread of the server's own, and
//! NPCs keep moving when that advice is late or absent. How they behave is data, in the
//! [`Settings`].
//!
//! This is a whole game:
//!
//! ```
#![doc = include_str!("../examples/hunt.rs")]
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | Describe kinds, influences, teams and packs | [`Settings`], [`Server::reload`] |
//! | Report the ground | [`Map`], [`Server::set_map`], [`Server::edit_terrain`] |
//! | Play | [`Changes`], [`Server::tick`], [`Order`] |
//! | Take on workers | [`Server::listen`], [`Invite`], [`StateDir`] |
//! | Learn players' habits | [`Server::predict`], [`Server::export_habits`] |
//! | See what goes on | [`Server::status`], [`Server::inspect`], `Server::monitor` |
//! | Find out why, afterwards | [`Server::record`], [`Replay`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `http` | `Server::monitor`: the dashboard and the metrics |
//! | `program`, the default | That, and the `npcgrid-server` program |
//!
//! # Compatibility
//!
//! A program that uses what is documented here builds with every later release. Structs and enums
//! that can grow are `#[non_exhaustive]`. The exact orders and the wording of errors may change.

mod activity;
mod driver;
#[cfg(feature = "http")]
mod http;
mod quic;
mod recording;
mod server;
mod settings;
mod size_limit;
mod state;
mod tickets;
mod watch;

pub use activity::{Activity, SourceCounts};
pub use driver::NetworkError;
#[cfg(feature = "http")]
pub use http::{Monitor, MonitorError};
pub use npcgrid_engine::habit::{Habits, ImportError, Move, Pattern, Prediction, Response};
pub use npcgrid_engine::rulebook::{Kind, ReloadError, Tag};
pub use npcgrid_engine::terrain::{Ground, Map, MapError, TerrainError};
pub use npcgrid_engine::{
    Changes, Conduct, Gear, Goal, InputError, Inspection, Order, Source, State,
};
pub use npcgrid_grid::{Hindrance, JobCounts, Status, WorkerState, WorkerStatus};
pub use npcgrid_protocol::binding::Strategy;
pub use npcgrid_protocol::url::{JoinUrl, UrlError};
pub use recording::{Difference, RecordingError, Replay, ReplayedTick};
pub use server::Server;
pub use settings::{Settings, SettingsError};
pub use state::{
    Access, DEFAULT_LISTEN_ADDRESS, DEFAULT_STATE_DIR, Invite, StateDir, StateError, TicketError,
    TicketPage, TicketQuery, TicketStatus,
};
pub use tickets::TicketHandle;

/// For the simulator and the tests. Nothing here is promised.
#[doc(hidden)]
pub mod internal {
    pub use npcgrid_engine::{binding, position, view};

    pub use crate::driver::{Driver, Lockstep, Threaded, compute};
    pub use crate::quic::Limits;
    pub use crate::recording::server_of;
    pub use crate::server::{attend, view_of, watch, with_driver};
    pub use crate::settings::text_of;
    pub use crate::state::check_terms;
    pub use crate::watch::Watch;

    /// For programs that add routes of their own.
    #[cfg(feature = "http")]
    pub mod http {
        pub use crate::http::{
            Refusal, Tally, Tokens, check_token, json, parse_layer, routes, serve,
        };
    }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
