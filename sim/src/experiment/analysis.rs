//! Not built yet.

use crate::runner::Study;

pub(super) const STUDY: Study =
    Study { name: "analysis", title: "Not built yet", measure: |_| anyhow::bail!("not built yet") };
