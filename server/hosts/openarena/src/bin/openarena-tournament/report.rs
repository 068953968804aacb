//! What the tournament found: a table, headline figures and a JSON file.

use std::time::Duration;
use std::{fmt, fs};

use serde::Serialize;
use serde_json::{Map, json};

use crate::bout::Outcome;
use crate::estimate::Estimate;
use crate::plan::{Mode, Plan, Point};

pub const TITLE: &str = "Steered bots against OpenArena's own";
/// Rises when the file changes in a way that would mislead its readers.
const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Row<'a> {
    #[serde(flatten)]
    pub point: &'a Point,
    /// A steered bot's score less a stock bot's.
    pub lead: Estimate,
    extra_deaths: Estimate,
    stock_score: Estimate,
    /// In the order of their seeds.
    matches: &'a [Outcome],
}

impl Row<'_> {
    fn leads(&self) -> impl Iterator<Item = f64> {
        self.matches.iter().map(lead)
    }
}

fn lead(outcome: &Outcome) -> f64 {
    outcome.steered_score - outcome.stock_score
}

#[derive(Debug)]
pub struct Report<'a> {
    pub plan: &'a Plan,
    pub rows: Vec<Row<'a>>,
}

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan, outcomes: &'a [Outcome]) -> Self {
        let row = |(point, matches): (_, &'a [Outcome])| Row {
            point,
            lead: Estimate::of(matches.iter().map(lead)),
            extra_deaths: Estimate::of(
                matches.iter().map(|it| it.steered_deaths - it.stock_deaths),
            ),
            stock_score: Estimate::of(matches.iter().map(|it| it.stock_score)),
            matches,
        };
        Self {
            plan,
            rows: plan.points.iter().zip(outcomes.chunks(plan.seeds.len())).map(row).collect(),
        }
    }

    pub fn method(&self) -> String {
        let (matches, minutes) = (self.plan.seeds.len(), self.plan.minutes);
        format!(
            "Means over {matches} matches of {minutes} min, three against three, with 95% intervals."
        )
    }

    /// The leads of `near-far`. Those on a map other than the first carry its name.
    fn figures(&self) -> Vec<(String, Estimate)> {
        let mut figures = Vec::new();
        for ours in self.rows.iter().filter(|row| row.point.mode == Mode::NearFar) {
            let Point { map, round_trip: Some(seconds), .. } = ours.point else { continue };
            let suffix = if *map == self.plan.maps[0] { String::new() } else { format!("_{map}") };
            figures.push((format!("lead_over_stock_{seconds}s{suffix}"), ours.lead));
            let rivals = self.rows.iter().filter(|Row { point, .. }| {
                let is_rival = matches!(point.mode, Mode::Taylor | Mode::Classic);
                is_rival && point.map == *map && point.round_trip.is_none_or(|it| it == *seconds)
            });
            for rival in rivals {
                let gain = Estimate::of(ours.leads().zip(rival.leads()).map(|(a, b)| a - b));
                figures.push((format!("lead_over_{}_{seconds}s{suffix}", rival.point.mode), gain));
            }
        }
        figures
    }

    pub fn json(&self, duration: Duration) -> String {
        let (mut figures, mut intervals) = (Map::new(), Map::new());
        for (key, estimate) in self.figures() {
            figures.insert(key.clone(), json!(estimate.mean));
            intervals.insert(key, json!(estimate.interval()));
        }
        let file = json!({
            "name": "openarena",
            "title": TITLE,
            "quick": self.plan.is_quick,
            "seed": self.plan.seeds.start,
            "data": self.plan.maps.join(", "),
            "seconds": duration.as_secs_f64(),
            "machine": {
                "processor": processor(),
                "cores": std::thread::available_parallelism().ok(),
                "system": std::env::consts::OS,
                "architecture": std::env::consts::ARCH,
                "version": env!("CARGO_PKG_VERSION"),
                "debug_build": cfg!(debug_assertions),
            },
            "format": FORMAT_VERSION,
            "figures": figures,
            "intervals": intervals,
            "minutes": self.plan.minutes,
            "points": self.rows,
            "notes": self.plan.notes,
        });
        format!("{file:#}\n")
    }
}

fn processor() -> Option<String> {
    let text = fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = text.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{TITLE}\n{}\n", self.method())?;
        let width = self.plan.maps.iter().map(String::len).max().unwrap_or(0).max(3);
        writeln!(
            f,
            "{:width$}  Mode      Round trip    Score lead  Extra deaths  Stock score",
            "Map"
        )?;
        for Row { point, lead, extra_deaths, stock_score, .. } in &self.rows {
            let Point { map, mode, round_trip } = point;
            let trip = round_trip.map_or("none".to_owned(), |seconds| format!("{seconds} s"));
            let stock = stock_score.mean;
            writeln!(
                f,
                "{map:width$}  {mode:8}  {trip:>10}  {lead:>12}  {extra_deaths:>12}  {stock:11.1}"
            )?;
        }
        let figures = self.figures();
        let width = figures.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        if !figures.is_empty() {
            writeln!(f, "\nFigures for near-far, on {} unless named", self.plan.maps[0])?;
        }
        figures.iter().try_for_each(|(key, value)| writeln!(f, "  {key:width$}  {value:>12}"))
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::Arguments;
    use crate::installation::Installation;

    #[test]
    fn the_lead_over_taylor_pairs_matches_of_one_map_round_trip_and_seed() {
        let line = "tournament --matches 2 --modes taylor,near-far --round-trips 1,0";
        let installation =
            Installation { flat_map: Some(Default::default()), ..Default::default() };
        let plan = Plan::new(&Arguments::parse_from(line.split(' ')), &installation).unwrap();
        let flat = [[0, 0], [-4, 2], [0, 0], [5, 11]];
        let stock = [[0, 0], [1, 1], [0, 0], [2, 4]];
        let outcomes =
            Vec::from_iter([flat, stock].as_flattened().as_flattened().iter().map(|&lead| {
                Outcome {
                    steered_score: f64::from(20 + lead),
                    stock_score: 20.0,
                    ..Outcome::default()
                }
            }));
        let json = Report::new(&plan, &outcomes).json(Duration::ZERO);
        let json: serde_json::Value = json.parse().unwrap();
        assert_eq!(json["figures"]["lead_over_stock_1s"], 8.0);
        assert_eq!(json["intervals"]["lead_over_taylor_1s"], json!([9.0, 9.0]));
        assert_eq!(json["figures"]["lead_over_taylor_1s_oa_dm1"], 2.0);
    }
}
