//! Why a search cannot begin.

use failsim_core::ScenarioError;

use crate::panics::Panic;
use crate::property::Breach;

/// Why a search cannot begin.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The document is no valid scenario with real nodes.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// A strategy panics as it is made for the document itself, which is thus the counterexample.
    #[error("{0} That was as the strategies were made, before any fault.")]
    Broken(Breach),
}

impl From<Panic> for Error {
    fn from(panic: Panic) -> Error {
        Error::Broken(Breach::from(&panic))
    }
}
