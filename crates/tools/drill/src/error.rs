//! Why a drill or one of its trials gave no result.

use failsim_core::ScenarioError;
use serde::{Deserialize, Serialize};

/// Why a drill could not be played.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The scenario is wrong in itself.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// The scenario, the server or the machine does not allow it. The text gives the remedy.
    #[error("{0}")]
    Refused(String),
    /// A trial broke down.
    #[error("{0}")]
    Failed(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Failed(error.to_string())
    }
}

/// Why a trial measured nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TrialError {
    /// The machine was too slow for it. The drill leaves it out, and goes on.
    Starved(String),
    /// Something is broken. The drill ends.
    Failed(String),
}

impl<E: std::error::Error> From<E> for TrialError {
    fn from(error: E) -> TrialError {
        TrialError::Failed(error.to_string())
    }
}
