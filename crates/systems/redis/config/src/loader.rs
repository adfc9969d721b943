//! Reads a file, and the files that it includes, into one list of directives.

use std::path::{Path, PathBuf};

use failsim_platform::{Role, Variables, is_jinja};
use failsim_shell::{Line, Place, Text};
use failsim_system::{InputFile, Note, Severity, SourceLine, Sources};

use crate::acl_file::AclFile;
use crate::config::Config;
use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::file_system::{self, FileSystem, has_wildcard};
use crate::limits::{MAX_DEPTH, MAX_DIRECTIVES, MAX_INCLUDES, MAX_MEBIBYTES, MAX_WILDCARD_LEVELS};
use crate::printable::{printable, printable_path};
use crate::{branches, foreign, jinja, template};

const DEFAULT_IS_TAKEN: &str = "the variable's default is taken; --var gives another value";

/// Reads a file that the user named. `acl_files` are those that were given beside it.
pub(crate) fn load(
    file: &InputFile,
    acl_files: &[PathBuf],
    sources: &Sources,
) -> Result<Config, Error> {
    let mut config = Config { file: printable(&file.name()), ..Config::default() };
    let text = file_system::decode(file, &mut config.notes)?;
    // Only here, since an included fragment may well be empty, or hold only a module's settings.
    if let Some(cause) = foreign::diagnose(&file.text()) {
        return Err(cause.in_file(&config.file));
    }
    let variables = &sources.variables;
    let (text, origins) = if is_jinja(&file.path, &file.text()) {
        let role = Role::of(&file.path);
        config.notes.extend(jinja::note_unread(&role, file, sources));
        config.hosts = role.hosts;
        jinja::render(file, sources, &mut config.notes)?
    } else {
        (branches::flatten(text, variables), Default::default())
    };
    let defaults = origins.defaults.clone();
    let top = common_folder(&sources.files);
    let loader = Loader { origins, top, ..Loader::new(config, FileSystem::Local, variables) };
    let mut config = loader.load(&text, &file.path, acl_files)?;
    let lines = config.directives.iter().map(|directive| &directive.line);
    let defaulted =
        lines.filter(|line| line.file == config.file && defaults.contains(&line.number));
    config.notes.extend(defaulted.map(|line| Note::info(line, DEFAULT_IS_TAKEN)));
    config.note_uncertain_access();
    // Such a template is every node's, the primary's too.
    if config.has_open_role() {
        config.directives.retain(|directive| directive.form.name != "replicaof");
    }
    Ok(config)
}

