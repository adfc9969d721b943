//! Semi-synchronous replication, as in MySQL: a primary waits for a replica, but not for ever.
//!
//! It acknowledges a write once a replica has confirmed it. If none does within the timeout, it goes on
//! without, and waits again once a replica has caught up. What it acknowledges meanwhile can be lost.

use std::cmp::Ordering;

use failsim_core::{
    About, Acknowledgement, Problem, Registration, Replica, Set, Setup, Standby, Status, Strategy,
    Time, ensure,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::quorum::{by_freshness, nearest};

inventory::submit!(Registration::standby::<SemiSync>());

#[derive(Clone)]
struct SemiSync {
    options: Options,
    /// When it stops waiting, or did, unless enough replicas are confirming writes.
    falls_back_at: Time,
    is_new: bool,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// How long a primary waits for confirmations before it acknowledges writes without them.
    timeout: Time,
    /// How many replicas must confirm a write.
    replicas: u32,
}

impl Default for Options {
    /// Those of `rpl_semi_sync_source_timeout` and `rpl_semi_sync_source_wait_for_replica_count`.
    fn default() -> Self {
        Options { timeout: Time::secs(10), replicas: 1 }
    }
}

impl Strategy for SemiSync {
    const ABOUT: About = About::new(
        "semi-sync",
        "Replicas that the primary waits for, until a timeout, as in MySQL",
    );
    type Options = Options;

    /// More replicas than there are is accepted, as MySQL accepts it.
    fn new(options: Options, _: &Setup) -> Result<Self, Problem> {
        ensure(options.replicas > 0, "replicas", "must be at least 1")?;
        Ok(SemiSync { options, falls_back_at: Time::NEVER, is_new: true })
    }
}

impl Standby for SemiSync {
    fn acknowledge(&mut self, now: Time, replicas: &[Replica]) -> Acknowledgement {
        // A run opens on a cluster that has long settled, so any wait is over by then.
        if std::mem::take(&mut self.is_new) && now == Time::ZERO {
            self.falls_back_at = Time::ZERO;
        }
        let in_time = replicas.iter().filter(|replica| replica.delay * 2 <= self.options.timeout);
        if let Some(awaited) = nearest(in_time, self.options.replicas as usize) {
            self.falls_back_at = Time::NEVER;
            return Acknowledgement::After(awaited);
        }
        self.falls_back_at = self.falls_back_at.min(now + self.options.timeout);
        if now < self.falls_back_at {
            Acknowledgement::Withheld
        } else {
            Acknowledgement::After(Set::EMPTY)
        }
    }

    fn deadline(&self) -> Time {
        self.falls_back_at
    }

    /// Only the freshest replica is sure to have all that was confirmed.
    fn rank(&self, a: &Status, b: &Status) -> Ordering {
        by_freshness(a, b)
    }
}
