//! Asks mock servers on loopback.

mod mock;
mod survey;
