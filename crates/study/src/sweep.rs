//! Several settings on the same seeds, each compared run by run with a baseline.

use failsim_core::{Problem, Scenario};
use serde::{Deserialize, Serialize};

use crate::{Column, Interval, Metric, Moments, Seeds, Statistics, Tally, Unit};

/// With fewer differing runs, even all of them in one direction could be chance: 2 / 2^5 > 5%.
const FEWEST_DIFFERENCES: u64 = 6;

/// The scenarios of a sweep, with the same metrics of each.
pub struct Sweep {
    settings: Vec<(Scenario, Vec<Metric>)>,
}

impl Sweep {
    /// Looks the named metrics up in each scenario.
    ///
    /// # Errors
    /// If a scenario lacks one.
    pub fn new(scenarios: Vec<Scenario>, metrics: &[String]) -> Result<Sweep, Problem> {
        let with_metrics = |scenario: Scenario| {
            let found = metrics.iter().map(|name| Metric::named(&scenario, name));
            found.collect::<Result<_, _>>().map(|metrics| (scenario, metrics))
        };
        Ok(Sweep { settings: scenarios.into_iter().map(with_metrics).collect::<Result<_, _>>()? })
    }

    /// The comparison of no runs yet. `labels` has the values of the varied `keys` in each setting.
    pub fn comparison(
        &self,
        keys: Vec<String>,
        labels: Vec<Vec<String>>,
        baseline: usize,
    ) -> Comparison {
        let columns: Vec<_> =
            self.settings[baseline].1.iter().map(|metric| metric.column.clone()).collect();
        let cells = vec![Cell::default(); labels.len() * columns.len()];
        Comparison { keys, labels, baseline, columns, cells }
    }

    /// Makes a worker, which gives for each seed the value of each metric in each setting.
    pub fn worker(&self) -> impl FnMut(Seeds) -> Vec<Option<u64>> {
        let mut simulators: Vec<_> =
            self.settings.iter().map(|(scenario, _)| scenario.simulator()).collect();
        move |seeds| {
            let mut values = Vec::new();
            for seed in seeds.iter() {
                for (simulator, (_, metrics)) in simulators.iter_mut().zip(&self.settings) {
                    let outcome = simulator.run(seed);
                    values.extend(metrics.iter().map(|metric| metric.of(outcome)));
                }
            }
            values
        }
    }
}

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
}

/// One metric in one setting.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cell {
    tally: Tally,
    /// Its value less the baseline's, in the runs where both have one.
    differences: Moments,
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
    /// Adds what a worker gave.
    pub fn add(&mut self, values: &[Option<u64>]) {
        let width = self.columns.len();
        for run in values.chunks(self.cells.len()) {
            let baseline = run[self.baseline * width..][..width].iter().cycle();
            for ((cell, value), base) in self.cells.iter_mut().zip(run).zip(baseline) {
                let Some(value) = *value else { continue };
                cell.tally.add(value);
                base.iter()
                    .for_each(|&base| cell.differences.add(i128::from(value) - i128::from(base)));
            }
        }
    }

    /// Adds other runs of the same sweep.
    pub fn merge(&mut self, other: &Comparison) {
        for (cell, more) in self.cells.iter_mut().zip(&other.cells) {
            cell.tally.merge(&more.tally);
            cell.differences.merge(&more.differences);
        }
    }

    /// One metric in each setting.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.cells.iter().skip(column).step_by(self.columns.len())
    }
}

impl Cell {
    /// Its statistics, unless no run has a value.
    pub fn statistics(&self, unit: &Unit) -> Option<Statistics> {
        self.tally.statistics(unit)
    }

    /// Its mean with bounds.
    pub fn mean(&self, unit: &Unit) -> Interval {
        match unit {
            Unit::Share => self.nonzero(),
            _ => self.tally.moments.interval().map(|value| unit.scale(value.max(0.0))),
        }
    }

    /// The chance that it is above zero.
    pub fn nonzero(&self) -> Interval {
        Interval::of_share(self.tally.moments.nonzero(), self.tally.moments.count().max(1))
    }

    /// Its difference from the baseline, unless no run has a value in both.
    pub fn difference(&self, unit: &Unit) -> Option<Difference> {
        let (mean, differing) = (self.differences.interval(), self.differences.nonzero());
        (self.differences.count() > 0).then(|| Difference {
            mean: mean.map(|value| unit.scale(value)),
            is_clear: differing >= FEWEST_DIFFERENCES && (mean.low > 0.0 || mean.high < 0.0),
            is_none: differing == 0,
        })
    }
}
