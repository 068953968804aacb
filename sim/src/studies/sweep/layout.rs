//! The `[report]` table: which measures a sweep shows, and how its plots are laid out.

use anyhow::{Result, ensure};

use super::document::{Entry, SpannedValue};
use super::keys::{Key, SETTINGS};
use super::points::Point;
use super::scenes::{RATIOS, Scenario};
use crate::studies::runner::{Estimate, Panel, Report, Row, Scale, Sweep, Trials, Value, cross};

/// The most panels in a plot. The tables have every point regardless.
const MAX_PANELS: usize = 48;

/// A key that the file varies.
#[derive(Debug)]
struct Variable {
    /// An index into a point's picks.
    entry: usize,
    name: String,
    heading: String,
    values: Vec<Value>,
    scale: Scale,
}

#[derive(Debug)]
struct Measure {
    name: String,
    heading: &'static str,
    scale: Scale,
}

#[derive(Debug)]
pub(super) struct Layout {
    scenario: &'static str,
    variables: Vec<Variable>,
    /// In the order of a trial's readings.
    measures: Vec<Measure>,
    /// Indices into the measures.
    shown: Vec<usize>,
    plotted: Vec<usize>,
    /// Indices into the variables. Each combination of the others gets panels of its own.
    x: Option<usize>,
    series: Option<usize>,
}

impl Variable {
    fn new(index: usize, Entry { key, values, .. }: &Entry) -> Self {
        let name = key.strip_prefix(SETTINGS).or(key.strip_prefix("network.")).unwrap_or(key);
        let numbers: Option<Vec<_>> = values
            .iter()
            .map(|it| it.as_number().filter(|it| it.is_finite()).map(Value::from))
            .collect();
        let heading = match Key::named(key).map(|key| key.unit) {
            None => name.to_owned(),
            Some(None) => name.replace('_', " "),
            Some(Some(unit)) => format!("{} ({unit})", name.replace('_', " ")),
        };
        let scale = if numbers.is_some() { Scale::Linear } else { Scale::Category };
        let values =
            numbers.unwrap_or_else(|| values.iter().map(|it| Value::Text(it.label())).collect());
        Self { entry: index, name: name.to_owned(), heading, values, scale }
    }
}

impl Measure {
    fn new(heading: &'static str) -> Self {
        let name = heading.split(" (").next().unwrap_or(heading).replace(' ', "_");
        Self { name, heading, scale: Scale::Linear }
    }
}

impl Layout {
    /// Reads the `[report]` among the `fixed` entries, for trials that read these `headings`.
    pub fn new(
        scenario: &Scenario,
        fixed: &[Entry],
        variable: &[Entry],
        headings: Vec<&'static str>,
    ) -> Result<Self> {
        let entry = |key: &str| fixed.iter().find(|entry| entry.key == key);
        let varied = variable.iter().enumerate().filter(|(_, entry)| entry.values.len() > 1);
        let mut variables =
            Vec::from_iter(varied.map(|(index, entry)| Variable::new(index, entry)));
        let mut measures = Vec::from_iter(headings.into_iter().map(Measure::new));

        if let Some(entry) = entry("report.log") {
            entry.each(|it| {
                let numeric = variables.iter_mut().filter(|it| it.scale != Scale::Category);
                let scales = numeric.map(|it| (&it.name, &mut it.scale));
                *it.choice(
                    scales.chain(measures.iter_mut().map(|it| (&it.name, &mut it.scale))),
                )? = Scale::Log;
                Ok(())
            })?;
        }

        let measure = |it: &SpannedValue| it.choice(measures.iter().map(|it| &it.name).zip(0..));
        let [shown, plotted] = ["report.measure", "report.plot"]
            .map(|key| entry(key).map(|it| it.each(measure)).transpose());
        let (shown, plotted) = (shown?, plotted?);
        let usual = scenario.measures.map(|name| measures.iter().position(|it| it.name == name));
        let usual = usual.map(|index| index.expect("a scenario has its usual measures"));
        let plotted = plotted.or(shown.clone()).unwrap_or(usual[..2].into());
        let mut all = Vec::new();
        for &index in shown.as_deref().unwrap_or(&usual).iter().chain(&plotted) {
            all.extend(Some(index).filter(|index| !all.contains(index)));
        }

        let named = |it: &SpannedValue| it.choice(variables.iter().map(|it| &it.name).zip(0..));
        let [x, series] =
            ["report.x", "report.series"].map(|key| entry(key).map(|it| it.one(named)).transpose());
        let (x, series) = (x?, series?);
        if let Some(entry) = entry("report.series") {
            ensure!(x != series, "{}: it is already along x", entry.place());
        }
        let others =
            |taken: Option<usize>| (0..variables.len()).filter(move |&it| Some(it) != taken);
        let x = x.or(others(series).max_by_key(|&index| {
            let Variable { scale, values, .. } = &variables[index];
            (*scale != Scale::Category, values.len())
        }));
        let series = series.or(others(x).next()).filter(|_| x.is_some());
        let x = x.or(others(None).next());
        Ok(Self { scenario: scenario.name, variables, measures, shown: all, plotted, x, series })
    }

