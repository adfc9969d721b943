//! What one run cost.

use std::ops::RangeInclusive;

use crate::ids::{Client, Node};
use crate::time::Time;

/// What one run cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The seed that replays the run.
    pub seed: u64,
    /// How long the run lasted.
    pub length: Time,
    /// Completed failovers to another node that began while the primary was dead.
    pub real_failovers: u64,
    /// Those that began while it was alive.
    pub false_failovers: u64,
    /// The longest stretch in which the application, which is the first client, could not write:
    /// its [`ClientOutcome::longest_outage`]. None if it still could not when the run ended, since
    /// the length is then unknown. In a world without clients, it runs from the crash to the promotion.
    pub outage: Option<Time>,
    /// All time in which no client's writes were acknowledged.
    pub unavailable: Time,
    /// Whether writes were being acknowledged again when the run ended.
    pub recovered: bool,
    /// Whether enough was running at the end for that: a majority of watchers, a client that
    /// would move, a node that may be primary, and the replicas that it needs.
    pub could_recover: bool,
    /// All time in which two nodes would have acknowledged a write.
    pub two_primaries: Time,
    /// If writes were not being acknowledged, the rule that stood in the way, where one is known.
    pub obstacle: Option<&'static str>,
    /// Writes that clients were told had succeeded.
    pub acknowledged_writes: u64,
    /// What became of them, unless the run ended with the primary dead.
    pub write_totals: Option<WriteTotals>,
    /// Data held in memory by the primary and its replicas.
    pub memory_bytes: u64,
    /// Messages of the elector's protocol that were delivered.
    pub messages: u64,
    /// What each client saw.
    pub clients: Vec<ClientOutcome>,
    /// Scripted faults that changed nothing.
    pub idle_faults: Vec<IdleFault>,
}

/// How the acknowledged writes ended. Kept and lost add up to all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteTotals {
    /// On the live primary of the highest epoch.
    pub kept: u64,
    /// Lost because the promoted replica did not have them yet.
    pub unreplicated: u64,
    /// Lost because a deposed primary acknowledged them.
    pub split: u64,
    /// Lost because a restart forgot them.
    pub wiped: u64,
    /// The part of `unreplicated` that real failovers lost.
    pub crash_lost: u64,
    /// What a reconciler did with the others. Those that it overwrote are lost too.
    pub reconciled: Reconciled,
    /// Whether the data from before the run is gone as well.
    pub emptied: bool,
}

impl WriteTotals {
    /// All acknowledged writes that are missing.
    pub fn lost(&self) -> u64 {
        self.unreplicated + self.split + self.wiped + self.reconciled.overwritten
    }
}

/// What became of the writes on both sides when deposed primaries rejoined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reconciled {
    /// Writes of a deposed primary that became their key's value.
    pub recovered: u64,
    /// Writes of either side that gave way to the other's version, with nobody told.
    pub overwritten: u64,
    /// The part of `overwritten` that gave way to an older version, which they had seen.
    pub undone: u64,
    /// Writes of either side that were kept as siblings.
    pub conflicting: u64,
    /// Deleted items that come back when those siblings are merged by union.
    pub resurrected_items: u64,
}

impl std::ops::AddAssign for Reconciled {
    fn add_assign(&mut self, more: Reconciled) {
        self.recovered += more.recovered;
        self.overwritten += more.overwritten;
        self.undone += more.undone;
        self.conflicting += more.conflicting;
        self.resurrected_items += more.resurrected_items;
    }
}

/// Why a write is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The promoted replica did not have it yet.
    Unreplicated,
    /// A deposed primary acknowledged it.
    Split,
    /// A new primary acknowledged it, and the cluster went back to an older one. It counts as split.
    Abandoned,
    /// A restart forgot it.
    Wiped,
}

/// Consecutive writes of one client that are missing for one cause, and that no reconciler saw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// Who wrote them.
    pub client: Client,
    /// Who acknowledged them.
    pub node: Node,
    /// Why they are missing.
    pub cause: Cause,
    /// Their numbers. A client counts every write that falls due, from 1.
    pub writes: RangeInclusive<u64>,
    /// When the first was acknowledged.
    pub from: Time,
    /// When the last was.
    pub until: Time,
}

impl Loss {
    /// How many there are.
    pub fn count(&self) -> u64 {
        self.writes.end() + 1 - self.writes.start()
    }
}

/// What one client saw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClientOutcome {
    /// Its acknowledged writes that are missing, unless the run ended with the primary dead.
    pub lost_writes: Option<u64>,
    /// The longest time between two acknowledgements, cut off at the end of the run.
    pub longest_outage: Time,
    /// The mean time from sending a write to its acknowledgement, if any was acknowledged.
    pub write_latency: Option<Time>,
    /// When a promoted primary first acknowledged one of its writes.
    pub first_write_on_new_primary: Option<Time>,
}

/// A scripted fault that had no effect, or only a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IdleFault {
    /// Its place among the scenario's faults, from zero.
    pub index: usize,
    /// Why that is so.
    pub reason: &'static str,
}

impl IdleFault {
    /// The one reason of a fault that has had a part of its effect.
    pub const UNFINISHED: &str = "the run ended while it waited for a node to be ready";

    /// What became of the fault at `index` for this `reason`, as in "faults.0 had no effect".
    pub fn fate(index: usize, reason: &str) -> String {
        let fate = if reason == IdleFault::UNFINISHED { "did not finish" } else { "had no effect" };
        format!("faults.{index} {fate}")
    }
}
