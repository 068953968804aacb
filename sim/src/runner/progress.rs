//! Progress on standard error: a bar on a terminal, a few plain lines in a log.

use std::io::{self, Write};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// How many lines a log gets for one sweep, at most.
const LOG_LINES: u64 = 10;

/// Counts finished trials. Any thread may advance it.
#[derive(Debug)]
pub(super) struct Progress {
    bar: Mutex<ProgressBar>,
    total: u64,
}

impl Progress {
    pub fn new(name: &str, trials: usize) -> Self {
        let template = "{prefix} [{bar:40}] {pos}/{len} trials, {elapsed}, about {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(trials as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(name.to_owned())
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        Self { bar: Mutex::new(bar), total: trials as u64 }
    }

    pub fn advance(&self) {
        let bar = self.bar.lock().expect("drawing does not panic");
        bar.inc(1);
        let (done, total) = (bar.position(), self.total);
        if bar.is_hidden() && done * LOG_LINES / total > (done - 1) * LOG_LINES / total {
            let (name, seconds) = (bar.prefix(), bar.elapsed().as_secs());
            // A closed log is no reason to lose a long run.
            writeln!(io::stderr(), "{name}: {done}/{total} trials, {seconds} s").ok();
        }
    }
}
