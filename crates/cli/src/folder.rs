//! Finds the files of a deployment in a folder.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::file::system_of;

pub(crate) fn deployment_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = folder.read_dir()?.flatten().map(|entry| entry.path());
    Ok(entries.filter(|path| system_of(path).is_some()).collect())
}
