//! `COPY` and `ADD`.

use std::path::Path;

use failsim_shell::{Disk, Place, Text};

use super::instructions::Instruction;
use super::stage::Stage;
use crate::context::Context;
use crate::error::Error;
use crate::host::{Files, Host, resolve, unknown_text};
use crate::launch::{below, part, put, take};

/// The folders that every image has, so that a file copied to one keeps its name.
const STANDARD_FOLDERS: [&str; 12] = [
    "/",
    "/bin",
    "/etc",
    "/home",
    "/opt",
    "/root",
    "/sbin",
    "/tmp",
    "/usr/bin",
    "/usr/local/bin",
    "/usr/local/etc",
    "/usr/sbin",
];

/// Where files are copied from.
pub(super) enum Source<'a> {
    Folder(&'a Path, &'a mut Host),
    Image(&'a Disk),
}

pub(super) fn copy(
    stage: &mut Stage,
    instruction: &Instruction,
    mut source: Source,
    context: &mut Context,
) -> Result<(), Error> {
    let place = &instruction.place;
    let words = stage.words(instruction, context)?;
    let Some((destination, names)) = words.split_last() else { return Ok(()) };
    let mut found = Vec::new();
    for document in &instruction.documents {
        let mut text = Text { lines: document.lines.clone(), ..Text::default() };
        for line in text.lines.iter_mut().filter(|_| !document.is_quoted) {
            line.text = stage.fill(&line.text.replace("\\$", "$$"), place, context)?;
        }
        found.push((document.name.clone(), Files::from([(String::new(), text.into())])));
    }
    for name in names.iter().filter(|name| !name.starts_with("<<")) {
        found.extend(source.find(name, place, context)?);
    }
    let machine = &mut stage.launch.machine;
    let target = Disk::resolve(&machine.directory, destination);
    context.spend(16 * machine.disk.paths().count(), place)?;
    let is_folder = destination.ends_with(['/', '.'])
        || found.len() > 1
        || target == machine.directory
        || STANDARD_FOLDERS.contains(&target.as_str())
        || machine
            .disk
            .paths()
            .any(|path| below(&target, path).is_some_and(|rest| !rest.is_empty()));
    for (name, files) in found {
        context.spend((256 + target.len()) * files.len(), place)?;
        // Of a folder, only what it holds is copied.
        let name = if is_folder && files.contains_key("") { &name } else { "" };
        put(&mut machine.disk, &Disk::resolve(&target, name), &files);
    }
    Ok(())
}

impl Source<'_> {
    /// The name and the files of all that a path stands for. Its last part may have wildcards.
    fn find(
        &mut self,
        path: &str,
        place: &Place,
        context: &mut Context,
    ) -> Result<Vec<(String, Files)>, Error> {
        let path = Disk::resolve("/", path);
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let is_pattern = name.contains(['*', '?', '[']) && name.matches('*').count() <= 3;
        let Some(pattern) = glob::Pattern::new(name).ok().filter(|_| is_pattern) else {
            return Ok(vec![(name.to_owned(), self.files(&path, place, context)?)]);
        };
        let files = self.files(folder, place, context)?;
        let mut names: Vec<_> = files.keys().filter_map(|path| path.split('/').next()).collect();
        names.dedup();
        names.retain(|name| !name.is_empty() && pattern.matches(name));
        Ok(names.into_iter().map(|name| (name.to_owned(), part(&files, name))).collect())
    }

    fn files(&mut self, path: &str, place: &Place, context: &mut Context) -> Result<Files, Error> {
        let (folder, host) = match self {
            Source::Image(disk) => return take(disk, path, &Files::new(), place, context),
            Source::Folder(folder, host) => (folder, host),
        };
        let tree = host.tree(&resolve(folder, path.trim_start_matches('/')), place, context)?;
        if tree.is_partial {
            context.note(place, "Some of what is copied here is absent, or too much to read.");
            if tree.files.is_empty() {
                return Ok(Files::from([(String::new(), unknown_text(place).into())]));
            }
        }
        context.spend(256 * tree.files.len(), place)?;
        Ok(tree.files.clone())
    }
}
