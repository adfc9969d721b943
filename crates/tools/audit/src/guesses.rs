//! Plays what else the files could mean, so that no answer rests on a silent guess.

use failsim_catalogue::{Fault, Measure, Model, Row, RunCache, effects_between};
use failsim_core::ScenarioError;
use failsim_report::listed;
use failsim_system::Guess;

use crate::gate::BrokenLimit;
use crate::years::Years;

/// Enough to show a fault that is no longer survived.
const RUNS: u64 = 40;

/// A guess on which the verdict depends.
pub(crate) struct DecisiveGuess {
    /// What was guessed, what follows if it is wrong, and how to settle it.
    pub(crate) text: String,
    pub(crate) breaches: Vec<BrokenLimit>,
}

/// The guesses that decide something. `needs_verdict` is whether the limits are to be judged in the other
/// cases too.
pub(crate) fn find(
    model: &Model,
    rows: &[Row],
    years: &Years,
    needs_verdict: bool,
    cache: &mut RunCache,
) -> Result<Vec<DecisiveGuess>, ScenarioError> {
    let faults: Vec<Fault> = rows.iter().map(|row| row.fault.clone()).collect();
    let (limits, mut guesses) = (years.limits, Vec::new());
    for guess in model.guesses() {
        let Guess { assumed, otherwise, settled_by, alternative: other } = &guess;
        let other_rows = match needs_verdict {
            true => limits.play_until_decided(cache, &other.cluster, &faults, RUNS)?,
            false => cache.rows(&other.cluster, &faults, RUNS)?,
        };
        let doubt = |fault, how| BrokenLimit {
            fault,
            how: format!("{how}, {otherwise}. {assumed} Settle it with {settled_by}"),
            is_certain: false,
        };
        let breach = |(row, other): (&Row, &Row)| {
            let (_, how) = limits
                .breach(other, needs_verdict)
                .filter(|_| limits.breach(row, needs_verdict).is_none())?;
            Some(doubt(Some(row.fault.name), how))
        };
        let mut breaches: Vec<_> = rows.iter().zip(&other_rows).filter_map(breach).collect();
        if needs_verdict
            && limits.availability.is_some()
            && let Some(breach) = years.judge(&mut years.play(&other.cluster)?)?
        {
            breaches.push(doubt(breach.fault, breach.how));
        }

        let effects = effects_between(rows, &other_rows, model.cluster.write_rate());
        let worsened = |measure, what: &str| {
            let worse =
                effects.iter().filter(|effect| effect.measure == measure && !effect.is_gain());
            let names: Vec<_> = worse.map(|effect| effect.fault.to_owned()).collect();
            (!names.is_empty()).then(|| format!("{what} {}", listed(&names)))
        };
        let consequence = worsened(Measure::NeverRecovers, "writes never resume after")
            .or_else(|| worsened(Measure::Emptied, "all data is lost in"))
            .or_else(|| breaches.first().map(|_| "a limit is broken".into()));
        if let Some(consequence) = consequence {
            guesses.push(DecisiveGuess { text: guess.warning(&consequence), breaches });
        }
    }
    Ok(guesses)
}
