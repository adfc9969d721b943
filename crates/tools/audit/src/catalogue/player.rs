//! The one rule for "never": writes have not resumed after twenty further elections have had their
//! chance, and an hour at least.

use failsim_core::{Document, Outcome, Scenario, ScenarioError, Simulator, Time};

use super::faults::{SLACK, retry_time};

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

/// Plays a staged fault until writes have resumed.
pub struct Player {
    first: Box<dyn Simulator>,
    longer: Document,
    /// Made when it is first needed.
    second: Option<Box<dyn Simulator>>,
}

impl Player {
    /// A player of a scenario that [`Fault::staged`](super::Fault::staged) has made.
    ///
    /// # Errors
    /// If the scenario is not valid.
    pub fn new(staged: &Document) -> Result<Player, ScenarioError> {
        let first = Scenario::new(staged)?.simulator();
        let mut longer = staged.clone();
        let key = if staged.states("aftermath") { "aftermath" } else { "duration" };
        let length = staged.get(key).unwrap_or(Time::ZERO)
            + (retry_time(staged) * FURTHER_ELECTIONS).max(LEAST_PATIENCE);
        longer.set(key, &length.min(Time::LIMIT).to_string(), "the wait for writes to resume")?;
        Ok(Player { first, longer, second: None })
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

/// Where chance alone brings failovers, a run may well end in the middle of one.
fn settled(outcome: &Outcome) -> Outcome {
    match outcome.clients[0].longest_outage < SLACK {
        true => Outcome { recovered: true, obstacle: None, ..outcome.clone() },
        false => outcome.clone(),
    }
}
