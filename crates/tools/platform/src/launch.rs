//! Starts a container on paper: mounts its volumes, and follows its commands.

use std::collections::BTreeMap;
use std::sync::Arc;

use failsim_shell::{Disk, Gap, Machine, Place, Text, Trace, Word};

use crate::context::Context;
use crate::error::Error;
use crate::host::{Files, text_size};
use crate::workload::{Container, Image, Mount, Storage, words_size};

/// What following one command is taken to cost, so that their number is bounded.
const COMMAND_BYTES: usize = 16 << 10;
/// The most gaps that a container takes on from others.
const MAX_GAPS: usize = 100;

const USUAL_ENTRYPOINT: &str = "/usr/local/bin/docker-entrypoint.sh";

/// A mount, and what is in it.
#[derive(Clone)]
pub(crate) struct Volume {
    pub(crate) mount: Mount,
    pub(crate) files: Files,
    /// The name by which other containers know it, if they can.
    pub(crate) shared_as: Option<String>,
}

impl Volume {
    /// An empty one.
    pub(crate) fn new(path: &str, storage: Storage, place: &Place) -> Volume {
        let path = Disk::resolve("/", path);
        let mount = Mount { path, storage, is_missing: false, place: place.clone() };
        Volume { mount, files: Files::new(), shared_as: None }
    }
}

/// What a container leaves to those that start after it.
#[derive(Default)]
pub(crate) struct Leftovers {
    /// The files of each volume, by its shared name.
    pub(crate) files: BTreeMap<String, Files>,
    /// What could not be followed while it wrote them.
    pub(crate) gaps: Vec<Gap>,
}

/// An image, with as much of a container's settings as has been laid over it.
#[derive(Clone, Default)]
pub(crate) struct Launch {
    pub(crate) image: Image,
    pub(crate) machine: Machine,
    /// None for that of the base image.
    pub(crate) entrypoint: Option<Vec<Word>>,
    pub(crate) command: Vec<Word>,
    pub(crate) volumes: Vec<Volume>,
    /// What could not be followed while its files were prepared.
    pub(crate) gaps: Vec<Gap>,
    pub(crate) after_start: Vec<Vec<Word>>,
    pub(crate) before_stop: Vec<Vec<Word>>,
    /// The stop hooks that are not commands.
    pub(crate) stop_gaps: Vec<Gap>,
}

impl Launch {
    pub(crate) fn of(reference: &str) -> Launch {
        Launch { image: Image::new(reference), ..Launch::default() }
    }

    /// Roughly the bytes that a copy takes.
    pub(crate) fn size(&self) -> usize {
        let commands = self.entrypoint.iter().chain([&self.command]);
        let commands = commands.chain(&self.after_start).chain(&self.before_stop);
        let files: usize = self.volumes.iter().map(|volume| volume.files.len() + 1).sum();
        words_size(self.machine.environment.values().chain(commands.flatten())) + 256 * files
    }

    /// Adds a volume, in place of any at the same path.
    pub(crate) fn mount(&mut self, volume: Volume) {
        // They are kept in order, so that one below another comes to lie on top of it.
        match self.volumes.binary_search_by(|other| other.mount.path.cmp(&volume.mount.path)) {
            Ok(index) => self.volumes[index] = volume,
            Err(index) => self.volumes.insert(index, volume),
        }
    }

    /// Fills its volumes with what another container has left in them.
    pub(crate) fn inherit(
        &mut self,
        leftovers: &Leftovers,
        context: &mut Context,
    ) -> Result<(), Error> {
        let mut shares_one = false;
        for volume in &mut self.volumes {
            let files = volume.shared_as.as_ref().and_then(|name| leftovers.files.get(name));
            context.spend(files.map_or(16, |files| 256 * files.len()), &volume.mount.place)?;
            volume.files.extend(files.cloned().unwrap_or_default());
            shares_one |= files.is_some();
        }
        self.add_gaps(leftovers.gaps.iter().filter(|_| shares_one));
        Ok(())
    }

