//! One schedule of faults on a cluster of some size.

use failsim_cluster::keys::{AFTERMATH, REPLICAS, WATCHERS};
use failsim_core::keys::{DUPLICATION, DURATION, FAULTS, SEED};
use failsim_core::{Document, Event, Journal, Probability, Scenario, ScenarioError, Time};

use crate::check::Check;
use crate::fault::Fault;
use crate::property::{self, Breach, Property};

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

/// A schedule as a scenario.
pub(crate) struct Prepared {
    pub(crate) document: Document,
    pub(crate) scenario: Scenario,
}

pub(crate) struct Played {
    pub(crate) breach: Option<Breach>,
    pub(crate) has_failed_over: bool,
    pub(crate) undone_writes: u64,
    pub(crate) journal: Journal,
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
        Ok(Prepared { scenario: Scenario::with(&document, &check.given)?, document })
    }
}

impl Prepared {
    pub(crate) fn play(&self, seed: u64, properties: &[Property]) -> Played {
        let (outcome, journal) = self.scenario.simulator().milestones(seed);
        let breach = property::first_breach(properties, &self.scenario, &outcome, &journal);
        // An operator's order tests no elector.
        let has_failed_over = outcome.real_failovers + outcome.false_failovers > 0
            && journal.iter().any(|(_, event)| matches!(event, Event::Won { .. }));
        let undone_writes = outcome.write_totals.unwrap_or_default().reconciled.undone;
        Played { breach, has_failed_over, undone_writes, journal }
    }
}
