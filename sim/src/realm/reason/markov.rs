//! Action selection by a Markov chain, and the file that holds its matrix.

use anyhow::{Context, Result, ensure};
use strum::VariantArray;

use super::{Action, Body, Outcome, check_version, choose};

const ACTIONS: usize = Action::VARIANTS.len();
const MAX_WEIGHT: f64 = 1e9;

/// For each action, the weights of those that may follow it.
#[derive(Debug, Clone, PartialEq)]
pub struct Chain {
    rows: [[f64; ACTIONS]; ACTIONS],
}

impl Chain {
    /// Spends a second on an action that may follow `last`. With none possible, the agent idles.
    ///
    /// Striking out an impossible draw and drawing again gives the same odds as pruning the row
    /// first, and the agent looks only for what the drawn actions need.
    pub fn act(&self, last: Action, body: &mut impl Body) -> Action {
        let mut row = self.rows[last as usize];
        while let Some(index) = body.random().weighted(&row) {
            if body.attempt(Action::VARIANTS[index]) != Outcome::Impossible {
                return Action::VARIANTS[index];
            }
            row[index] = 0.0;
        }
        Action::Idle
    }

    /// Reads a matrix. An error opens with the line of the fault.
    pub fn parse(text: &str) -> Result<Self> {
        let lines = (1..).zip(text.lines()).map(|(number, line)| (number, cells(line)));
        let mut lines = lines.filter(|(_, cells)| !cells.is_empty());
        let at = |number: usize| format!("line {number}");

        let (number, first) = lines.next().unwrap_or((1, Vec::new()));
        match first[..] {
            [word, version] if word.eq_ignore_ascii_case("version") => check_version(version),
            _ => Err(anyhow::anyhow!("the file must open with `version, 1`")),
        }
        .with_context(|| at(number))?;
        let (heading, names) = lines.next().unwrap_or((number, vec![""]));
        let columns = columns(&names[1..]).with_context(|| at(heading))?;

        let mut rows = [None; ACTIONS];
        for (number, cells) in lines {
            read_row(&cells, &columns, &mut rows).with_context(|| at(number))?;
        }
        for action in &columns {
            ensure!(rows[*action as usize].is_some(), "{}: `{action}` has no row", at(heading));
        }
        // An action that the file leaves out is followed by any that it has.
        let any = std::array::from_fn(|at| f64::from(columns.contains(&Action::VARIANTS[at])));
        Ok(Self { rows: rows.map(|row| row.unwrap_or(any)) })
    }
}

/// The cells of a line, as people and spreadsheets part them, without a comment.
fn cells(line: &str) -> Vec<&str> {
    let line = line.split('#').next().unwrap_or_default();
    let parts: Vec<_> = match [';', ','].into_iter().find(|&mark| line.contains(mark)) {
        Some(mark) => line.split(mark).collect(),
        None => line.split_whitespace().collect(),
    };
    let mut cells = Vec::from_iter(parts.iter().map(|cell| cell.trim().trim_matches('"').trim()));
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

fn columns(names: &[&str]) -> Result<Vec<Action>> {
    ensure!(!names.is_empty(), "expected a heading, such as `after, idle, wander`");
    let mut columns = Vec::new();
    for name in names {
        let action = choose(name, Action::VARIANTS)?;
        ensure!(!columns.contains(&action), "`{action}` has two columns");
        columns.push(action);
    }
    Ok(columns)
}

fn read_row(cells: &[&str], columns: &[Action], rows: &mut [Option<[f64; ACTIONS]>]) -> Result<()> {
    let (action, weights) = (choose(cells[0], columns)?, &cells[1..]);
    ensure!(
        weights.len() == columns.len(),
        "expected {} weights, not {}",
        columns.len(),
        weights.len()
    );
    let mut row = [0.0; ACTIONS];
    for (column, text) in columns.iter().zip(weights) {
        let weight = text.parse().ok().filter(|weight| (0.0..=MAX_WEIGHT).contains(weight));
        row[*column as usize] = weight.with_context(|| {
            format!("expected a number from 0 to {MAX_WEIGHT} under `{column}`, not {text:?}")
        })?;
    }
    ensure!(row.iter().any(|&weight| weight > 0.0), "all the weights are zero");
    ensure!(rows[action as usize].replace(row).is_none(), "`{action}` has two rows");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::mock::MockBody;
    use super::*;

    const MATRIX: &str =
        "version, 1\nafter, chat, hunt, flee\nchat, 1, 6, 3\nhunt, 0, 1, 0\nflee, 1, 1, 1";

    #[test]
    fn impossible_actions_are_pruned_and_the_rest_of_the_row_renormalised() {
        let (chain, mut body) = (Chain::parse(MATRIX).unwrap(), MockBody::new());
        let share = |body: &mut MockBody, last, action| {
            (0..20_000).filter(|_| chain.act(last, body) == action).count() as f64 / 20_000.0
        };
        assert!((share(&mut body, Action::Chat, Action::Flee) - 0.3).abs() < 0.01);
        assert_eq!(share(&mut body, Action::Hunt, Action::Hunt), 1.0);
        body.impossible = vec![Action::Hunt];
        assert!((share(&mut body, Action::Chat, Action::Flee) - 0.75).abs() < 0.01);
        assert_eq!(share(&mut body, Action::Hunt, Action::Idle), 1.0);
    }

    #[test]
    fn a_spreadsheets_forms_read_the_same() {
        let quoted = format!("\"{}\"", MATRIX.replace(", ", "\",\"").replace('\n', "\",,\n,,\n\""));
        for text in
            [MATRIX.replace(',', ";"), MATRIX.replace(", ", "\t"), MATRIX.to_uppercase(), quoted]
        {
            assert_eq!(Chain::parse(&text).unwrap(), Chain::parse(MATRIX).unwrap());
        }
    }

    #[test]
    fn a_fault_is_refused_with_its_line() {
        for (good, bad, message) in [
            (MATRIX, "", "line 1: the file must open"),
            ("version, 1", "version, 2", "line 1: this program reads version 1"),
            ("after, chat", "after, sing", "line 2: \"sing\" is not one of: idle,"),
            ("after, chat", "after, hunt", "line 2: `hunt` has two columns"),
            ("\nflee, 1, 1, 1", "", "line 2: `flee` has no row"),
            ("1, 6, 3", "1, -6, 3", "line 3: expected a number from 0 to 1000000000 under `hunt`"),
            ("1, 6, 3", "1, NaN, 3", "line 3: expected a number"),
            ("1, 6, 3", "1, 6", "line 3: expected 3 weights, not 2"),
            ("0, 1, 0", "0, 0, 0", "line 4: all the weights are zero"),
            ("flee, 1", "chat, 1", "line 5: `chat` has two rows"),
        ] {
            let error = format!("{:#}", Chain::parse(&MATRIX.replace(good, bad)).unwrap_err());
            assert!(error.starts_with(message), "{error}");
        }
    }
}
