//! Whether each process can reach each other one, log in, and use the commands that it needs.
//!
//! Whatever stands in the way of one process calling another is a [`Barrier`]. `network` and
//! `login` find them, and `effects` works out what a simulation must deny because of them.

mod barrier;
mod effects;
pub(crate) mod login;
mod network;

pub(crate) use barrier::Barrier;
pub use barrier::Reason;
pub(crate) use effects::Access;
