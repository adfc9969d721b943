//! Where the results of a run or sweep go: to the screen, a file, or a shard.

use std::io::{self, Write};
use std::path::PathBuf;

use failsim_report::HtmlPage;
use failsim_study::Seeds;

use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::shard::{self, Part, Study};
use crate::totals::Totals;

/// Writes on when the reader of a pipe has gone, so that the work reaches its other output.
struct IgnoringClosedPipe<'a>(&'a mut dyn Write);

impl Write for IgnoringClosedPipe<'_> {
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
    pub(crate) fn spare(&self, sources: &[PathBuf]) -> Result<(), Error> {
        keep_apart(sources, [&self.output.path, &self.html.path])
    }

    /// Has `play` play its share of the seeds, writing any rows as they come. `extend_page` may add
    /// to a web page.
    pub(crate) fn deliver(
        &self,
        study: Study,
        out: &mut dyn Write,
        play: impl FnOnce(Seeds, &mut dyn Write) -> io::Result<Totals>,
        extend_page: impl FnOnce(HtmlPage) -> Result<HtmlPage, Error>,
    ) -> Result<Exit, Error> {
        let (seeds, html) = (study.title.seeds, self.html.open()?);
        self.output.write(out, |out| {
            if let Some(part) = self.shard {
                return Ok(shard::write(out, study, part, |rows| play(part.of(seeds), rows))?);
            }
            let out: &mut dyn Write =
                if self.html.is_wanted() { &mut IgnoringClosedPipe(out) } else { out };
            out.write_all(study.csv_header.as_bytes())?;
            let totals = play(seeds, out)?;
            html.write(|| extend_page(totals.html_page(&study.title)))?;
            Ok(totals.write(&study.title, study.format, &self.output, out)?)
        })?;
        Ok(Exit::Success)
    }
}