    /// The table, the plots and the rows of the trials.
    pub fn report(&self, sweep: &Sweep<&Point, (u64, Vec<f64>)>) -> Report {
        let rows = sweep.iter().map(|(point, trials)| {
            self.shown.iter().fold(self.row(point), |row, &index| {
                row.and(self.measures[index].heading, self.estimate(index, trials))
            })
        });
        let trials = sweep.iter().flat_map(|(point, trials)| {
            trials.iter().map(|(seed, readings)| {
                let row = self.row(point).and("seed", seed.to_string().as_str());
                self.measures
                    .iter()
                    .zip(readings)
                    .fold(row, |row, (it, &value)| row.and(it.heading, value))
            })
        });
        let mut panels = self.panels();
        let (count, mut report) = (panels.len(), Report::default().listing("trials", trials));
        if count > MAX_PANELS {
            report = report.note(format!("The plot has the first {MAX_PANELS} of {count} panels."));
            panels.truncate(MAX_PANELS);
        }
        report.table("Means over seeds", rows, panels)
    }

    /// One measure over the trials of one point.
    fn estimate(&self, measure: usize, trials: &Trials<(u64, Vec<f64>)>) -> Estimate {
        let samples = |index: usize| trials.samples(|(_, readings)| readings[index]);
        let mut values = samples(measure);
        // A trial with no advice has no age of advice, which must not void the others'.
        values.retain(|value| value.is_finite());
        let ratio = RATIOS.iter().find(|(heading, _)| *heading == self.measures[measure].heading);
        let Some((_, counts)) = ratio.filter(|_| !values.is_empty()) else {
            return Estimate::of(&values);
        };
        let [above, below] = counts.map(|heading| {
            let index = self.measures.iter().position(|it| it.heading == heading);
            samples(index.expect("a scenario reads both counts of its ratio"))
        });
        Estimate::ratio(&above, &below)
    }

    /// The columns that tell a point from the others.
    fn row(&self, point: &Point) -> Row {
        if self.variables.is_empty() {
            return Row::of("scenario", self.scenario);
        }
        self.variables.iter().fold(Row::default(), |row, variable| {
            row.and(&variable.heading, variable.values[point.picks[variable.entry]].clone())
        })
    }

    fn panels(&self) -> Vec<Panel> {
        let mut facets: Vec<Vec<(&str, &Value)>> = vec![vec![]];
        for (variable, index) in self.variables.iter().zip(0..) {
            if ![self.x, self.series].contains(&Some(index)) {
                let values = Vec::from_iter(
                    variable.values.iter().map(|it| vec![(variable.heading.as_str(), it)]),
                );
                facets =
                    cross(&facets, &values).into_iter().map(|(a, b)| [a, b].concat()).collect();
            }
        }
        let [x, series] = [self.x, self.series].map(|index| Some(&self.variables[index?]));
        let x = x.map_or(("scenario", Scale::Category), |x| (&x.heading, x.scale));
        let panel = |(facet, measure): (Vec<(&str, &Value)>, usize)| {
            let Measure { name, heading, scale } = &self.measures[measure];
            let held = facet.iter().map(|(heading, value)| format!(", {heading} = {value}"));
            let title =
                name[..1].to_uppercase() + &name[1..].replace('_', " ") + &String::from_iter(held);
            let panel = Panel::new(&title, x, (heading, *scale)).sharing_y();
            let panel = series.iter().fold(panel, |panel, series| panel.series(&series.heading));
            facet
                .into_iter()
                .fold(panel, |panel, (heading, value)| panel.only(heading, value.clone()))
        };
        cross(&facets, &self.plotted).into_iter().map(panel).collect()
    }
}
