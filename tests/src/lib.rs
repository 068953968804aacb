//! Tests that cross npcgrid's crates and processes.
