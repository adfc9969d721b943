//! The keys of a scenario that describe a cluster of real nodes.

use bytesize::ByteSize;
use failsim_core::{
    About, Distribution, FaultSettings, Layout, MAX_MEMBERS, Problem, Size, Time, ensure,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::client_settings::ClientSettings;
use crate::database::{DatabaseKind, Persistence};
use crate::supervisor::SupervisorSettings;
use crate::workload::Workload;

/// More members would only slow a store down.
pub(crate) const MAX_STORES: usize = 15;

/// The cluster world's keys of a scenario, with their defaults.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The nodes and watchers.
    #[serde(default)]
    pub cluster: ClusterSettings,
    /// Whatever starts and stops the nodes.
    #[serde(default)]
    pub supervisor: SupervisorSettings,
    /// Makes a primary refuse writes while too few replicas are in touch.
    #[serde(default)]
    pub write_guard: GuardSettings,
    /// What is written, as far as a reconciler looks.
    #[serde(default)]
    pub workload: Workload,
    /// The zones in which the hosts stand.
    #[serde(default)]
    pub zones: Vec<ZoneSettings>,
    /// The hosts whose clocks are off.
    #[serde(default)]
    pub clocks: Vec<ClockSettings>,
    /// Ends a run this long after the last fault has begun or ended.
    pub aftermath: Option<Time>,
    /// False plays every probe and heartbeat. That takes longer, and leaves the results as they are
    /// but for `messages`.
    #[serde(default = "yes")]
    pub skip_quiet_time: bool,
    /// Those who write. By default one following client.
    #[schemars(length(min = 1, max = MAX_MEMBERS))]
    #[serde(default = "one_client")]
    pub clients: Vec<ClientSettings>,
    /// What goes wrong, and when.
    #[serde(default)]
    pub faults: Vec<FaultSettings>,
}

impl Settings {
    /// How fast all clients together write.
    pub fn writes_per_second(&self) -> f64 {
        self.clients.iter().map(|client| client.writes_per_second).sum()
    }
}

fn yes() -> bool {
    true
}

fn one_client() -> Vec<ClientSettings> {
    vec![ClientSettings::default()]
}

/// The nodes and watchers.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    /// The nodes besides the primary.
    #[schemars(range(max = MAX_MEMBERS - 1))]
    pub replicas: usize,
    /// All that have a vote. Under an elector that supervises, by default one for each node.
    #[schemars(range(min = 1, max = MAX_MEMBERS))]
    pub watchers: usize,
    /// How many of them, the last, are dead throughout.
    pub watchers_down: usize,
    /// A host for each node. By default node-k is on host-k.
    pub node_hosts: Option<Vec<String>>,
    /// A host for each watcher. By default watcher-k is on host-k, or with the node that it supervises.
    pub watcher_hosts: Option<Vec<String>>,
    /// A host for each member of the store. `store-1` leads at the start. By default an elector that
    /// needs a store gets three members, on host-1 to host-3.
    #[schemars(length(max = MAX_STORES))]
    pub store_hosts: Option<Vec<String>>,
    /// One per node. Lower is preferred, and 0 is never promoted. By default 100.
    pub priorities: Option<Vec<u32>>,
    /// False if every primary turns the node away. One value, or one per node.
    pub can_follow: Vec<bool>,
    /// The replicas that single nodes turn away when they are the primary.
    pub refusals: Vec<RefusalSettings>,
    /// What a restart keeps. One value, or one per node.
    pub persistence: Vec<Persistence>,
    /// The time between a node's own snapshots.
    pub snapshot_interval: Time,
    /// How much of a log a power-off can lose.
    pub log_sync_interval: Time,
    /// The size of the data.
    #[schemars(with = "Size", extend("default" = "1MB"))]
    pub data_size: ByteSize,
    /// The size of a write in the replication stream.
    #[schemars(with = "Size")]
    pub write_size: ByteSize,
    /// How much of a full copy is made in a second.
    #[schemars(with = "Size", extend("default" = "100MB"))]
    pub sync_speed: ByteSize,
    /// How much of its data a node loads in a second, after a restart or a full copy.
    #[schemars(with = "Size", extend("default" = "250MB"))]
    pub load_speed: ByteSize,
    /// How much of its data a node saves in a second when it shuts down.
    #[schemars(with = "Size", extend("default" = "100MB"))]
    pub save_speed: ByteSize,
    /// How long a load takes, or a list to draw from. By default `data_size` at `load_speed`, if the database reads its data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub load_time: Vec<Distribution>,
    /// How long that save takes, or a list to draw from. By default `data_size` at `save_speed`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub save_time: Vec<Distribution>,
    /// Whether a node saves a snapshot at all when it shuts down.
    pub save_on_shutdown: bool,
    /// Whether a node with a log saves a snapshot too when it shuts down. By default it does if
    /// `save_time` is given.
    pub snapshot_beside_log: Option<bool>,
    /// How long a node that shuts down waits for its replicas.
    pub shutdown_timeout: Time,
    /// Whose rules the nodes follow when they catch up, guard writes and restart.
    #[schemars(extend("enum" = DatabaseKind::all().iter().map(|kind| kind.name).collect::<Vec<_>>()))]
    pub database: Option<String>,
}

