//! How Redis and Valkey replicate, after `src/replication.c` of Redis 7. Comments name the functions
//! that they follow.

use failsim_cluster::{CatchUp, Database, DatabaseKind, Divergence, NodeTimers, Persistence};
use failsim_core::{Resync, Time};

inventory::submit!(DatabaseKind { name: "redis", is_default: true, rules: &Redis });

const SECOND: Time = Time::secs(1);

struct Redis;

impl Database for Redis {
    /// `replicationCron`.
    fn cron_period(&self) -> Time {
        SECOND
    }

    /// `serverCron` at the stock `hz` of 10, which calls `prepareForShutdown` and `isReadyToShutdown`.
    /// The `REPLCONF GETACK` that it sends does not shorten the wait: the answer leaves out the bytes of
    /// that very request, so only the next regular confirmation will do.
    fn tick_period(&self) -> Time {
        Time::millis(100)
    }

    /// `masterTryPartialResynchronization`: a node keeps two replication ids, its own and the one
    /// before. The wait for a full copy is counted in whole seconds, and checked by the cron.
    fn catch_up(
        &self,
        now: Time,
        divergence: Divergence,
        limits: &Resync,
        source: &NodeTimers,
    ) -> CatchUp {
        match (divergence, limits.full_sync_delay) {
            (Divergence::Behind { bytes, forks: ..=1 }, _) if bytes <= limits.backlog => {
                CatchUp::Resume
            }
            (_, Time::ZERO) => CatchUp::Copy { starts: now },
            (_, delay) => CatchUp::Copy {
                starts: source.cron.next(source.seconds.last(now) + delay).max(now),
            },
        }
    }

    /// `syncCommand`: a replica that comes during a diskless copy waits for the next.
    fn copies_in_turn(&self) -> bool {
        true
    }

    /// `refreshGoodSlavesCount`: a replica's lag is the difference of two times in whole seconds, and
    /// it counts until that exceeds the limit.
    fn counts_until(&self, last_heard: Time, max_lag: Time, primary: &NodeTimers) -> Time {
        primary.seconds.last(last_heard) + max_lag + SECOND
    }

    /// A snapshot holds the replication id and offset. An append-only file does not.
    fn remembers_history(&self, persistence: Persistence) -> bool {
        persistence == Persistence::Snapshot
    }
}
