//! The figures of a trial's runs, seed by seed.

use std::num::NonZeroUsize;

use failsim_catalogue::is_hopeless;
use failsim_core::ScenarioError;
use failsim_study::{Seeds, Statistic, each};

use crate::trial::{Playable, Trial};

/// The most runs that a thread takes at a time.
const BATCH: u64 = 100;

/// One figure's value in each run of one case.
pub(crate) type Column = Vec<Option<u64>>;

/// What has been played of a trial.
pub(crate) struct Runs<'a> {
    pub(crate) trial: &'a Trial,
    pub(crate) count: u64,
    /// For each side, case and figure.
    columns: [Vec<Vec<Column>>; 2],
}

impl<'a> Runs<'a> {
    pub(crate) fn new(trial: &'a Trial) -> Runs<'a> {
        let empty = vec![Column::new(); trial.figures.len()];
        let columns = trial.sides.each_ref().map(|side| vec![empty.clone(); side.cases.len()]);
        Runs { trial, count: 0, columns }
    }

    /// Plays those of the `seeds` that have not been played yet, in every case.
    pub(crate) fn extend(
        &mut self,
        seeds: Seeds,
        threads: NonZeroUsize,
    ) -> Result<(), ScenarioError> {
        let first = seeds.first.wrapping_add(self.count);
        let more = Seeds { first, count: seeds.count - self.count };
        let shares = more.count.div_ceil(BATCH);
        let mut batches = Vec::new();
        for (side, columns) in self.columns.iter().enumerate() {
            for case in 0..columns.len() {
                batches.extend((0..shares).map(|share| (side, case, more.share(share, shares))));
            }
        }
        let trial = self.trial;
        let played = each(&batches, threads, |&(side, case, seeds)| {
            play(trial, &trial.sides[side].cases[case].1, seeds)
        });
        for (&(side, case, _), played) in batches.iter().zip(played) {
            let columns = self.columns[side][case].iter_mut();
            columns.zip(played?).for_each(|(column, more)| column.extend(more));
        }
        self.count = seeds.count;
        Ok(())
    }

    pub(crate) fn column(&self, side: usize, case: usize, figure: usize) -> &Column {
        &self.columns[side][case][figure]
    }

    /// Whether one side all but never recovers. Its runs are slow, and have nothing more to show.
    pub(crate) fn is_hopeless(&self) -> bool {
        let never = |case: &Vec<Column>| case[0].iter().flatten().sum::<u64>();
        let is_lost = |case| never(case) * 2 > self.count && is_hopeless(self.count, never(case));
        self.columns.iter().any(|cases| !cases.is_empty() && cases.iter().all(is_lost))
    }

    /// A figure in each case of one side. Where most runs have none, something graver happened,
    /// which ranks above any value.
    pub(crate) fn sizes(&self, side: usize, figure: usize, statistic: Statistic) -> Vec<f64> {
        let size = |case: &Vec<Column>| {
            let values = case[figure].iter().flatten().copied();
            let is_usual = values.clone().count() * 2 >= case[figure].len();
            statistic.of(values).filter(|_| is_usual).unwrap_or(f64::INFINITY)
        };
        self.columns[side].iter().map(size).collect()
    }
}

fn play(trial: &Trial, case: &Playable, seeds: Seeds) -> Result<Vec<Column>, ScenarioError> {
    let mut columns = vec![Column::new(); trial.figures.len()];
    for outcome in seeds.iter().map(case.player()?) {
        let figures = columns.iter_mut().zip(&trial.figures);
        figures.for_each(|(column, figure)| column.push((figure.read)(&outcome)));
    }
    Ok(columns)
}
