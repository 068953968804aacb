//! Python's `prefixspan` package, in a process of its own.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Mined;

/// Names the interpreter, if it is not `python3`.
const VARIABLE: &str = "NPCGRID_PYTHON";
pub(super) const ABSENT: &str = "Python's prefixspan is absent, so nothing was compared with it: \
    run `pip install prefixspan`, or name an interpreter that has it in NPCGRID_PYTHON.";

/// Only the mining is timed.
const SCRIPT: &str = "
import json, sys, time
from prefixspan import PrefixSpan
rows, least_count = json.load(sys.stdin)
started = time.process_time()
found = PrefixSpan(rows).frequent(least_count)
seconds = time.process_time() - started
json.dump([sorted((pattern, count) for count, pattern in found), seconds], sys.stdout)
";

/// An interpreter that has the package.
#[derive(Debug)]
pub(super) struct Python(OsString);

impl Python {
    pub(super) fn find() -> Option<Self> {
        let program = std::env::var_os(VARIABLE).unwrap_or_else(|| "python3".into());
        let trial = Command::new(&program).args(["-c", "import prefixspan"]).output();
        trial.is_ok_and(|output| output.status.success()).then_some(Self(program))
    }

    pub(super) fn mine(&self, rows: &[Vec<u32>], least_count: u32) -> Result<Mined> {
        let mut command = Command::new(&self.0);
        command.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().context("cannot start Python")?;
        let question = serde_json::to_vec(&(rows, least_count))?;
        let asked = child.stdin.take().map(|mut input| input.write_all(&question));
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "Python ended with {}", output.status);
        asked.transpose()?;
        let (patterns, seconds) = serde_json::from_slice(&output.stdout)?;
        Ok(Mined { patterns, seconds })
    }
}
