//! What each player really was and felt, for an analysis to be checked against.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::agent::{Agent, Felt, PlayerType};
use crate::text;

const OPENING: &str = "# npcgrid realm truth, version 1, run ";
const HEADING: &str = "player,type,played_seconds,bored_seconds,frustrated_seconds";
const MAX_FILE_BYTES: u64 = 1 << 30;
/// A player counts as bored or frustrated who has been so for this share of its time.
const MOOD_SHARE: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Truth {
    pub player: u32,
    pub player_type: PlayerType,
    felt: Felt,
}

impl Truth {
    /// None for a monster.
    pub fn of(agent: &Agent) -> Option<Self> {
        Some(Self { player: agent.id, player_type: agent.player_type?, felt: agent.mood.felt })
    }

    /// Whether it was bored, and whether it was frustrated.
    pub fn moods(&self) -> [bool; 2] {
        let Felt { played, bored, frustrated } = self.felt;
        [bored, frustrated].map(|it| it > 0 && f64::from(it) >= MOOD_SHARE * f64::from(played))
    }

    pub fn save(mut truths: Vec<Self>, run: &str, path: &Path) -> Result<()> {
        truths.sort_unstable_by_key(|truth| truth.player);
        let mut text = format!("{OPENING}{run}\n{HEADING}\n");
        for Self { player, player_type, felt: Felt { played, bored, frustrated } } in truths {
            writeln!(text, "{player},{player_type},{played},{bored},{frustrated}")?;
        }
        let saved = std::fs::write(path, text).inspect_err(|_| drop(std::fs::remove_file(path)));
        saved.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Reads the file, which must be of this run.
    pub fn load(path: &Path, run: &str) -> Result<Vec<Self>> {
        let truths = text::read(path, MAX_FILE_BYTES)
            .and_then(|text| Self::parse(&text.to_lowercase(), run));
        truths.with_context(|| path.display().to_string())
    }

    fn parse(text: &str, run: &str) -> Result<Vec<Self>> {
        let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
        let its_run = lines.next().and_then(|(_, line)| line.strip_prefix(OPENING));
        let its_run = its_run.with_context(|| format!("it does not open with {OPENING:?}"))?;
        ensure!(its_run == run, "it is of another run than the logs");
        ensure!(
            lines.next().is_some_and(|(_, line)| line == HEADING),
            "its heading is not {HEADING}"
        );
        let read = |line: &str| {
            let [player, name, played, bored, frustrated] =
                Vec::from_iter(line.split(',').map(str::trim))[..]
            else {
                return None;
            };
            let [player, played, bored, frustrated] =
                [player, played, bored, frustrated].map(|it| it.parse().ok());
            let felt = Felt { played: played?, bored: bored?, frustrated: frustrated? };
            let player_type = PlayerType::ALL.into_iter().find(|it| it.into_str() == name)?;
            Some(Self { player: player?, player_type, felt })
        };
        lines
            .map(|(number, line)| {
                read(line).ok_or_else(|| anyhow!("line {number}: expected {HEADING}"))
            })
            .collect()
    }
}
