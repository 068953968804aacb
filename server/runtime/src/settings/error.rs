//! What is wrong with settings, and where.

use std::fmt;
use std::path::{Path, PathBuf};

use npcgrid_engine::rules::{Fault, TreeError};

/// Why settings could not be read. Its message names the file, the line and the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsError {
    path: Option<PathBuf>,
    line: Option<usize>,
    message: String,
}

impl SettingsError {
    pub(super) fn new(message: String) -> Self {
        Self { path: None, line: None, message }
    }

    pub(super) fn in_text(text: &str, Fault { span, message }: Fault) -> Self {
        let breaks = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Self { line: Some(breaks + 1), ..Self::new(message) }
    }

    pub(super) fn in_tree(path: &Path, TreeError { line, message }: TreeError) -> Self {
        Self { line: Some(line), ..Self::new(message) }.in_file(path)
    }

    /// Names the file, unless the fault is known to be in another.
    pub(super) fn in_file(self, path: &Path) -> Self {
        Self { path: self.path.or(Some(path.to_owned())), ..self }
    }

    /// The faulty line, counted from 1, if the fault is in one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for SettingsError {}
