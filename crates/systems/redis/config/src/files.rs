//! Loads the files that the user named.

use std::collections::BTreeSet;
use std::path::PathBuf;

use failsim_system::{InputFile, Note, Sources};

use crate::config::Config;
use crate::error::Error;
use crate::file_system::FileSystem::Local;
use crate::limits::MAX_FILES;
use crate::loader;
use crate::printable::printable_path;

/// Loads the files in the order of their names, so that the order of the arguments does not matter.
/// Any that a shell wildcard has named twice over is left out.
pub(crate) fn load<'a>(
    files: impl IntoIterator<Item = &'a InputFile>,
    sources: &Sources,
    notes: &mut Vec<Note>,
) -> Result<Vec<Config>, Error> {
    let mut files: Vec<_> = files.into_iter().collect();
    if files.len() > MAX_FILES {
        return Err(Error::TooManyFiles);
    }
    files.sort_by_key(|file| &file.path);
    let is_acl = |file: &&InputFile| {
        file.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("acl"))
    };
    let (acl_files, files): (Vec<_>, Vec<_>) = files.into_iter().partition(is_acl);
    let acl_files: Vec<PathBuf> = acl_files.iter().map(|file| file.path.clone()).collect();
    let configs = files.iter().map(|file| loader::load(file, &acl_files, sources));
    let configs = configs.collect::<Result<Vec<_>, _>>()?;
    let mut seen: BTreeSet<_> = configs.iter().flat_map(|config| config.included.clone()).collect();
    if let Some(unused) = acl_files.iter().find(|path| !seen.contains(&Local.identity(path))) {
        return Err(Error::UnusedAclFile(printable_path(unused)));
    }
    let mut distinct = Vec::new();
    for (InputFile { path, .. }, config) in files.into_iter().zip(configs) {
        if seen.insert(Local.identity(path)) {
            distinct.push(config);
        } else {
            let file = config.file;
            notes.push(Note::general(format!("{file} is given twice or included; it counts once")));
        }
    }
    Ok(distinct)
}
