//! One server in a container, with all that it is told at its start.

use failsim_platform::{Container, Instance, Storage, Workload};
use failsim_shell::{Disk, Invocation};
use failsim_system::SourceLine;

use super::image::{self, Maker};
use super::launch::{Launch, Source};
use super::places::line_at;
use crate::config::Config;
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

impl<'a> Server<'a> {
    /// One whose config is yet to be read.
    pub(super) fn new(
        workload: &'a Workload,
        instance: &'a Instance,
        container: &'a Container,
        launch: Launch<'a>,
    ) -> Self {
        let (is_sentinel, has_open_role) = (launch.is_sentinel, launch.has_other_file);
        let version = image::version(&container.image, &launch.invocation.environment);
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

    pub(super) fn shares_loopback(&self, other: &Server) -> bool {
        let [own, others] = [self, other].map(|server| &server.instance.network_of);
        self.is_beside(other) || own.is_some() && own == others && self.is_near(other)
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
        let mount = self.path().and_then(|path| self.container.mount_of(&path));
        mount.is_some_and(|mount| mount.storage == Storage::ReadOnly)
    }

    /// Where it starts. Unless the files name a place, that is the image's own.
    pub(super) fn directory(&self) -> String {
        match (self.launch.invocation.directory.as_str(), self.launch.maker) {
            ("" | "/", Some(Maker::Bitnami { .. })) => "/".into(),
            ("" | "/", _) => "/data".into(),
            (directory, _) => directory.into(),
        }
    }

    /// What reports call it, given the `earlier` servers of its instance.
    pub(super) fn name(&self, earlier: &[Server]) -> String {
        let kind = if self.is_sentinel { " Sentinel" } else { " node" };
        let alike = earlier.iter().filter(|other| other.is_sentinel == self.is_sentinel).count();
        let which = match (earlier, alike) {
            ([], _) => String::new(),
            (_, 0) => kind.into(),
            (_, count) => format!("{kind} {}", count + 1),
        };
        printable(&format!("{} ({}{which})", self.workload.place.file, self.instance.name))
    }
}
