//! A kustomization that only lists files needs no rendering.

use std::path::{Path, PathBuf};

use crate::yaml::{Content, load};

/// The keys that change nothing of what is read.
const IDLE_KEYS: [&str; 5] = ["apiVersion", "kind", "metadata", "namespace", "resources"];

/// The manifests that the kustomization at `path` lists, if it does no more than that.
pub fn listed_manifests(path: &Path, text: &str) -> Option<Vec<PathBuf>> {
    let root = load(path, text).ok()?.into_iter().next()?;
    let Content::Map(map) = &root.content else { return None };
    let files: Vec<_> = root.strings("resources").map(|name| path.with_file_name(name)).collect();
    let is_plain = map.keys().all(|key| IDLE_KEYS.contains(&key.as_str()));
    (is_plain && !files.is_empty() && files.iter().all(|file| file.is_file())).then_some(files)
}
