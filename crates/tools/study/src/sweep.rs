//! Several settings on the same seeds, each compared run by run with a baseline.

use failsim_core::{Problem, Scenario};
use serde::{Deserialize, Serialize};

use crate::sample::widened;
use crate::{Column, Interval, Metric, Moments, Sample, Seeds, Statistics, Tally, Unit};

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
        let cells = self.settings.iter().flat_map(|(scenario, metrics)| {
            metrics
                .iter()
                .map(|metric| Cell { ceiling: Some(metric.ceiling(scenario)), ..Cell::default() })
        });
        let never_recovered = vec![Moments::default(); labels.len()];
        Comparison { keys, labels, baseline, columns, cells: cells.collect(), never_recovered }
    }

    /// Makes a worker, which gives for each seed and setting the value of each metric, and then
    /// whether the run never recovered.
    pub fn worker(&self) -> impl FnMut(Seeds) -> Vec<Option<u64>> {
        let mut simulators: Vec<_> =
            self.settings.iter().map(|(scenario, _)| scenario.simulator()).collect();
        move |seeds| {
            let mut values = Vec::new();
            for seed in seeds.iter() {
                for (simulator, (_, metrics)) in simulators.iter_mut().zip(&self.settings) {
                    let outcome = simulator.run(seed);
                    values.extend(metrics.iter().map(|metric| metric.of(outcome)));
                    values.push(Some((!outcome.recovered).into()));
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
    /// Adds what a worker gave.
    pub fn add(&mut self, values: &[Option<u64>]) {
        let width = self.columns.len();
        for run in values.chunks((width + 1) * self.labels.len()) {
            let baseline = &run[self.baseline * (width + 1)..][..width];
            let settings = self.cells.chunks_mut(width).zip(&mut self.never_recovered);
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
            let column = self.columns.iter().position(|it| it.name == "never_recovered")?;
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
        self.mean_among(unit, 1)
    }

    /// The chance that it is above zero.
    pub fn nonzero(&self) -> Interval {
        self.mean(&Unit::Share)
    }

    pub(crate) fn mean_among(&self, unit: &Unit, intervals: usize) -> Interval {
        let all = self.tally.sample();
        if *unit == Unit::Share {
            let (seen, runs) = (all.moments.nonzero(), all.moments.count().max(1));
            return Interval::of_share_among(seen, runs, intervals);
        }
        let mean = match self.ceiling {
            Some(ceiling) => Interval::of_sum_among(&[(1.0, &all, ceiling as f64)], intervals),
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
