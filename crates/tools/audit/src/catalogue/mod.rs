//! The faults that `audit` and `tune` play, the one rule for "never", and what the faults cost.
//!
//! All of it works on scenarios, and knows nothing of config files.

mod cluster;
mod cost;
mod effects;
mod faults;
mod player;
mod row;
mod trials;

pub use cluster::{Case, Cluster};
pub(crate) use cluster::{PER_NODE, all, greatest};
pub(crate) use cost::{Badness, Cost, Harm, MOST_TELLING_RUNS};
pub(crate) use effects::Effect;
pub(crate) use faults::shown;
pub use faults::{FAULT_NAMES, Fault, Lengths, Side, Strike};
pub use player::{Player, is_hopeless};
pub use row::{Row, write_before_and_after};
pub use trials::Trials;