impl ClusterSettings {
    /// Fills in the defaults that depend on the elector.
    pub(crate) fn fit(&mut self, elector: &About, states_watchers: bool) -> Result<(), Problem> {
        self.database = self.database.take().or(elector.database.map(String::from));
        if elector.needs_store {
            let hosts = self.store_hosts.get_or_insert_with(|| Layout::numbered_hosts(3));
            ensure(!hosts.is_empty(), "cluster.store_hosts", "name at least one host here")?;
        }
        if !elector.supervises {
            return Ok(());
        }
        let nodes = self.replicas + 1;
        if !states_watchers {
            self.watchers = nodes;
        }
        if self.watchers == nodes {
            self.watcher_hosts = self.watcher_hosts.take().or_else(|| self.node_hosts.clone());
        }
        let name = elector.name;
        let remedy = format!("under `{name}` each node needs a watcher; give at least {nodes}");
        ensure(self.watchers >= nodes, "cluster.watchers", remedy)
    }

    /// `snapshot_beside_log`, or its default.
    pub fn saves_beside_log(&self) -> bool {
        self.snapshot_beside_log.unwrap_or(!self.save_time.is_empty())
    }
}

impl Default for ClusterSettings {
    fn default() -> Self {
        ClusterSettings {
            replicas: 2,
            watchers: 3,
            watchers_down: 0,
            node_hosts: None,
            watcher_hosts: None,
            store_hosts: None,
            priorities: None,
            can_follow: vec![true],
            refusals: Vec::new(),
            persistence: vec![Persistence::Log],
            snapshot_interval: Time::secs(60),
            log_sync_interval: Time::secs(1),
            data_size: ByteSize::mb(1),
            write_size: ByteSize::b(100),
            sync_speed: ByteSize::mb(100),
            load_speed: ByteSize::mb(250),
            save_speed: ByteSize::mb(100),
            load_time: Vec::new(),
            save_time: Vec::new(),
            save_on_shutdown: true,
            snapshot_beside_log: None,
            shutdown_timeout: Time::secs(10),
            database: None,
        }
    }
}

/// The replicas that one node turns away.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RefusalSettings {
    /// The node that refuses.
    pub by: String,
    /// The nodes that it refuses.
    pub replicas: Vec<String>,
}

/// Makes a primary refuse writes while too few replicas are in touch.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GuardSettings {
    /// How many replicas must be in touch. One value, or one per node.
    pub min_replicas: Vec<usize>,
    /// How lately each must have been heard from. One value, or one per node.
    pub max_lag: Vec<Time>,
}

impl Default for GuardSettings {
    fn default() -> Self {
        GuardSettings { min_replicas: vec![0], max_lag: vec![Time::secs(10)] }
    }
}

/// Hosts that are near one another, and can fail together.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZoneSettings {
    /// What faults and links call it.
    pub name: String,
    /// The hosts that stand in it.
    pub hosts: Vec<String>,
}

/// A host whose clocks are off.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClockSettings {
    /// The host, or a zone for all of its hosts.
    pub host: String,
    /// How far its wall clock is ahead.
    pub ahead: Option<Time>,
    /// How far its wall clock is behind.
    pub behind: Option<Time>,
    /// How much too fast its timers run: 0.01 is 1% fast, and -0.01 is 1% slow.
    pub drift: Option<f64>,
}

/// Refuses a list at `key` unless it has one entry for each of `count` processes.
pub(crate) fn check_count(
    given: usize,
    count: usize,
    what: &str,
    key: &str,
) -> Result<(), Problem> {
    ensure(given == count, key, format!("lists {given}; give one per {what}, {count} in all"))
}
