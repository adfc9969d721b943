//! Files that appear only once they are complete.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use failsim_platform::form_of;
use failsim_report::{HtmlPage, Markup};
use failsim_system::system_of_text;

use crate::error::Error;
use crate::output::Format;
use crate::secrets::scenario_keys;

/// How much of a file is searched for its first setting. The stock configs open with a few KiB of
/// comments.
const OPENING_BYTES: u64 = 256 << 10;

/// A file that is opened before the work starts, so that a bad path costs no time.
pub(crate) struct Pending<'a> {
    path: &'a Path,
    file: BufWriter<AtomicWriteFile>,
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension))
}

fn refusal(path: &Path, why: impl Display) -> Error {
    Error::Input(format!("cannot write {}: {why}", path.display()))
}

/// The text at the start of an ordinary file. A pipe is left alone, since it can be read only once.
pub(crate) fn opening(path: &Path) -> Option<String> {
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let mut bytes = Vec::new();
    file.take(OPENING_BYTES).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// What a file is, if it is one that users write and that no result may replace.
fn users_own(path: &Path, own_opening: Option<&str>) -> Option<&'static str> {
    let text = opening(path)?;
    if own_opening.is_some_and(|own| text.starts_with(own)) {
        return None;
    }
    let is_scenario = has_extension(path, "toml") && !text.is_empty() || opens_as_scenario(&text);
    is_config(path, &text).then_some("a config file").or(is_scenario.then_some("a scenario"))
}

/// Goes by the first key, since a scenario that is being edited may not parse.
fn opens_as_scenario(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    let key = first.trim_start_matches('[').split(['=', '.', ']']).next().unwrap_or_default();
    let key = failsim_core::plain_key(key.trim_matches([' ', '\t', '"', '\'']));
    first.contains(['=', ']']) && scenario_keys().contains(&key)
}

/// Whether a file describes a deployment, in any form.
pub(crate) fn is_config(path: &Path, text: &str) -> bool {
    has_extension(path, "conf")
        || form_of(path, text).is_some()
        || system_of_text(path, text).is_some()
}

/// Refuses to write to a file that the command also reads or writes.
pub(crate) fn keep_apart<'a>(
    read: impl IntoIterator<Item = &'a PathBuf>,
    written: [&'a Option<PathBuf>; 2],
) -> Result<(), Error> {
    // Where this link exists, it leads to the file that standard input comes from.
    let source = |path: &'a PathBuf| if path == "-" { Path::new("/dev/stdin") } else { path };
    let mut taken: Vec<_> =
        read.into_iter().filter_map(|path| source(path).canonicalize().ok()).collect();
    for path in written.into_iter().flatten().filter(|&path| path != "-") {
        let file = path.canonicalize().or_else(|_| std::path::absolute(path));
        let file = file.map_err(|error| refusal(path, error))?;
        if taken.contains(&file) {
            return Err(refusal(path, "this command uses it already; choose another name"));
        }
        taken.push(file);
    }
    Ok(())
}

impl Pending<'_> {
    pub(crate) fn open(path: &Path) -> Result<Pending<'_>, Error> {
        Pending::open_over(path, None)
    }

    /// A command that writes scenarios may replace one of its own, which it knows by its opening.
    pub(crate) fn open_over<'a>(
        path: &'a Path,
        own_opening: Option<&str>,
    ) -> Result<Pending<'a>, Error> {
        let found = path.metadata().ok();
        let is_no_name = path == "-" || path.to_string_lossy().ends_with(std::path::is_separator);
        if is_no_name || found.as_ref().is_some_and(|found| !found.is_file()) {
            return Err(refusal(path, "it is not an ordinary file; name one"));
        }
        if found.is_some_and(|found| found.permissions().readonly()) {
            return Err(refusal(path, "it is read-only; choose another name"));
        }
        // A link is followed, as a shell's redirection would follow it.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        // In `audit --output *.conf`, a config file would be taken for the result's name.
        if let Some(what) = users_own(&target, own_opening) {
            return Err(refusal(path, format!("it would replace {what}; choose another name")));
        }
        if target.is_symlink() {
            return Err(refusal(path, "it is a link to nothing"));
        }
        let file = AtomicWriteFile::open(target).map_err(|error| refusal(path, error))?;
        Ok(Pending { path, file: BufWriter::new(file) })
    }

    pub(crate) fn fill(mut self, text: &str) -> Result<(), Error> {
        self.file.write_all(text.as_bytes())?;
        self.commit()
    }

    fn commit(self) -> Result<(), Error> {
        let file = self.file.into_inner().map_err(|error| error.into_error())?;
        file.commit().map_err(|error| refusal(self.path, error))
    }
}

/// Names a file for the result, in place of standard output.
#[derive(Clone, clap::Args)]
pub(crate) struct OutputArgs {
    /// Write to this file, which appears only once it is complete
    #[arg(id = "output", long = "output", value_name = "FILE")]
    pub(crate) path: Option<PathBuf>,
}

impl OutputArgs {
    fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|&path| path != "-")
    }

    /// How a page looks where it is going. A file gets no colours.
    pub(crate) fn markup(&self, format: Format) -> Markup {
        match format.markup() {
            Markup::Colour if self.file().is_some() => Markup::Text,
            markup => markup,
        }
    }

    /// Has `write` write to the file, if one is named, or else to `out`.
    pub(crate) fn write<T>(
        &self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(path) = self.file() else {
            return write(out);
        };
        let mut pending = Pending::open(path)?;
        let result = write(&mut pending.file)?;
        pending.commit().map(|()| result)
    }
}

/// Asks for a web page besides the usual output.
#[derive(clap::Args)]
pub(crate) struct HtmlArgs {
    /// Also write the result, with pictures, as one web page that works offline
    #[arg(id = "html", long = "html", value_name = "FILE")]
    pub(crate) path: Option<PathBuf>,
}

/// The web page, if one is wanted.
pub(crate) struct Html<'a>(Option<Pending<'a>>);

impl HtmlArgs {
    pub(crate) fn is_wanted(&self) -> bool {
        self.path.is_some()
    }

    pub(crate) fn open(&self) -> Result<Html<'_>, Error> {
        let Some(path) = &self.path else { return Ok(Html(None)) };
        // In `run --html mine.toml`, the scenario would be taken for the page's name.
        let is_page = has_extension(path, "html") || has_extension(path, "htm");
        if !is_page && path.metadata().is_ok_and(|found| found.len() > 0 && found.is_file()) {
            return Err(refusal(path, "it exists, and is no web page; write --html NAME.html"));
        }
        Ok(Html(Some(Pending::open(path)?)))
    }
}

impl Html<'_> {
    pub(crate) fn write(self, html: impl FnOnce() -> Result<HtmlPage, Error>) -> Result<(), Error> {
        self.0.map_or(Ok(()), |pending| pending.fill(&html()?.html()))
    }
}
