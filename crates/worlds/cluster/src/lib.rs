//! The world of real nodes: hosts, replication, clients, and watchers that probe over a network.

pub mod keys;

pub use failsim_core::{
    ClientKind, ClientSettings, ClockSettings, ClusterPlan, ClusterSettings, GuardSettings,
    NodeSettings, Persistence, RefusalSettings, Script, Settings, Workload,
};
