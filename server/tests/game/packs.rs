//! Packs, as a game sees them.
