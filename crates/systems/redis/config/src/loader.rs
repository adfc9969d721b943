//! Reads a file, and the files that it includes, into one list of directives.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use failsim_system::{Note, Severity, SourceLine};

use crate::acl_file::AclFile;
use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::limits::{MAX_DEPTH, MAX_DIRECTIVES, MAX_INCLUDES, MAX_MEBIBYTES, MAX_WILDCARD_LEVELS};
use crate::printable::printable_path;
use crate::{foreign, template};

/// One process's configuration, with includes read in place.
#[derive(Default)]
pub(crate) struct Config {
    pub(crate) file: String,
    pub(crate) directives: Vec<Directive>,
    pub(crate) notes: Vec<Note>,
    /// The canonical path of every included file.
    pub(crate) included: Vec<PathBuf>,
    /// What its `aclfile` line leads to.
    pub(crate) acl: Option<AclFile>,
}

impl Config {
    pub(crate) fn all(&self, name: &'static str) -> impl Iterator<Item = &Directive> {
        self.directives.iter().filter(move |directive| directive.form.name == name)
    }

    /// Whether a line comes from a file that this one includes.
    pub(crate) fn includes(&self, line: &SourceLine) -> bool {
        line.file != self.file && !self.included.is_empty()
    }

    pub(crate) fn last(&self, name: &'static str) -> Option<&Directive> {
        self.all(name).last()
    }
}

/// `acl_files` are those that were given beside the config files.
pub(crate) fn load(path: &Path, acl_files: &[PathBuf]) -> Result<Config, Error> {
    let config = Config { file: printable_path(path), ..Config::default() };
    let mut loader = Loader { config, ..Loader::default() };
    loader.read(path)?;
    let acl_line = loader.config.last("aclfile").filter(|line| !line.arguments[0].is_empty());
    if let Some(Directive { arguments, line, .. }) = acl_line.cloned() {
        loader.config.acl = Some(loader.read_acl(&arguments[0], path, &line, acl_files)?);
    }
    Ok(loader.config)
}

/// The path that identifies a file. A pipe has no canonical one.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Default)]
struct Loader {
    config: Config,
    /// The server's working directory, which `dir` changes.
    directory: PathBuf,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    bytes: u64,
    lines: usize,
    includes: usize,
}

impl Loader {
    fn read(&mut self, path: &Path) -> Result<(), Error> {
        let file = printable_path(path);
        let text = self.text(path, &file).map_err(|cause| cause.in_file(&file))?;
        let lines = (1..).zip(text.split('\n').map(str::trim_ascii));
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        self.lines += lines.clone().count();
        if self.lines > MAX_DIRECTIVES {
            return Err(FileError::TooLong.in_file(&self.config.file));
        }
        // An included fragment may well be empty, or hold only a module's settings.
        if let Some(cause) = self.open.is_empty().then(|| foreign::diagnose(&text)).flatten() {
            return Err(cause.in_file(&file));
        }

        self.open.push(identity(path));
        let mut has_included = false;
        for (number, line) in lines {
            let parsed = Directive::parse(line, &file, number, &mut self.config.notes)?;
            let Some(directive) = parsed else { continue };
            match directive.form.name {
                "include" => {
                    self.include(&directive.arguments[0], path, &directive.line)?;
                    has_included = true;
                }
                // The server no longer knows by now that it is reading a file, so the line replaces
                // the rules.
                "save" if has_included => {
                    let clear = Directive { arguments: vec![String::new()], ..directive.clone() };
                    self.config.directives.extend([clear, directive]);
                }
                "dir" => self.directory.push(&directive.arguments[0]),
                _ => self.config.directives.push(directive),
            }
        }
        self.open.pop();
        Ok(())
    }

