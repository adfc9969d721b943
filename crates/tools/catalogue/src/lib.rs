//! What `audit` and `tune` share: the standard faults, what they cost a deployment, and how the
//! steps of a change are shown.
//!
//! A [`Model`] is a deployment as it is simulated. Its [`Cluster`] has a scenario for each distinct
//! primary. A [`RunCache`] plays each [`Fault`] on those, and sums the runs up in a [`Row`].

mod assumed;
mod base;
mod cache;
mod cluster;
mod comparison;
mod cost;
mod effects;
mod fault;
mod fault_scenario;
mod model;
mod passing;
mod profile;
mod row;
mod shared_fault;
mod simulator;
mod steps;
mod swap;

pub use assumed::assumptions_table;
pub use base::BaseScenario;
pub use cache::RunCache;
pub use cluster::Cluster;
pub use comparison::{effects_between, effects_in, write_before_and_after};
pub use cost::{Cost, MAX_RUNS_FOR_RARE, Measure, RunCost};
pub use effects::Effect;
pub use fault::{Failure, Fault, Lengths, Side, fault_names, shown};
pub use fault_scenario::{Case, FaultScenario, applies_before_fault};
pub use model::Model;
pub use row::Row;
pub use shared_fault::{Cases, SharedFault};
pub use simulator::{FaultSimulator, is_hopeless, is_stuck};
pub use steps::{LINES_HEADING, STEPS_HEADING, procedure_json, procedure_lines, write_procedure};
