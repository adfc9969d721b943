//! Searches seeded random schedules of faults for a broken property, and shrinks what it finds.

mod aim;
mod check;
mod corpus;
mod coverage;
mod determinism;
mod error;
mod fault;
mod generate;
mod leases;
mod panics;
mod play;
mod property;
mod record;
mod replay;
mod report;
mod schedule;
mod search;
mod shrink;
mod story;

pub use check::{Check, DEFAULT_MAX_DRIFT, DEFAULT_SCHEDULES, small_cluster};
pub use determinism::Divergence;
pub use error::Error;
pub use fault::FaultChoice;
pub use leases::{drift_in_words, excess_drift, first_overlap, standing_drift};
pub use panics::{Panic, catch_panic};
pub use property::{Breach, Property};
pub use replay::Replay;
pub use search::Findings;
pub use shrink::Counterexample;
