//! Files that appear only once they are complete.

use std::fmt::Display;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use failsim_report::Sheet;

use crate::Error;

/// A file that is opened before the work starts, so that a bad path costs no time.
struct Pending<'a> {
    path: &'a Path,
    file: BufWriter<AtomicWriteFile>,
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension))
}

fn refusal(path: &Path, why: impl Display) -> Error {
    Error::Input(format!("cannot write {}: {why}", path.display()))
}

impl Pending<'_> {
    fn open(path: &Path) -> Result<Pending<'_>, Error> {
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(refusal(path, "it is not an ordinary file; name one"));
        }
        // In `audit --output *.conf`, a config file would be taken for the result's name.
        if path.exists() && has_extension(path, "conf") {
            return Err(refusal(path, "it would replace a config file; choose another name"));
        }
        // A link is followed, as a shell's redirection would follow it.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        if target.is_symlink() {
            return Err(refusal(path, "it is a link to nothing"));
        }
        let file = AtomicWriteFile::open(target).map_err(|error| refusal(path, error))?;
        Ok(Pending { path, file: BufWriter::new(file) })
    }

    fn commit(self) -> Result<(), Error> {
        let file = self.file.into_inner().map_err(|error| error.into_error())?;
        file.commit().map_err(|error| refusal(self.path, error))
    }
}

/// Has `write` write to the file, if one is named, or else to `out`.
pub(crate) fn to_file_or<T>(
    path: Option<&Path>,
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
) -> Result<T, Error> {
    let Some(path) = path else { return write(out) };
    let mut pending = Pending::open(path)?;
    let result = write(&mut pending.file)?;
    pending.commit().map(|()| result)
}

/// Names a file for the result, in place of standard output.
#[derive(Clone, clap::Args)]
pub(crate) struct OutputArgs {
    /// Write to this file, which appears only once it is complete
    #[arg(id = "output", long = "output", value_name = "FILE")]
    pub(crate) path: Option<PathBuf>,
}

impl OutputArgs {
    pub(crate) fn write<T>(
        &self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
    ) -> Result<T, Error> {
        to_file_or(self.path.as_deref(), out, write)
    }
}

/// Asks for a web page besides the usual output.
#[derive(clap::Args)]
pub(crate) struct HtmlArgs {
    /// Also write the result, with pictures, as one web page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// The web page, if one is wanted.
pub(crate) struct Html<'a>(Option<Pending<'a>>);

impl HtmlArgs {
    pub(crate) fn is_wanted(&self) -> bool {
        self.html.is_some()
    }

    pub(crate) fn open(&self) -> Result<Html<'_>, Error> {
        let Some(path) = &self.html else { return Ok(Html(None)) };
        // In `run --html mine.toml`, the scenario would be taken for the page's name.
        let is_page = has_extension(path, "html") || has_extension(path, "htm");
        if !is_page && path.metadata().is_ok_and(|found| found.len() > 0 && found.is_file()) {
            return Err(refusal(path, "it exists, and is no web page; write --html NAME.html"));
        }
        Ok(Html(Some(Pending::open(path)?)))
    }
}

impl Html<'_> {
    pub(crate) fn write(self, sheet: impl FnOnce() -> Result<Sheet, Error>) -> Result<(), Error> {
        let Some(mut pending) = self.0 else { return Ok(()) };
        pending.file.write_all(sheet()?.html().as_bytes())?;
        pending.commit()
    }
}
