//! Costly modules.
