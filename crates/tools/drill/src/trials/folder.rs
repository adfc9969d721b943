//! Removing the folder of a trial.

use std::path::Path;

use crate::testbed::POLL;

/// Tries a few times, since a server that was just killed may still add a file.
pub(super) fn remove_folder(folder: &Path) {
    for _ in 0..10 {
        if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        std::thread::sleep(POLL);
    }
}
