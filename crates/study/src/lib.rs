//! Many runs of a scenario: playing them on all cores, and summing them up.

mod metric;
mod summary;
mod workers;

pub use metric::{Metric, Unit};
pub use summary::{Statistics, Summary};
pub use workers::{Seeds, each, in_order};
