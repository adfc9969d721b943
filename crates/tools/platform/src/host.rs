//! Reads the files that a Compose file or a Dockerfile names. A mount may be a huge tree or a
//! device, so only small text files are read, and only so many.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use failsim_shell::{Place, Text};

use crate::context::Context;
use crate::error::Error;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// The most entries and bytes that are read of one folder, with all below it.
const FOLDER_LIMITS: (usize, u64) = (1_000, 4 << 20);
/// The same once `PLENTY_BYTES` have been read, so that source trees leave room for a small folder.
const TIGHT_FOLDER_LIMITS: (usize, u64) = (100, 512 << 10);
const PLENTY_BYTES: u64 = 32 << 20;
const SKIPPED_FOLDERS: [&str; 2] = [".git", "node_modules"];

/// Files by their path below some root. A lone file has the empty path.
pub(crate) type Files = BTreeMap<String, Arc<Text>>;

/// What is at a path.
#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) files: Files,
    /// Whether the path is absent, or was read only in part.
    pub(crate) is_partial: bool,
}

/// The machine that failsim runs on.
#[derive(Default)]
pub(crate) struct Host {
    trees: BTreeMap<PathBuf, Rc<Tree>>,
    read_bytes: u64,
}

impl Host {
    /// The file or folder at a path, which `place` names.
    pub(crate) fn tree(
        &mut self,
        path: &Path,
        place: &Place,
        context: &mut Context,
    ) -> Result<Rc<Tree>, Error> {
        if let Some(tree) = self.trees.get(path) {
            return Ok(tree.clone());
        }
        let tree = Rc::new(match fs::metadata(path) {
            Ok(_) if is_system(path) => Tree::default(),
            Ok(metadata) if metadata.is_dir() => self.folder(path),
            Ok(_) => {
                let files = self.file(path).map(|text| (String::new(), text)).into_iter().collect();
                Tree { files, is_partial: false }
            }
            Err(_) => Tree { files: Files::new(), is_partial: true },
        });
        context.spend(tree.files.values().map(|text| text_size(text)).sum(), place)?;
        self.trees.insert(path.to_owned(), tree.clone());
        Ok(tree)
    }

    /// Reads the upper levels first, since that is where settings are kept.
    fn folder(&mut self, root: &Path) -> Tree {
        let is_tight = self.read_bytes > PLENTY_BYTES;
        let (mut entries_left, bytes) = if is_tight { TIGHT_FOLDER_LIMITS } else { FOLDER_LIMITS };
        let last_byte = self.read_bytes + bytes;
        let mut tree = Tree::default();
        let mut open = VecDeque::from([(root.to_owned(), String::new())]);
        while let Some((folder, prefix)) = open.pop_front() {
            let listing = fs::read_dir(&folder);
            tree.is_partial |= listing.is_err();
            let entries = listing.into_iter().flatten().take(entries_left + 1).flatten();
            let mut entries: Vec<_> = entries.collect();
            if entries.len() > entries_left {
                // A part of the listing would depend on the file system's order.
                tree.is_partial = true;
                entries_left /= 2;
                continue;
            }
            entries_left -= entries.len();
            entries.sort_by_key(fs::DirEntry::file_name);
            for entry in entries {
                let name = entry.file_name().to_string_lossy().into_owned();
                let path = tidy(&entry.path());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    if !SKIPPED_FOLDERS.contains(&name.as_str()) {
                        open.push_back((path, format!("{prefix}{name}/")));
                    }
                } else if self.read_bytes > last_byte || path.is_dir() {
                    tree.is_partial = true;
                } else if let Some(text) = self.file(&path) {
                    tree.files.insert(format!("{prefix}{name}"), text);
                }
            }
        }
        tree
    }

    /// A text file. One that is too long or is locked has unknown contents.
    fn file(&mut self, path: &Path) -> Option<Arc<Text>> {
        let length = regular_length(path)?;
        let is_long = length > MAX_FILE_BYTES;
        let text = read_start(path, if is_long { 1024 } else { length });
        self.read_bytes += text.as_ref().map_or(0, |text| text.len() as u64);
        let start = Place { file: path.display().to_string().into(), line: 1 };
        Some(Arc::new(match text {
            Some(text) if text.contains('\0') => return None,
            Some(text) if !is_long => Text::new(&text, &start),
            _ => unknown_text(&start),
        }))
    }
}

/// A file whose contents are not known, because of the line at `place`.
pub(crate) fn unknown_text(place: &Place) -> Text {
    Text { gaps: vec![place.clone()], ..Text::default() }
}

/// Roughly the bytes that a copy takes.
pub(crate) fn text_size(text: &Text) -> usize {
    text.lines.iter().map(|line| size_of_val(line) + line.text.len()).sum()
}

/// All of a small regular file.
pub(crate) fn read_text(path: &Path) -> Option<String> {
    read_start(path, regular_length(path).filter(|&length| length <= MAX_FILE_BYTES)?)
}

/// Opening a pipe or a device may block or do something, so the kind is looked at first.
fn regular_length(path: &Path) -> Option<u64> {
    let metadata = fs::metadata(path).ok().filter(|metadata| metadata.is_file())?;
    (!is_system(path)).then_some(metadata.len())
}

fn read_start(path: &Path, length: u64) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(length).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Whether a path leads to the root, or to files that the kernel makes up.
fn is_system(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| is_root_or_made_up(&real))
}

fn is_root_or_made_up(real: &Path) -> bool {
    let is_made_up = ["/proc", "/sys", "/dev"].iter().any(|root| real.starts_with(root));
    real.parent().is_none() || is_made_up && !real.starts_with("/dev/shm")
}

/// The folder of a file. That of standard input is the working directory.
pub(crate) fn folder_of(path: &Path) -> PathBuf {
    tidy(path.parent().unwrap_or(Path::new("")))
}

/// The path that a file in `folder` means by `name`. It is run from there, so that is `$PWD`.
pub(crate) fn resolve(folder: &Path, name: &str) -> PathBuf {
    match name.strip_prefix("${PWD}") {
        Some(rest) => tidy(&folder.join(rest.trim_start_matches('/'))),
        None => tidy(&folder.join(name)),
    }
}

/// The same path without needless `.` and `..`, as Compose tidies it.
fn tidy(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => drop(result.pop()),
            _ => result.push(part),
        }
    }
    if result.as_os_str().is_empty() { ".".into() } else { result }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_and_the_kernels_files_are_left_alone() {
        let paths = ["/", "/proc", "/sys/fs", "/dev/zero", "/devel", "/dev/shm/a", "/srv/proc"];
        let found = paths.map(|path| is_root_or_made_up(Path::new(path)));
        assert_eq!(found, [true, true, true, true, false, false, false]);
    }
}
