//! Many runs of a scenario: playing them on all cores, summing them up, and comparing settings.

mod axis;
mod column;
mod comparison;
mod grid;
mod histogram;
mod interval;
mod metric;
mod paired;
mod quantity;
mod ranking;
mod sample;
mod statistic;
mod summary;
mod sweep;
mod tally;
mod title;
mod workers;

pub use axis::Axis;
pub use column::{Column, Unit};
pub use comparison::{Cell, Comparison, Difference};
pub use grid::{GridError, GridPoint, grid};
pub use interval::{CONFIDENCE, Interval, Moments};
pub use metric::Metric;
pub use paired::{Change, Paired, clear_changes};
pub use quantity::Quantity;
pub use sample::{Sample, Term};
pub use statistic::{Shift, Statistic};
pub use summary::Summary;
pub use sweep::Sweep;
pub use tally::{Statistics, Tally};
pub use title::Title;
pub use workers::{Seeds, each, in_order};
