//! Makes text that a module chose safe for a log or a terminal.

use std::fmt::{self, Display, Write};

const MAX_NAME_BYTES: usize = 200;
const MAX_LINE_BYTES: usize = 1000;

/// `text` as one line of bounded length, with its control characters escaped.
pub fn line(text: impl Display) -> String {
    Line::of(text, MAX_LINE_BYTES)
}

/// A name from a module, demangled if it is Rust's.
pub fn name(name: &str) -> String {
    Line::of(format_args!("{:#}", rustc_demangle::demangle(name)), MAX_NAME_BYTES)
}

/// Fails once it is full, since a short symbol can demangle to a very long name.
struct Line {
    text: String,
    max_bytes: usize,
}

impl Line {
    fn of(text: impl Display, max_bytes: usize) -> String {
        let mut line = Self { text: String::new(), max_bytes };
        if write!(line, "{text}").is_err() {
            line.text.push_str("...");
        }
        line.text
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            match character {
                _ if self.text.len() >= self.max_bytes => return Err(fmt::Error),
                '\n' => self.text.push(' '),
                '"' | '\'' | '\\' => self.text.push(character),
                _ => self.text.extend(character.escape_debug()),
            }
        }
        Ok(())
    }
}
