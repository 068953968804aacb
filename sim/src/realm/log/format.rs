//! The two forms of a line: the paper's six fields, and JSON.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::event::{Detail, Entry, Event};
use crate::game::point::Cell;

/// Six fields date a run from noon on this day, which is that of the paper's own sample.
const MONTH: &str = "2003-05-";
const FIRST_DAY: u32 = 22;
const NOON_SECONDS: u32 = 12 * 3600;
/// The longest run. It ends within the month.
pub const MAX_SECONDS: u32 = 7 * 24 * 3600;

/// How a log is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, ValueEnum, VariantArray)]
pub enum Format {
    /// One JSON object to a line.
    #[strum(to_string = "jsonl")]
    #[value(name = "jsonl")]
    Json,
    /// `date | agent | event | start | stop | type`.
    #[strum(to_string = "paper")]
    Paper,
}

impl Format {
    /// What the names of its files end in.
    pub fn extension(self) -> &'static str {
        ["jsonl", "log"][self as usize]
    }

    /// Adds a line to `out`. A run writes millions of them a second, hence no `write!`.
    pub fn write(self, entry: &Entry, agent_type: &str, out: &mut Vec<u8>) {
        match self {
            Self::Json => write_json(entry, agent_type, LineWriter(out)),
            Self::Paper => write_paper(entry, agent_type, LineWriter(out)),
        }
    }

    /// Reads a line. In six fields, most events leave the subworld at zero.
    pub fn read(self, line: &str) -> Result<Entry<'_>> {
        match self {
            Self::Json => read_json(line),
            Self::Paper => read_paper(line),
        }
    }
}

struct LineWriter<'a>(&'a mut Vec<u8>);

impl LineWriter<'_> {
    #[inline]
    fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        // For a few digits this beats a call to `memcpy`.
        itoa::Buffer::new().format(number).bytes().for_each(|digit| self.0.push(digit));
        self
    }

    fn cell(&mut self, [x, y]: Cell) -> &mut Self {
        self.number(x).text(",").number(y)
    }
}

