//! The keys of [`Settings`](crate::Settings) that tools change. A list has one value for all
//! processes, or one for each.

use failsim_core::{Key, Selector, Time};

use crate::client_settings::{ClientKind, ClientSettings};
use crate::database::Persistence;
use crate::settings::{RefusalSettings, ZoneSettings};
use crate::supervisor::{HookEnd, Storage};
use crate::workload::Workload;

/// How long a run goes on after its last fault.
pub const AFTERMATH: Key<Time> = Key::new("aftermath");
/// Those who write.
pub const CLIENTS: Key<Vec<ClientSettings>> = Key::new("clients");
/// The kind of the first client, which is the application.
pub const CLIENT_KIND: Key<ClientKind> = Key::new("clients.0.kind");
/// Its name.
pub const CLIENT_NAME: Key<String> = Key::new("clients.0.name");
/// Its host.
pub const CLIENT_HOST: Key<String> = Key::new("clients.0.host");
/// How often it writes.
pub const WRITE_RATE: Key<f64> = Key::new("clients.0.writes_per_second");
/// How long it waits in silence.
pub const CLIENT_TIMEOUT: Key<Time> = Key::new("clients.0.timeout");
/// The time between its questions to the watchers.
pub const CLIENT_REFRESH: Key<Time> = Key::new("clients.0.refresh");
/// What is written, as far as a reconciler looks.
pub const WORKLOAD: Key<Workload> = Key::new("workload");
/// The nodes besides the primary.
pub const REPLICAS: Key<usize> = Key::new("cluster.replicas");
/// All that have a vote.
pub const WATCHERS: Key<usize> = Key::new("cluster.watchers");
/// How many of them are dead throughout.
pub const WATCHERS_DOWN: Key<usize> = Key::new("cluster.watchers_down");
/// The host of each node.
pub const NODE_HOSTS: Key<Vec<String>> = Key::new("cluster.node_hosts");
/// The host of each watcher.
pub const WATCHER_HOSTS: Key<Vec<String>> = Key::new("cluster.watcher_hosts");
/// The zones in which the hosts stand.
pub const ZONES: Key<Vec<ZoneSettings>> = Key::new("zones");
/// The priority of each node.
pub const PRIORITIES: Key<Vec<u32>> = Key::new("cluster.priorities");
/// Whether any primary takes each node as a replica.
pub const CAN_FOLLOW: Key<Vec<bool>> = Key::new("cluster.can_follow");
/// The replicas that single nodes turn away.
pub const REFUSALS: Key<Vec<RefusalSettings>> = Key::new("cluster.refusals");
/// What a restart keeps.
pub const PERSISTENCE: Key<Vec<Persistence>> = Key::new("cluster.persistence");
/// The time between a node's own snapshots.
pub const SNAPSHOT_INTERVAL: Key<Time> = Key::new("cluster.snapshot_interval");
/// How much of a log a power-off can lose.
pub const LOG_SYNC_INTERVAL: Key<Time> = Key::new("cluster.log_sync_interval");
/// Whose rules the nodes follow.
pub const DATABASE: Key<String> = Key::new("cluster.database");
/// The bytes of data on a node.
pub const DATA_SIZE: Key<u64> = Key::new("cluster.data_size");
/// The size of a write in the replication stream, in bytes.
pub const WRITE_SIZE: Key<u64> = Key::new("cluster.write_size");
/// How much of a full copy is made in a second.
pub const SYNC_SPEED: Key<u64> = Key::new("cluster.sync_speed");
/// How much of its data a node loads in a second.
pub const LOAD_SPEED: Key<u64> = Key::new("cluster.load_speed");
/// How much of its data a node saves in a second.
pub const SAVE_SPEED: Key<u64> = Key::new("cluster.save_speed");
/// Whether a node saves a snapshot at all when it shuts down.
pub const SAVE_ON_SHUTDOWN: Key<bool> = Key::new("cluster.save_on_shutdown");
/// Whether a node with a log saves a snapshot too when it shuts down.
pub const SNAPSHOT_BESIDE_LOG: Key<bool> = Key::new("cluster.snapshot_beside_log");
/// How long a node that shuts down waits for its replicas.
pub const SHUTDOWN_TIMEOUT: Key<Time> = Key::new("cluster.shutdown_timeout");
/// How long a node takes to load its data, in place of what its speed gives.
pub const LOAD_TIME: Key<Vec<Time>> = Key::new("cluster.load_time");
/// The same for the save of a shutdown.
pub const SAVE_TIME: Key<Vec<Time>> = Key::new("cluster.save_time");
/// How long a node's disk keeps its files.
pub const STORAGE: Key<Storage> = Key::new("supervisor.storage");
/// Whether a process that crashes is started again.
pub const RESTARTS: Key<bool> = Key::new("supervisor.restarts");
/// Whom a node follows when it starts again.
pub const FOLLOWS: Key<Selector> = Key::new("supervisor.follows");
/// How long a node may take to shut down.
pub const GRACE_PERIOD: Key<Time> = Key::new("supervisor.grace_period");
/// For how long the stop hook has the primary hold writes.
pub const HOOK_PAUSE: Key<Time> = Key::new("supervisor.stop_hook.pause_writes");
/// What the stop hook waits for.
pub const HOOK_END: Key<HookEnd> = Key::new("supervisor.stop_hook.until");
/// How long it waits at most.
pub const HOOK_TIMEOUT: Key<Time> = Key::new("supervisor.stop_hook.timeout");
/// How many replicas must be in touch.
pub const MIN_REPLICAS: Key<Vec<usize>> = Key::new("write_guard.min_replicas");
/// How lately each must have been heard from.
pub const MAX_LAG: Key<Vec<Time>> = Key::new("write_guard.max_lag");
