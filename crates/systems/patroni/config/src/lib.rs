//! Reads the files that describe a Patroni cluster, and gives the values that Patroni would use.
//!
//! Each form of input is first turned into [`Documents`]: what Patroni itself would be given.
//! [`Cluster::of`] applies Patroni's rules to those, and [`Cluster::scenario`] writes the result.
//! The rules follow `config.py`, `global_config.py`, `tags.py` and `watchdog/base.py` of Patroni 4.1.

mod address;
mod cluster;
mod containers;
mod documents;
mod environment;
mod files;
mod haproxy;
mod misplaced;
mod node;
mod notes;
mod placeholder;
mod postgres;
mod python;
mod reader;
mod reading;
mod route;
mod scenario;
mod settings;
mod store;
mod version;
mod yaml;

pub use cluster::{Cluster, Hosts, Origin, Platform, SERVICE_HOST, Supervisor, Unknown};
pub use containers::{has_nodes, is_home_made};
pub use documents::{Documents, Member, NodeDocuments};
pub use environment::Environment;
pub use failsim_platform::Error;
pub use files::recognises;
pub use node::{NodeConfig, Tags, Watchdog, WatchdogMode};
pub use postgres::Postgres;
pub use reader::source_line;
pub use reading::read;
pub use route::Route;
pub use settings::Settings;
pub use store::{Store, StoreKind};
pub use version::Version;
pub use yaml::{Data, Yaml};
