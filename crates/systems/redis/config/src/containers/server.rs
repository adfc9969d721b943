//! One server in a container, with all that it is told at its start.

use std::path::Path;

use failsim_platform::{Container, Instance, Mount, Storage, Variables, Workload};
use failsim_shell::{Disk, Invocation, Line, Text, Word};
use failsim_system::{Note, SourceLine};

use super::blind_spots;
use super::image::{self, Maker};
use super::launch::{self, Launch, Source};
use super::network::{address, name_in};
use super::places::line_at;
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
            // Beside another container, a doubtful one is taken for a helper.
            let may_serve = |launch: &Launch| {
                instance.containers.len() == 1 || !launch.is_doubtful(&container.image)
            };
            for launch in launch::distinct(container).into_iter().filter(may_serve) {
                let mut server = Server::new(workload, instance, container, launch);
                server.config.file = server.name(&servers[start..]);
                server.load(spares, variables)?;
                servers.push(server);
            }
        }
        if servers.len() > MAX_FILES {
            return Err(Error::TooManyFiles);
        }
    }
    drop_doubtful(&mut servers);
    Ok(servers)
}

/// A container that may be no server is taken for one only if another follows or monitors it by name.
fn drop_doubtful(servers: &mut Vec<Server>) {
    let configs = servers.iter().map(|server| &server.config);
    let lines = configs.flat_map(|it| it.all("replicaof").chain(it.all("sentinel monitor")));
    let called: Vec<_> = lines.map(address).collect();
    servers.retain(|server| {
        !server.launch.is_doubtful(&server.container.image)
            || called.iter().any(|address| name_in(server.instance, address).is_some())
    });
}

impl<'a> Server<'a> {
    /// One whose config is yet to be read.
    fn new(
        workload: &'a Workload,
        instance: &'a Instance,
        container: &'a Container,
        launch: Launch<'a>,
    ) -> Self {
        let (is_sentinel, has_open_role) = (launch.is_sentinel, launch.has_other_file);
        let version = image::version(&container.image);
        let config = Config { version, is_whole: true, ..Config::default() };
        Server { workload, instance, container, launch, is_sentinel, config, has_open_role }
    }

    /// The line that declares it.
    pub(super) fn line(&self) -> SourceLine {
        let Workload { kind, name, place, count_place, .. } = self.workload;
        line_at(count_place.as_ref().unwrap_or(place), &format!("{kind} {name}"))
    }

    pub(super) fn is_beside(&self, other: &Server) -> bool {
        std::ptr::eq(self.instance, other.instance)
    }

    /// Whether both are copies of one workload.
    pub(super) fn is_sibling(&self, other: &Server) -> bool {
        std::ptr::eq(self.workload, other.workload)
    }

    /// Whether both may be in one namespace or Compose project.
    pub(super) fn is_near(&self, other: &Server) -> bool {
        let scopes = self.workload.scope.as_ref().zip(other.workload.scope.as_ref());
        scopes.is_none_or(|(own, others)| own == others)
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
        let notes = blind_spots::of(self);
        self.config.notes.extend(notes);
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
        let line = line_at(place, &format!("the config file of {}", self.workload.name));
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
}

fn is_setting(line: &Line) -> bool {
    !line.text.trim().is_empty()
}
