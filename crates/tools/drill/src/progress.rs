//! What a drill tells its caller while it plays.

use failsim_core::Outcome;

use crate::error::Error;
use crate::log::Log;
use crate::timings::Timings;

/// One trial on real servers.
pub struct Trial {
    /// The seed of its faults.
    pub seed: u64,
    /// What it measured, or else how the machine starved it.
    pub outcome: Result<Outcome, String>,
    pub(crate) timings: Timings,
}

/// Follows a drill as it plays.
pub trait Progress: Sync {
    /// Nothing stands in the way, and the first trials are about to start.
    ///
    /// # Errors
    /// Any error stops the drill.
    fn begin(&self) -> Result<(), Error>;

    /// A trial has ended or broken down, and its servers have written this.
    ///
    /// # Errors
    /// Any error stops the drill.
    fn logged(&self, seed: u64, log: &Log) -> Result<(), Error>;

    /// A trial has ended.
    fn ended(&self, trial: &Trial);
}