    /// Takes on what could not be followed of something that prepared its files.
    pub(crate) fn add_gaps<'a>(&mut self, gaps: impl IntoIterator<Item = &'a Gap>) {
        for gap in gaps {
            if self.gaps.len() < MAX_GAPS && !self.gaps.contains(gap) {
                self.gaps.push(gap.clone());
            }
        }
    }

    /// Follows a command, and leaves the disk as it would.
    pub(crate) fn trace(
        &mut self,
        command: &[Word],
        place: &Place,
        context: &mut Context,
    ) -> Result<Trace, Error> {
        let trace = self.machine.trace(command);
        let bytes = words_size(self.machine.environment.values().chain(command));
        context.spend(COMMAND_BYTES + bytes * trace.invocations.len().max(1), place)?;
        Ok(trace)
    }

    pub(crate) fn start(
        &mut self,
        name: &str,
        place: &Place,
        context: &mut Context,
    ) -> Result<Container, Error> {
        for volume in &self.volumes {
            context.spend(256 * (volume.files.len() + 1), place)?;
            put(&mut self.machine.disk, &volume.mount.path, &volume.files);
        }
        let command = self.entrypoint.iter().flatten().chain(&self.command).cloned().collect();
        let commands = [vec![command], self.after_start.clone()].concat();
        let mut start = self.trace_all(&commands, place, context)?;
        start.gaps.splice(..0, self.gaps.iter().cloned());
        // Official images start this file, so one that replaces it may start anything.
        let replaced =
            self.machine.disk.read(USUAL_ENTRYPOINT).filter(|_| self.entrypoint.is_none());
        start.gaps.extend(replaced.map(|_| Gap {
            place: place.clone(),
            reason: "the image's entry point script is replaced, which is followed only if ENTRYPOINT names it",
        }));
        // What a stop hook writes comes too late for other containers.
        let disk = self.machine.disk.clone();
        let mut before_stop = self.trace_all(&self.before_stop.clone(), place, context)?;
        before_stop.gaps.extend(self.stop_gaps.iter().cloned());
        self.machine.disk = disk;
        Ok(Container {
            name: name.to_owned(),
            place: place.clone(),
            image: self.image.clone(),
            has_own_entrypoint: self.entrypoint.is_some(),
            start,
            before_stop,
            mounts: self.volumes.iter().map(|volume| volume.mount.clone()).collect(),
        })
    }

    fn trace_all(
        &mut self,
        commands: &[Vec<Word>],
        place: &Place,
        context: &mut Context,
    ) -> Result<Trace, Error> {
        let mut all = Trace::default();
        for command in commands {
            let trace = self.trace(command, place, context)?;
            all.invocations.extend(trace.invocations);
            all.gaps.extend(trace.gaps);
            all.seconds_slept += trace.seconds_slept;
        }
        Ok(all)
    }

    /// What is now in each volume that it can write and others can read, by the shared name.
    pub(crate) fn shared_files(
        &self,
        context: &mut Context,
    ) -> Result<Vec<(String, Files)>, Error> {
        let mut all = Vec::new();
        for Volume { mount, files, shared_as } in &self.volumes {
            if let Some(name) = shared_as.as_ref().filter(|_| mount.storage != Storage::ReadOnly) {
                let now = take(&self.machine.disk, &mount.path, files, &mount.place, context)?;
                all.push((name.clone(), now));
            }
        }
        Ok(all)
    }

    /// Removes the image's files at and below a path, as a mount there hides them.
    pub(crate) fn hide(
        &mut self,
        root: &str,
        place: &Place,
        context: &mut Context,
    ) -> Result<(), Error> {
        let disk = &mut self.machine.disk;
        if disk.paths().any(|path| below(root, path).is_some()) {
            let mut files = take(disk, "/", &Files::new(), place, context)?;
            files.retain(|path, _| below(root, &format!("/{path}")).is_none());
            *disk = Disk::default();
            put(disk, "/", &files);
        }
        Ok(())
    }
}

/// Writes files at and below an absolute path.
pub(crate) fn put(disk: &mut Disk, root: &str, files: &Files) {
    for (path, text) in files {
        disk.write(Disk::resolve(root, path), text.clone());
    }
}

/// The files at and below an absolute path. Those that are still as in `before` are not copied.
pub(crate) fn take(
    disk: &Disk,
    root: &str,
    before: &Files,
    place: &Place,
    context: &mut Context,
) -> Result<Files, Error> {
    let mut files = Files::new();
    for path in disk.paths() {
        context.spend(16, place)?;
        let (Some(name), Some(text)) = (below(root, path), disk.read(path)) else { continue };
        let text = match before.get(name) {
            Some(old) if std::ptr::eq::<Text>(&**old, text) => old.clone(),
            _ => context.spend(text_size(text), place).map(|()| Arc::new(text.clone()))?,
        };
        files.insert(name.to_owned(), text);
    }
    Ok(files)
}

/// The rest of a path that is `root` or lies below it.
pub(crate) fn below<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    let root = root.trim_end_matches('/');
    let rest = path.strip_prefix(root)?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/').or(root.is_empty().then_some(rest))
    }
}

/// The part of some files that is at or below a relative path.
pub(crate) fn part(files: &Files, root: &str) -> Files {
    let root = Disk::resolve("/", root);
    let inside = |(path, text): (&String, &Arc<Text>)| {
        Some((below(&root[1..], path)?.to_owned(), text.clone()))
    };
    files.iter().filter_map(inside).collect()
}
