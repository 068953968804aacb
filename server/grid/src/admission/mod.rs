//! Who gets in, in three steps.
//!
//! 1. A [`HandshakeLimiter`] decides which connection attempts get a handshake.
//! 2. A [`Greeter`] checks the hello. The driver then looks its ticket up, which may need a disk.
//! 3. [`Grid::handle_arrival`](crate::Grid::handle_arrival) checks the ticket's standing and the
//!    [`Limits`], and sends the exams.

mod connections;
mod greeter;
mod handshakes;
mod limits;
mod site;

pub use connections::Arrival;
pub(crate) use connections::Connections;
pub use greeter::Greeter;
pub use handshakes::{HandshakeLimiter, Verdict};
pub use limits::Limits;
pub use site::Site;
