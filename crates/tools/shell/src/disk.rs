//! The files that a container is known to have.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::text::Text;

/// The files that a container is known to have, by absolute path. A copy is cheap.
#[derive(Clone, Default)]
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
}
