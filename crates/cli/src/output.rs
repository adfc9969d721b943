//! Formats, notes and progress.

use std::io::{self, Write};

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use failsim_report::{Markup, printable};
use failsim_system::{Deployment, Note};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The formats of a command whose result is a page.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    #[default]
    Table,
    Markdown,
    Csv,
    Json,
}

impl Format {
    /// How a page looks on standard output.
    pub(crate) fn markup(self) -> Markup {
        match (self, anstream::AutoStream::choice(&io::stdout())) {
            (Format::Markdown, _) => Markup::Markdown,
            (_, anstream::ColorChoice::Never) => Markup::Text,
            _ => Markup::Colour,
        }
    }
}

/// Reads the format of a result that has no rows.
pub(crate) fn page_formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["table", "markdown", "json"])
        .try_map(|name| Format::from_str(&name, true))
}

pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Writes a line to standard error. If nobody is there to read it, the work goes on.
pub(crate) fn tell(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub(crate) fn note(text: &str) {
    tell(&format!("note: {}", printable(text)));
}

pub(crate) fn warn_of(deployment: &dyn Deployment) {
    let warnings = deployment.notes().into_iter().filter(Note::is_warning);
    warnings.for_each(|warning| tell(&format!("warning: {warning}")));
}

/// A bar on standard error, drawn only on a terminal, that clears itself when dropped.
pub(crate) fn progress(runs: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(runs).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Moves a bar whenever it is told how many of how many runs are done.
pub(crate) fn show_on(bar: &ProgressBar) -> impl Fn(u64, u64) + Sync {
    |done, all| {
        bar.set_length(all);
        bar.set_position(done);
    }
}
