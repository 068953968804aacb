//! The built module, between a mock engine and a mock game; and the tournament, in the real ones.
#![cfg(target_os = "linux")]

mod faults;
mod invitations;
mod locked_folder;
mod rig;
mod steering;
mod tournament;
mod workers;
