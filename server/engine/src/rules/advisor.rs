//! A kind's `advisor`, and the `advice` table that says how it is asked.

use std::sync::Arc;

use npcgrid_protocol::module::Module;
use serde::Deserialize;

use super::check::{Fault, SECONDS, fault};
use super::file::{KindTable, Number, any_case};
use super::{Fights, Role};

/// `[kinds.NAME.advice]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AdviceTable {
    #[serde(default, deserialize_with = "any_case")]
    per: Option<Per>,
    refresh: Number,
    max_age: Number,
}

/// Who shares a glimpse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Per {
    Npc,
    Binding,
    Pack,
}

#[derive(Debug)]
pub(crate) struct AdvisorRules {
    pub(crate) module: Arc<Module>,
    /// The module's place among the rulebook's.
    pub(crate) index: usize,
    pub(crate) per: Per,
    pub(crate) refresh_seconds: f32,
    pub(crate) max_age_seconds: f32,
}

impl AdvisorRules {
    /// Those of a kind, if it has an advisor.
    pub(super) fn new(
        kind: &KindTable,
        role: Role,
        fights: Fights,
        advisors: &[Arc<Module>],
    ) -> Result<Option<Self>, Fault> {
        let key = match (&kind.advisor, &kind.advice) {
            (None, None) => return Ok(None),
            (None, Some(advice)) => {
                return Err(fault(advice, "`advice` needs an `advisor`".into()));
            }
            (Some(key), _) if role == Role::Npc => key,
            (Some(key), _) => return Err(fault(key, "only NPCs have an advisor".into())),
        };
        let name = key.get_ref();
        let index = advisors.iter().position(|it| it.manifest.name.eq_ignore_ascii_case(name));
        let unknown = || fault(key, format!("there is no advisor {name:?} under [advisors]"));
        let index = index.ok_or_else(unknown)?;

        let (mut per, mut refresh, mut max_age) = (Per::Npc, None, None);
        if let Some(advice) = &kind.advice {
            let table = advice.get_ref();
            per = table.per.unwrap_or(per);
            refresh = SECONDS.read("refresh", &table.refresh, 0.01..=60.0)?;
            max_age = SECONDS.read("max_age", &table.max_age, 0.01..=300.0)?;
            let lack = match per {
                Per::Binding if fights == Fights::Never => Some("binding needs `bindings = true`"),
                Per::Pack if kind.pack.is_none() => Some("pack needs the kind to have a `pack`"),
                _ => None,
            };
            if let Some(lack) = lack {
                return Err(fault(advice, format!("advice per {lack}")));
            }
        }
        let (module, refresh_seconds) = (Arc::clone(&advisors[index]), refresh.unwrap_or(0.25));
        // Advice must last for its own job and then the next.
        let max_age_seconds = max_age.unwrap_or(refresh_seconds + 3.0);
        Ok(Some(Self { module, index, per, refresh_seconds, max_age_seconds }))
    }
}
