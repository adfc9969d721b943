//! Reads Redis and Valkey config files and turns them into a failsim scenario.
//!
//! ```
//! let deployment = failsim_redis_config::Deployment::stock();
//! assert_eq!(deployment.sentinels[0].quorum.value, 2);
//! assert!(deployment.scenario().contains("down_after = \"30s\""));
//! ```
//!
//! Nothing here prints, runs a script or looks up a host. A [`Line`] is rebuilt from the words
//! that an allow-list names, so no note, error or `Debug` output holds a password.

mod access;
mod acl_file;
mod conflict;
mod denials;
mod deployment;
mod directive;
mod document;
mod error;
mod files;
mod foreign;
mod guess;
mod line;
mod loader;
pub mod mapping;
mod member;
mod node;
mod node_file;
mod overlay;
mod placement;
mod procedure;
mod quote;
mod roster;
mod scenario;
mod secret;
mod sentinel;
mod sentinel_file;
mod setting;
mod stand_ins;
mod template;
mod values;
mod vocabulary;
mod voters;
mod words;

pub use access::{Reason, Route};
pub use conflict::{Conflict, ConflictKind};
pub use deployment::Deployment;
pub use error::{Cause, Error};
pub use guess::{Guess, Unknown};
pub use line::{Line, Note, Severity};
pub use member::Member;
pub use node::{Fsync, Node, Persistence, SaveRule};
pub use procedure::{Action, Edit, Expected, Procedure, Step, settable_keys, time_units};
pub use scenario::assumed;
pub use sentinel::Sentinel;
pub use setting::{Address, Setting};
pub use vocabulary::is_config;
