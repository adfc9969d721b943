//! Plays what else the new files could mean, so that no pass rests on a silent guess.

use failsim_catalogue::Model;
use failsim_core::ScenarioError;
use failsim_report::listed;
use failsim_system::Guess;

use crate::judge::{FIRST_LOOK, Judge};
use crate::movement::Movement;
use crate::problems::placeless;
use crate::trial::Trial;

/// Tells of each guess of the new side in whose other case the change does grave harm, beyond the
/// `known` changes.
pub(crate) fn decisive(
    [old, new]: [&Model; 2],
    faults: &[String],
    known: &[Movement],
    judge: Judge,
) -> Result<Vec<String>, ScenarioError> {
    let judge = Judge { runs: FIRST_LOOK, most_runs: FIRST_LOOK, ..judge };
    let is_harm = |change: &Movement| change.is_grave() && change.is_worse();
    let is_known = |change: &Movement| {
        known.iter().any(|known| known.title == change.title && change.is_told_by(known))
    };
    let of_old: Vec<_> = old.guesses().collect();
    let mut guesses = Vec::new();
    for guess in new.guesses() {
        // The old side may do without it: a higher quorum raises a guessed count, for one.
        let same = of_old.iter().find(|other| identity(other).eq(identity(&guess)));
        let before = same.map_or(old, |same| &same.alternative);
        let trials = Trial::standard([&before.cluster, &guess.alternative.cluster], faults)?;
        let mut harms = judge.findings(&trials, &|| {})?.changes;
        harms.retain(|change| is_harm(change) && !is_known(change));
        let Some(first) = harms.first() else { continue };
        let alike = harms.iter().filter(|harm| harm.is_told_by(first));
        let titles = listed(&Vec::from_iter(alike.map(|harm| harm.title.clone())));
        let consequence = format!("the change brings `{}` to {titles}", first.figure.name);
        guesses.push(guess.warning(&consequence));
    }
    Ok(guesses)
}

/// Its words, less the lines that it quotes, which name services and workloads.
fn identity(guess: &Guess<Model>) -> impl Iterator<Item = &str> {
    guess.assumed.split('`').step_by(2).flat_map(placeless)
}
