//! The rules of PostgreSQL's streaming replication, with stock settings and replication slots.

use failsim_cluster::{CatchUp, Database, DatabaseKind, Divergence, NodeTimers};
use failsim_core::{PeriodicTimer, Resync, Time};

/// What `cluster.database` calls it.
pub const NAME: &str = "postgresql";

/// `wal_retrieve_retry_interval`.
const RETRY_INTERVAL: Time = Time::secs(5);
/// An estimate for real disks. With its data in memory, a server starts in a tenth of this.
const START_TIME: Time = Time::millis(300);

inventory::submit!(DatabaseKind { name: NAME, is_default: false, rules: &Postgres });

struct Postgres;

impl Database for Postgres {
    /// `WaitForWALToBecomeAvailable` in `xlogrecovery.c`.
    fn next_attempt(&self, now: Time, failed_at: Time, _: &NodeTimers) -> Time {
        PeriodicTimer { period: RETRY_INTERVAL, phase: failed_at }
            .next(now.max(failed_at + RETRY_INTERVAL))
    }

    fn cascades_without_source(&self) -> bool {
        true
    }

    /// A commit returns only once it is on disk.
    fn log_sync_interval(&self, _: Time) -> Time {
        Time::ZERO
    }

    /// A fast shutdown waits for each standby until `wal_sender_timeout` drops it.
    fn shutdown_timeout(&self, _: Time) -> Time {
        Time::NEVER
    }

    /// It reads pages as they are needed, and has no WAL to replay.
    fn clean_start_time(&self) -> Option<Time> {
        Some(START_TIME)
    }

    /// A slot keeps on disk whatever its standby lacks.
    fn buffers_in_memory(&self) -> bool {
        false
    }

    /// A standby follows any number of timelines, but only forwards.
    fn catch_up(&self, now: Time, divergence: Divergence, _: &Resync, _: &NodeTimers) -> CatchUp {
        match divergence {
            Divergence::Behind { .. } => CatchUp::Resume,
            Divergence::Empty => CatchUp::Copy { starts: now },
            Divergence::Diverged | Divergence::Unknown => CatchUp::Refuse,
        }
    }
}
