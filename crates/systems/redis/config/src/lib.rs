//! Reads Redis and Valkey config files, writes them as a failsim scenario, and gives the steps that
//! change them on a running cluster.
//!
//! ```
//! let deployment = failsim_redis_config::RedisDeployment::stock();
//! assert_eq!(deployment.sentinels[0].quorum.value, 2);
//! assert!(deployment.scenario().contains("down_after = \"30s\""));
//! ```
//!
//! Nothing here prints, runs a script or looks up a host. A quoted line is rebuilt from the words
//! that an allow-list names, so no note, error or `Debug` output holds a password.

mod access;
mod acl_file;
mod age;
mod branches;
mod command;
mod completeness;
mod config;
mod conflict;
mod containers;
mod denials;
mod deployment;
mod directive;
mod distinct;
mod error;
mod file_system;
mod files;
mod foreign;
mod guess;
pub mod hosting;
mod inventory;
mod jinja;
mod limits;
mod loader;
pub mod mapping;
mod masters;
mod member;
mod node;
mod node_file;
mod observed;
mod overlay;
mod placement;
mod printable;
mod procedure;
mod quote;
mod reading;
mod replies;
mod roster;
mod scenario;
mod secret;
mod security;
mod sentinel;
mod sentinel_file;
mod sourced;
mod spread;
mod stand_ins;
mod supervisor;
mod template;
mod values;
mod version;
mod vocabulary;
mod voters;
mod words;
mod zones;

pub use access::Reason;
pub use completeness::FEWEST_SENTINELS;
pub use conflict::{Conflict, ConflictKind};
pub use containers::{has_servers, is_home_made};
pub use deployment::{RedisDeployment, Unknown};
pub use error::{Error, FileError};
pub use member::{Member, Route};
pub use node::{Fsync, NodeConfig, STOCK_PRIORITY, SaveRule};
pub use observed::Observed;
pub use replies::{Neighbour, Transcript, is_reply};
pub use scenario::{DATABASE, STRATEGIES};
pub use sentinel::SentinelConfig;
pub use sourced::{Address, Sourced};
pub use spread::Spread;
pub use version::Version;
pub use vocabulary::is_config;
pub use zones::Zones;
