//! Not built yet.

use crate::runner::Study;

pub(super) const STUDY: Study =
    Study { name: "packs", title: "Not built yet", measure: |_| anyhow::bail!("not built yet") };
