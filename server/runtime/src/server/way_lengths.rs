//! The answers to the game's queries for the length of a way.

use super::Server;
use crate::WayLength;

impl Server {
    /// The queries of [`Changes::measure_way`](crate::Changes::measure_way) that the last tick
    /// answered. Each is listed exactly once, on the tick that asked or on a later one.
    pub fn way_lengths(&self) -> &[WayLength] {
        self.engine.way_lengths()
    }
}
