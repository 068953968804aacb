//! What a study found, and the files that keep it.

use std::fmt;

use anyhow::Result;
use npcgrid_report::{Estimate, Machine, Panel, Row, Table, svg};
use serde::Serialize;
use serde_json::{Map, json};

/// Rises when a result file changes in a way that would mislead its readers.
const FORMAT_VERSION: u32 = 1;

/// The tables, plots and headline figures of one study.
#[derive(Debug, Clone, Default)]
pub struct Report {
    tables: Vec<(Table, Vec<Panel>)>,
    figures: Vec<(String, Estimate)>,
    /// The titles of those that are not printed.
    unprinted: Vec<String>,
    /// What each row is one of, and the rows.
    listing: Option<(&'static str, Table)>,
    caption: Option<&'static str>,
    notes: Vec<String>,
    pub(super) source: Option<String>,
    pub(super) failure: Option<String>,
}

impl Report {
    /// Adds a table, and the panels that plot its columns.
    ///
    /// # Panics
    /// If there are no rows, or their headings differ.
    pub fn table(
        mut self,
        title: &str,
        rows: impl IntoIterator<Item = Row>,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Self {
        self.tables.push((Table::new(title, Vec::from_iter(rows)), Vec::from_iter(panels)));
        self
    }

    /// Adds a table that is too long to print. It is plotted, and kept in the files.
    pub fn plot(
        mut self,
        title: &str,
        rows: impl IntoIterator<Item = Row>,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Self {
        self.unprinted.push(title.to_owned());
        self.table(title, rows, panels)
    }

    /// Adds a headline figure.
    pub fn figure(mut self, key: &str, value: impl Into<Estimate>) -> Self {
        self.figures.push((key.to_owned(), value.into()));
        self
    }

    /// Adds a row for each of some `things`. They go only to a CSV file, which is named after them.
    pub fn listing(self, things: &'static str, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { listing: Some((things, Table::new(things, Vec::from_iter(rows)))), ..self }
    }

    /// Says what the plots show, if that is not means over seeds.
    pub fn caption(self, sentence: &'static str) -> Self {
        Self { caption: Some(sentence), ..self }
    }

    /// Adds a sentence that the reader of the tables or the plots needs.
    pub fn note(mut self, sentence: impl Into<String>) -> Self {
        self.notes.push(sentence.into());
        self
    }

    /// Keeps the text that described the study in its JSON file.
    pub fn source(self, text: &str) -> Self {
        Self { source: Some(text.to_owned()), ..self }
    }

    /// Has the study fail for this cause, once its results are written.
    pub fn failure(self, cause: String) -> Self {
        Self { failure: Some(cause), ..self }
    }

    /// The JSON, the plot and a CSV file for each table: how each file's name ends, and its bytes.
    pub(super) fn files(&self, provenance: &Provenance) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = vec![
            (".json".to_owned(), self.json(provenance)?.into()),
            (".svg".to_owned(), self.svg(provenance)?.into()),
        ];
        for (index, (table, _)) in self.tables.iter().enumerate() {
            files.push((table_ending(index), table.csv()?));
        }
        if let Some((things, table)) = &self.listing {
            files.push((format!("-{things}.csv"), table.csv()?));
        }
        Ok(files)
    }

    fn json(&self, provenance: &Provenance) -> Result<String> {
        let (mut figures, mut intervals) = (Map::new(), Map::new());
        for (key, estimate) in &self.figures {
            figures.insert(key.clone(), json!(estimate.mean));
            intervals.insert(key.clone(), json!(estimate.margin.map(|_| estimate.interval())));
        }
        let mut file = serde_json::to_value(provenance)?;
        file["format"] = json!(FORMAT_VERSION);
        file["figures"] = figures.into();
        file["intervals"] = intervals.into();
        file["tables"] = self.tables.iter().map(|(table, _)| table.json()).collect();
        file["notes"] = json!(self.notes);
        if let Some(source) = &self.source {
            file["source"] = json!(source);
        }
        Ok(format!("{file:#}\n"))
    }

    fn svg(&self, provenance: &Provenance) -> Result<String> {
        let panels = self.tables.iter().flat_map(|(t, panels)| panels.iter().map(move |p| (t, p)));
        let quick = if provenance.quick { " Quick run." } else { "" };
        let caption = self.caption.unwrap_or("Means over seeds, with 95% intervals.");
        let caption = format!("{caption}{quick} {}", self.notes.join(" "));
        svg(provenance.title, &caption, &panels.collect::<Vec<_>>())
    }
}

/// How the name of a table's file ends.
pub(super) fn table_ending(index: usize) -> String {
    if index == 0 { ".csv".into() } else { format!("-{}.csv", index + 1) }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printed = self.tables.iter().filter(|it| !self.unprinted.contains(&it.0.title));
        printed.try_for_each(|(table, _)| writeln!(f, "{table}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        if self.figures.is_empty() {
            return writeln!(f, "± is a 95% interval.");
        }
        let width = self.figures.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        writeln!(f, "Figures (± is a 95% interval)")?;
        self.figures.iter().try_for_each(|(key, value)| writeln!(f, "  {key:width$}  {value}"))
    }
}

/// How a report came about: all that is needed to repeat it or to compare it with another.
#[derive(Debug, Serialize)]
pub(super) struct Provenance<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub quick: bool,
    pub seed: u64,
    pub data: String,
    pub seconds: f64,
    pub machine: Machine,
}
