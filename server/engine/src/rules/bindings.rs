//! The `[bindings]` table.

use std::time::Duration;

use npcgrid_protocol::binding::{MAX_NPCS, MAX_ROLLOUTS, MAX_SCORE, Scores};
use serde::Deserialize;

use super::check::{Fault, PLAIN, SECONDS, Scale, count};
use super::file::{Count, Number, any_case};

/// `[bindings]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BindingsTable {
    #[serde(default, deserialize_with = "any_case")]
    tuning: Option<Method>,
    difficulty: Number,
    rollouts: Count,
    seed: Option<u64>,
    respite: Number,
    weak_margin: Number,
    target_score: Number,
    dead_band: Number,
    min_members: Count,
    max_members: Count,
    cover: Number,
    refine: Number,
    sample: Number,
    refresh: Number,
}

/// How teams are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    Rollouts,
    Score,
    /// Not at all: each NPC fights alone.
    Lone,
}

/// When NPCs of a kind go into bindings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fights {
    Never,
    /// When they see a player, or are recruited.
    OnSight,
    /// For as long as their pack pledges them.
    WhenPledged,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct BindingRules {
    pub(crate) method: Method,
    pub(crate) difficulty: f32,
    pub(crate) rollouts: u8,
    pub(crate) seed: u64,
    pub(crate) respite_seconds: f32,
    pub(crate) scores: Scores,
    pub(crate) min_members: u8,
    pub(crate) max_members: u8,
    pub(crate) cover_metres: f32,
    pub(crate) refine: Duration,
    pub(crate) sample_seconds: f32,
    pub(crate) refresh_seconds: f32,
}

impl BindingRules {
    pub(super) fn new(table: &BindingsTable, length: Scale) -> Result<Self, Fault> {
        let max_members =
            count("max_members", &table.max_members, 1, MAX_NPCS as u8)?.unwrap_or(MAX_NPCS as u8);
        let target_score = PLAIN.read("target_score", &table.target_score, -1.0..=MAX_SCORE)?;
        let refine = SECONDS.read("refine", &table.refine, 0.0..=60.0)?;
        Ok(Self {
            method: table.tuning.unwrap_or(Method::Rollouts),
            difficulty: PLAIN.read("difficulty", &table.difficulty, 0.0..=1.0)?.unwrap_or(0.5),
            rollouts: count("rollouts", &table.rollouts, 1, MAX_ROLLOUTS)?.unwrap_or(16),
            seed: table.seed.unwrap_or(0),
            respite_seconds: SECONDS.read("respite", &table.respite, 0.0..=3600.0)?.unwrap_or(20.0),
            scores: Scores {
                weak_margin: PLAIN
                    .read("weak_margin", &table.weak_margin, 0.0..=1.0)?
                    .unwrap_or(0.2),
                target_score: target_score.unwrap_or(1.0),
                dead_band: PLAIN
                    .read("dead_band", &table.dead_band, 0.0..=MAX_SCORE)?
                    .unwrap_or(0.5),
            },
            min_members: count("min_members", &table.min_members, 1, max_members)?.unwrap_or(1),
            max_members,
            cover_metres: length.read("cover", &table.cover, 0.0..=256.0)?.unwrap_or(40.0),
            refine: Duration::from_millis((1000.0 * refine.unwrap_or(0.2) + 0.5) as u64),
            sample_seconds: SECONDS.read("sample", &table.sample, 0.0..=60.0)?.unwrap_or(1.0),
            refresh_seconds: SECONDS.read("refresh", &table.refresh, 0.01..=60.0)?.unwrap_or(1.0),
        })
    }

    /// Whether teams are cut to size, so that the players have their chance.
    pub(crate) fn is_sporting(&self) -> bool {
        self.method == Method::Rollouts && self.difficulty < 1.0
    }
}
