//! Tables of results, as text, JSON and CSV.

use std::fmt;

use anyhow::Result;
use serde_json::json;

use super::estimate::Estimate;

/// One entry of a table.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A name, such as a mode.
    Text(String),
    /// A number that was chosen or counted.
    Exact(f64),
    /// A number that was measured.
    Measured(Estimate),
}

impl Value {
    /// The value as a number, unless it is text.
    pub(super) fn estimate(&self) -> Option<Estimate> {
        match *self {
            Self::Text(_) => None,
            Self::Exact(number) => Some(number.into()),
            Self::Measured(estimate) => Some(estimate),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Exact(number)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Exact(count as f64)
    }
}

impl From<Estimate> for Value {
    fn from(estimate: Estimate) -> Self {
        Self::Measured(estimate)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Exact(number) => number.fmt(f),
            Self::Measured(estimate) => estimate.fmt(f),
        }
    }
}

/// Values under their headings. A heading gives its unit last: `round trip (s)`.
#[derive(Debug, Clone, Default)]
pub struct Row(Vec<(String, Value)>);

impl Row {
    /// A row that opens with this column.
    pub fn of(heading: &str, value: impl Into<Value>) -> Self {
        Self::default().and(heading, value)
    }

    /// The row with one more column.
    pub fn and(mut self, heading: &str, value: impl Into<Value>) -> Self {
        self.0.push((heading.to_owned(), value.into()));
        self
    }

    pub(super) fn get(&self, heading: &str) -> Option<&Value> {
        self.0.iter().find(|(candidate, _)| candidate == heading).map(|(_, value)| value)
    }

    fn headings(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(heading, _)| heading)
    }

    /// The columns of a data file, where each measured value is followed by its interval's ends.
    fn fields(&self) -> Vec<(String, serde_json::Value)> {
        let mut fields = Vec::new();
        for (heading, value) in &self.0 {
            let key = key_for(heading);
            match value {
                Value::Text(text) => fields.push((key, json!(text))),
                Value::Exact(number) => fields.push((key, json!(number))),
                Value::Measured(estimate) => {
                    let [low, high] = estimate.interval().map(|end| estimate.margin.map(|_| end));
                    fields.push((key.clone(), json!(estimate.mean)));
                    fields.push((format!("{key}_low"), json!(low)));
                    fields.push((format!("{key}_high"), json!(high)));
                }
            }
        }
        fields
    }
}

/// `round trip (s)` becomes `round_trip_s`.
fn key_for(heading: &str) -> String {
    let words = heading.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}

/// Rows that share their headings.
#[derive(Debug, Clone)]
pub struct Table {
    /// What it shows.
    pub title: String,
    pub(super) rows: Vec<Row>,
}

impl Table {
    /// # Panics
    /// If there are no rows, or their headings differ.
    pub fn new(title: &str, rows: Vec<Row>) -> Self {
        let aligned = rows.windows(2).all(|pair| pair[0].headings().eq(pair[1].headings()));
        assert!(aligned && !rows.is_empty(), "the table {title:?} needs rows with equal headings");
        Self { title: title.to_owned(), rows }
    }

    /// The title, and an object for each row.
    pub fn json(&self) -> serde_json::Value {
        let rows = self.rows.iter().map(|row| serde_json::Value::from_iter(row.fields()));
        json!({ "title": self.title, "rows": rows.collect::<Vec<_>>() })
    }

    /// The rows, under a line of keys.
    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.rows[0].fields().into_iter().map(|(key, _)| key))?;
        for row in &self.rows {
            writer.write_record(row.fields().into_iter().map(|(_, value)| match value {
                serde_json::Value::Null => String::new(),
                // A spreadsheet would run such text as a formula.
                serde_json::Value::String(text) if text.starts_with(['=', '+', '-', '@']) => {
                    format!("'{text}")
                }
                serde_json::Value::String(text) => text,
                number => number.to_string(),
            }))?;
        }
        Ok(writer.into_inner()?)
    }
}

impl fmt::Display for Table {
    /// Units go on a line of their own under the headings, which keeps the table narrow.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (names, units): (Vec<_>, Vec<_>) = self.rows[0]
            .headings()
            .map(|heading| heading.split_at(heading.find('(').unwrap_or(heading.len())))
            .map(|(name, unit)| (name.trim_end().to_owned(), unit.to_owned()))
            .unzip();
        let mut lines = vec![names];
        if units.iter().any(|unit| !unit.is_empty()) {
            lines.push(units);
        }
        let texts = |row: &Row| row.0.iter().map(|(_, value)| value.to_string()).collect();
        lines.extend(self.rows.iter().map(texts));

        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
        let widths = Vec::from_iter((0..lines[0].len()).filter_map(width));
        writeln!(f, "{}", self.title)?;
        for line in &lines {
            for (text, width) in line.iter().zip(&widths) {
                write!(f, "  {text:>width$}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let row = |mode, margin| {
            Row::of("mode", mode).and("Cost (ns/NPC)", Estimate { mean: 3.0, margin, samples: 2 })
        };
        Table::new("Costs", vec![row("a, b", Some(0.5)), row("=1+1", None)])
    }

    #[test]
    fn text_lines_up_with_units_under_the_headings() {
        let lines = [
            "Costs",
            "  mode         Cost",
            "           (ns/NPC)",
            "  a, b  3.00 ± 0.50",
            "  =1+1         3.00",
        ];
        assert_eq!(table().to_string().lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn csv_has_the_ends_of_intervals_and_keeps_text_as_text() {
        let expected = "mode,cost_ns_npc,cost_ns_npc_low,cost_ns_npc_high\n\
                        \"a, b\",3.0,2.5,3.5\n'=1+1,3.0,,\n";
        assert_eq!(String::from_utf8(table().csv().unwrap()).unwrap(), expected);
    }
}
