//! The settings as parsed TOML, whose keys match in any letter case.

use std::collections::BTreeMap;

use npcgrid_engine::rules::Fault;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};
use toml_writer::{ToTomlKey, ToTomlValue};

/// The tables whose keys are the game's own names, and keep their letter case.
const NAMED: [&str; 3] = ["advisors", "grounds", "kinds"];
/// TOML allows these in lower case only. Its parser reads the others too, and reports them.
const KEYWORDS: [&str; 3] = ["true", "false", "inf"];

/// Each key and value keeps its place in the text, so that a fault can name its line.
pub(super) struct Document<'a> {
    root: DeTable<'a>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Fault> {
        let (root, errors) = DeTable::parse_recoverable(text);
        let is_keyword = |fault: &Fault| {
            let word = text.get(fault.span.clone()).unwrap_or_default();
            KEYWORDS.iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
                && fault.message.starts_with("invalid")
        };
        if let Some(fault) = errors.iter().map(fault).find(|fault| !is_keyword(fault)) {
            return Err(fault);
        }
        Ok(Self { root: fold_table(text, root.into_inner().into_iter().collect(), false)? })
    }

    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        let root = Spanned::new(0..0, self.root.clone());
        T::deserialize(root.into_deserializer()).map_err(|error| fault(&error))
    }

    /// TOML that says the same, but for the strings that begin at the places in `replaced`.
    pub fn write(&self, replaced: &BTreeMap<usize, String>) -> String {
        self.root.iter().map(|entry| write_entry(entry, replaced) + "\n").collect()
    }
}

type Entry<'a> = (Spanned<DeString<'a>>, Spanned<DeValue<'a>>);

/// Makes one table of `entries`, in which keys that differ only in case are one key.
fn fold_table<'a>(
    text: &str,
    mut entries: Vec<Entry<'a>>,
    keeps_case: bool,
) -> Result<DeTable<'a>, Fault> {
    entries.sort_by_key(|(key, _)| key.span().start);
    let mut spellings = BTreeMap::<String, Vec<Entry>>::new();
    for (key, value) in entries {
        spellings.entry(key.get_ref().to_ascii_lowercase()).or_default().push((key, value));
    }
    let fold = |(folded, mut others): (String, Vec<Entry<'a>>)| {
        let (key, value) = others.remove(0);
        let value = fold_value(text, value, others, !keeps_case && NAMED.contains(&&*folded))?;
        Ok((if keeps_case { key } else { Spanned::new(key.span(), folded.into()) }, value))
    };
    spellings.into_iter().map(fold).collect()
}

/// Joins `first` and the values of its key's `other` spellings, as TOML would for one spelling:
/// a table is defined once and may be added to, and `[[lists]]` grow.
fn fold_value<'a>(
    text: &str,
    first: Spanned<DeValue<'a>>,
    others: Vec<Entry<'a>>,
    keeps_case: bool,
) -> Result<Spanned<DeValue<'a>>, Fault> {
    let defines = |value: &Spanned<DeValue>| text[value.span()].starts_with(['[', '{']);
    let grows = |value: &Spanned<DeValue>| text[value.span()].starts_with("[[");
    let (span, mut is_defined, is_list) = (first.span(), defines(&first), grows(&first));
    let (mut value, mut entries) = (first.into_inner(), Vec::new());
    for (key, other) in others {
        let is_again = is_defined && defines(&other);
        is_defined |= defines(&other);
        match (&mut value, is_list && grows(&other), other.into_inner()) {
            (DeValue::Table(_), _, DeValue::Table(more)) if !is_again => entries.extend(more),
            (DeValue::Array(items), true, DeValue::Array(more)) => {
                more.into_iter().for_each(|item| items.push(item));
            }
            _ => return Err(Fault { span: key.span(), message: "duplicate key".into() }),
        }
    }
    let value = match value {
        DeValue::Table(table) => {
            entries.extend(table);
            DeValue::Table(fold_table(text, entries, keeps_case)?)
        }
        DeValue::Array(mut items) => {
            items.sort_by_key(|item| item.span().start);
            let items = items.into_iter().map(|item| fold_value(text, item, Vec::new(), false));
            DeValue::Array(items.collect::<Result<_, _>>()?)
        }
        scalar => scalar,
    };
    Ok(Spanned::new(span, value))
}

fn fault(error: &toml::de::Error) -> Fault {
    Fault { span: error.span().unwrap_or(0..0), message: error.message().to_owned() }
}

fn write_entry(
    (key, value): (&Spanned<DeString>, &Spanned<DeValue>),
    replaced: &BTreeMap<usize, String>,
) -> String {
    format!("{} = {}", key.get_ref().to_toml_key(), write(value, replaced))
}

fn write(value: &Spanned<DeValue>, replaced: &BTreeMap<usize, String>) -> String {
    match value.get_ref() {
        DeValue::String(text) => {
            replaced.get(&value.span().start).map_or(&**text, String::as_str).to_toml_value()
        }
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(truth) => truth.to_string(),
        DeValue::Datetime(time) => time.to_string(),
        DeValue::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| write(it, replaced))).join(", "))
        }
        DeValue::Table(table) => {
            let entries = Vec::from_iter(table.iter().map(|entry| write_entry(entry, replaced)));
            format!("{{{}}}", entries.join(", "))
        }
    }
}
