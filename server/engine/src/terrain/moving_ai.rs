//! Reads the Moving AI map format: a short header, then one character per cell.

use super::{Ground, MAX_MAP_SIDE, Map, MapError};
use crate::rules::GroundRules;

/// The most characters of a faulty line that an error repeats.
const QUOTED_CHARACTERS: usize = 40;

impl Map {
    /// Reads a map in the Moving AI format.
    ///
    /// `.`, `G` and `S` are open; `@`, `O`, `T` and `W` are blocked. Letter case, line endings,
    /// blank lines and a byte-order mark make no difference. Each side must be 1 to 16,384 cells.
    pub fn parse(bytes: &[u8]) -> Result<Self, MapError> {
        parse(bytes, ground, "neither open (. G S) nor blocked (@ O T W)")
    }
}

/// Reads a map in which the symbols of `grounds` may stand as well.
pub fn parse_map(bytes: &[u8], grounds: &GroundRules) -> Result<Map, MapError> {
    let by_symbol: [_; 256] =
        std::array::from_fn(|byte| grounds.with_symbol(char::from(byte as u8)));
    let rule = "neither open (. G S), blocked (# @ O T W) nor the `symbol` of one of [grounds]";
    parse(bytes, |byte| by_symbol[usize::from(byte)], rule)
}

/// `rule` says what a character is not, if it has no `ground`.
fn parse(bytes: &[u8], ground: impl Fn(u8) -> Option<Ground>, rule: &str) -> Result<Map, MapError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut lines = Lines { rest: &text, number: 0 };
    let [width, height] = header(&mut lines)?;
    let mut map = Map::without_rows(width, height)?;
    for y in 0..height {
        let Some(row) = lines.next() else {
            return Err(lines.fault(format!("the map ends after {y} of its {height} rows")));
        };
        if let Some(at) = row.bytes().position(|byte| ground(byte).is_none()) {
            let (column, found) = (at + 1, row[at..].chars().next().unwrap_or_default());
            return Err(lines.fault(format!("column {column} is {found:?}, {rule}")));
        } else if row.len() != width as usize {
            let cells = row.len();
            return Err(lines.fault(format!("the row has {cells} cells, but the width is {width}")));
        }
        map.push_row(|x| ground(row.as_bytes()[x as usize]).unwrap_or(Ground::Blocked));
    }
    match lines.next() {
        Some(_) => Err(lines.fault(format!("there are more rows than the height of {height}"))),
        None => Ok(map),
    }
}

/// The lines that are not blank, trimmed.
struct Lines<'a> {
    rest: &'a str,
    /// Of the line last read.
    number: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        while !self.rest.is_empty() {
            let end = self.rest.bytes().position(|byte| matches!(byte, b'\r' | b'\n'));
            let (line, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
            self.number += 1;
            if !line.trim().is_empty() {
                return Some(line.trim());
            }
        }
        None
    }
}

impl Lines<'_> {
    fn fault(&self, cause: impl Into<String>) -> MapError {
        MapError::Malformed { line: self.number.max(1), cause: cause.into() }
    }
}

/// Reads up to the `map` line, and gives the width and the height.
fn header(lines: &mut Lines<'_>) -> Result<[u32; 2], MapError> {
    let (mut width, mut height) = (None, None);
    while let Some(line) = lines.next() {
        let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (name, side) = match key.to_ascii_lowercase().as_str() {
            "type" => continue,
            "width" => ("width", &mut width),
            "height" => ("height", &mut height),
            "map" if value.is_empty() => {
                let missing = |name| lines.fault(format!("the header gives no {name}"));
                let width = width.ok_or_else(|| missing("width"))?;
                return Ok([width, height.ok_or_else(|| missing("height"))?]);
            }
            _ => {
                let expected = "expected `type`, `height`, `width` or `map`";
                return Err(lines.fault(format!("{expected}, found {}", quote(line))));
            }
        };
        let value = value.trim();
        let Some(cells) = value.parse().ok().filter(|side| (1..=MAX_MAP_SIDE).contains(side))
        else {
            let rule = format!("the {name} must be a whole number from 1 to {MAX_MAP_SIDE}");
            return Err(lines.fault(format!("{rule}, not {}", quote(value))));
        };
        if side.replace(cells).is_some() {
            return Err(lines.fault(format!("the {name} is given twice")));
        }
    }
    Err(lines.fault("the text ends before the `map` line"))
}

fn ground(character: u8) -> Option<Ground> {
    match character.to_ascii_uppercase() {
        b'.' | b'G' | b'S' => Some(Ground::Open),
        b'@' | b'O' | b'T' | b'W' => Some(Ground::Blocked),
        _ => None,
    }
}

fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(QUOTED_CHARACTERS).collect::<String>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CLEAN: &str = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n";

    #[test]
    fn a_map_reads_the_same_however_it_was_saved() {
        let open = |x, y| if y == 0 { x < 3 } else { x == 3 };
        let ground = |x, y| if open(x, y) { Ground::Open } else { Ground::Blocked };
        let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            CLEAN.trim().to_owned(),
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "\r"),
            CLEAN.replace('\n', " \n\n").replace(' ', " \t"),
            CLEAN.replace("height 2\nwidth 4", "width 4\nheight 2"),
            CLEAN.to_uppercase(),
            CLEAN.to_lowercase(),
            format!("\u{feff}{CLEAN}"),
        ];
        for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(Map::parse(&bytes), Map::from_fn(4, 2, ground), "{bytes:?}");
        }
    }

    #[test]
    fn each_fault_is_named_with_its_line() {
        for (from, to, message) in [
            (CLEAN, "", "line 1: the text ends before the `map` line"),
            ("type", "kind", "line 1: expected `type`, `height`, `width` or `map`, found \"kind"),
            ("height 2", "height 16385", "line 2: the height must be a whole number from 1 to"),
            ("height 2", "width 4", "line 3: the width is given twice"),
            ("height 2", "", "line 4: the header gives no height"),
            (".GS@", ".GS", "line 5: the row has 3 cells, but the width is 4"),
            ("OTW.", "OTé.", "line 6: column 3 is 'é'"),
            ("OTW.\n", "", "line 5: the map ends after 1 of its 2 rows"),
            ("OTW.\n", "OTW.\r\n\r\n....", "line 8: there are more rows than the height of 2"),
        ] {
            let error = Map::parse(CLEAN.replace(from, to).as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }

    proptest! {
        #[test]
        fn a_damaged_map_is_read_or_refused(damage: Vec<(prop::sample::Index, u8)>) {
            let mut bytes = CLEAN.as_bytes().to_vec();
            damage.iter().take(3).for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            if let Ok(map) = Map::parse(&bytes) {
                prop_assert!(map.width() * map.height() <= 8);
            }
        }
    }
}
