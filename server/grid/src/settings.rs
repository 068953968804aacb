//! The `[grid]` table of the settings file.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use npcgrid_protocol::url::Address;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// Where jobs run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// Where each costs the server least, or on the other side when that one is full or absent.
    Auto,
    /// On workers only.
    Grid,
    /// On the server only.
    Local,
}

/// Which replies become advice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vote {
    /// Identical bytes from most replicas and at least two, or one trusted worker's.
    Plurality,
    /// Whichever comes first.
    First,
}

/// How jobs are placed and checked. Each value is checked as it is read, so that the parser can
/// name its line.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GridSettings {
    #[serde(deserialize_with = "placement")]
    pub(crate) placement: Placement,
    #[serde(deserialize_with = "replicas")]
    pub(crate) replicas: usize,
    #[serde(deserialize_with = "vote")]
    pub(crate) vote: Vote,
    #[serde(deserialize_with = "deadline")]
    deadline: Duration,
    #[serde(deserialize_with = "advisor_threads")]
    advisor_threads: usize,
    #[serde(deserialize_with = "local_budget")]
    pub(crate) local_budget: f64,
    #[serde(deserialize_with = "referee_budget")]
    pub(crate) referee_budget: f64,
    #[serde(deserialize_with = "audit_rate")]
    pub(crate) audit_rate: f64,
    #[serde(deserialize_with = "egress_cap")]
    pub(crate) egress_cap: f64,
    #[serde(deserialize_with = "player_distance")]
    pub(crate) player_distance: f64,
    open_joining: bool,
    #[serde(deserialize_with = "public_address")]
    public_address: Option<Address>,
}

impl GridSettings {
    /// Where jobs run.
    pub fn placement(&self) -> Placement {
        self.placement
    }

    /// How long after its submission a job fails.
    pub fn deadline(&self) -> Duration {
        self.deadline
    }

    /// How many threads the server computes built-in jobs on, and how many it runs modules on.
    pub fn advisor_threads(&self) -> usize {
        self.advisor_threads
    }

    /// Whether workers may join without a ticket.
    pub fn open_joining(&self) -> bool {
        self.open_joining
    }

    /// What join URLs carry in place of the address that the server listens on.
    pub fn public_address(&self) -> Option<&Address> {
        self.public_address.as_ref()
    }
}

impl Default for GridSettings {
    fn default() -> Self {
        Self {
            placement: Placement::Auto,
            replicas: 2,
            vote: Vote::Plurality,
            deadline: Duration::from_secs(3),
            advisor_threads: 1,
            local_budget: 0.5,
            referee_budget: 0.1,
            audit_rate: 0.02,
            egress_cap: 12.5e6,
            player_distance: 256.0,
            open_joining: false,
            public_address: None,
        }
    }
}

fn placement<'de, D: Deserializer<'de>>(input: D) -> Result<Placement, D::Error> {
    let choices =
        [("auto", Placement::Auto), ("grid", Placement::Grid), ("local", Placement::Local)];
    one_of(input, "placement", &choices)
}

fn vote<'de, D: Deserializer<'de>>(input: D) -> Result<Vote, D::Error> {
    one_of(input, "vote", &[("plurality", Vote::Plurality), ("first", Vote::First)])
}

fn replicas<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    within(input, "replicas", 1..=9_i64, "workers").map(|count| count as usize)
}

fn deadline<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    within(input, "deadline", 0.05..=60.0, "seconds").map(Duration::from_secs_f64)
}

fn advisor_threads<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    within(input, "advisor_threads", 1..=32_i64, "threads").map(|count| count as usize)
}

fn local_budget<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(input, "local_budget", 0.0..=1.0, "core")
}

fn referee_budget<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(input, "referee_budget", 0.0..=1.0, "core")
}

fn audit_rate<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(input, "audit_rate", 0.0..=1.0, "of the jobs")
}

fn egress_cap<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(input, "egress_cap", 1e3..=1e11, "bytes a second")
}

fn player_distance<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(input, "player_distance", 0.0..=f64::INFINITY, "metres")
}

fn public_address<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Address>, D::Error> {
    let address = Address::parse_public(&String::deserialize(input)?);
    address.map(Some).map_err(|rule| D::Error::custom(format!("`public_address` {rule}")))
}

fn within<'de, D, T>(
    input: D,
    key: &str,
    range: RangeInclusive<T>,
    unit: &str,
) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + PartialOrd + Display,
{
    let value = T::deserialize(input)?;
    if range.contains(&value) {
        return Ok(value);
    }
    let (least, most) = range.into_inner();
    Err(D::Error::custom(format!("`{key}` must be from {least} to {most} {unit}, not {value}")))
}

fn one_of<'de, D, T>(input: D, key: &str, choices: &[(&str, T)]) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Copy,
{
    let word = String::deserialize(input)?;
    let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word));
    choice.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| format!("{name:?}")).collect();
        D::Error::custom(format!("`{key}` must be one of {}, not {word:?}", names.join(", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_has_its_default() {
        let settings: GridSettings = toml::from_str("placement = 'Grid'\ndeadline = 5").unwrap();
        let (placement, deadline) = (Placement::Grid, Duration::from_secs(5));
        assert_eq!(settings, GridSettings { placement, deadline, ..GridSettings::default() });
    }

    #[test]
    fn a_faulty_setting_is_named_with_its_line() {
        for (line, cause) in [
            ("replicas = 0", "`replicas` must be from 1 to 9 workers, not 0"),
            ("replicas = -2", "`replicas` must be from 1 to 9 workers, not -2"),
            ("deadline = nan", "`deadline` must be from 0.05 to 60 seconds, not NaN"),
            ("local_budget = 50", "`local_budget` must be from 0 to 1 core, not 50"),
            ("vote = 'most'", r#"`vote` must be one of "plurality", "first", not "most""#),
            ("public_address = 'play.example'", "`public_address` must be HOST:PORT"),
            ("public_address = '[::]:4433'", "`public_address` must be one that workers can"),
            ("player_distance = -1", "`player_distance` must be from 0 to inf metres, not -1"),
            ("replica = 2", "unknown field `replica`"),
        ] {
            let error = toml::from_str::<GridSettings>(&format!("\n\n{line}")).unwrap_err();
            let message = error.to_string();
            assert!(message.contains("line 3") && message.contains(cause), "{message}");
        }
    }
}
