//! What goes wrong in a run, and when.
//!
//! Every entry of a scenario's faults has a random stream of its own, which nothing else reads.
//! Two runs of one seed therefore meet the same faults, whatever their strategies.

mod in_force;
mod order;
mod orderly;
mod schedule;
mod settings;

pub use order::{Order, Source};
pub use schedule::FaultSchedule;
pub use settings::{CheckedFault, FaultKind, FaultSettings};
