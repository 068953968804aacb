//! What the tournament found: a table, headline figures, a JSON file and a plot.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use npcgrid_report::{Estimate, Machine, Panel, Row, Table, Value, svg};
use serde::Serialize;
use serde_json::{Map, json};

use crate::arguments::Mode;
use crate::game::Outcome;
use crate::plan::{Plan, Point};

const TITLE: &str = "Steered bots against OpenArena's own";
const ROUND_TRIP: &str = "Round trip (s)";
const LEAD: &str = "Score lead";
/// Rises when the file changes in a way that would mislead its readers.
const FORMAT_VERSION: u32 = 1;

/// How the steered bots did at one point.
#[derive(Debug, Serialize)]
struct PointResult<'a> {
    #[serde(flatten)]
    point: &'a Point,
    /// A steered bot's score less a stock bot's.
    lead: Estimate,
    extra_deaths: Estimate,
    stock_score: Estimate,
    /// In the order of their seeds.
    matches: &'a [Outcome],
}

impl PointResult<'_> {
    fn leads(&self) -> impl Iterator<Item = f64> {
        self.matches.iter().map(lead)
    }
}

fn lead(outcome: &Outcome) -> f64 {
    outcome.steered_score - outcome.stock_score
}

#[derive(Debug)]
pub struct Report<'a> {
    plan: &'a Plan,
    rows: Vec<PointResult<'a>>,
}

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan, outcomes: &'a [Outcome]) -> Self {
        let row = |(point, matches): (_, &'a [Outcome])| PointResult {
            point,
            lead: Estimate::from_iter(matches.iter().map(lead)),
            extra_deaths: Estimate::from_iter(
                matches.iter().map(|it| it.steered_deaths - it.stock_deaths),
            ),
            stock_score: Estimate::from_iter(matches.iter().map(|it| it.stock_score)),
            matches,
        };
        Self {
            plan,
            rows: plan.points.iter().zip(outcomes.chunks(plan.seeds.len())).map(row).collect(),
        }
    }

    fn method(&self) -> String {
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
            let rivals = self.rows.iter().filter(|PointResult { point, .. }| {
                let is_rival = matches!(point.mode, Mode::Taylor | Mode::Classic);
                is_rival && point.map == *map && point.round_trip.is_none_or(|it| it == *seconds)
            });
            for rival in rivals {
                let gain = Estimate::from_iter(ours.leads().zip(rival.leads()).map(|(a, b)| a - b));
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
            "machine": Machine::this_one(),
            "format": FORMAT_VERSION,
            "figures": figures,
            "intervals": intervals,
            "minutes": self.plan.minutes,
            "points": self.rows,
            "notes": self.plan.notes,
        });
        format!("{file:#}\n")
    }

    /// The lead against the round trip, with a panel for each map.
    pub fn svg(&self) -> Result<String> {
        let longest = self.rows.iter().filter_map(|row| row.point.round_trip).fold(1.0, f64::max);
        let rows = self.rows.iter().flat_map(|PointResult { point, lead, .. }| {
            // A mode that takes no advice is a level line.
            let round_trips = point.round_trip.map_or(vec![0.0, longest], |seconds| vec![seconds]);
            round_trips.into_iter().map(|x| row_of(point).and(ROUND_TRIP, x).and(LEAD, *lead))
        });
        let table = Table::new(TITLE, rows.collect());
        let panels = Vec::from_iter(self.plan.maps.iter().map(|map| {
            Panel::linear(map, ROUND_TRIP, LEAD).series("Mode").only("Map", map.clone()).sharing_y()
        }));
        svg(TITLE, &self.method(), &Vec::from_iter(panels.iter().map(|panel| (&table, panel))))
    }
}

fn row_of(point: &Point) -> Row {
    Row::of("Map", point.map.clone()).and("Mode", point.mode.to_string())
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows.iter().map(|row| {
            row_of(row.point)
                .and(ROUND_TRIP, row.point.round_trip.map_or("none".into(), Value::Exact))
                .and(LEAD, row.lead)
                .and("Extra deaths", row.extra_deaths)
                .and("Stock score", row.stock_score)
        });
        write!(f, "{TITLE}\n\n{}", Table::new(&self.method(), rows.collect()))?;
        let figures = self.figures();
        let width = figures.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        if !figures.is_empty() {
            writeln!(f, "\nFigures for near-far, on {} unless named", self.plan.maps[0])?;
        }
        figures.iter().try_for_each(|(key, value)| writeln!(f, "  {key:width$}  {value}"))
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::arguments::Arguments;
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
