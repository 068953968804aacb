//! A sweep or realm file as it is written: dotted keys and their values, each with its line.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Value};

const FORMAT_VERSION: f64 = 1.0;
/// The most values that one key may list.
const MAX_VALUES: usize = 100;

/// One key, with its value or its list of them.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// In lower case, from the top of the file: `network.loss`.
    pub key: String,
    pub line: usize,
    /// At least one.
    pub values: Vec<SpannedValue>,
}

/// One value, and its line.
#[derive(Debug, Clone)]
pub(crate) struct SpannedValue {
    pub value: Value,
    pub line: usize,
}

/// The entries of a file, in its order.
pub(crate) fn entries(text: &str) -> Result<Vec<Entry>> {
    let breaks = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
    let line_at = |offset: usize| breaks.partition_point(|&at| at < offset) + 1;
    let fault = |error: toml::de::Error| {
        anyhow!("line {}: {}", line_at(error.span().unwrap_or(0..0).start), error.message())
    };
    let written = |item: Spanned<DeValue>| {
        let line = line_at(item.span().start);
        Ok(SpannedValue {
            value: Value::deserialize(ValueDeserializer::from(item)).map_err(fault)?,
            line,
        })
    };

    let mut found = Vec::new();
    let mut tables = vec![(String::new(), DeTable::parse(text).map_err(fault)?.into_inner())];
    while let Some((prefix, table)) = tables.pop() {
        for (name, item) in table {
            let (key, offset) =
                (prefix.clone() + &name.get_ref().to_lowercase(), name.span().start);
            let span = item.span();
            let values = match item.into_inner() {
                DeValue::Table(table) => {
                    tables.push((key + ".", table));
                    continue;
                }
                // A list of tables, such as the influence rules, is one value.
                DeValue::Array(list) if !list.iter().any(|item| item.get_ref().is_table()) => {
                    list.into_iter().map(written).collect::<Result<_>>()?
                }
                value => vec![written(Spanned::new(span, value))?],
            };
            found.push((offset, Entry { key, line: line_at(offset), values }));
        }
    }
    found.sort_by_key(|&(offset, _)| offset);

    let mut keys = BTreeSet::new();
    let checked = found.into_iter().map(|(_, entry)| {
        entry.check(keys.insert(entry.key.clone())).with_context(|| entry.place())?;
        Ok(entry)
    });
    checked.collect()
}

/// Fails unless the file says that it is of the version that this program reads.
pub(crate) fn check_version(entries: &[Entry]) -> Result<()> {
    let version = entries.iter().find(|entry| entry.key == "version");
    version.context("the file must open with `version = 1`")?.one(|it| {
        let version = it.number(0.0..=f64::from(u16::MAX)).context("write `version = 1`")?;
        ensure!(
            version == FORMAT_VERSION,
            "this program reads version {FORMAT_VERSION}, not {version}"
        );
        Ok(())
    })
}

impl Entry {
    fn check(&self, is_new: bool) -> Result<()> {
        ensure!(is_new, "it is given twice");
        ensure!(!self.values.is_empty(), "the list is empty");
        ensure!(self.values.len() <= MAX_VALUES, "the list has over {MAX_VALUES} values");
        let labels = Vec::from_iter(self.values.iter().map(SpannedValue::label));
        for (index, label) in labels.iter().enumerate() {
            ensure!(!labels[..index].contains(label), "the list has {label} twice");
        }
        Ok(())
    }

    /// Where the entry stands, to open a message with.
    pub fn place(&self) -> String {
        self.place_at(self.line)
    }

    /// Where one of its values stands.
    pub fn place_at(&self, line: usize) -> String {
        format!("line {line}: `{}`", self.key.escape_debug())
    }

    /// Reads each of the values.
    pub fn each<T>(&self, mut read: impl FnMut(&SpannedValue) -> Result<T>) -> Result<Vec<T>> {
        self.values.iter().map(|it| read(it).with_context(|| self.place_at(it.line))).collect()
    }

    /// Reads the value of a key that cannot be varied.
    pub fn one<T>(&self, read: impl FnMut(&SpannedValue) -> Result<T>) -> Result<T> {
        ensure!(self.values.len() == 1, "{}: it takes one value, not a list", self.place());
        Ok(self.each(read)?.remove(0))
    }
}

impl SpannedValue {
    /// The value as a table or a legend shows it.
    pub fn label(&self) -> String {
        let label = match (&self.value, self.as_number()) {
            (_, Some(number)) => number.to_string(),
            (Value::String(text), _) => text.clone(),
            (other, _) => other.to_string(),
        };
        label.replace(char::is_control, "?")
    }

    pub fn as_number(&self) -> Option<f64> {
        self.value.as_float().or(self.value.as_integer().map(|whole| whole as f64))
    }

    /// Whether the value is `inf`, which stands for never.
    pub fn is_never(&self) -> bool {
        self.as_number() == Some(f64::INFINITY)
    }

    fn within(&self, range: RangeInclusive<f64>, what: &str) -> Result<f64> {
        self.as_number().filter(|number| range.contains(number)).with_context(|| {
            format!("expected {what} from {} to {}, not {}", range.start(), range.end(), self.value)
        })
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64> {
        self.within(range, "a number")
    }

    pub fn share(&self) -> Result<f64> {
        self.within(0.0..=1.0, "a share")
    }

    pub fn seconds(&self, range: RangeInclusive<f64>) -> Result<Duration> {
        self.within(range, "seconds").map(Duration::from_secs_f64)
    }

    pub fn count(&self, range: RangeInclusive<u32>) -> Result<usize> {
        let count =
            self.within(f64::from(*range.start())..=f64::from(*range.end()), "a whole number")?;
        ensure!(count.fract() == 0.0, "expected a whole number, not {count}");
        Ok(count as usize)
    }

    pub fn text(&self) -> Result<&str> {
        self.value.as_str().with_context(|| format!("expected text in quotes, not {}", self.value))
    }

    /// The one of `words` that the value is, in any letter case.
    pub fn one_of<T: Copy + Display>(&self, words: &[T]) -> Result<T> {
        self.choice(words.iter().map(|&word| (word.to_string(), word)))
    }

    /// The one of `choices` that the value names, in any letter case.
    pub fn choice<N: AsRef<str>, T>(&self, choices: impl IntoIterator<Item = (N, T)>) -> Result<T> {
        let (word, mut names) = (self.label(), Vec::new());
        for (name, choice) in choices {
            if name.as_ref().eq_ignore_ascii_case(word.trim()) {
                return Ok(choice);
            }
            names.push(name.as_ref().to_owned());
        }
        ensure!(!names.is_empty(), "there is nothing to choose from: give some key a list");
        bail!("{word:?} is not one of: {}", names.join(", "))
    }
}