    fn text(&mut self, path: &Path, file: &str) -> Result<String, FileError> {
        let limit = MAX_MEBIBYTES << 20;
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|source| source.take(limit + 1).read_to_end(&mut bytes))
            .map_err(FileError::Unreadable)?;
        self.bytes += bytes.len() as u64;
        if self.bytes > limit {
            return Err(FileError::TooLarge);
        }
        let (text, encoding, _) = encoding_rs::UTF_8.decode(&bytes);
        if text.contains('\0') {
            return Err(FileError::Binary);
        }
        if encoding_rs::Encoding::for_bom(&bytes).is_some() {
            let message = format!(
                "{file}:1: starts with a {} byte order mark, so the server would refuse it; \
                 save it as UTF-8 without one",
                encoding.name()
            );
            self.config.notes.push(Note { severity: Severity::Unjudged, line: None, message });
        }
        Ok(text.into_owned())
    }

    fn read_acl(
        &mut self,
        target: &str,
        from: &Path,
        line: &SourceLine,
        given: &[PathBuf],
    ) -> Result<AclFile, Error> {
        let has_its_name = |path: &&PathBuf| path.file_name() == Path::new(target).file_name();
        let found = self
            .locate(target, from, line)
            .into_iter()
            .chain(given.iter().find(has_its_name).cloned())
            .find(|path| path.is_file());
        let Some((path, text)) = found.and_then(|path| {
            let text = self.text(&path, &printable_path(&path)).ok()?;
            Some((path, text))
        }) else {
            let message = "the ACL file cannot be read here, and its users decide whether a failover can \
                           happen; put a copy next to this file";
            self.config.notes.push(Note::unjudged(line, message));
            return Ok(AclFile::default());
        };
        self.config.included.push(identity(&path));
        AclFile::parse(printable_path(&path), &text, &mut self.config.notes)
    }

    fn include(&mut self, target: &str, from: &Path, line: &SourceLine) -> Result<(), Error> {
        let paths = self.locate(target, from, line);
        if paths.is_empty() {
            self.note_missing(target, line)?;
        }
        self.includes += paths.len().max(1);
        if self.includes > MAX_INCLUDES || self.open.len() > MAX_DEPTH || is_too_wild(target) {
            return Err(FileError::TooManyIncludes.at(line));
        }
        for path in paths {
            // Opening a pipe would wait for a writer.
            if !path.is_file() {
                return Err(FileError::IrregularInclude.at(line));
            }
            if self.open.contains(&identity(&path)) {
                return Err(FileError::IncludeCycle.at(line));
            }
            self.config.included.push(identity(&path));
            self.read(&path)?;
        }
        Ok(())
    }

    /// Looks where the server would, and then next to the including file, which may be a copy.
    fn locate(&mut self, target: &str, from: &Path, line: &SourceLine) -> Vec<PathBuf> {
        let parts: Vec<_> = target.split('/').collect();
        if is_too_wild(target) {
            return Vec::new();
        }
        let found = expand(&self.directory, target);
        if !found.is_empty() {
            return found;
        }

        let folder = from.parent().unwrap_or(Path::new(""));
        let mut tails = vec![target.to_owned()];
        if Path::new(target).has_root() {
            // A bare `*.conf` would take in the files of the other processes.
            let shortest = if has_wildcard(target) { 2 } else { 1 };
            let tail = |length: usize| parts[parts.len().saturating_sub(length)..].join("/");
            tails = (shortest..=2).rev().map(tail).collect();
        }
        for tail in tails {
            let found = expand(folder, &tail);
            // `/etc/redis/redis.conf` is not the local `redis.conf` that includes it.
            let is_namesake = tail != target && found.iter().any(|f| identity(f) == identity(from));
            if !found.is_empty() && !is_namesake {
                let copy = printable_path(&folder.join(tail));
                let message = format!("not found where the server would look; read {copy} instead");
                self.config.notes.push(Note::info(line, message));
                return found;
            }
        }

        Vec::new()
    }

    fn note_missing(&mut self, target: &str, line: &SourceLine) -> Result<(), Error> {
        let has_folder = self.directory.join(target).parent().is_some_and(Path::is_dir);
        self.config.notes.push(match template::variable(target) {
            Some(_) => {
                Note::unjudged(line, "the path is a template, so its settings were not read")
            }
            None if !has_wildcard(target) => return Err(FileError::MissingInclude.at(line)),
            None if has_folder => Note::info(line, "matches no file here"),
            None => Note::unjudged(
                line,
                "matches no file here; put a copy of its folder next to this file",
            ),
        });
        Ok(())
    }
}

fn is_too_wild(target: &str) -> bool {
    target.split('/').filter(|part| has_wildcard(part)).count() > MAX_WILDCARD_LEVELS
}

fn has_wildcard(target: &str) -> bool {
    target.contains(['*', '?', '['])
}

/// The existing paths that `target` names from `folder`, in sorted order, as `glob(3)` finds them.
fn expand(folder: &Path, target: &str) -> Vec<PathBuf> {
    if !has_wildcard(target) {
        return Some(folder.join(target)).filter(|path| path.exists()).into_iter().collect();
    }
    // To the server `**` is no more than `*`, and neither matches a leading dot.
    let mut characters: Vec<_> = target.chars().collect();
    characters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    let pattern = Path::new(&folder).join(String::from_iter(characters));
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let matches = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
    matches.filter(|path| is_hidden(&pattern) || !is_hidden(path)).take(MAX_INCLUDES + 1).collect()
}
