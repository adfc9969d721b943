//! Reads Redis and Valkey config files and turns them into a failsim scenario.
//!
//! ```
//! let deployment = failsim_redis::Deployment::stock();
//! assert_eq!(deployment.sentinels[0].quorum.value, 2);
//! assert!(deployment.scenario().contains("down_after = \"30s\""));
//! ```
//!
//! Nothing here prints, runs a script or looks up a host. A [`Line`] is rebuilt from the words
//! that an allow-list names, so no note, error or `Debug` output holds a password.

mod config_line;
mod conflict;
mod cross_checks;
mod deployment;
mod directive;
mod document;
mod error;
mod foreign;
mod line;
mod listener;
mod loader;
mod node;
mod node_file;
mod placement;
mod quote;
mod renames;
mod roster;
mod scenario;
mod secret;
mod sentinel;
mod sentinel_file;
mod setting;
mod template;
mod values;
mod vocabulary;
mod voters;
mod words;

pub use config_line::TIME_UNITS;
pub use conflict::{Conflict, ConflictKind, Edit};
pub use deployment::{Deployment, Unknown};
pub use error::{Cause, Error};
pub use line::{Line, Note, Severity};
pub use node::{Fsync, Node, Persistence, SaveRule};
pub use sentinel::Sentinel;
pub use setting::{Address, Setting};
pub use vocabulary::is_config;
