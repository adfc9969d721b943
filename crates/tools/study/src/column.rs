//! The name and unit under which a metric is shown.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How the whole numbers of a metric are to be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// As they are.
    Count,
    /// As 1 for yes and 0 for no, so that their mean is a share of runs.
    Share,
    /// As microseconds, to be shown in multiples of `step`.
    Time {
        /// The microseconds in one unit.
        step: u64,
        /// Its name.
        name: String,
    },
}

impl Unit {
    /// How many of the whole numbers make one unit.
    pub fn step(&self) -> u64 {
        match self {
            Unit::Count | Unit::Share => 1,
            Unit::Time { step, .. } => *step,
        }
    }

    /// A value in this unit.
    pub fn scale(&self, value: f64) -> f64 {
        value / self.step() as f64
    }
}

/// What a metric is called, and how it is read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its unit.
    pub unit: Unit,
}

/// The name, and the unit if it has one.
impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unit {
            Unit::Count | Unit::Share => f.write_str(&self.name),
            Unit::Time { name: unit, .. } => write!(f, "{} ({unit})", self.name),
        }
    }
}
