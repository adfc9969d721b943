//! The results of a run or sweep, and where they go: to the screen, a file, or a shard.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use failsim_report::{idle_fault_notes, run_json, run_page, sweep_json, sweep_page, sweep_rows};
use failsim_study::{Comparison, Seeds, Summary, Title};
use serde::{Deserialize, Serialize};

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

/// Where the results go.
#[derive(clap::Args)]
pub(crate) struct Destination {
    /// Write to this file, which appears only once it is complete
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Play only the Ith of N shares of the seeds, counting from 1, for `failsim merge` to join
    #[arg(long, value_name = "I/N", requires = "output")]
    shard: Option<Part>,
}

impl Destination {
    /// Has `play` play its share of the seeds, writing any rows as they come.
    pub(crate) fn deliver(
        &self,
        study: Study,
        out: &mut dyn Write,
        play: impl FnOnce(Seeds, &mut dyn Write) -> io::Result<Totals>,
    ) -> Result<Verdict, Error> {
        to_file_or(self.output.as_deref(), out, |out| {
            let seeds = study.title.seeds;
            match self.shard {
                Some(part) => shard::write(out, study, part, |rows| play(part.of(seeds), rows))?,
                None => {
                    out.write_all(study.csv_header.as_bytes())?;
                    play(seeds, out)?.write(&study.title, study.format, out)?;
                }
            }
            Ok(())
        })
    }
}

/// Opens the file before the work starts, so that a bad path costs no time.
pub(crate) fn to_file_or(
    path: Option<&Path>,
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<Verdict, Error> {
    let Some(path) = path else { return write(out).map(|()| Verdict::Fine) };
    let refusal = |why: &dyn std::fmt::Display| {
        Error::Input(format!("cannot write {}: {why}", path.display()))
    };
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(refusal(&"it is not an ordinary file; name one, or leave --output out"));
    }
    // A link is followed, as a shell's redirection would follow it.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    if target.is_symlink() {
        return Err(refusal(&"it is a link to nothing"));
    }
    let mut file = BufWriter::new(AtomicWriteFile::open(target).map_err(|error| refusal(&error))?);
    write(&mut file)?;
    file.into_inner()
        .map_err(|error| error.into_error())?
        .commit()
        .map_err(|error| refusal(&error))?;
    Ok(Verdict::Fine)
}
