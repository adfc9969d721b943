//! One event of a run, in words and with its stamps.

use std::fmt;

use failsim_clocks::{HybridTime, VectorClock};
use failsim_core::Time;
use serde::Serialize;

use crate::focus::Detail;

/// What sort of event it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// A fault begins or ends, or an operator steps in.
    Fault,
    /// A watcher begins or ceases to suspect a process.
    Suspicion,
    /// A watcher takes a step of its elector's own.
    Step,
    /// A watcher begins a failover.
    Begin,
    /// A watcher votes.
    Vote,
    /// A watcher wins the right to promote.
    Win,
    /// A watcher gives that right up.
    Resign,
    /// A watcher names a primary.
    Announce,
    /// A node becomes a primary.
    Promote,
    /// A node becomes a replica.
    Demote,
    /// A node begins to accept writes.
    Writable,
    /// A primary begins to refuse them.
    Unwritable,
    /// A replica catches up, or a primary changes how it waits for replicas.
    Sync,
    /// A client turns to another node.
    Move,
    /// A client's writes are acknowledged again.
    Served,
    /// A client cannot write.
    Refused,
    /// A message is sent.
    Send,
    /// A message is received.
    Receive,
}

/// Its name in CSV, which is that in JSON.
impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One event. Its number and its stamps count every event of the run, shown or not.
#[derive(Clone, Debug)]
pub struct TracedEvent {
    /// Its place in the run, from 1.
    pub number: u64,
    /// The true time.
    pub at: Time,
    /// Where it happened: the watchers, the nodes and the clients in turn, and then the world.
    pub lane: usize,
    /// What sort of event it is.
    pub kind: EventKind,
    /// What happened, to follow the name of its lane.
    pub words: String,
    /// The least detail at which it is shown.
    pub detail: Detail,
    /// For a send, the lane that it is meant for.
    pub to: Option<usize>,
    /// For a receipt, the number of the send.
    pub sent_as: Option<u64>,
    /// Its Lamport stamp. The lane breaks ties.
    pub lamport: u64,
    /// Its hybrid stamp, in milliseconds of the hosts' own clocks.
    pub hybrid: HybridTime,
    /// Its vector, with a count for every lane.
    pub(crate) counts: Box<[u64]>,
}

impl TracedEvent {
    /// Its vector stamp, by lane.
    pub fn vector(&self) -> VectorClock<usize> {
        self.counts.iter().copied().enumerate().collect()
    }

    /// Whether `other` is this event, or in its causal past.
    pub fn knows(&self, other: &TracedEvent) -> bool {
        other.counts[other.lane] <= self.counts[other.lane]
    }
}
