//! Standard output: the log, and below it on a terminal one line that is kept up to date.
//!
//! Failures to write are ignored. A closed pipe or a full disk is no reason to stop working.

use std::io::{self, StdoutLock};
use std::time::{Duration, Instant};

use console::Term;

/// Without a terminal the status is logged, soon at first and then ever more seldom.
const FIRST_INTERVAL: Duration = Duration::from_secs(5);
const LONGEST_INTERVAL: Duration = Duration::from_secs(600);

pub struct Screen {
    terminal: Option<Term>,
    logged_at: Instant,
    interval: Duration,
}

impl Screen {
    /// Also starts the log.
    pub fn open() -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        let terminal = Some(Term::stdout()).filter(|terminal| terminal.is_term() && !is_dumb);
        let writer = {
            let terminal = terminal.clone();
            move || cleared(terminal.as_ref())
        };
        let log = tracing_subscriber::fmt().with_target(false).with_ansi(false);
        log.log_internal_errors(false).with_writer(writer).init();
        Self { terminal, logged_at: Instant::now(), interval: FIRST_INTERVAL }
    }

    pub fn show(&mut self, line: &str) {
        if let Some(mut terminal) = self.terminal.as_ref() {
            // A line that wraps could not be cleared. The last column wraps on Windows.
            let width = usize::from(terminal.size().1).saturating_sub(1);
            let _stdout = cleared(Some(terminal));
            let _ = io::Write::write_fmt(&mut terminal, format_args!("{line:.width$}"));
        } else if self.logged_at.elapsed() >= self.interval {
            tracing::info!("{line}");
            (self.logged_at, self.interval) =
                (Instant::now(), (2 * self.interval).min(LONGEST_INTERVAL));
        }
    }

    pub fn clear(&self) {
        drop(cleared(self.terminal.as_ref()));
    }
}

/// Standard output with the status line rubbed out, and kept from other threads.
fn cleared(terminal: Option<&Term>) -> StdoutLock<'static> {
    let stdout = io::stdout().lock();
    let _ = terminal.map(Term::clear_line);
    stdout
}
