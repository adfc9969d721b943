//! What every system needs to ask a running cluster about itself: a URL, TLS, and a connection on
//! which nothing can take long or much memory. No error holds a password, or text that a server chose.

#![expect(clippy::disallowed_methods, reason = "timeouts go by the wall clock")]

mod address;
mod environment;
mod failure;
mod stream;
mod tls;

pub use address::Address;
pub use environment::{BadVariable, Environment, variable};
pub use failure::Failure;
pub use stream::{Stream, end_of_round, is_this_machine, resolve, resolve_named};
pub use tls::Tls;
