//! Standbys keep the replicas.

use std::cmp::{Ordering, Reverse};

use crate::command::Status;
use crate::time::Time;

/// How replicas are kept, and which one is promoted.
pub trait Standby: Send + Sync {
    /// How far a connected replica has got when its primary's writes reach up to `head`.
    ///
    /// It must not exceed `head`, nor fall as `head` rises.
    fn reach(&self, head: Time) -> Time;

    /// Whether a replica holds the data in memory.
    fn in_memory(&self) -> bool;

    /// How long a promoted replica takes to get ready for writes.
    fn load_time(&self) -> Time {
        Time::ZERO
    }

    /// How a replica catches up after its link broke.
    fn resync(&self) -> Resync {
        Resync::default()
    }

    /// How many nodes, the primary among them, must have a write on disk before it is acknowledged.
    ///
    /// With `Some(w)`, a takeover first seals all but `w - 1` nodes against older epochs, and
    /// promotes only one that ranks with the best of them. With `None`, the primary acknowledges
    /// alone, nothing is sealed, and any replica that answers will do.
    fn write_quorum(&self) -> Option<usize> {
        None
    }

    /// Orders candidates for promotion, the best first: by priority, then by freshness.
    fn rank(&self, a: &Status, b: &Status) -> Ordering {
        let key = |status: &Status| (status.priority, Reverse(status.offset));
        key(a).cmp(&key(b))
    }
}

/// The rules by which a replica catches up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resync {
    /// The most bytes of missed writes that can be made up without a full copy.
    pub backlog: u64,
    /// How long a primary waits for more replicas before it starts a full copy.
    pub full_sync_delay: Time,
    /// How long a link may be silent before the replica drops it.
    pub link_timeout: Time,
}

impl Default for Resync {
    fn default() -> Self {
        Resync { backlog: u64::MAX, full_sync_delay: Time::ZERO, link_timeout: Time::secs(60) }
    }
}
