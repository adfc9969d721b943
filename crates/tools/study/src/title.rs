//! What a result is the result of.

use failsim_core::Scenario;
use serde::{Deserialize, Serialize};

use crate::workers::Seeds;

/// The head of a result. It can be stored with the figures, and read without the scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Title {
    /// The scenario's built-in name or file.
    pub scenario: String,
    /// Its description.
    pub description: String,
    /// The names of its [strategies](Scenario::strategies), in the order of their families.
    pub strategies: Vec<String>,
    /// The unit of its times.
    pub time_unit: String,
    /// The seeds of the whole study.
    pub seeds: Seeds,
}

impl Title {
    /// The title of these runs of `scenario`.
    pub fn new(scenario: &Scenario, seeds: Seeds) -> Title {
        Title {
            scenario: scenario.name.clone(),
            description: scenario.description.clone(),
            strategies: scenario.strategies().iter().map(|used| used.about.name.into()).collect(),
            time_unit: scenario.time_unit().1.into(),
            seeds,
        }
    }

    /// The scenario's name, and its description if it has one.
    pub fn heading(&self) -> String {
        match self.description.as_str() {
            "" => self.scenario.clone(),
            description => format!("{}: {description}", self.scenario),
        }
    }
}
