//! What to check, and under which faults.

use std::num::NonZeroUsize;

use failsim_core::{Assumption, Document, Family, Problem, Registration, Scenario, ScenarioError};
use failsim_study::Seeds;

use crate::error::Error;
use crate::fault::FaultChoice;
use crate::panics::catch_panic;
use crate::property::Property;

/// How many schedules a search tries unless it is told otherwise.
pub const DEFAULT_SCHEDULES: u64 = 20_000;

/// The most that a `drift` fault makes a clock run fast or slow, unless a search is told otherwise.
pub const DEFAULT_MAX_DRIFT: f64 = 0.1;

/// The cluster that is checked when no scenario is given. Its timers are short, so that one
/// schedule holds many elections.
const SMALL_CLUSTER: &str = include_str!("cluster.toml");

/// A search.
pub struct Check {
    /// The cluster and its strategies. Its own faults are not used.
    pub document: Document,
    /// Strategies that replace the document's, and need not be registered.
    pub given: Vec<&'static Registration>,
    /// Whether the search may choose what the document leaves open: 3 to 5 watchers for each
    /// schedule, and the elector's short timers.
    pub may_vary_cluster: bool,
    /// What must hold. With none: agreement, recovery, whatever else the strategies promise, and the
    /// elector's own invariants.
    pub properties: Vec<Property>,
    /// The faults to draw from. With none, all that the standby's promises allow.
    pub kinds: Vec<FaultChoice>,
    /// The most that a `drift` fault makes a clock run fast or slow, as a fraction up to 0.9.
    pub max_drift: f64,
    /// A seed for each schedule.
    pub seeds: Seeds,
    /// How many threads to use. The result does not depend on it.
    pub threads: NonZeroUsize,
}

/// The document of the cluster that is checked when no scenario is given.
pub fn small_cluster() -> Document {
    Document::parse("the small cluster", SMALL_CLUSTER).expect("every check in the tests parses it")
}

impl Check {
    /// A search of `document` with the usual properties, faults and budget, on one thread.
    pub fn new(document: Document) -> Check {
        let seeds = Seeds { first: 1, count: DEFAULT_SCHEDULES };
        Check {
            document,
            given: Vec::new(),
            may_vary_cluster: true,
            properties: Vec::new(),
            kinds: Vec::new(),
            max_drift: DEFAULT_MAX_DRIFT,
            seeds,
            threads: NonZeroUsize::MIN,
        }
    }

    /// Fills in the properties and faults that were left open.
    pub(crate) fn complete(&mut self) -> Result<Scenario, Error> {
        Ok(catch_panic(|| self.fill_in())??)
    }

    fn fill_in(&mut self) -> Result<Scenario, ScenarioError> {
        if self.may_vary_cluster {
            self.shorten_timers()?;
        }
        let scenario = Scenario::with(&self.document, &self.given)?;
        if scenario.layout().census().nodes == 0 {
            let problem = Problem::new("check needs real nodes; try another scenario, or none");
            return Err(self.document.locate(problem.under("world")));
        }
        let standby = scenario.strategy(Family::Standby).about;
        if self.properties.is_empty() {
            self.properties = vec![Property::Agreement, Property::Recovery];
            let is_promised = |property: &Property| {
                let mut promises = scenario.strategies().iter().flat_map(|s| s.about.promises);
                promises.any(|promise| property.promises().contains(promise))
            };
            self.properties
                .extend([Property::NoLoss, Property::OnePrimary].into_iter().filter(is_promised));
            self.properties.extend(Property::invariants(&scenario));
        }
        if self.kinds.is_empty() {
            // An operator's order takes an epoch that an election may take as well.
            let is_allowed = |kind: &FaultChoice| {
                !(kind.breaks(Assumption::UniqueEpochs)
                    && standby.assumes.contains(&Assumption::UniqueEpochs))
            };
            self.kinds = FaultChoice::ALL.into_iter().filter(is_allowed).collect();
        }
        self.kinds.retain(|&kind| kind != FaultChoice::Drift || self.max_drift > 0.0);
        Ok(scenario)
    }

    /// Gives the elector the short timers that it suggests, where the document states none.
    fn shorten_timers(&mut self) -> Result<(), ScenarioError> {
        let elector = Scenario::with(&self.document, &self.given)?.strategy(Family::Elector);
        for (option, value) in elector.about.short_timers {
            let key = format!("{}.{option}", Family::Elector);
            if !self.document.states(&key) {
                self.document.set(&key, value, "the small cluster")?;
            }
        }
        Ok(())
    }
}
