//! One data node's effective settings.

use failsim_cluster::{ClusterSettings, GuardSettings, Persistence};
use failsim_core::Time;
use failsim_standbys::Hot;
use failsim_system::SourceLine;

use crate::secret::Credentials;
use crate::security::Security;
use crate::sourced::{Address, Sourced};
use crate::version::Version;

/// The `replica-priority` of a node that sets none.
pub const STOCK_PRIORITY: u32 = 100;

/// One data node: the primary or a replica.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeConfig {
    /// Its file. Without one it is assumed to have another node's settings, or the defaults.
    pub file: Option<String>,
    /// Its address, if its own file or a Sentinel's shows it.
    pub address: Option<Address>,
    /// The number of its host, from 1.
    pub host: usize,
    /// `replicaof`: whom it follows at start-up.
    pub replica_of: Sourced<Option<Address>>,
    /// `replica-priority`: lower is preferred, and 0 is never promoted.
    pub priority: Sourced<u32>,
    /// `min-replicas-to-write`; zero turns the write guard off.
    pub min_replicas: Sourced<u32>,
    /// `min-replicas-max-lag`; zero turns the write guard off.
    pub max_lag: Sourced<Time>,
    /// The `save` rules in force, with the last line that changed them.
    pub save: Sourced<Vec<SaveRule>>,
    /// `appendonly`.
    pub append_only: Sourced<bool>,
    /// `appendfsync`.
    pub fsync: Sourced<Fsync>,
    /// `repl-timeout`.
    pub link_timeout: Sourced<Time>,
    /// `repl-backlog-size`, in bytes.
    pub backlog: Sourced<u64>,
    /// `repl-diskless-sync`.
    pub diskless_sync: Sourced<bool>,
    /// `repl-diskless-sync-delay`.
    pub diskless_sync_delay: Sourced<Time>,
    /// The hard limit of `client-output-buffer-limit replica`, in bytes. Zero sets none.
    pub buffer_limit: Sourced<u64>,
    /// Its soft limit, with the time for which a queue may stay above that.
    pub soft_buffer_limit: Sourced<(u64, Time)>,
    /// `shutdown-timeout`.
    pub shutdown_timeout: Sourced<Time>,
    /// `shutdown-on-sigterm`.
    pub on_sigterm: Sourced<OnSigterm>,
    /// Lines that bear on a failover, and that the model leaves out.
    pub(crate) unsimulated: Vec<SourceLine>,
    /// Whether a Sentinel's file lists it as a replica.
    pub(crate) is_listed: bool,
    pub(crate) security: Security,
    /// `masteruser` and `masterauth`.
    pub(crate) credentials: Credentials,
}

/// Which steps of an orderly stop a node takes on SIGTERM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnSigterm {
    /// Whether it waits for its replicas. `now` turns that off.
    pub waits: bool,
    /// Whether it saves, given `save` rules. `nosave` turns that off.
    pub saves: bool,
    /// Whether `save` makes it save even without such rules.
    pub saves_without_rules: bool,
}

/// When the append-only file reaches the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fsync {
    /// Before each acknowledgement.
    Always,
    /// Once a second.
    EverySecond,
    /// When the operating system chooses.
    No,
}

impl Fsync {
    /// The time between two syncs. Linux writes dirty pages back after 30 s.
    pub fn interval(self) -> Time {
        Time::secs(match self {
            Self::Always => 0,
            Self::EverySecond => 1,
            Self::No => 30,
        })
    }
}

/// Take a snapshot once both the time and the number of changes have been reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SaveRule {
    /// Seconds since the last snapshot.
    pub seconds: u32,
    /// Writes since the last snapshot.
    pub changes: u32,
}

impl NodeConfig {
    /// What this node loads when it restarts: the append-only file, even where snapshots are on
    /// too.
    pub fn persistence(&self) -> Sourced<Persistence> {
        let (value, line) = match (self.append_only.value, self.save.value.is_empty()) {
            (true, _) => (Persistence::Log, &self.append_only.line),
            (false, false) => (Persistence::Snapshot, &self.save.line),
            (false, true) => (Persistence::None, &self.save.line),
        };
        Sourced { value, line: line.clone() }
    }

    /// The period that the `save` rules give at a steady write rate, or `None` if none ever fires.
    pub fn snapshot_interval(&self, writes_per_second: f64) -> Option<Time> {
        let period = |rule: &SaveRule| {
            let to_fill = match rule.changes {
                0 => 0.0,
                changes => f64::from(changes) / writes_per_second,
            };
            let seconds = to_fill.max(rule.seconds.into());
            let fills = (0.0..f64::INFINITY).contains(&to_fill);
            fills.then(|| Time::secs(1).scaled(seconds).min(Time::LIMIT))
        };
        self.save.value.iter().filter_map(period).min()
    }

    /// How long this node waits, as primary, before it starts a full resync.
    pub fn full_sync_delay(&self) -> Sourced<Time> {
        if self.diskless_sync.value {
            self.diskless_sync_delay.clone()
        } else {
            Sourced { value: Time::ZERO, line: self.diskless_sync.line.clone() }
        }
    }

    /// How long this node waits for its replicas on SIGTERM.
    pub fn shutdown_wait(&self) -> Sourced<Time> {
        if self.on_sigterm.value.waits {
            self.shutdown_timeout.clone()
        } else {
            Sourced { value: Time::ZERO, line: self.on_sigterm.line.clone() }
        }
    }

    /// Another node with the same settings, whose file was not given.
    pub(crate) fn lookalike(&self) -> Self {
        let security = self.security.elsewhere();
        Self { file: None, address: None, is_listed: false, security, ..self.clone() }
    }

    /// The defaults of one server.
    pub(crate) fn defaults_of(version: Version) -> Self {
        let mut node = Self::stock();
        node.backlog.value = version.backlog();
        if version.is_before(7, 0) {
            node.diskless_sync.value = false;
            node.shutdown_timeout.value = Time::ZERO;
        }
        node
    }

    /// The defaults of Redis 7.
    pub(crate) fn stock() -> Self {
        let (guard, replication) = (GuardSettings::default(), Hot::default());
        let save = [(3600, 1), (300, 100), (60, 10_000)];
        Self {
            file: None,
            address: None,
            host: 1,
            replica_of: Sourced::stock(None),
            priority: Sourced::stock(STOCK_PRIORITY),
            min_replicas: Sourced::stock(0),
            max_lag: Sourced::stock(guard.max_lag[0]),
            save: Sourced::stock(
                save.map(|(seconds, changes)| SaveRule { seconds, changes }).into(),
            ),
            append_only: Sourced::stock(false),
            fsync: Sourced::stock(Fsync::EverySecond),
            link_timeout: Sourced::stock(replication.link_timeout),
            backlog: Sourced::stock(replication.backlog.0),
            diskless_sync: Sourced::stock(true),
            diskless_sync_delay: Sourced::stock(replication.full_sync_delay),
            buffer_limit: Sourced::stock(replication.buffer_limit.0),
            soft_buffer_limit: Sourced::stock((
                replication.soft_buffer_limit.0,
                replication.soft_buffer_time,
            )),
            shutdown_timeout: Sourced::stock(ClusterSettings::default().shutdown_timeout),
            on_sigterm: Sourced::stock(OnSigterm {
                waits: true,
                saves: true,
                saves_without_rules: false,
            }),
            unsimulated: Vec::new(),
            is_listed: false,
            security: Security::stock(false),
            credentials: Credentials::default(),
        }
    }
}
