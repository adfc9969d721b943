//! The one model of a year, which `audit`, `tune` and `diff` share.
//!
//! [`Rates`] say how often each [`Event`] comes. Events are rare enough not to overlap, so a
//! [`Year`] costs the sum, over the events, of their rate times the mean cost of one. That needs far
//! fewer runs than playing whole years. A [`Target`] is an availability to meet.

mod lengths;
mod rates;
mod report;
mod run;
mod single_years;
mod strata;
mod stratum;
mod target;
mod words;
mod year;

pub use lengths::{LengthsError, read_lengths};
pub use rates::{Event, Hazard, Rates};
pub use run::Figure;
pub use strata::{LOSSES_FOR_GOOD, MOST_RUNS_PER_SEED};
pub use target::{FEWEST_RUNS, Target};
pub use words::{as_availability, as_span, availability, span};
pub use year::Year;
