//! Where the files that a config names are looked for.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use failsim_shell::{Disk, Place, Text};
use failsim_system::{InputFile, Note, Severity};

use crate::error::{Error, FileError};
use crate::limits::{MAX_INCLUDES, MAX_MEBIBYTES};
use crate::printable::printable;

#[derive(Clone, Copy)]
pub(crate) enum FileSystem<'a> {
    Local,
    Container(&'a Disk),
}

impl FileSystem<'_> {
    pub(crate) fn read(self, path: &Path, notes: &mut Vec<Note>) -> Result<Text, Error> {
        if let Self::Container(disk) = self {
            return Ok(disk.read(&absolute(path)).cloned().unwrap_or_default());
        }
        let mut file = InputFile { path: path.into(), bytes: Vec::new() };
        File::open(path)
            .and_then(|source| source.take((MAX_MEBIBYTES << 20) + 1).read_to_end(&mut file.bytes))
            .map_err(|error| FileError::Unreadable(error).in_file(&printable(&file.name())))?;
        decode(&file, notes)
    }

    /// Opening a pipe would wait for a writer.
    pub(crate) fn is_file(self, path: &Path) -> bool {
        match self {
            Self::Local => path.is_file(),
            Self::Container(disk) => disk.read(&absolute(path)).is_some(),
        }
    }

    pub(crate) fn is_folder(self, path: &Path) -> bool {
        match self {
            Self::Local => path.is_dir(),
            Self::Container(disk) => disk.paths().any(|file| Path::new(file).starts_with(path)),
        }
    }

    /// The path that identifies a file. A pipe has no canonical one.
    pub(crate) fn identity(self, path: &Path) -> PathBuf {
        match self {
            Self::Local => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            Self::Container(_) => absolute(path).into(),
        }
    }

    /// The existing paths that `target` names from `folder`, in sorted order, as `glob(3)` finds them.
    pub(crate) fn expand(self, folder: &Path, target: &str) -> Vec<PathBuf> {
        if !has_wildcard(target) {
            let exists = |path: &PathBuf| match self {
                Self::Local => path.exists(),
                Self::Container(_) => self.is_file(path),
            };
            return Some(folder.join(target)).filter(exists).into_iter().collect();
        }
        // To the server `**` is no more than `*`, and neither matches a leading dot.
        let mut characters: Vec<_> = target.chars().collect();
        characters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
        let folder = glob::Pattern::escape(&folder.to_string_lossy());
        let pattern = Path::new(&folder).join(String::from_iter(characters));
        let is_hidden = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let matches = self.glob(&pattern).filter(|path| is_hidden(&pattern) || !is_hidden(path));
        matches.take(MAX_INCLUDES + 1).collect()
    }

    fn glob(&self, pattern: &Path) -> Box<dyn Iterator<Item = PathBuf> + '_> {
        let Self::Container(disk) = self else {
            return Box::new(
                glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten(),
            );
        };
        let pattern = glob::Pattern::new(&absolute(pattern)).unwrap_or_default();
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        Box::new(
            disk.paths().filter(move |path| pattern.matches_with(path, options)).map(PathBuf::from),
        )
    }
}

fn absolute(path: &Path) -> String {
    Disk::resolve("/", &path.to_string_lossy())
}

pub(crate) fn has_wildcard(target: &str) -> bool {
    target.contains(['*', '?', '['])
}

/// The lines of a local file.
pub(crate) fn decode(file: &InputFile, notes: &mut Vec<Note>) -> Result<Text, Error> {
    let (name, text) = (printable(&file.name()), file.text());
    if file.bytes.len() as u64 > MAX_MEBIBYTES << 20 {
        return Err(FileError::TooLarge.in_file(&name));
    }
    if text.contains('\0') {
        return Err(FileError::Binary.in_file(&name));
    }
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(&file.bytes) {
        let message = format!(
            "{name}:1: starts with a {} byte order mark, so the server would refuse it; \
             save it as UTF-8 without one",
            encoding.name()
        );
        notes.push(Note::new(Severity::Unjudged, message));
    }
    Ok(Text::new(&text, &Place { file: file.name().into(), line: 1 }))
}
