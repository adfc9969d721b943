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
        // One side may be far slower than the other, so each has a share for every thread.
        let shares = more.count.div_ceil(BATCH).max(threads.get() as u64).min(more.count);
        let given_up = self.given_up();
        let mut batches = Vec::new();
        for (side, columns) in self.columns.iter_mut().enumerate() {
            for (case, columns) in columns.iter_mut().enumerate() {
                if given_up.contains(&case) {
                    columns
                        .iter_mut()
                        .for_each(|column| column.resize(seeds.count as usize, column[0]));
                } else {
                    batches
                        .extend((0..shares).map(|share| (side, case, more.share(share, shares))));
                }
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

    /// The cases in which writes never resume, with the very same figures in every run of both sides.
    /// Such runs are slow, so the rest are taken to be like them.
    fn given_up(&self) -> Vec<usize> {
        let ([old, new], sides) = (&self.columns, &self.trial.sides);
        if sides[0].by_primary != sides[1].by_primary || !is_hopeless(self.count, self.count) {
            return Vec::new();
        }
        let is_constant = |column: &Column| column.iter().all(|value| *value == column[0]);
        let is_lost = |case: &Vec<Column>| case[0][0] == Some(1) && case.iter().all(is_constant);
        let cases = old.iter().zip(new).enumerate();
        cases.filter(|(_, (old, new))| old == new && is_lost(old)).map(|(case, _)| case).collect()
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
