//! Formats, notes and progress.

use std::io::{self, Write};

use failsim_report::{Markup, printable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The formats of a command whose result is a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Markdown,
    Csv,
    Json,
}

impl Format {
    pub(crate) fn markup(self) -> Markup {
        if self == Format::Markdown { Markup::Markdown } else { Markup::Text }
    }
}

pub(crate) fn write_json(out: &mut dyn Write, value: &serde_json::Value) -> io::Result<()> {
    writeln!(out, "{value:#}")
}

/// Writes a line to standard error. If nobody is there to read it, the work goes on.
pub(crate) fn tell(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub(crate) fn note(text: &str) {
    tell(&format!("note: {}", printable(text)));
}

/// A bar on standard error, drawn only on a terminal, that clears itself when dropped.
pub(crate) fn progress(runs: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(runs).with_style(style).with_finish(ProgressFinish::AndClear)
}
