//! One server in a container, with all that it is told at its start.

use std::path::Path;

use failsim_platform::{Container, Instance, Mount, Storage, Variables, Workload};
use failsim_shell::{Disk, Invocation, Line, Text, Word};
use failsim_system::{Note, Severity, SourceLine};

use super::image::{self, Maker};
use super::launch::{self, Launch, Source};
use super::places::{line_at, note_at};
use super::script::Script;
use super::spares::Spares;
use crate::config::Config;
use crate::error::{Error, FileError};
use crate::file_system::FileSystem;
use crate::limits::MAX_FILES;
use crate::loader::Loader;
use crate::printable::printable;

pub(super) struct Server<'a> {
    pub(super) workload: &'a Workload,
    pub(super) instance: &'a Instance,
    pub(super) container: &'a Container,
    pub(super) launch: Launch<'a>,
    pub(super) is_sentinel: bool,
    pub(super) config: Config,
    /// Whether a script decides at each start if it is a replica.
    pub(super) has_open_role: bool,
}

/// The servers of every instance.
pub(super) fn find<'a>(
    workloads: &[&'a Workload],
    spares: &mut Spares,
    variables: &Variables,
) -> Result<Vec<Server<'a>>, Error> {
    let mut servers: Vec<Server> = Vec::new();
    for (workload, instance) in
        workloads.iter().flat_map(|&it| it.instances.iter().map(move |one| (it, one)))
    {
        let start = servers.len();
        for container in &instance.containers {
            for launch in launch::distinct(container) {
                let (is_sentinel, has_open_role) = (launch.is_sentinel, launch.has_other_file);
                let config = Config {
                    version: image::version(&container.image),
                    is_whole: true,
                    ..Config::default()
                };
                let mut server = Server {
                    workload,
                    instance,
                    container,
                    launch,
                    is_sentinel,
                    config,
                    has_open_role,
                };
                server.config.file = server.name(&servers[start..]);
                server.load(spares, variables)?;
                servers.push(server);
            }
        }
        if servers.len() > MAX_FILES {
            return Err(Error::TooManyFiles);
        }
    }
    Ok(servers)
}

