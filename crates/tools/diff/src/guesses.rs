//! Plays what else the new files could mean, so that no pass rests on a silent guess.

use failsim_catalogue::Model;
use failsim_core::ScenarioError;
use failsim_report::listed;
use failsim_system::Guess;

use crate::judge::{FIRST_LOOK, Judge};
use crate::movement::Movement;
use crate::problems::placeless;
use crate::trial::Trial;

/// A guess in whose other case the change does grave harm.
pub(crate) struct DecisiveGuess {
    /// What was guessed, what follows if it is wrong, and how to settle it.
    pub(crate) text: String,
    /// Whether the old side did without it. A higher quorum, say, raises a guessed count, though
    /// no process was added.
    pub(crate) is_new: bool,
}

/// The guesses of the new side that decide something beyond the `known` changes.
pub(crate) fn decisive(
    [old, new]: [&Model; 2],
    faults: &[String],
    known: &[Movement],
    judge: Judge,
) -> Result<Vec<DecisiveGuess>, ScenarioError> {
    let judge = Judge { runs: FIRST_LOOK, most_runs: FIRST_LOOK, ..judge };
    let is_harm = |change: &Movement| change.is_grave() && change.is_worse();
    let is_known = |change: &Movement| {
        known.iter().any(|known| known.title == change.title && change.is_told_by(known))
    };
    let of_old: Vec<_> = old.guesses().collect();
    let mut guesses = Vec::new();
    for guess in new.guesses() {
        let is_same =
            |other: &&Guess<Model>| placeless(&other.assumed).eq(placeless(&guess.assumed));
        let same = of_old.iter().find(is_same);
        let before = same.map_or(old, |same| &same.alternative);
        let trials = Trial::standard([&before.cluster, &guess.alternative.cluster], faults)?;
        let mut harms = judge.findings(&trials, &|| {})?.changes;
        harms.retain(|change| is_harm(change) && !is_known(change));
        let Some(first) = harms.first() else { continue };
        let alike = harms.iter().filter(|harm| harm.is_told_by(first));
        let titles = listed(&Vec::from_iter(alike.map(|harm| harm.title.clone())));
        let consequence = format!("the change brings `{}` to {titles}", first.figure.name);
        guesses.push(DecisiveGuess { text: guess.warning(&consequence), is_new: same.is_none() });
    }
    Ok(guesses)
}
