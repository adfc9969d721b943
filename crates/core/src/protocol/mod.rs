//! Electors that are written for one watcher, and all that it takes to run them over the network.

mod connections;
mod context;
mod control;
mod disk;
mod handlers;
mod judge;
mod packet;
mod queue;
mod runner;
mod sandbox;
mod store;
mod subscriptions;
mod timers;
mod transport;

pub use context::Context;
pub use disk::Disk;
pub use handlers::{Protocol, StoreProtocol};
pub use packet::{Connection, Timer};
pub use runner::Runner;
pub use sandbox::{Effects, Sandbox};
pub use store::StoreContext;
