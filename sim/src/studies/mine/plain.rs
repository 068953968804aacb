//! Plain files: one sequence to a line, with one kind of separator throughout.

use anyhow::{Context, Result, bail, ensure};

use super::file::quoted;

/// A line that holds data, with its number.
pub(super) type Line<'a> = (usize, &'a str);

/// What stands between the items of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Separator {
    letter: char,
    /// As `--format` has it.
    name: &'static str,
}

impl Separator {
    pub const COMMAS: Self = Self { letter: ',', name: "commas" };
    pub const SEMICOLONS: Self = Self { letter: ';', name: "semicolons" };
    pub const TABS: Self = Self { letter: '\t', name: "tabs" };
    pub const SPACES: Self = Self { letter: ' ', name: "spaces" };

    /// The one that all of `lines` agree on. A mixture could be read in two ways, and is refused.
    pub fn of(lines: &[Line]) -> Result<Self> {
        let mut found = lines.iter().flat_map(|&(number, line)| {
            Self::in_line(line).map(move |separator| (number, separator))
        });
        let Some((first_number, first)) = found.next() else { return Ok(Self::SPACES) };
        let Some((number, other)) = found.find(|&(_, it)| it != first) else { return Ok(first) };
        let [first, other] = [first.name, other.name];
        let clash = match number == first_number {
            true => format!("it has both {first} and {other} between items"),
            false => format!("it has {other} between items, but line {first_number} has {first}"),
        };
        bail!(
            "line {number}: {clash}; put quotes round an item that holds either, or pass \
             --format {first} or --format {other}"
        )
    }

    /// Those outside quotes. Beside any other, spaces belong to the items.
    fn in_line(line: &str) -> impl Iterator<Item = Self> {
        let unquoted = || line.split('"').step_by(2);
        let marks = [Self::COMMAS, Self::SEMICOLONS, Self::TABS]
            .map(|it| unquoted().any(|part| part.contains(it.letter)).then_some(it));
        let has_spaces =
            marks == [None; 3] && unquoted().any(|it| it.contains(char::is_whitespace));
        marks.into_iter().flatten().chain(has_spaces.then_some(Self::SPACES))
    }

    /// The items of each line, as `number` numbers them.
    pub fn read(
        self,
        lines: &[Line],
        mut number: impl FnMut(&str) -> u32,
    ) -> Result<Vec<Vec<u32>>> {
        let text = String::from_iter(lines.iter().map(|(_, line)| self.tidy(line) + "\n"));
        let mut format = csv::ReaderBuilder::new();
        format.has_headers(false).flexible(true).delimiter(self.letter as u8);
        let rows = format.from_reader(text.as_bytes()).into_records().zip(lines);
        rows.map(|(cells, (line, _))| {
            let cells = cells?;
            let items = cells.iter().filter_map(|cell| item(cell).transpose());
            let numbers = items.map(|item| Ok(number(&item?)));
            numbers.collect::<Result<_>>().with_context(|| format!("line {line}"))
        })
        .collect()
    }

    /// The line as strict CSV, in which a quote counts only at the very start of a cell.
    fn tidy(self, line: &str) -> String {
        if self == Self::SPACES {
            return line.replace(char::is_whitespace, " ");
        }
        let parts = line.split('"').enumerate().map(|(index, part)| {
            let bare = part.trim_end_matches(|it: char| it.is_whitespace() && it != self.letter);
            if index % 2 == 0 && bare.ends_with(self.letter) { bare } else { part }
        });
        Vec::from_iter(parts).join("\"")
    }
}

/// The name of the item in a cell, if there is one. It is in quotes if it could pass for several.
fn item(cell: &str) -> Result<Option<String>> {
    ensure!(!cell.contains('\n'), "a quote is not closed");
    let name = Vec::from_iter(cell.split_whitespace()).join(" ");
    ensure!(!name.contains(char::is_control), "{} has a control character", quoted(&name));
    if name.contains([' ', ',', ';', '"']) {
        return Ok(Some(format!("\"{}\"", name.replace('"', "\"\""))));
    }
    Ok((!name.is_empty()).then_some(name))
}
