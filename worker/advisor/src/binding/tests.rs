//! Binding advice.
