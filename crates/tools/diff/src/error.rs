//! Why two sides cannot be compared.

use failsim_core::ScenarioError;

/// Why two sides cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One of them cannot be played.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// They do not go together. The text gives the cause and the remedy.
    #[error("{0}")]
    Mismatch(String),
}
