//! Searches seeded random schedules of faults for a broken property, and shrinks what it finds.

mod check;
mod fault;
mod generate;
mod property;
mod report;
mod schedule;
mod search;
mod shrink;
mod story;

pub use check::{Check, DEFAULT_SCHEDULES, small_cluster};
pub use fault::FaultChoice;
pub use property::{Breach, Property};
pub use search::Findings;
pub use shrink::Counterexample;
