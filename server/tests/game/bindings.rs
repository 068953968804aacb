//! Bindings, as a game sees them.
