//! Finds every server that the workloads start, and reads its config.

use std::path::Path;

use failsim_platform::{Variables, Workload};
use failsim_shell::{Line, Text, Word};
use failsim_system::Note;

use super::blind_spots;
use super::launch::{self, Launch, Source};
use super::network::{address, name_in};
use super::places::line_at;
use super::script::Script;
use super::server::Server;
use super::spares::Spares;
use crate::error::{Error, FileError};
use crate::file_system::FileSystem;
use crate::limits::MAX_FILES;
use crate::loader::Loader;
use crate::printable::printable;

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

impl Server<'_> {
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
