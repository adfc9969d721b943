//! Asks mock servers on loopback.

mod mock;
mod reading;
mod survey;
