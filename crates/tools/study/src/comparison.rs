//! The results of a sweep, each setting compared run by run with a baseline.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::column::{Column, Unit};
use crate::interval::{Interval, Moments};
use crate::metric::Metric;
use crate::sample::{Sample, widened};
use crate::tally::{Statistics, Tally};

/// With fewer differing runs, even all of them in one direction could be chance: 2 / 2^5 > 5%.
const FEWEST_DIFFERENCES: u64 = 6;

/// What a sweep has found so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// The keys that were varied.
    pub keys: Vec<String>,
    /// Their values in each setting.
    pub labels: Vec<Vec<String>>,
    /// The setting that the others are compared with.
    pub baseline: usize,
    /// The metrics.
    pub columns: Vec<Column>,
    cells: Vec<Cell>,
    /// For each setting, whatever the metrics. Shards of format 1 lack it.
    #[serde(default)]
    never_recovered: Vec<Moments>,
}

/// One metric in one setting.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cell {
    tally: Tally,
    /// Its value less the baseline's, in the runs where both have one.
    differences: Moments,
    /// The least and the greatest of those.
    range: Option<[i128; 2]>,
    /// [`Metric::ceiling`]. Shards of format 1 lack this and the range, and keep Student's intervals.
    ceiling: Option<u64>,
}

/// How a setting differs from the baseline, run by run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// The mean difference.
    pub mean: Interval,
    /// Whether it is more than noise.
    pub is_clear: bool,
    /// Whether no run differed at all.
    pub is_none: bool,
}

impl Comparison {
    /// `ceilings` has the [`Metric::ceiling`] of each column in each setting.
    pub(crate) fn new(
        keys: Vec<String>,
        labels: Vec<Vec<String>>,
        baseline: usize,
        columns: Vec<Column>,
        ceilings: impl Iterator<Item = u64>,
    ) -> Comparison {
        let cells = ceilings.map(|ceiling| Cell { ceiling: Some(ceiling), ..Cell::default() });
        let never_recovered = vec![Moments::default(); labels.len()];
        Comparison { keys, labels, baseline, columns, cells: cells.collect(), never_recovered }
    }

    /// Adds what a [worker](crate::Sweep::worker) gave for a part of the settings.
    pub fn add(&mut self, part: Range<usize>, values: &[Option<u64>]) {
        let width = self.columns.len();
        let baseline = part.clone().position(|one| one == self.baseline).unwrap_or(part.len());
        for run in values.chunks((width + 1) * part.len().max(baseline + 1)) {
            let baseline = &run[baseline * (width + 1)..][..width];
            let cells = self.cells[part.start * width..].chunks_mut(width);
            let settings = cells.zip(&mut self.never_recovered[part.clone()]);
            for ((cells, never_recovered), values) in settings.zip(run.chunks(width + 1)) {
                never_recovered.add(values[width].unwrap_or(0).into());
                for ((cell, value), &base) in cells.iter_mut().zip(values).zip(baseline) {
                    value.iter().for_each(|&value| cell.add(value, base));
                }
            }
        }
    }

    /// Adds other runs of the same sweep.
    pub fn merge(&mut self, other: &Comparison) {
        for (cell, more) in self.cells.iter_mut().zip(&other.cells) {
            cell.tally.merge(&more.tally);
            cell.differences.merge(&more.differences);
            cell.range = widened(cell.range, more.range);
        }
        for (all, more) in self.never_recovered.iter_mut().zip(&other.never_recovered) {
            all.merge(more);
        }
    }

    /// One metric in each setting.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.cells.iter().skip(column).step_by(self.columns.len())
    }

    /// How a setting differs from the baseline in one metric, unless no run has a value in both.
    /// The intervals of all settings hold together, so that a large grid finds no more by luck.
    pub fn difference(&self, column: usize, setting: usize) -> Option<Difference> {
        let others = (self.labels.len() - 1).max(1);
        let found = self
            .cells(column)
            .nth(setting)?
            .difference_among(&self.columns[column].unit, others)?;
        let is_itself = setting == self.baseline;
        Some(if is_itself { Difference { mean: found.mean.map(|_| 0.0), ..found } } else { found })
    }

    /// The share of a setting's runs that never recovered, if that is known.
    pub fn never_recovered_share(&self, setting: usize) -> Option<f64> {
        let as_metric = || {
            let wanted = Metric::never_recovered().column;
            let column = self.columns.iter().position(|column| *column == wanted)?;
            Some(&self.cells(column).nth(setting)?.tally.moments)
        };
        self.never_recovered.get(setting).or_else(as_metric).map(Moments::mean)
    }
}

impl Cell {
    fn add(&mut self, value: u64, baseline: Option<u64>) {
        self.tally.add(value);
        if let Some(baseline) = baseline {
            let difference = i128::from(value) - i128::from(baseline);
            self.differences.add(difference);
            self.range = widened(self.range, Some([difference; 2]));
        }
    }

    /// Its statistics, unless no run has a value.
    pub fn statistics(&self, unit: &Unit) -> Option<Statistics> {
        self.tally.statistics(unit)
    }

    /// Its mean with bounds.
    pub fn mean(&self, unit: &Unit) -> Interval {
        self.mean_among(unit, 1, u64::MAX)
    }

    /// The chance that it is above zero.
    pub fn nonzero(&self) -> Interval {
        self.mean(&Unit::Share)
    }

    /// Its greatest value.
    pub(crate) fn worst(&self) -> u64 {
        self.tally.sample().range.map_or(0, |[_, worst]| worst as u64)
    }

    /// A cost that no run has shown is taken to be no larger than `unseen`.
    pub(crate) fn mean_among(&self, unit: &Unit, intervals: usize, unseen: u64) -> Interval {
        let all = self.tally.sample();
        if *unit == Unit::Share {
            let (seen, runs) = (all.moments.nonzero(), all.moments.count().max(1));
            return Interval::of_share_among(seen, runs, intervals);
        }
        let mean = match self.ceiling {
            Some(ceiling) => {
                Interval::of_sum_among(&[(1.0, &all, ceiling.min(unseen) as f64)], intervals)
            }
            None => all.moments.interval(),
        };
        mean.map(|value| unit.scale(value.max(0.0)))
    }

    pub(crate) fn difference_among(&self, unit: &Unit, intervals: usize) -> Option<Difference> {
        let all = Sample { moments: self.differences, range: self.range };
        let mean = match self.ceiling {
            Some(ceiling) => Interval::of_difference(&all, ceiling as f64, intervals),
            None => all.moments.interval(),
        };
        let differing = all.moments.nonzero();
        (all.moments.count() > 0).then(|| Difference {
            mean: mean.map(|value| unit.scale(value)),
            is_clear: differing >= FEWEST_DIFFERENCES && (mean.low > 0.0 || mean.high < 0.0),
            is_none: differing == 0,
        })
    }
}
