//! One event of a run, in words and with its stamps.

use failsim_clocks::{HybridTime, VectorClock};
use failsim_core::Time;

/// How much of a run is shown. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Faults, suspicions, votes, changes of role, and what clients feel.
    #[default]
    Milestones,
    /// Lesser steps, and every message but the heartbeats and repeats that led to nothing.
    Messages,
    /// Heartbeats too.
    All,
}

/// One event. Its number and its stamps count every event of the run, shown or not.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its place in the run, from 1.
    pub number: u64,
    /// The true time.
    pub at: Time,
    /// Where it happened: the watchers, the nodes and the clients in turn, and then the world.
    pub lane: usize,
    /// What sort of event it is, for programs.
    pub kind: &'static str,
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

impl Entry {
    /// Its vector stamp, by lane.
    pub fn vector(&self) -> VectorClock<usize> {
        self.counts.iter().copied().enumerate().collect()
    }

    /// Whether `other` is this event, or in its causal past.
    pub fn knows(&self, other: &Entry) -> bool {
        other.counts[other.lane] <= self.counts[other.lane]
    }
}
