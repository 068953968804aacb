//! Servers and workers over real QUIC on loopback, on threads and in processes of their own.

mod caps;
#[cfg(target_os = "linux")]
mod clocks;
mod command_line;
mod convictions;
mod drivers;
mod faulty_server;
mod faulty_worker;
mod fleet;
mod greedy_server;
mod manners;
mod peers;
mod process;
mod reaching;
mod rig;
mod url_sources;
