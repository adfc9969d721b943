//! Statistics over any number of runs in bounded memory.
//!
//! Everything is counted in integers, so the order in which runs are added makes no difference.

use std::collections::BTreeMap;

use failsim_core::{IdleFault, Outcome};
use hdrhistogram::Histogram;

use crate::metric::Metric;

const SIGNIFICANT_DIGITS: u8 = 3;

/// The values that one metric has taken.
#[derive(Clone, Debug)]
struct Tally {
    histogram: Histogram<u64>,
    sum: u128,
    least: u64,
    worst: u64,
    /// Divides every value so far. Whole rounds thus come back exact from their buckets.
    divisor: u64,
}

impl Tally {
    fn new() -> Tally {
        let histogram = Histogram::new(SIGNIFICANT_DIGITS).expect("three digits are supported");
        Tally { histogram, sum: 0, least: u64::MAX, worst: 0, divisor: 0 }
    }

    #[inline]
    fn add(&mut self, value: u64) {
        if self.histogram.record(value).is_err() {
            self.histogram.saturating_record(value);
        }
        self.sum += u128::from(value);
        (self.least, self.worst) = (self.least.min(value), self.worst.max(value));
        if self.divisor != 1 {
            self.divisor = greatest_common_divisor(value, self.divisor);
        }
    }

    fn merge(&mut self, other: &Tally) {
        self.histogram.add(&other.histogram).expect("histograms grow as needed");
        self.sum += other.sum;
        (self.least, self.worst) = (self.least.min(other.least), self.worst.max(other.worst));
        self.divisor = greatest_common_divisor(self.divisor, other.divisor);
    }

    fn quantile(&self, share: f64) -> u64 {
        let middle = self.histogram.median_equivalent(self.histogram.value_at_quantile(share));
        let divisor = self.divisor.max(1);
        ((middle + divisor / 2) / divisor * divisor).clamp(self.least, self.worst)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// One metric over the runs in which it has a value, in its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    /// How many runs have a value.
    pub runs: u64,
    /// Their exact mean.
    pub mean: f64,
    /// Their median, within 0.1%.
    pub median: f64,
    /// Their 99th percentile, within 0.1%.
    pub p99: f64,
    /// Their exact maximum.
    pub worst: f64,
}

/// What some runs of one scenario add up to.
#[derive(Clone, Debug)]
pub struct Summary {
    metrics: Vec<(Metric, Tally)>,
    /// How many runs there were.
    pub runs: u64,
    /// How many of them completed a failover.
    pub failed_over: u64,
    /// How many ended with no writes being acknowledged.
    pub never_recovered: u64,
    /// How many ended without the data from before the run.
    pub emptied: u64,
    /// The rules that kept runs from recovering, with the number of runs for each.
    pub obstacles: BTreeMap<&'static str, u64>,
    /// The scripted faults that had no effect, with the number of runs for each.
    pub idle_faults: BTreeMap<IdleFault, u64>,
}

impl Summary {
    /// The summary of no runs.
    pub fn new(metrics: &[Metric]) -> Summary {
        let metrics = metrics.iter().map(|metric| (metric.clone(), Tally::new())).collect();
        let (runs, failed_over, never_recovered, emptied, obstacles, idle_faults) =
            Default::default();
        Summary { metrics, runs, failed_over, never_recovered, emptied, obstacles, idle_faults }
    }

    /// Adds one run.
    #[inline]
    pub fn add(&mut self, outcome: &Outcome) {
        self.runs += 1;
        self.failed_over += u64::from(outcome.real_failovers + outcome.false_failovers > 0);
        self.never_recovered += u64::from(!outcome.recovered);
        self.emptied += u64::from(outcome.fate.is_some_and(|fate| fate.emptied));
        for (metric, tally) in &mut self.metrics {
            if let Some(value) = metric.of(outcome) {
                tally.add(value);
            }
        }
        add_counts(&mut self.obstacles, outcome.obstacle.map(|rule| (rule, 1)));
        add_counts(&mut self.idle_faults, outcome.idle_faults.iter().map(|&fault| (fault, 1)));
    }

    /// Adds the runs of another summary of the same metrics.
    pub fn merge(&mut self, other: Summary) {
        self.runs += other.runs;
        self.failed_over += other.failed_over;
        self.never_recovered += other.never_recovered;
        self.emptied += other.emptied;
        for ((_, tally), (_, more)) in self.metrics.iter_mut().zip(&other.metrics) {
            tally.merge(more);
        }
        add_counts(&mut self.obstacles, other.obstacles);
        add_counts(&mut self.idle_faults, other.idle_faults);
    }

    /// Each metric with its statistics, unless no run has a value for it.
    pub fn statistics(&self) -> impl Iterator<Item = (&Metric, Option<Statistics>)> {
        self.metrics.iter().map(|(metric, tally)| {
            let (runs, scale) = (tally.histogram.len(), |value: f64| metric.unit.scale(value));
            let statistics = (runs > 0).then(|| Statistics {
                runs,
                mean: scale(tally.sum as f64 / runs as f64),
                median: scale(tally.quantile(0.5) as f64),
                p99: scale(tally.quantile(0.99) as f64),
                worst: scale(tally.worst as f64),
            });
            (metric, statistics)
        })
    }

    /// The statistics of the metric with this name.
    pub fn of(&self, name: &str) -> Option<Statistics> {
        self.statistics().find(|(metric, _)| metric.name == name)?.1
    }
}

#[inline]
fn add_counts<K: Ord>(counts: &mut BTreeMap<K, u64>, more: impl IntoIterator<Item = (K, u64)>) {
    more.into_iter().for_each(|(key, count)| *counts.entry(key).or_default() += count);
}
