//! Progress on standard error: a bar on a terminal, a few plain lines in a log.

use std::io::{self, Write};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// How many lines a log gets for one sweep, at most.
const LOG_LINES: u64 = 10;

/// Counts finished trials or other units of work. Any thread may advance it.
#[derive(Debug)]
pub struct Progress {
    bar: Mutex<ProgressBar>,
    total: u64,
    units: &'static str,
}

impl Progress {
    /// A bar that is full after `total` of these `units`.
    pub fn new(name: &str, total: usize, units: &'static str) -> Self {
        let template = "{prefix} [{bar:40}] {pos}/{len} {msg}, {elapsed}, about {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(name.to_owned())
            .with_message(units)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        Self { bar: Mutex::new(bar), total: total.max(1) as u64, units }
    }

    /// One more is done.
    pub fn advance(&self) {
        let bar = self.bar.lock().expect("drawing does not panic");
        bar.inc(1);
        let (done, total, units) = (bar.position(), self.total, self.units);
        if bar.is_hidden() && done * LOG_LINES / total > (done - 1) * LOG_LINES / total {
            let (name, seconds) = (bar.prefix(), bar.elapsed().as_secs());
            // A closed log is no reason to lose a long run.
            writeln!(io::stderr(), "{name}: {done}/{total} {units}, {seconds} s").ok();
        }
    }
}
