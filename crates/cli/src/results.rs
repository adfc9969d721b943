//! The results of a run or sweep, and where they go: to the screen, a file, or a shard.

use std::io::{self, Write};
use std::path::PathBuf;

use failsim_report::{
    HtmlPage, idle_fault_notes, run_html, run_json, run_page, sweep_html, sweep_json, sweep_page,
    sweep_rows,
};
use failsim_study::{Comparison, Seeds, Summary, Title};
use serde::{Deserialize, Serialize};

use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::output::{self, Format};
use crate::shard::{self, Part, Study};
use crate::{Error, Verdict};

/// What some runs of a study add up to.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Totals {
    Run(Summary),
    /// A run whose rows were written as they came.
    Rows(Summary),
    Sweep(Comparison),
}

impl Totals {
    pub(crate) fn merge(&mut self, other: Totals) {
        match (self, other) {
            (Totals::Run(all), Totals::Run(more)) | (Totals::Rows(all), Totals::Rows(more)) => {
                all.merge(more)
            }
            (Totals::Sweep(all), Totals::Sweep(more)) => all.merge(&more),
            // Shards are merged only if they are of one study.
            _ => {}
        }
    }

    pub(crate) fn html_page(&self, title: &Title) -> HtmlPage {
        match self {
            Totals::Run(summary) | Totals::Rows(summary) => run_html(title, summary),
            Totals::Sweep(comparison) => sweep_html(title, comparison),
        }
    }

    pub(crate) fn write(
        &self,
        title: &Title,
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if let Totals::Run(summary) | Totals::Rows(summary) = self {
            idle_fault_notes(summary).iter().for_each(|note| output::note(note));
        }
        match (self, format) {
            (Totals::Rows(_), _) => Ok(()),
            (Totals::Run(summary), Format::Json) => {
                output::write_json(out, &run_json(title, summary))
            }
            (Totals::Run(summary), _) => {
                write!(out, "{}", run_page(title, summary).render(format.markup()))
            }
            (Totals::Sweep(comparison), Format::Json) => {
                output::write_json(out, &sweep_json(title, comparison))
            }
            (Totals::Sweep(comparison), Format::Csv) => sweep_rows(comparison).write_csv(out),
            (Totals::Sweep(comparison), _) => {
                write!(out, "{}", sweep_page(title, comparison).render(format.markup()))
            }
        }
    }
}

/// Writes on when the reader of a pipe has gone, so that the work reaches its other output.
struct Unheard<'a>(&'a mut dyn Write);

impl Write for Unheard<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            other => other,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Where the results go.
#[derive(clap::Args)]
pub(crate) struct Destination {
    #[command(flatten)]
    output: OutputArgs,
    /// Play only the Ith of N shares of the seeds, counting from 1, for `failsim merge` to join
    #[arg(long, value_name = "I/N", requires = "output", conflicts_with = "html")]
    shard: Option<Part>,
    #[command(flatten)]
    pub(crate) html: HtmlArgs,
}

impl Destination {
    pub(crate) fn spare(&self, scenario: &PathBuf) -> Result<(), Error> {
        keep_apart([scenario], [&self.output.path, &self.html.path])
    }

    /// Has `play` play its share of the seeds, writing any rows as they come. `adorn` may add to a
    /// web page.
    pub(crate) fn deliver(
        &self,
        study: Study,
        out: &mut dyn Write,
        play: impl FnOnce(Seeds, &mut dyn Write) -> io::Result<Totals>,
        adorn: impl FnOnce(HtmlPage) -> Result<HtmlPage, Error>,
    ) -> Result<Verdict, Error> {
        let (seeds, html) = (study.title.seeds, self.html.open()?);
        self.output.write(out, |out| {
            if let Some(part) = self.shard {
                return Ok(shard::write(out, study, part, |rows| play(part.of(seeds), rows))?);
            }
            let out: &mut dyn Write = if self.html.is_wanted() { &mut Unheard(out) } else { out };
            out.write_all(study.csv_header.as_bytes())?;
            let totals = play(seeds, out)?;
            html.write(|| adorn(totals.html_page(&study.title)))?;
            Ok(totals.write(&study.title, study.format, out)?)
        })?;
        Ok(Verdict::Fine)
    }
}
