//! Servers and workers over real QUIC on loopback, on threads and in processes of their own.

mod advisor_threads;
mod caps;
mod command_line;
mod convictions;
mod drivers;
mod exam;
mod faulty_server;
mod faulty_worker;
mod fleet;
mod greedy_server;
mod habits;
mod levels;
mod manners;
// Other systems have only one loopback address.
#[cfg(any(target_os = "linux", windows))]
mod guests;
#[cfg(any(target_os = "linux", windows))]
mod limits;
mod log;
mod middlebox;
mod modules;
mod paths;
mod peers;
mod process;
mod reaching;
mod requests;
mod rig;
mod stalling;
mod url_sources;
mod versions;
