//! Turns the remedies that a system proposes into one plan, by measuring them.

mod entries;
mod finding;
mod plan;

pub(crate) use finding::Finding;
pub(crate) use plan::{Plan, Rejected};