impl Server<'_> {
    /// The line that declares it.
    pub(super) fn line(&self) -> SourceLine {
        let Workload { kind, name, place, count_place, .. } = self.workload;
        line_at(count_place.as_ref().unwrap_or(place), &format!("{kind} {name}"))
    }

    pub(super) fn is_beside(&self, other: &Server) -> bool {
        std::ptr::eq(self.instance, other.instance)
    }

    /// The volume that holds the file at an absolute path.
    pub(super) fn mount_of(&self, path: &str) -> Option<&Mount> {
        let mounts = self.container.mounts.iter();
        mounts
            .filter(|mount| Path::new(path).starts_with(&mount.path))
            .max_by_key(|mount| mount.path.len())
    }

    /// The absolute path of its config file.
    pub(super) fn path(&self) -> Option<String> {
        let Source::File(path) = &self.launch.source else { return None };
        let Invocation { directory, disk, .. } = self.launch.invocation;
        // A script that writes a file beside itself does not know the image's working directory.
        let written =
            Some(Disk::resolve(directory, &path.text)).filter(|it| disk.read(it).is_some());
        written.or_else(|| Some(Disk::resolve(&self.directory(), &path.text)))
    }

    pub(super) fn has_read_only_file(&self) -> bool {
        let mount = self.path().and_then(|path| self.mount_of(&path));
        mount.is_some_and(|mount| mount.storage == Storage::ReadOnly)
    }

    /// Where it starts. Unless the files name a place, that is the image's own.
    fn directory(&self) -> String {
        match (self.launch.invocation.directory.as_str(), self.launch.maker) {
            ("" | "/", Some(Maker::Bitnami { .. })) => "/".into(),
            ("" | "/", _) => "/data".into(),
            (directory, _) => directory.into(),
        }
    }

    /// What reports call it, given the `earlier` servers of its instance.
    fn name(&self, earlier: &[Server]) -> String {
        let kind = if self.is_sentinel { " Sentinel" } else { " node" };
        let alike = earlier.iter().filter(|other| other.is_sentinel == self.is_sentinel).count();
        let which = match (earlier, alike) {
            ([], _) => String::new(),
            (_, 0) => kind.into(),
            (_, count) => format!("{kind} {}", count + 1),
        };
        printable(&format!("{} ({}{which})", self.workload.place.file, self.instance.name))
    }

    fn load(&mut self, spares: &mut Spares, variables: &Variables) -> Result<(), Error> {
        let mut script = Script::default();
        script.extend(&self.first_lines(spares)?);
        script.extend(&self.launch.flags);
        let config = std::mem::take(&mut self.config);
        let disk = &self.launch.invocation.disk;
        let mut loader = Loader::new(config, FileSystem::Container(disk), variables);
        loader.config.directory = self.directory().into();
        self.config = loader.load(&script.0, Path::new(&self.path().unwrap_or_default()), &[])?;
        self.has_open_role |= self.config.has_open_role();
        self.note_what_is_not_followed();
        Ok(())
    }

    /// What it reads before its flags.
    fn first_lines(&mut self, spares: &mut Spares) -> Result<Text, Error> {
        let (path, Word { place, .. }) = match (&self.launch.source, self.path()) {
            (Source::File(word), Some(path)) => (path, word),
            (Source::Variables(text), _) => return Ok(text.clone()),
            _ => return Ok(Text::default()),
        };
        let own = self.launch.invocation.disk.read(&path);
        if let Some(text) =
            own.filter(|text| text.lines.iter().any(is_setting) || text.gaps.is_empty())
        {
            return Ok(text.clone());
        }
        let line = line_at(place, &format!("the config file of {}", self.instance.name));
        let notes = &mut self.config.notes;
        match spares.stand_in(&path, self.is_sentinel, &self.workload.place, notes)? {
            Some((name, text)) => {
                let message = format!(
                    "nothing here mounts or writes it, so {} is taken for it",
                    printable(&name)
                );
                notes.push(Note::warning(&line, message));
                Ok(text)
            }
            None if self.is_sentinel => Err(FileError::NotInContainer.at(&line)),
            None => {
                let message = "nothing here mounts or writes it, so its settings were not read; name a \
                               copy of it too";
                notes.push(Note::unjudged(&line, message));
                Ok(Text::default())
            }
        }
    }

    fn note_what_is_not_followed(&mut self) {
        let mut notes = Vec::new();
        for gap in &self.container.start.gaps {
            let message = format!("{}, so the settings may differ from what was read", gap.reason);
            notes.push(note_at(Some(&gap.place), Severity::Unjudged, &message));
        }
        let line = line_at(&self.container.place, &self.container.name);
        let is_config =
            |mount: &&Mount| mount.path.contains("mounted-etc") || mount.path.ends_with(".conf");
        let is_bitnamis = matches!(self.launch.source, Source::Variables(_));
        for mount in
            self.container.mounts.iter().filter(|it| it.is_missing && is_bitnamis).filter(is_config)
        {
            let message = "what is mounted here was not found, so its settings were not read";
            notes.push(note_at(Some(&mount.place), Severity::Unjudged, message));
        }
        if self.launch.has_other_file {
            let message = "its script chooses among config files in a way that cannot be worked out, so \
                           a replica's is taken";
            notes.push(Note::warning(&line, message));
        }
        if self.is_sentinel && self.has_read_only_file() {
            let message = "Sentinel will not start, since its config file is read-only; copy the file \
                           to a volume that can be written to";
            notes.push(Note::unjudged(&line, message));
        }
        if self.launch.maker == Some(Maker::Lookalike)
            && self.launch.invocation.arguments.is_empty()
        {
            let message = "this image is taken for a copy of the official one, with no settings of its \
                           own; audit the running cluster to be sure";
            notes.push(Note::unjudged(&line, message));
        }
        self.config.notes.append(&mut notes);
    }
}

fn is_setting(line: &Line) -> bool {
    !line.text.trim().is_empty()
}
