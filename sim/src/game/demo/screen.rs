//! The demo's output: lines that stay, above one status line that is redrawn.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Standard output. Where it is no terminal, each status is a plain line.
#[derive(Debug)]
pub(super) struct Screen {
    live: Option<ProgressBar>,
}

impl Screen {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
        let live = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout())
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        Self { live: (io::stdout().is_terminal() && !live.is_hidden()).then_some(live) }
    }

    /// How often the status is worth showing.
    pub fn status_interval(&self) -> Duration {
        Duration::from_millis(if self.live.is_some() { 500 } else { 1000 })
    }

    pub fn say(&self, text: &str) -> io::Result<()> {
        let write = || writeln!(io::stdout(), "{text}");
        self.live.as_ref().map_or_else(write, |live| live.suspend(write))
    }

    pub fn show_status(&self, status: String) -> io::Result<()> {
        let Some(live) = &self.live else { return self.say(&status) };
        live.set_message(status);
        Ok(())
    }

    /// Takes the status line away for good.
    pub fn end_status(&mut self) {
        self.live = None;
    }
}
