//! One data node's effective settings.

use std::time::Duration;

use crate::access::Security;
use crate::line::Line;
use crate::secret::Credentials;
use crate::setting::{Address, Setting};

/// One data node: the primary or a replica.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Its file. Without one it is assumed to have another node's settings, or the defaults.
    pub file: Option<String>,
    /// Its address, if its own file or a Sentinel's shows it.
    pub address: Option<Address>,
    /// The number of its host, from 1.
    pub host: usize,
    /// `replicaof`: whom it follows at start-up.
    pub replica_of: Setting<Option<Address>>,
    /// `replica-priority`: lower is preferred, and 0 is never promoted.
    pub priority: Setting<u32>,
    /// `min-replicas-to-write`; zero turns the write guard off.
    pub min_replicas: Setting<u32>,
    /// `min-replicas-max-lag`; zero turns the write guard off.
    pub max_lag: Setting<Duration>,
    /// The `save` rules in force, with the last line that changed them.
    pub save: Setting<Vec<SaveRule>>,
    /// `appendonly`.
    pub append_only: Setting<bool>,
    /// `appendfsync`.
    pub fsync: Setting<Fsync>,
    /// `repl-timeout`.
    pub link_timeout: Setting<Duration>,
    /// `repl-backlog-size`, in bytes.
    pub backlog: Setting<u64>,
    /// `repl-diskless-sync`.
    pub diskless_sync: Setting<bool>,
    /// `repl-diskless-sync-delay`.
    pub diskless_sync_delay: Setting<Duration>,
    /// Lines that bear on a failover, and that the model leaves out.
    pub(crate) unsimulated: Vec<Line>,
    /// Whether a Sentinel's file lists it as a replica.
    pub(crate) is_listed: bool,
    pub(crate) security: Security,
    /// `masteruser` and `masterauth`.
    pub(crate) credentials: Credentials,
}

/// What a restart loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    /// Nothing.
    None,
    /// The last RDB snapshot.
    Snapshot,
    /// The append-only file, even where snapshots are also on.
    Log,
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
    pub fn interval(self) -> Duration {
        Duration::from_secs(match self {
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

impl Node {
    /// What this node loads when it restarts.
    pub fn persistence(&self) -> Setting<Persistence> {
        let (value, line) = match (self.append_only.value, self.save.value.is_empty()) {
            (true, _) => (Persistence::Log, &self.append_only.line),
            (false, false) => (Persistence::Snapshot, &self.save.line),
            (false, true) => (Persistence::None, &self.save.line),
        };
        Setting { value, line: line.clone() }
    }

    /// The period that the `save` rules give at a steady write rate, or `None` if none ever fires.
    pub fn snapshot_interval(&self, writes_per_second: f64) -> Option<Duration> {
        let period = |rule: &SaveRule| {
            let to_fill = match rule.changes {
                0 => 0.0,
                changes => f64::from(changes) / writes_per_second,
            };
            let to_fill = Duration::try_from_secs_f64(to_fill).ok()?;
            Some(to_fill.max(Duration::from_secs(rule.seconds.into())))
        };
        self.save.value.iter().filter_map(period).min()
    }

    /// How long this node waits, as primary, before it starts a full resync.
    pub fn full_sync_delay(&self) -> Setting<Duration> {
        if self.diskless_sync.value {
            self.diskless_sync_delay.clone()
        } else {
            Setting { value: Duration::ZERO, line: self.diskless_sync.line.clone() }
        }
    }

    /// Another node with the same settings, whose file was not given.
    pub(crate) fn lookalike(&self) -> Self {
        let security = self.security.elsewhere();
        Self { file: None, address: None, is_listed: false, security, ..self.clone() }
    }

    /// The defaults of Redis 7.
    pub(crate) fn stock() -> Self {
        let seconds = |seconds| Setting::stock(Duration::from_secs(seconds));
        let save = [(3600, 1), (300, 100), (60, 10_000)];
        Self {
            file: None,
            address: None,
            host: 1,
            replica_of: Setting::stock(None),
            priority: Setting::stock(100),
            min_replicas: Setting::stock(0),
            max_lag: seconds(10),
            save: Setting::stock(
                save.map(|(seconds, changes)| SaveRule { seconds, changes }).into(),
            ),
            append_only: Setting::stock(false),
            fsync: Setting::stock(Fsync::EverySecond),
            link_timeout: seconds(60),
            backlog: Setting::stock(1 << 20),
            diskless_sync: Setting::stock(true),
            diskless_sync_delay: seconds(5),
            unsimulated: Vec::new(),
            is_listed: false,
            security: Security::stock(false),
            credentials: Credentials::default(),
        }
    }
}
