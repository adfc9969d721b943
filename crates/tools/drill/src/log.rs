//! What the servers of a trial wrote.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// A line that a server wrote, with names in place of addresses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogLine {
    /// When it was read, in microseconds after the scenario's start.
    pub at: i64,
    /// The name of the server, such as `node-1`, or `drill` for what was done to the servers.
    pub author: String,
    /// The line, without its end.
    pub text: String,
}

/// What the servers of one trial wrote, and what was done to them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Log {
    /// In order of time.
    pub lines: Vec<LogLine>,
}

impl Log {
    /// The name and text of a file for each server, and of one with all lines in order of time.
    pub fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::<_, String>::new();
        for LogLine { at, author, text } in &self.lines {
            let _ = writeln!(files.entry(format!("{author}.log")).or_default(), "{text}");
            let timeline = files.entry("timeline.log".into()).or_default();
            let _ = writeln!(timeline, "{:8.3} {author:10} {text}", *at as f64 / 1e6);
        }
        files
    }
}
