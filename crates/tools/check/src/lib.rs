//! Searches seeded random schedules of faults for a broken property, and shrinks what it finds.

mod case;
mod property;
mod report;
mod shrink;
mod storm;

use std::num::NonZeroUsize;

use failsim_core::{
    Assumption, Document, Event, Family, Promise, Registration, Scenario, ScenarioError, Time,
};
use failsim_study::{Seeds, in_order};

pub use case::FaultKind;
pub use property::{Breach, Property};

use case::{Case, Trial};

/// How many schedules a search tries unless it is told otherwise.
pub const DEFAULT_SCHEDULES: u64 = 20_000;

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
    /// schedule, and a short failover timeout.
    pub is_free: bool,
    /// What must hold. With none: agreement, recovery, and whatever else the strategies promise.
    pub properties: Vec<Property>,
    /// The faults to draw from. With none, all that the standby's promises allow.
    pub kinds: Vec<FaultKind>,
    /// A seed for each schedule.
    pub seeds: Seeds,
    /// How many threads to use. The result does not depend on it.
    pub threads: NonZeroUsize,
}

/// What a search found.
pub struct Findings {
    check: Check,
    scenario: Scenario,
    /// How many schedules were played, up to the first that broke something.
    pub schedules: u64,
    /// How many of them had an election and a failover.
    pub failed_over: u64,
    found: Option<(Case, Breach)>,
    /// That breach as [`Findings::shrink`] has left it.
    pub counterexample: Option<Counterexample>,
}

/// A small scenario in which a property breaks.
pub struct Counterexample {
    /// What broke.
    pub breach: Breach,
    /// The scenario, whose own seed replays it.
    pub document: Document,
    case: Case,
    faults_at_first: usize,
    undone_writes: u64,
    story: Vec<String>,
}

impl Counterexample {
    /// How many faults it has.
    pub fn faults(&self) -> usize {
        self.case.faults.len()
    }
}

/// The document of the cluster that is checked when no scenario is given.
pub fn small_cluster() -> Document {
    Document::parse("the small cluster", SMALL_CLUSTER).expect("every check in the tests parses it")
}

impl Check {
    /// A search of `document` with the usual properties, faults and budget, on one thread.
    pub fn new(document: Document) -> Check {
        let (given, properties, kinds) = Default::default();
        let seeds = Seeds { first: 1, count: DEFAULT_SCHEDULES };
        Check {
            document,
            given,
            is_free: true,
            properties,
            kinds,
            seeds,
            threads: NonZeroUsize::MIN,
        }
    }

    /// Plays the schedules in order of their seeds until one breaks a property.
    ///
    /// # Errors
    /// If the document is no valid scenario with real nodes.
    pub fn search(mut self, mut on_progress: impl FnMut(u64)) -> Result<Findings, ScenarioError> {
        let scenario = self.complete()?;
        let check = &self;
        let search = |seeds: Seeds| {
            let (mut played, mut failed_over) = (0, 0);
            for seed in seeds.iter() {
                played += 1;
                match check.try_seed(seed, &scenario) {
                    Ok((_, Trial { breach: None, has_failed_over, .. })) => {
                        failed_over += u64::from(has_failed_over)
                    }
                    Ok((case, Trial { breach: Some(breach), .. })) => {
                        return (played, failed_over, Some(Ok((case, breach))));
                    }
                    Err(error) => return (played, failed_over, Some(Err(error))),
                }
            }
            (played, failed_over, None)
        };
        let (mut schedules, mut failed_over) = (0, 0);
        let stopped = in_order(
            self.seeds,
            self.threads,
            || &search,
            |(played, some, found), _| {
                (schedules, failed_over) = (schedules + played, failed_over + some);
                on_progress(played);
                found.map_or(Ok(()), Err)
            },
        );
        let found = stopped.err().transpose()?;
        Ok(Findings { found, counterexample: None, check: self, scenario, schedules, failed_over })
    }

    /// Plays the document with its own faults and seed, and says what breaks.
    ///
    /// # Errors
    /// As [`Check::search`], or if writes have not resumed and recovery has not had its time.
    pub fn replay(mut self) -> Result<Option<Breach>, ScenarioError> {
        let scenario = self.complete()?;
        let (outcome, journal) = scenario.simulator().milestones(scenario.seed);
        let breach = property::first_breach(&self.properties, &scenario, &outcome, &journal);
        let is_fault =
            |event: &Event| matches!(event, Event::FaultBegan { .. } | Event::FaultEnded { .. });
        let calm_from = journal.iter().rfind(|(_, event)| is_fault(event)).map(|(at, _)| *at);
        let needed = calm_from.unwrap_or_default() + storm::grace(&scenario);
        if breach.as_ref().is_some_and(|breach| breach.property == Property::Recovery)
            && outcome.length < needed
        {
            let message = format!(
                "the run ends too soon to judge recovery; give it {}",
                needed.ceil(Time::secs(1))
            );
            return Err(self
                .document
                .locate(failsim_core::Problem::new(message).under("duration")));
        }
        Ok(breach)
    }

    /// Plays the schedule of one seed, and then again with a fault aimed at what it showed.
    fn try_seed(&self, seed: u64, scenario: &Scenario) -> Result<(Case, Trial), ScenarioError> {
        let play = |case: Case| Ok((case.stage(self)?.play(seed, &self.properties), case));
        let (mut trial, mut case) = play(storm::draw(seed, scenario, self))?;
        if trial.breach.is_none()
            && let Some(aimed) = storm::aim(&case, &trial.journal, &self.kinds)
        {
            (trial, case) = play(aimed)?;
        }
        Ok((case, trial))
    }

    /// Fills in the properties and faults that were left open.
    fn complete(&mut self) -> Result<Scenario, ScenarioError> {
        let key = "elector.failover_timeout";
        if self.is_free && !self.document.states(key) && self.document.get::<Time>(key).is_some() {
            self.document.set(key, "2s", "the small cluster")?;
        }
        let scenario = Scenario::with(&self.document, &self.given)?;
        if scenario.layout().census().nodes == 0 {
            let problem =
                failsim_core::Problem::new("check needs real nodes; try another scenario, or none");
            return Err(self.document.locate(problem.under("world")));
        }
        let standby = scenario.strategy(Family::Standby).about;
        if self.properties.is_empty() {
            self.properties = vec![Property::Agreement, Property::Recovery];
            self.properties
                .extend(standby.promises.contains(&Promise::NoLoss).then_some(Property::NoLoss));
        }
        if self.kinds.is_empty() {
            // An operator's order takes an epoch that an election may take as well.
            let is_allowed = |kind: &FaultKind| {
                !(kind.breaks(Assumption::UniqueEpochs)
                    && standby.assumes.contains(&Assumption::UniqueEpochs))
            };
            self.kinds = FaultKind::ALL.into_iter().filter(is_allowed).collect();
        }
        Ok(scenario)
    }
}

impl Findings {
    /// Whether nothing broke, in a search that did see failovers.
    pub fn holds(&self) -> bool {
        self.found.is_none() && self.failed_over > 0
    }

    /// Makes a counterexample of the breach, if there was one.
    ///
    /// # Errors
    /// As [`Check::search`].
    pub fn shrink(mut self) -> Result<Findings, ScenarioError> {
        let shrunk =
            self.found.clone().map(|(case, breach)| shrink::shrink(case, breach, &self.check));
        self.counterexample = shrunk.transpose()?;
        Ok(self)
    }
}
