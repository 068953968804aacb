//! Servers and workers over real QUIC on loopback, on threads and in processes of their own.

mod command_line;
mod drivers;
mod faulty_server;
mod faulty_worker;
mod fleet;
mod peers;
mod process;
mod rig;
