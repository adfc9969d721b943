//! The world of real nodes: hosts, replication, clients, and watchers that probe over a network.
//!
//! It has the mechanisms that all databases share. The rules in which they differ come from a
//! [`Database`], and those of replication and takeover from the scenario's standby.

mod admission;
mod backoff;
mod books;
mod chance;
mod client;
mod client_settings;
mod congestion;
mod data_plane;
mod database;
mod feed;
mod guard;
mod handover;
mod history;
mod inflow;
pub mod keys;
mod leases;
mod lengths;
mod link;
mod losses;
mod narration;
mod node;
mod orders;
mod output_buffer;
mod placement;
mod plan;
mod prober;
mod purpose;
mod refusal;
mod rejoin;
mod replication;
mod script;
mod settings;
mod shutdown;
mod skipping;
mod span;
mod stop_hook;
mod stream;
mod supervision;
mod supervisor;
mod takeover;
mod versions;
mod watchers;
mod workload;
mod world;

pub use backoff::{Backoff, Growth};
pub use client_settings::{ClientKind, ClientSettings, Listens, Lookup, LookupOrder, Resend};
pub use database::{CatchUp, Database, DatabaseKind, Divergence, NodeTimers, Persistence};
pub use lengths::Lengths;
pub use plan::{ClusterPlan, NodeSettings};
pub use script::Script;
pub use settings::{
    ClockSettings, ClusterSettings, GuardSettings, RefusalSettings, Settings, ZoneSettings,
};
pub use supervisor::{HookEnd, StopHookSettings, Storage, SupervisorSettings};
pub use workload::Workload;
