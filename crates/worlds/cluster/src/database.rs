//! The rules in which databases differ: how a replica catches up, which replicas the write guard
//! counts, and what a restart keeps.

use failsim_core::{PeriodicTimer, Problem, Resync, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One product's rules for its nodes. Each default is the simplest rule that could work, so a
/// product overrides only what it does differently.
#[expect(unused_variables, reason = "the simplest rules need few of the facts")]
pub trait Database: Sync {
    /// The period of a node's background task. A replica reconnects and confirms writes to the write
    /// guard only when that runs, and so does a primary count its replicas. Zero means at once.
    fn cron_period(&self) -> Time {
        Time::ZERO
    }

    /// How often a node looks whether it is to shut down, and whether its replicas let it. It must be
    /// above zero.
    fn tick_period(&self) -> Time {
        Time::millis(10)
    }

    /// When a replica that its source turned away at `failed_at` next tries to connect.
    fn next_attempt(&self, now: Time, failed_at: Time, replica: &NodeTimers) -> Time {
        replica.cron.next(now)
    }

    /// Whether a replica serves others while it has no link to a source of its own.
    fn cascades_without_source(&self) -> bool {
        false
    }

    /// How often a node syncs its log to disk, if the scenario asks for the `usual` interval.
    fn log_sync_interval(&self, usual: Time) -> Time {
        usual
    }

    /// How long a node that shuts down waits for its replicas, if the scenario asks for the `usual` time.
    fn shutdown_timeout(&self, usual: Time) -> Time {
        usual
    }

    /// How long a node takes to start after an orderly stop, unless it first reads all its data.
    /// A start after a crash takes as long, unless the scenario gives a `load_time`.
    fn clean_start_time(&self) -> Option<Time> {
        None
    }

    /// Whether a primary keeps a slow replica's writes in memory, and so limits them.
    fn buffers_in_memory(&self) -> bool {
        true
    }

    /// How a replica that has just connected gets its source's data.
    fn catch_up(
        &self,
        now: Time,
        divergence: Divergence,
        limits: &Resync,
        source: &NodeTimers,
    ) -> CatchUp {
        match divergence {
            Divergence::Behind { bytes, .. } if bytes <= limits.backlog => CatchUp::Resume,
            _ => CatchUp::Copy { starts: now + limits.full_sync_delay },
        }
    }

    /// Whether a node makes one full copy at a time, for all the replicas that have waited for it.
    fn copies_in_turn(&self) -> bool {
        false
    }

    /// From when a primary's write guard no longer counts a replica that it `last_heard` from.
    fn counts_until(&self, last_heard: Time, max_lag: Time, primary: &NodeTimers) -> Time {
        last_heard + max_lag
    }

    /// Whether a node that restarts can tell whose history the data on its disk belongs to.
    fn remembers_history(&self, persistence: Persistence) -> bool {
        persistence != Persistence::None
    }
}

/// How a replica's data differs from that of its source, the node that it follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// It has no data.
    Empty,
    /// It only lacks some writes.
    Behind {
        /// Their size.
        bytes: u64,
        /// How many promotions and restarts of a primary lie between its data and the source's.
        forks: usize,
    },
    /// It has writes that the source lacks.
    Diverged,
    /// A restart has made one of the two forget whose history it holds.
    Unknown,
}

/// How a replica catches up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatchUp {
    /// It is sent the writes that it lacks.
    Resume,
    /// It gets a full copy, which replaces its data.
    Copy {
        /// When the source begins to send it.
        starts: Time,
    },
    /// It is turned away, until its watcher rewinds or wipes it.
    Refuse,
}

/// A node's periodic timers, each at its own random phase.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeTimers {
    /// Its background task.
    pub cron: PeriodicTimer,
    /// The whole seconds of its wall clock.
    pub seconds: PeriodicTimer,
}

impl NodeTimers {
    /// The quicker timer on whose ticks the background task runs.
    pub(crate) fn tick(&self, database: &dyn Database) -> PeriodicTimer {
        PeriodicTimer { period: database.tick_period(), ..self.cron }
    }
}

/// What a node finds on its disk after a crash.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Persistence {
    /// Nothing.
    None,
    /// Its last snapshot.
    Snapshot,
    /// A log of its writes.
    Log,
}

/// A database that `cluster.database` can name. Hand one to `inventory::submit!`.
pub struct DatabaseKind {
    /// Its name.
    pub name: &'static str,
    /// Whether a scenario that names no database gets this one.
    pub is_default: bool,
    /// Its rules.
    pub rules: &'static dyn Database,
}

inventory::collect!(DatabaseKind);
inventory::submit!(DatabaseKind { name: "ideal", is_default: false, rules: &Ideal });

/// Every default rule: it adds no wait of its own to those that the scenario sets, and forgets no history.
struct Ideal;

impl Database for Ideal {}

impl DatabaseKind {
    /// All that are linked, by name.
    pub fn all() -> Vec<&'static DatabaseKind> {
        let mut kinds: Vec<_> = inventory::iter::<DatabaseKind>.into_iter().collect();
        kinds.sort_by_key(|kind| kind.name);
        kinds
    }

    /// The one of this name, or else the default.
    pub(crate) fn find(name: Option<&str>) -> Result<&'static DatabaseKind, Problem> {
        let kinds = DatabaseKind::all();
        let is_meant = |kind: &DatabaseKind| {
            name.map_or(kind.is_default, |name| kind.name.eq_ignore_ascii_case(name.trim()))
        };
        match kinds.iter().filter(|kind| is_meant(kind)).collect::<Vec<_>>()[..] {
            [kind] => Ok(kind),
            [] => Err(Problem::unknown(
                "database",
                name.unwrap_or("default"),
                kinds.iter().map(|kind| kind.name),
            )),
            _ => Err(Problem::new(
                "two crates register this database; rename one, or make only one the default",
            )),
        }
    }
}
