//! Searches for the settings that cost least in a year, given how often things go wrong.

mod advice;
mod candidate;
mod conclusion;
mod cost;
mod front;
mod html;
mod json;
mod limits;
mod report;
mod safety;
mod search;
mod space;
mod steps;
mod tuning;
mod words;

pub use limits::YearlyLimits;
pub use search::Search;
pub use tuning::Tuning;