fn write_json(entry: &Entry, agent_type: &str, mut writer: LineWriter) {
    writer
        .text(r#"{"second":"#)
        .number(entry.second)
        .text(r#","subworld":"#)
        .number(entry.subworld);
    writer.text(r#","class":""#).text(entry.event.class().into_str());
    writer
        .text(r#"","agent":"#)
        .number(entry.agent)
        .text(r#","event":""#)
        .text(entry.event.into_str());
    writer.text(r#"","from":["#).cell(entry.from).text(r#"],"to":["#).cell(entry.to).text("]");
    for detail in entry.event.details() {
        match detail {
            Detail::Subworld => continue,
            Detail::Other => writer.text(r#","other":"#).number(entry.other),
            Detail::Item => writer.text(r#","item":"#).number(entry.item),
            Detail::Name => writer.text(r#","name":""#).text(entry.name).text("\""),
            Detail::Amount => writer.text(r#","amount":"#).number(entry.amount),
        };
    }
    writer.text(r#","type":""#).text(agent_type).text("\"}\n");
}

fn write_paper(entry: &Entry, agent_type: &str, mut writer: LineWriter) {
    let time = NOON_SECONDS + entry.second;
    writer.text(MONTH).number(FIRST_DAY + time / 86_400).text(": ").number(time / 3600 % 24);
    writer.text(":").number(time / 60 % 60).text(":").number(time % 60);
    writer.text(" | ").number(entry.agent).text(" | ").text(entry.event.into_str());
    for detail in entry.event.details() {
        writer.text(":");
        match detail {
            Detail::Subworld => writer.number(entry.subworld),
            Detail::Other => writer.number(entry.other),
            Detail::Item => writer.number(entry.item),
            Detail::Name => writer.text(entry.name),
            Detail::Amount => writer.number(entry.amount),
        };
    }
    writer.text(" | (").cell(entry.from).text(") | (").cell(entry.to).text(") | ");
    writer.text(agent_type).text("\n");
}

fn event_named(name: &str) -> Result<Event> {
    name.parse().ok().with_context(|| format!("there is no event {name:?}"))
}

fn read_json(line: &str) -> Result<Entry<'_>> {
    #[derive(Deserialize)]
    struct Fields<'a> {
        second: u32,
        subworld: u32,
        agent: u32,
        event: &'a str,
        from: [u16; 2],
        to: [u16; 2],
        other: Option<u32>,
        item: Option<u32>,
        name: Option<&'a str>,
        amount: Option<i32>,
    }

    let Fields { second, subworld, agent, event, from, to, other, item, name, amount } =
        serde_json::from_str(line).map_err(|error| {
            anyhow::anyhow!(error.to_string().replace(" at line 1 column", " at column"))
        })?;
    let (from, to) = (from.map(i32::from), to.map(i32::from));
    let mut entry = Entry { second, subworld, agent, from, to, ..Entry::of(event_named(event)?) };
    for detail in entry.event.details() {
        match detail {
            Detail::Subworld => {}
            Detail::Other => entry.other = other.context("`other` is missing")?,
            Detail::Item => entry.item = item.context("`item` is missing")?,
            Detail::Name => entry.name = name.context("`name` is missing")?,
            Detail::Amount => entry.amount = amount.context("`amount` is missing")?,
        }
    }
    Ok(entry)
}

/// Exactly `N` parts of `text`, trimmed.
fn parts<const N: usize>(text: &str, mark: char) -> Option<[&str; N]> {
    let (mut split, mut parts) = (text.split(mark), [""; N]);
    for part in &mut parts {
        *part = split.next()?.trim_ascii();
    }
    split.next().is_none().then_some(parts)
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().ok().with_context(|| format!("expected a whole number, not {text:?}"))
}

fn read_paper(line: &str) -> Result<Entry<'_>> {
    let [date, agent, event, from, to, _] = parts(line, '|').context("expected six fields")?;
    let second = second_of(date).with_context(|| format!("{date:?} is no date of a realm's"))?;
    let [from, to] = [from, to].map(|text| {
        cell_of(text).with_context(|| format!("expected a cell such as (4,10), not {text:?}"))
    });
    let mut words = event.split(':');
    let event = event_named(words.next().unwrap_or_default())?;
    let mut entry =
        Entry { second, agent: number(agent)?, from: from?, to: to?, ..Entry::of(event) };
    for detail in event.details() {
        let word = words.next().with_context(|| format!("`{event}` lacks a detail"))?;
        match detail {
            Detail::Subworld => entry.subworld = number(word)?,
            Detail::Other => entry.other = number(word)?,
            Detail::Item => entry.item = number(word)?,
            Detail::Name => entry.name = word,
            Detail::Amount => entry.amount = number(word)?,
        }
    }
    ensure!(words.next().is_none(), "`{event}` has too many details");
    Ok(entry)
}

fn second_of(date: &str) -> Option<u32> {
    let [day, hour, minute, second] =
        parts(date.strip_prefix(MONTH)?, ':')?.map(|part| part.parse::<u8>().ok().map(u32::from));
    let hours = day?.checked_sub(FIRST_DAY)? * 24 + hour?;
    ((hours * 60 + minute?) * 60 + second?).checked_sub(NOON_SECONDS)
}

fn cell_of(text: &str) -> Option<Cell> {
    let [x, y] = parts(text.strip_prefix('(')?.strip_suffix(')')?, ',')?;
    Some([x.parse::<u16>().ok()?.into(), y.parse::<u16>().ok()?.into()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::studies::runner::cross;

    fn written(format: Format, entry: &Entry) -> String {
        let mut line = Vec::new();
        format.write(entry, "PlanAgent", &mut line);
        String::from_utf8(line).unwrap()
    }

    #[test]
    fn six_fields_are_laid_out_as_in_the_paper() {
        let (from, to) = ([1, 2], [0, 3]);
        let entry = Entry {
            second: 2,
            agent: 5_000_018,
            from,
            to,
            name: "WEST",
            ..Entry::of(Event::LeaveWorld)
        };
        let line = "2003-05-22: 12:0:2 | 5000018 | leaveworld:WEST | (1,2) | (0,3) | PlanAgent\n";
        assert_eq!(written(Format::Paper, &entry), line);
    }

    #[test]
    fn every_event_reads_as_it_was_written() {
        for (event, format) in cross(Event::VARIANTS, Format::VARIANTS) {
            let mut entry = Entry {
                second: MAX_SECONDS - 1,
                agent: 7,
                from: [1, 2],
                to: [3, 4],
                ..Entry::of(event)
            };
            for detail in event.details() {
                match detail {
                    Detail::Subworld => entry.subworld = 5,
                    Detail::Other => entry.other = 6,
                    Detail::Item => entry.item = 8,
                    Detail::Name => entry.name = "axe",
                    Detail::Amount => entry.amount = -9,
                }
            }
            assert_eq!(format.read(written(format, &entry).trim_end()).unwrap(), entry);
        }
    }

    #[test]
    fn the_manual_has_every_event() {
        let manual = include_str!("../../../../docs/reference/realm-logs.md");
        for &event in Event::VARIANTS {
            let row = format!("| {} | `{event}", event.class());
            assert!(manual.contains(&row), "{row} is missing");
        }
    }
}
