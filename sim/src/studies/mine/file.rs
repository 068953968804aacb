//! Files of sequences: SPMF's format, or one sequence of words to a line.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use rustc_hash::FxHashMap;

use super::plain::{Line, Separator};
use crate::text;

const MAX_BYTES: u64 = 64 << 20;
const CELL_ENDS: [char; 2] = [',', ';'];
/// How much of a faulty word an error quotes.
const QUOTED_CHARS: usize = 40;

/// How a file is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Numbers, with -1 after each itemset and -2 after each sequence
    Spmf,
    /// One sequence to a line, with whichever of the following it has between its items
    Plain,
    /// Plain, with commas
    Commas,
    /// Plain, with semicolons
    Semicolons,
    /// Plain, with tabs
    Tabs,
    /// Plain, with any white space
    Spaces,
}

/// The sequences of a file.
#[derive(Debug)]
pub struct SequenceFile {
    /// How it was written.
    pub format: Format,
    /// Each item as it was first spelled: numbers by value, and then words in alphabetical order.
    pub names: Vec<String>,
    /// Each item is a place in `names`.
    pub sequences: Vec<Vec<u32>>,
}

impl SequenceFile {
    /// Reads a file. With no `format`, it is SPMF's if it has a -1 or a -2 and is otherwise plain.
    pub fn load(path: &Path, format: Option<Format>) -> Result<Self> {
        let file = text::read(path, MAX_BYTES).and_then(|text| Self::parse(&text, format));
        file.with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(text: &str, format: Option<Format>) -> Result<Self> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let is_remark = |line: &str| line.starts_with(['#', '%', '@']);
        let data = Vec::from_iter(
            lines.filter(|(_, line)| words(line).next().is_some() && !is_remark(line)),
        );
        let has_marks =
            || data.iter().flat_map(|it| words(it.1)).any(|it| matches!(it, "-1" | "-2"));
        let format =
            format.unwrap_or_else(|| if has_marks() { Format::Spmf } else { Format::Plain });

        let mut alphabet = Alphabet::default();
        let mut read_plain = |separator: Separator| separator.read(&data, |it| alphabet.number(it));
        let mut sequences = match format {
            Format::Plain => read_plain(Separator::of(&data)?),
            Format::Commas => read_plain(Separator::COMMAS),
            Format::Semicolons => read_plain(Separator::SEMICOLONS),
            Format::Tabs => read_plain(Separator::TABS),
            Format::Spaces => read_plain(Separator::SPACES),
            Format::Spmf => read_spmf(&data, &mut alphabet),
        }?;
        ensure!(!sequences.is_empty(), "it has no sequences");
        let mut names = alphabet.sort(&mut sequences);
        if format == Format::Spmf {
            let labels = FxHashMap::from_iter(text.lines().filter_map(label));
            for name in &mut names {
                if let Some(label) = labels.get(name.as_str()) {
                    *name = label.replace(char::is_control, "?");
                }
            }
        }
        Ok(Self { format, names, sequences })
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|it: char| it.is_whitespace() || CELL_ENDS.contains(&it));
    words.map(|word| word.trim_matches('"')).filter(|word| !word.is_empty())
}

/// The number and the name in a line such as `@ITEM=4=apple`.
fn label(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.trim().split_once('=')?;
    key.eq_ignore_ascii_case("@item").then(|| rest.split_once('='))?
}

pub(super) fn quoted(word: &str) -> String {
    format!("{:?}", String::from_iter(word.chars().take(QUOTED_CHARS)))
}

fn read_spmf(lines: &[Line], alphabet: &mut Alphabet) -> Result<Vec<Vec<u32>>> {
    let mut sequences = Vec::new();
    for (number, line) in lines {
        read_spmf_line(line, alphabet, &mut sequences).with_context(|| format!("line {number}"))?;
    }
    Ok(sequences)
}

fn read_spmf_line(
    line: &str,
    alphabet: &mut Alphabet,
    sequences: &mut Vec<Vec<u32>>,
) -> Result<()> {
    let (mut sequence, mut open_item) = (Vec::new(), None);
    for word in words(line) {
        match (word.parse::<i64>(), open_item) {
            (Ok(-1), _) => open_item = None,
            (Ok(-2), _) => {
                sequences.push(std::mem::take(&mut sequence));
                open_item = None;
            }
            (Ok(item @ 0..), None) => {
                sequence.push(alphabet.number(&item.to_string()));
                open_item = Some(item);
            }
            (Ok(item @ 0..), Some(first)) => bail!(
                "an itemset has both {first} and {item}, and itemsets of several items are not \
                 supported; if this is no SPMF file, pass --format plain"
            ),
            _ if word.starts_with('<') => {
                bail!("timestamps such as {} are not supported", quoted(word))
            }
            _ => bail!(
                "{} is no item of an SPMF file, which is a whole number from 0; if this is no \
                 SPMF file, pass --format plain",
                quoted(word)
            ),
        }
    }
    ensure!(sequence.is_empty(), "the sequence does not end with -2");
    Ok(())
}

/// Numbers items as they come, whatever their letter case.
#[derive(Default)]
struct Alphabet {
    numbers: FxHashMap<String, u32>,
    names: Vec<String>,
}

impl Alphabet {
    fn number(&mut self, word: &str) -> u32 {
        *self.numbers.entry(word.to_lowercase()).or_insert_with(|| {
            self.names.push(word.to_owned());
            self.names.len() as u32 - 1
        })
    }

    /// Numbers the items of `sequences` anew, in the order of their names, and gives those.
    fn sort(self, sequences: &mut [Vec<u32>]) -> Vec<String> {
        let mut names = Vec::from_iter(self.names.into_iter().enumerate());
        names.sort_by_cached_key(|(_, name)| {
            (name.parse().unwrap_or(u64::MAX), name.to_lowercase())
        });
        let mut places = vec![0; names.len()];
        names.iter().zip(0..).for_each(|(&(old, _), new)| places[old] = new);
        sequences.iter_mut().flatten().for_each(|item| *item = places[*item as usize]);
        names.into_iter().map(|(_, name)| name).collect()
    }
}
