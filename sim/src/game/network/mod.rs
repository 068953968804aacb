//! Bad networks on demand: a relay for real QUIC, and a virtual network in game time.

mod congestion;
mod connection;
mod joining;
mod link;
mod loopback;
mod loopback_workers;
mod outages;
mod relay;
mod round_trips;
mod virtual_network;
mod volunteer;

pub(crate) use joining::Applicant;
pub use link::{Conditions, MAX_DELAY};
pub use loopback::{LOOPBACK, serve_at};
pub use loopback_workers::LoopbackWorkers;
pub use outages::Outages;
pub use relay::Relay;
pub use round_trips::RoundTrips;
pub use virtual_network::VirtualNetwork;
pub use volunteer::{Churn, Volunteer};
