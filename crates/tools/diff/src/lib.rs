//! What a change of settings does: two deployments or scenarios, on the very same faults and seeds.
//!
//! A [`Diff`] has a comparison for each cluster that both [`Side`]s have. A comparison plays
//! trials, each of which is one fault on both sides, and keeps the figures that clearly moved.

mod comparison;
mod diff;
mod error;
mod figure;
mod guesses;
mod judge;
mod movement;
mod problems;
mod report;
mod runs;
mod settings;
mod spares;
mod trial;
mod workload;
mod years;

pub use comparison::Options;
pub use diff::{Diff, Side};
pub use error::Error;
