//! Plays a scenario on real servers, and judges the model's prediction by them.
//!
//! This crate names no system. A system implements [`Rig`] and submits a [`RigRegistration`], and
//! the scenario's elector chooses among those.
//!
//! [`Drill::new`] refuses what cannot be played for real. [`Drill::play`] gives each trial to a
//! process of its own, which is this program again: its command line must hand whatever follows
//! [`HELPER_WORDS`] to [`run_helper`].

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only trials use much of it"))]

mod addresses;
mod books;
mod drill;
mod error;
mod fitting;
mod limits;
mod log;
mod metrics;
mod playable;
mod prediction;
mod program;
mod progress;
mod random;
mod record;
mod refusals;
mod report;
mod resolution;
mod rig;
mod roles;
mod scenario;
mod testbed;
#[cfg(test)]
mod tests;
mod timings;
#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
mod trials;
mod warm_up;

pub use addresses::Addresses;
pub use async_trait::async_trait;
pub use drill::{AssumedValues, Drill};
pub use error::{Error, TrialError};
pub use limits::{MAX_JOBS, MAX_TRIALS};
pub use log::{Log, LogLine};
pub use prediction::{Agreement, JudgedMetric, Prediction};
pub use program::{HELPER_WORDS, ServerProgram};
pub use progress::{Progress, Trial};
pub use refusals::Refusals;
pub use report::DrillReport;
pub use resolution::JITTER;
pub use rig::{Rig, RigRegistration, ServerConnection, StoredData, WriteReply};
pub use roles::{Demotion, Promotion, RoleChanges};
pub use testbed::Testbed;
pub use timings::Timings;
pub use trials::run_helper;
pub use warm_up::WarmUp;
