//! Players' habits, and what they are likely to do next.

use serde::Deserialize;

use crate::rulebook::{Fault, ReloadError};

/// `[prediction]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PredictionTable {}

#[derive(Debug, Clone)]
pub(crate) struct PredictionRules {}

impl PredictionRules {
    pub(crate) fn new(_table: &PredictionTable) -> Result<Self, Fault> {
        Ok(Self {})
    }

    /// Whether a running server can take on `next`.
    pub(crate) fn allows(&self, _next: &Self) -> Result<(), ReloadError> {
        Ok(())
    }
}