pub(crate) struct Loader<'a> {
    pub(crate) config: Config,
    files: FileSystem<'a>,
    variables: &'a Variables,
    /// Those of the outermost file.
    origins: jinja::Origins,
    /// The folder that holds all the files which the user gave.
    top: Option<&'a Path>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    bytes: usize,
    lines: usize,
    includes: usize,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(config: Config, files: FileSystem<'a>, variables: &'a Variables) -> Self {
        let origins = jinja::Origins::default();
        Self {
            config,
            files,
            variables,
            origins,
            top: None,
            open: Vec::new(),
            bytes: 0,
            lines: 0,
            includes: 0,
        }
    }

    /// Reads the `text` of the file at `path`, and all that it leads to.
    pub(crate) fn load(
        mut self,
        text: &Text,
        path: &Path,
        acl_files: &[PathBuf],
    ) -> Result<Config, Error> {
        self.read(text, path)?;
        let acl_line = self.config.last("aclfile").filter(|line| !line.arguments[0].is_empty());
        if let Some(Directive { arguments, line, .. }) = acl_line.cloned() {
            self.config.acl = Some(self.read_acl(&arguments[0], path, &line, acl_files)?);
        }
        self.config.settle_uncertain_lines();
        Ok(self.config)
    }

    fn read(&mut self, text: &Text, path: &Path) -> Result<(), Error> {
        let is_setting =
            |line: &&Line| !matches!(line.text.trim_ascii().as_bytes(), [] | [b'#', ..]);
        let lines = text.lines.iter().filter(is_setting);
        self.lines += lines.clone().count();
        self.bytes += text.lines.iter().map(|line| line.text.len() + 1).sum::<usize>();
        if self.lines > MAX_DIRECTIVES {
            return Err(FileError::TooLong.in_file(&self.config.file));
        }
        if self.bytes as u64 > MAX_MEBIBYTES << 20 {
            return Err(FileError::TooLarge.in_file(&self.config.file));
        }

        let message = "what this command puts into the config cannot be worked out; audit the running \
                       cluster to be sure";
        let gaps = text.gaps.iter().map(|Place { file, line }| {
            Note::new(Severity::Unjudged, format!("{}:{line}: {message}", printable(file)))
        });
        self.config.notes.extend(gaps);

        self.open.push(self.files.identity(path));
        let mut has_included = false;
        for line in lines {
            let Some(directive) = self.parse(line)? else { continue };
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
                "dir" => self.config.directory.push(&directive.arguments[0]),
                _ => self.config.directives.push(directive),
            }
        }
        self.open.pop();
        Ok(())
    }

    fn parse(
        &mut self,
        Line { text, place, is_certain }: &Line,
    ) -> Result<Option<Directive>, Error> {
        let notes = &mut self.config.notes;
        let (text, has_default) = template::fill(text, self.variables);
        let text = text.trim_ascii();
        // A line that a program has printed is among the gaps.
        if template::is_placeholder(text) && template::is_looked_up(text) {
            return Ok(None);
        }
        let mut parsed = Directive::parse(text, &printable(&place.file), place.line, notes);
        if let Ok(Some(Directive { line, .. })) | Err(Error::Line { line, .. }) = &mut parsed {
            self.origins.restore(line);
        }
        let directive = parsed?;
        if let Some(Directive { line, .. }) = directive.as_ref().filter(|_| has_default) {
            notes.push(Note::info(line, DEFAULT_IS_TAKEN));
        }
        let uncertain = directive.iter().filter(|_| !is_certain);
        self.config.uncertain.extend(uncertain.map(|directive| directive.line.clone()));
        Ok(directive)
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
            .find(|path| self.files.is_file(path));
        let Some((path, text)) = found.and_then(|path| {
            let text = self.files.read(&path, &mut self.config.notes).ok()?;
            Some((path, text))
        }) else {
            let message = "the ACL file cannot be read here, and its users decide whether a failover can \
                           happen; put a copy next to this file";
            self.config.notes.push(Note::unjudged(line, message));
            return Ok(AclFile::default());
        };
        self.config.included.push(self.files.identity(&path));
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
            if !self.files.is_file(&path) {
                return Err(FileError::IrregularInclude.at(line));
            }
            if self.open.contains(&self.files.identity(&path)) {
                return Err(FileError::IncludeCycle.at(line));
            }
            self.config.included.push(self.files.identity(&path));
            let text = self.files.read(&path, &mut self.config.notes)?;
            self.read(&text, &path)?;
        }
        Ok(())
    }

    /// Looks where the server would, and then next to the including file, which may be a copy.
    /// The server may also have been started in a folder above it.
    fn locate(&mut self, target: &str, from: &Path, line: &SourceLine) -> Vec<PathBuf> {
        let parts: Vec<_> = target.split('/').collect();
        if is_too_wild(target) {
            return Vec::new();
        }
        let found = self.files.expand(&self.config.directory, target);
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
        let files = self.files;
        let is_includer = |path: &PathBuf| files.identity(path) == files.identity(from);
        let is_plain = !Path::new(target).has_root() && !has_wildcard(target);
        let is_given = |it: &&Path| is_plain && self.top.is_some_and(|top| it.starts_with(top));
        let above = folder.ancestors().skip(1).take_while(is_given);
        let places = tails.into_iter().map(|tail| (folder, tail));
        for (folder, tail) in Vec::from_iter(places.chain(above.map(|it| (it, target.into())))) {
            let found = self.files.expand(folder, &tail);
            // `/etc/redis/redis.conf` is not the local `redis.conf` that includes it.
            let is_namesake = tail != target && found.iter().any(is_includer);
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
        let has_folder =
            self.config.directory.join(target).parent().is_some_and(|it| self.files.is_folder(it));
        self.config.notes.push(match template::variable(target) {
            Some(_) => {
                Note::unjudged(line, "the path is a template, so its settings were not read")
            }
            None if matches!(self.files, FileSystem::Container(_)) && !has_wildcard(target) => {
                Note::unjudged(
                    line,
                    "nothing mounts or writes this file, so its settings were not read",
                )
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

fn common_folder(files: &[InputFile]) -> Option<&Path> {
    let holds_all = |folder: &&Path| files.iter().all(|file| file.path.starts_with(folder));
    files.first()?.path.ancestors().skip(1).find(holds_all)
}

fn is_too_wild(target: &str) -> bool {
    target.split('/').filter(|part| has_wildcard(part)).count() > MAX_WILDCARD_LEVELS
}
