//! One set of settings that is tried.

use failsim_catalogue::Cluster;

/// Keys with their new values, as `--set` takes them.
pub(crate) type Changes = Vec<(String, String)>;

/// The present settings with some keys changed.
pub(crate) struct Candidate {
    pub(crate) changes: Changes,
    pub(crate) cluster: Cluster,
    /// A fault from which it never recovers, though the present settings do.
    pub(crate) dead_end: Option<&'static str>,
}

impl Candidate {
    /// The changes by the last parts of their keys.
    pub(crate) fn brief(&self) -> String {
        let change = |(key, value): &(String, String)| {
            format!("{}={value}", key.trim_end_matches(".kind").rsplit('.').next().unwrap_or(key))
        };
        self.changes.iter().map(change).collect::<Vec<_>>().join(" ")
    }
}
