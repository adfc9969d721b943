//! One schedule of faults on a cluster of some size.

use failsim_cluster::keys::{AFTERMATH, REPLICAS, WATCHERS};
use failsim_core::keys::{DUPLICATION, DURATION, FAULTS, SEED};
use failsim_core::{Probability, ScenarioError, Time};

use crate::check::Check;
use crate::fault::Fault;
use crate::play::Prepared;

/// One schedule of faults, and the cluster that it strikes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Schedule {
    pub(crate) seed: u64,
    pub(crate) watchers: usize,
    pub(crate) replicas: usize,
    pub(crate) doubles_datagrams: bool,
    pub(crate) faults: Vec<Fault>,
    /// The time that recovery may take after the last fault.
    pub(crate) recovery_time: Time,
    /// Ends the run sooner, once it is known when the property breaks.
    pub(crate) cutoff: Time,
}

impl Schedule {
    pub(crate) fn healed_at(&self) -> Time {
        self.faults.iter().map(Fault::ends).max().unwrap_or_default()
    }

    pub(crate) fn prepare(&self, check: &Check) -> Result<Prepared, ScenarioError> {
        // A connection that has stalled for some time may wait as long again before it retries.
        let duration =
            (self.healed_at() * 2 + self.recovery_time).min(self.cutoff).min(Time::LIMIT);
        let mut document = check.document.clone();
        let origin = "the faults of the check";
        document.put(SEED, self.seed, origin)?;
        document.put(DURATION, duration, origin)?;
        document.unset(AFTERMATH, origin)?;
        document.put(WATCHERS, self.watchers, origin)?;
        document.put(REPLICAS, self.replicas, origin)?;
        document.put(FAULTS, self.faults.iter().map(Fault::settings).collect(), origin)?;
        if self.doubles_datagrams {
            document.put(DUPLICATION, Probability::percent(20), origin)?;
        }
        Prepared::new(document, &check.given)
    }
}
