//! The files that a container is known to have.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::text::Text;

/// The files that a container is known to have, by absolute path. A copy is cheap.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Disk(Arc<BTreeMap<String, Arc<Text>>>);

impl Disk {
    /// The absolute path that `path` names from `directory`, without `.` and `..`.
    pub fn resolve(directory: &str, path: &str) -> String {
        let mut parts = Vec::new();
        let start = if path.starts_with('/') { "" } else { directory };
        for part in start.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        format!("/{}", parts.join("/"))
    }

    /// The file at an absolute path.
    pub fn read(&self, path: &str) -> Option<&Text> {
        self.0.get(path).map(|text| &**text)
    }

    /// Puts a file at an absolute path.
    pub fn write(&mut self, path: String, text: impl Into<Arc<Text>>) {
        Arc::make_mut(&mut self.0).insert(path, text.into());
    }

    /// The path of every file, in order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The path of every file in a folder, at any depth.
    pub(crate) fn under(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = format!("{}/", folder.trim_end_matches('/'));
        let paths = self.0.range(start.clone()..).map(|(path, _)| path.as_str());
        paths.take_while(move |path| path.starts_with(&start))
    }

    /// Removes a file, or a folder with all that is in it.
    pub(crate) fn remove(&mut self, path: &str) {
        let paths: Vec<_> = self.under(path).chain([path]).map(String::from).collect();
        paths.iter().for_each(|path| drop(Arc::make_mut(&mut self.0).remove(path)));
    }

    /// The paths that one of two disks has written or removed since they were the same.
    pub(crate) fn differences(&self, other: &Disk) -> Vec<String> {
        let is_shared = |path, text| other.0.get(path).is_some_and(|its| Arc::ptr_eq(text, its));
        let changed = self.0.iter().filter(|&(path, text)| !is_shared(path, text));
        let added = other.0.iter().filter(|(path, _)| !self.0.contains_key(*path));
        changed.chain(added).map(|(path, _)| path.clone()).collect()
    }
}
