//! What a trial observed. Times are microseconds after the scenario's start.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// A line that a server wrote, with names in place of addresses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) at: i64,
    pub(crate) author: String,
    pub(crate) text: String,
}

/// What the servers of one trial wrote, and what was done to them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Log(pub(crate) Vec<Line>);

impl Log {
    /// The name and text of a file for each server, and of one with all lines in order of time.
    pub fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::<_, String>::new();
        for Line { at, author, text } in &self.0 {
            let _ = writeln!(files.entry(format!("{author}.log")).or_default(), "{text}");
            let timeline = files.entry("timeline.log".into()).or_default();
            let _ = writeln!(timeline, "{:8.3} {author:10} {text}", *at as f64 / 1e6);
        }
        files
    }
}

/// A write that a node acknowledged.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Ack {
    pub(crate) number: u64,
    pub(crate) node: u8,
    /// When the client's even spacing called for it.
    pub(crate) due: i64,
    pub(crate) sent: i64,
    pub(crate) at: i64,
    /// Whether the final primary lacks it.
    pub(crate) is_lost: bool,
}

/// A stretch in which a node was dead.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Death {
    pub(crate) node: u8,
    pub(crate) from: i64,
    pub(crate) until: Option<i64>,
}

/// All that is needed, besides the log, to work out a trial's outcome.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) end: i64,
    /// Of each client.
    pub(crate) acks: Vec<Vec<Ack>>,
    pub(crate) deaths: Vec<Death>,
    pub(crate) two_primaries: i64,
    /// Whether the final primary has the data from before the trial; none if there is no such node.
    pub(crate) has_old_data: Option<bool>,
}
