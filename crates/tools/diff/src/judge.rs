//! Plays each trial until it is plain which of its figures have moved.

use std::num::NonZeroUsize;

use failsim_core::ScenarioError;
use failsim_study::{CONFIDENCE, Seeds, Shift};

use crate::figure::Unit;
use crate::movement::Movement;
use crate::runs::Runs;
use crate::trial::Trial;

/// The chance that a change is found where there is none, in any figure at any look. The faults and
/// the year each take this risk.
const FALSE_ALARMS: f64 = 0.0005;
/// Enough runs to show a fault that is no longer survived.
pub(crate) const FIRST_LOOK: u64 = 40;
/// How many times as many runs each further look has.
const GROWTH: u64 = 4;
/// A grave outcome that only the new side shows is mentioned once it has come so often.
const SIGHTINGS: f64 = 3.0;

/// How hard to look.
#[derive(Clone, Copy)]
pub(crate) struct Judge {
    pub(crate) seed: u64,
    /// The fewest runs of a trial, unless it is hopeless.
    pub(crate) runs: u64,
    /// The most.
    pub(crate) most_runs: u64,
    pub(crate) threads: NonZeroUsize,
}

/// What some trials have shown.
#[derive(Default)]
pub(crate) struct Findings {
    /// The clear changes, each told once.
    pub(crate) changes: Vec<Movement>,
    /// Harms that came too seldom to tell.
    pub(crate) unsettled: Vec<Movement>,
    pub(crate) one_sided: Vec<OneSided>,
}

/// A fault that can happen on one side only.
pub(crate) struct OneSided {
    pub(crate) fault: &'static str,
    pub(crate) title: String,
    pub(crate) side: usize,
    /// What it costs there, in words.
    pub(crate) cost: String,
}

impl Judge {
    /// `on_trial` is called after each trial.
    pub(crate) fn findings(
        &self,
        trials: &[Trial],
        on_trial: &dyn Fn(),
    ) -> Result<Findings, ScenarioError> {
        let tests = self.weighted(trials.iter().map(Trial::tests).sum());
        let mut findings = Findings::default();
        for trial in trials.iter().filter(|trial| !trial.is_same()) {
            let mut runs = Runs::new(trial);
            // The fewer the runs, the sooner a case that neither side survives has nothing to show.
            let count = (self.most_runs / GROWTH).min(self.looks()[0]);
            runs.extend(Seeds { first: self.seed, count }, self.threads)?;
            let (mut clear, mut open) = Default::default();
            for count in self.looks() {
                runs.extend(Seeds { first: self.seed, count }, self.threads)?;
                (clear, open) = sorted(Movement::all(&runs, tests));
                if open.is_empty() && (count >= self.runs || runs.is_hopeless()) {
                    break;
                }
            }
            findings.changes.extend(clear);
            findings.unsettled.extend(open.into_iter().filter(|open| is_suspect(open, &runs)));
            findings.one_sided.extend(trial.only_side().map(|side| OneSided::of(&runs, side)));
            on_trial();
        }
        Ok(findings)
    }

    /// How many tests to allow for, where each look makes so many. All of them hold together at
    /// [`CONFIDENCE`], so allowing for more lowers the risk.
    pub(crate) fn weighted(&self, tests: usize) -> usize {
        tests * self.looks().len() * ((1.0 - CONFIDENCE) / FALSE_ALARMS).round() as usize
    }

    /// The numbers of runs after which the figures are tested.
    pub(crate) fn looks(&self) -> Vec<u64> {
        let grown =
            |&count: &u64| (count < self.most_runs).then(|| (count * GROWTH).min(self.most_runs));
        let early = (self.runs > FIRST_LOOK).then_some(FIRST_LOOK);
        early.into_iter().chain(std::iter::successors(Some(self.runs), grown)).collect()
    }
}

/// Whether an open movement is a grave outcome that is new, or a harm that would be clear if nothing
/// else had been tested.
fn is_suspect(open: &Movement, runs: &Runs) -> bool {
    let Shift { before, after, runs: count, .. } = open.shift;
    let is_new = open.is_grave() && before == 0.0 && (after * count as f64).round() >= SIGHTINGS;
    let is_alike = |alone: &Movement| alone.shift.is_clear && open.is_told_by(alone);
    open.is_worse() && (is_new || Movement::all(runs, 1).iter().any(is_alike))
}

/// The clear movements, and those that more runs should settle. Each is told once.
fn sorted(movements: Vec<Movement>) -> (Vec<Movement>, Vec<Movement>) {
    let (clear, open): (Vec<_>, _) = movements.into_iter().partition(|one| one.shift.is_clear);
    let (clear, mut open) = (told_once(clear), told_once(open));
    // A tail takes many runs, and adds little to a change that is already known.
    open.retain(|open| {
        !clear.iter().any(|clear| {
            open.is_told_by(clear) || open.is_of_the_tail() && open.is_worse() == clear.is_worse()
        })
    });
    (clear, open)
}

fn told_once(movements: Vec<Movement>) -> Vec<Movement> {
    let mut kept: Vec<Movement> = Vec::new();
    for movement in movements {
        if !kept.iter().any(|earlier| movement.is_told_by(earlier)) {
            kept.push(movement);
        }
    }
    kept
}

impl OneSided {
    fn of(runs: &Runs, side: usize) -> OneSided {
        let trial = runs.trial;
        let figures =
            trial.figures.iter().enumerate().filter(|(_, figure)| figure.told_by.is_none());
        let costs = figures.filter_map(|(index, figure)| {
            let sizes = runs.sizes(side, index, figure.unit.statistics()[0]);
            let worst = sizes.into_iter().filter(|size| size.is_finite()).reduce(f64::max)?;
            (worst > 0.0 || figure.unit == Unit::Outage)
                .then(|| format!("{} {}", figure.name, figure.unit.show(worst)))
        });
        let cost = Vec::from_iter(costs).join(", ");
        OneSided { fault: trial.name, title: trial.title.clone(), side, cost }
    }
}
