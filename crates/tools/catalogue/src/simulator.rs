//! The one rule for "never": writes have not resumed after twenty further elections have had their
//! chance, and an hour at least.

use failsim_cluster::{ClusterPlan, keys as cluster_keys};
use failsim_core::{Document, IdleFault, Outcome, Scenario, ScenarioError, Simulator, Time, keys};

use crate::fault_scenario::{FaultScenario, SLACK};

/// Even if every second vote splits, so many in a row do in only one run of a million.
const FURTHER_ELECTIONS: i64 = 20;
const LEAST_PATIENCE: Time = Time::secs(3600);
/// A run that never recovers is slow to play, so a fault gets no more runs after so many of them,
/// or so many in a row from the start.
const ENOUGH_NEVERS: u64 = 25;
const ENOUGH_FROM_THE_START: u64 = 10;

/// Whether more runs of a fault would only cost time.
pub fn is_hopeless(runs: u64, never_recovered: u64) -> bool {
    never_recovered >= if never_recovered == runs { ENOUGH_FROM_THE_START } else { ENOUGH_NEVERS }
}

/// Whether a run ended while its fault still waited for a node, as a rolling restart may.
pub fn is_stuck(run: &Outcome) -> bool {
    run.idle_faults.iter().any(|fault| fault.reason == IdleFault::UNFINISHED)
}

/// Plays a fault until writes have resumed.
pub struct FaultSimulator {
    first: Box<dyn Simulator>,
    /// The same scenario with more time, for the runs that have not recovered by the end.
    longer: Document,
    /// Its simulator, made when it is first needed.
    second: Option<Box<dyn Simulator>>,
}

impl FaultSimulator {
    /// The simulator of one fault.
    ///
    /// # Errors
    /// If the scenario is not valid.
    pub fn new(fault: &FaultScenario) -> Result<FaultSimulator, ScenarioError> {
        let scenario = Scenario::new(&fault.document)?;
        let aftermath = ClusterPlan::of(&scenario).and_then(|plan| plan.settings.aftermath);
        let aftermath = aftermath.map(|aftermath| (cluster_keys::AFTERMATH, aftermath));
        let patience = (fault.retry * FURTHER_ELECTIONS).max(LEAST_PATIENCE);
        let mut longer = fault.document.clone();
        for (key, length) in aftermath.into_iter().chain([(keys::DURATION, scenario.duration)]) {
            longer.put(
                key,
                (length + patience).min(Time::LIMIT),
                "the wait for writes to resume",
            )?;
        }
        Ok(FaultSimulator { first: scenario.simulator(), longer, second: None })
    }

    /// The outcome of a seed. It has `recovered` unless writes never resume.
    pub fn run(&mut self, seed: u64) -> Outcome {
        let outcome = settled(self.first.run(seed));
        if outcome.recovered {
            return outcome;
        }
        let longer = || {
            Scenario::new(&self.longer)
                .expect("only its length differs from a valid one's")
                .simulator()
        };
        settled(self.second.get_or_insert_with(longer).run(seed))
    }
}

/// Counts a run as recovered if it had no long outage. Where chance alone brings failovers, it may
/// well end in the middle of one.
fn settled(outcome: &Outcome) -> Outcome {
    match outcome.clients[0].longest_outage < SLACK {
        true => Outcome { recovered: true, obstacle: None, ..outcome.clone() },
        false => outcome.clone(),
    }
}
