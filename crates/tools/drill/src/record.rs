//! What a trial observed. Times are microseconds after the scenario's start.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A write that a node acknowledged.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Ack {
    pub(crate) number: u64,
    pub(crate) node: u8,
    /// When it should have been sent, by the client's write rate.
    pub(crate) due: i64,
    pub(crate) sent: i64,
    pub(crate) at: i64,
    /// Whether the final primary lacks it.
    pub(crate) is_lost: bool,
}

/// A stretch in which a node was dead. As in the model, that of a supervised node begins only with a
/// fault, and lasts until it takes writes again.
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
    /// The acknowledged writes of each client.
    pub(crate) acks: Vec<Vec<Ack>>,
    pub(crate) deaths: Vec<Death>,
    pub(crate) two_primaries: i64,
    /// When watchers were made to sync their disks, and when they were done.
    pub(crate) syncs: Vec<Range<i64>>,
    /// Whether the final primary has the data from before the trial; none if there is no such node.
    pub(crate) has_old_data: Option<bool>,
}
