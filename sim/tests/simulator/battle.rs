//! Battle.
