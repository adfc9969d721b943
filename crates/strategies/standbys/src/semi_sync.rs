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
    /// None until it first lacks replicas.
    mode: Option<&'static str>,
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
        Ok(SemiSync { options, falls_back_at: Time::NEVER, is_new: true, mode: None })
    }

    fn warning(Options { replicas, .. }: Options, setup: &Setup) -> Option<String> {
        let existing = setup.nodes.checked_sub(1)?;
        (replicas as usize > existing).then(|| {
            format!(
                "`semi-sync` waits for more replicas than exist, {replicas} against {existing}, so it \
                 always times out and replicates asynchronously. Lower standby.replicas."
            )
        })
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
            self.mode = self.mode.and(Some("has enough replicas confirming its writes"));
            return Acknowledgement::After(awaited);
        }
        self.falls_back_at = self.falls_back_at.min(now + self.options.timeout);
        if now < self.falls_back_at {
            self.mode = Some("lacks confirmations, and waits for them until semi-sync's timeout");
            Acknowledgement::Withheld
        } else {
            self.mode = Some("has timed out, and falls back to asynchronous replication");
            Acknowledgement::After(Set::EMPTY)
        }
    }

    fn deadline(&self) -> Time {
        self.falls_back_at
    }

    fn mode(&self) -> Option<&'static str> {
        self.mode
    }

    /// Only the freshest replica is sure to have all that was confirmed.
    fn rank(&self, a: &Status, b: &Status) -> Ordering {
        by_freshness(a, b)
    }
}
