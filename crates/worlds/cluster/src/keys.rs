//! The keys of [`Settings`](crate::Settings) that tools change. A list has one value for all
//! processes, or one for each.

use failsim_core::{Key, Time};

use crate::{ClientSettings, Persistence};

/// How long a run goes on after its last fault.
pub const AFTERMATH: Key<Time> = Key::new("aftermath");
/// Those who write.
pub const CLIENTS: Key<Vec<ClientSettings>> = Key::new("clients");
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
/// The priority of each node.
pub const PRIORITIES: Key<Vec<u32>> = Key::new("cluster.priorities");
/// Whether any primary takes each node as a replica.
pub const CAN_FOLLOW: Key<Vec<bool>> = Key::new("cluster.can_follow");
/// What a restart keeps.
pub const PERSISTENCE: Key<Vec<Persistence>> = Key::new("cluster.persistence");
/// The time between a node's own snapshots.
pub const SNAPSHOT_INTERVAL: Key<Time> = Key::new("cluster.snapshot_interval");
/// The bytes of data on a node.
pub const DATA_SIZE: Key<u64> = Key::new("cluster.data_size");
/// How many replicas must be in touch.
pub const MIN_REPLICAS: Key<Vec<usize>> = Key::new("write_guard.min_replicas");
/// How lately each must have been heard from.
pub const MAX_LAG: Key<Vec<Time>> = Key::new("write_guard.max_lag");
