//! Config files that no container mounts: those given beside the YAML, and the entries of a lone
//! ConfigMap.

use std::collections::BTreeSet;
use std::path::Path;

use failsim_platform::Resource;
use failsim_shell::{Disk, Place, Text};
use failsim_system::{InputFile, Note, Severity, Sources};

use super::script::begins_with;
use super::server::Server;
use crate::config::Config;
use crate::error::Error;
use crate::file_system::{self, FileSystem};
use crate::loader::Loader;
use crate::printable::printable;
use crate::vocabulary::is_config;
use crate::{files, sentinel_file};

pub(super) struct Spares<'a> {
    sources: &'a Sources,
    used: Vec<&'a Path>,
}

/// Processes that are known only by their files.
pub(super) struct Loose(pub(super) Vec<Config>);

impl Loose {
    pub(super) fn has_sentinels(&self) -> bool {
        self.0.iter().any(sentinel_file::is_sentinel)
    }
}

/// A spare is not loaded to tell its kind, since one that is never used must not be refused.
fn is_a_sentinels(file: &InputFile) -> bool {
    file.text().lines().any(|line| begins_with(line, &["sentinel"]))
}

impl<'a> Spares<'a> {
    pub(super) fn new(sources: &'a Sources) -> Self {
        Self { sources, used: Vec::new() }
    }

    /// A file to stand in for the one at `path` in a container that is declared at `place`: the one
    /// given with that name, or the only one given of its kind, or one of that name beside the YAML.
    pub(super) fn stand_in(
        &mut self,
        path: &str,
        is_sentinel: bool,
        place: &Place,
        notes: &mut Vec<Note>,
    ) -> Result<Option<(String, Text)>, Error> {
        let name = Path::new(path).file_name().unwrap_or_default();
        let of_kind =
            || self.sources.files.iter().filter(|file| is_a_sentinels(file) == is_sentinel);
        let namesakes: Vec<_> =
            of_kind().filter(|file| file.path.file_name() == Some(name)).collect();
        let beside = Path::new(&*place.file).with_file_name(name);
        match (&namesakes[..], &of_kind().collect::<Vec<_>>()[..]) {
            ([file], _) | ([], [file]) => {
                self.used.push(&file.path);
                Ok(Some((file.name(), file_system::decode(file, notes)?)))
            }
            ([], _) if beside.is_file() => {
                Ok(Some((beside.display().to_string(), FileSystem::Local.read(&beside, notes)?)))
            }
            _ => Ok(None),
        }
    }

    /// The unused files of the Sentinels if no container is one, and likewise of the nodes.
    pub(super) fn for_missing_kinds(
        self,
        servers: &[Server],
        notes: &mut Vec<Note>,
    ) -> Result<Loose, Error> {
        let is_missing =
            |is_sentinel| servers.iter().all(|server| server.is_sentinel != is_sentinel);
        let unused = self.sources.files.iter().filter(|file| !self.used.contains(&&*file.path));
        let (wanted, idle): (Vec<_>, Vec<_>) =
            unused.partition(|file| is_missing(is_a_sentinels(file)));
        let directives = servers.iter().flat_map(|server| &server.config.directives);
        let names: BTreeSet<_> = directives.map(|directive| &directive.line.file).collect();
        let read: Vec<_> =
            names.iter().map(|it| FileSystem::Local.identity(Path::new(it))).collect();
        for file in idle.iter().filter(|it| !read.contains(&FileSystem::Local.identity(&it.path))) {
            notes.push(Note::general(format!("no container uses {}", printable(&file.name()))));
        }
        let mut configs = files::load(wanted, self.sources, notes)?;
        if is_missing(true) {
            configs.extend(
                self.entries()?.into_iter().filter(|it| is_missing(sentinel_file::is_sentinel(it))),
            );
        } else {
            notes.extend(self.sources.resources.iter().filter_map(unused_monitor));
        }
        Ok(Loose(configs))
    }

    /// The config files in the ConfigMaps and Secrets.
    fn entries(&self) -> Result<Vec<Config>, Error> {
        let mut configs = Vec::new();
        for resource in &self.sources.resources {
            let mut disk = Disk::default();
            resource
                .files
                .iter()
                .for_each(|(key, text)| disk.write(format!("/{key}"), text.clone()));
            for (key, text) in &resource.files {
                let lines: Vec<_> = text.lines.iter().map(|line| line.text.as_str()).collect();
                if !key.ends_with(".sh") && is_config(&lines.join("\n")) {
                    let file = printable(&format!("{} ({key})", resource.place.file));
                    let (config, files) =
                        (Config { file, ..Config::default() }, FileSystem::Container(&disk));
                    let loader = Loader::new(config, files, &self.sources.variables);
                    configs.push(loader.load(text, Path::new(&format!("/{key}")), &[])?);
                }
            }
        }
        Ok(configs)
    }
}

/// A note on a ConfigMap that declares a master, though no Sentinel among the containers reads it.
fn unused_monitor(resource: &Resource) -> Option<Note> {
    let mut lines = resource.files.values().flat_map(|text| &text.lines);
    let monitor = lines.find(|line| begins_with(&line.text, &["sentinel", "monitor"]))?;
    let message =
        "no container here mounts this, so its master is left out; audit its file by itself";
    (!resource.is_mounted).then(|| Note::at(Some(&monitor.place), Severity::Warning, message))
}
