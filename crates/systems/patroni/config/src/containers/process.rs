//! One start of a program in a container.

use failsim_platform::{Container, Instance, Workload};
use failsim_shell::{Disk, Invocation, Text, Word};
use failsim_system::SourceLine;

use crate::reader::source_line;

/// Those of the files that Patroni takes from a directory.
pub(super) const ENDINGS: [&str; 2] = [".yml", ".yaml"];
/// Programs that start one of their arguments, and that the shell does not know.
const LAUNCHERS: [&str; 7] = ["python", "envdir", "chpst", "pipenv", "poetry", "uv", "wait-for"];
const MANAGERS: [&str; 6] = ["supervisord", "runsvdir", "s6-svscan", "init", "systemd", "my_init"];

#[derive(Clone, Copy)]
pub(super) struct Process<'a> {
    pub(super) workload: &'a Workload,
    pub(super) instance: &'a Instance,
    pub(super) container: &'a Container,
    pub(super) invocation: &'a Invocation,
}

/// For each container, the last start that `judge` makes something of. One that is certain comes first.
pub(super) fn find<'a, T>(
    workloads: &'a [Workload],
    judge: impl Fn(Process<'a>) -> Option<T>,
) -> Vec<T> {
    let mut found = Vec::new();
    for workload in workloads {
        for instance in &workload.instances {
            for container in &instance.containers {
                let judged = container.start.invocations.iter().filter_map(|invocation| {
                    let process = Process { workload, instance, container, invocation };
                    Some(((invocation.is_certain, invocation.arguments.len()), judge(process)?))
                });
                found.extend(judged.max_by_key(|(rank, _)| *rank).map(|(_, it)| it));
            }
        }
    }
    found
}

pub(super) fn base_name(word: &Word) -> &str {
    word.text.rsplit('/').next().unwrap_or_default()
}

fn is_script(name: &str) -> bool {
    name.ends_with(".sh") || name.contains("entrypoint")
}

impl<'a> Process<'a> {
    /// The arguments of the program, if it has one of these names.
    pub(super) fn arguments_of(&self, names: &[&str]) -> Option<&'a [Word]> {
        let words = &self.invocation.arguments;
        let at = words.iter().position(|word| names.contains(&base_name(word)))?;
        let first = base_name(&words[0]);
        let is_launcher = is_script(first) || LAUNCHERS.iter().any(|it| first.starts_with(it));
        let is_install = words[..at].iter().any(|word| ["install", "add"].contains(&&*word.text));
        (at == 0 || is_launcher && !is_install).then(|| &words[at + 1..])
    }

    /// Whether the image's own entry point decides what starts, and gets at most options or a file.
    pub(super) fn is_the_images(&self) -> bool {
        let is_argument = |word: &Word| {
            word.text.starts_with('-')
                || [".yml", ".yaml", ".cfg"].iter().any(|it| word.text.ends_with(it))
        };
        !self.container.has_own_entrypoint
            && self.invocation.arguments.first().is_none_or(is_argument)
    }

    /// Whether it is a script that was not found, or a manager of processes.
    pub(super) fn is_opaque(&self) -> bool {
        let name = self.invocation.arguments.first().map_or("", base_name);
        is_script(name) || MANAGERS.contains(&name)
    }

    /// A variable, unless it is unset or empty.
    pub(super) fn variable(&self, name: &str) -> Option<&'a Word> {
        self.invocation.environment.get(name).filter(|value| !value.text.is_empty())
    }

    /// The file at a path, or else those in that directory with one of these endings, by name.
    pub(super) fn files(&self, path: &str, endings: &[&str]) -> Vec<&'a Text> {
        let Invocation { disk, directory, .. } = self.invocation;
        let whole = Disk::resolve(directory, path);
        let is_inside = |other: &&str| {
            other.rsplit_once('/').is_some_and(|(folder, _)| folder == whole)
                && endings.iter().any(|ending| other.ends_with(ending))
        };
        let mut paths: Vec<_> = disk.paths().filter(|it| *it == whole || is_inside(it)).collect();
        // The working directory of a base image is not known.
        if paths.is_empty() && !path.starts_with('/') && directory == "/" {
            paths.extend(disk.paths().filter(|other| other.ends_with(&whole)));
            paths.truncate(usize::from(paths.len() == 1));
        }
        paths.into_iter().filter_map(|path| disk.read(path)).collect()
    }

    /// The first file in the container that has a section that only Patroni's has.
    pub(super) fn likely_file(&self) -> Option<&'a Text> {
        let disk = &self.invocation.disk;
        let paths = disk.paths().filter(|path| ENDINGS.iter().any(|it| path.ends_with(it)));
        let is_own = |line: &str| ["bootstrap:", "restapi:"].iter().any(|it| line.starts_with(it));
        paths
            .filter_map(|path| disk.read(path))
            .find(|text| text.lines.iter().any(|it| is_own(&it.text)))
    }

    /// Whether a host name or an address leads to it.
    pub(super) fn is_at(&self, host: &str) -> bool {
        self.instance.addresses.iter().any(|own| own == host)
    }

    /// The line that declares it.
    pub(super) fn line(&self) -> SourceLine {
        let Workload { kind, name, place, .. } = self.workload;
        source_line(place, &format!("{kind} {name}"))
    }
}
