//! Plays what else the files could mean, so that no answer rests on a silent guess.

use failsim_core::ScenarioError;
use failsim_redis_config::Guess;
use failsim_report::listed;

use crate::catalogue::{Effect, Fault, Harm, Row, Trials};
use crate::gate::{Breach, Limits};
use crate::subject::Subject;

/// Enough to show a fault that is no longer survived.
const RUNS: u64 = 40;

/// A guess on which the verdict depends.
pub(crate) struct Doubt {
    /// What was guessed, what follows if it is wrong, and how to settle it.
    pub(crate) text: String,
    pub(crate) breaches: Vec<Breach>,
}

/// `settles` is whether the limits are to be judged in the other cases too.
pub(crate) fn find(
    subject: &Subject,
    rows: &[Row],
    limits: &Limits,
    settles: bool,
    trials: &mut Trials,
) -> Result<Vec<Doubt>, ScenarioError> {
    let faults: Vec<Fault> = rows.iter().map(|row| row.fault.clone()).collect();
    let mut doubts = Vec::new();
    for (guess, other) in subject.alternatives() {
        let Guess { assumed, otherwise, remedy, .. } = &guess;
        let other_rows = match settles {
            true => limits.settle(trials, &other.cluster, &faults, RUNS)?,
            false => trials.rows(&other.cluster, &faults, RUNS)?,
        };
        let breach = |(row, other): (&Row, &Row)| {
            let (_, how) =
                limits.breach(other, settles).filter(|_| limits.breach(row, settles).is_none())?;
            let how = format!("{how}, {otherwise}. {assumed} Settle it with {remedy}");
            Some(Breach { fault: Some(row.fault.name), how })
        };
        let breaches: Vec<_> = rows.iter().zip(&other_rows).filter_map(breach).collect();

        let effects = Effect::between(rows, &other_rows, subject.cluster.write_rate());
        let worsened = |harm, what: &str| {
            let worse = effects.iter().filter(|effect| effect.harm == harm && !effect.is_gain());
            let names: Vec<_> = worse.map(|effect| effect.fault.to_owned()).collect();
            (!names.is_empty()).then(|| format!("{what} {}", listed(&names)))
        };
        let consequence = worsened(Harm::NeverRecovers, "writes never resume after")
            .or_else(|| worsened(Harm::Emptied, "all data is lost in"))
            .or_else(|| breaches.first().map(|_| "a limit is broken".into()));
        if let Some(consequence) = consequence {
            doubts.push(Doubt { text: guess.warning(&consequence), breaches });
        }
    }
    Ok(doubts)
}
