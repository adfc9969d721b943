//! Asks a running Sentinel, and the peers and nodes that it names, about themselves.
//!
//! This crate only connects. [`failsim_redis_config`] makes sense of the replies, as it does of
//! pasted ones. Every command that is ever sent is in `questions.rs`, and none changes a server. No
//! error holds a password, or any text that a server chose.

mod connection;
mod error;
mod failure;
mod questions;
mod survey;
mod target;

pub use error::Error;
pub use survey::survey;
pub use target::SCHEMES;
