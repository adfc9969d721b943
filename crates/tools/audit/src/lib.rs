//! What a standard set of faults costs a deployment of any system, and which changes would help.

mod advice;
mod audit;
mod gate;
mod guesses;
mod libraries;
mod report;
mod years;

pub use audit::{Audit, Effort, Replay};
pub use gate::{BrokenLimit, Limits, MOST_RUNS};
