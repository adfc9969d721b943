//! Asks a running Patroni, and the members that it names, about themselves.
//!
//! Every request is a GET of `/cluster`, `/config` or `/patroni`. No proxy is used and no redirect
//! is followed. No error holds a password, or any text that a server chose.

mod error;
mod http;
mod reading;
mod survey;

pub use error::Error;
pub use reading::read;
pub use survey::{Replies, SCHEMES, survey};
