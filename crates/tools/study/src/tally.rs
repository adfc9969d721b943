//! The values of one metric over any number of runs, in bounded memory.
//!
//! Everything is counted in integers, so the order in which runs are added makes no difference.

use num_integer::Integer;
use serde::{Deserialize, Serialize};

use crate::column::Unit;
use crate::histogram::{Bucket, Histogram};
use crate::interval::Moments;
use crate::sample::Sample;

/// The values that one metric has taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    histogram: Histogram,
    /// Their sums.
    pub moments: Moments,
    least: u64,
    worst: u64,
    /// A divisor of every value so far, by which whole rounds come back exact from their buckets.
    divisor: u64,
}

/// One metric over the runs in which it has a value, in its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    /// How many runs have a value.
    pub runs: u64,
    /// Their exact mean.
    pub mean: f64,
    /// The standard error of that mean.
    pub error: f64,
    /// Their exact minimum.
    pub least: f64,
    /// Their first and third quartiles, within 0.1%.
    pub quartiles: [f64; 2],
    /// Their median, within 0.1%.
    pub median: f64,
    /// Their 99th percentile, within 0.1%.
    pub p99: f64,
    /// Their exact maximum.
    pub worst: f64,
}

impl Default for Tally {
    fn default() -> Tally {
        Tally {
            histogram: Histogram::default(),
            moments: Moments::default(),
            least: u64::MAX,
            worst: 0,
            divisor: 0,
        }
    }
}

impl Tally {
    #[inline]
    pub(crate) fn add(&mut self, value: u64) {
        self.histogram.add(value, 1);
        self.moments.add(value.into());
        (self.least, self.worst) = (self.least.min(value), self.worst.max(value));
        if self.divisor != 1 && self.divisor != value && !value.is_multiple_of(self.divisor) {
            self.divisor = value.gcd(&self.divisor);
        }
    }

    pub(crate) fn merge(&mut self, other: &Tally) {
        self.histogram.merge(&other.histogram);
        self.moments.merge(&other.moments);
        (self.least, self.worst) = (self.least.min(other.least), self.worst.max(other.worst));
        self.divisor = self.divisor.gcd(&other.divisor);
    }

    /// Its sums and extremes, from which the bounds of its mean follow.
    pub fn sample(&self) -> Sample {
        let range = [self.least, self.worst].map(i128::from);
        Sample { moments: self.moments, range: (self.moments.count() > 0).then_some(range) }
    }

    /// Its statistics, unless it has no values.
    pub fn statistics(&self, unit: &Unit) -> Option<Statistics> {
        (self.moments.count() > 0).then(|| Statistics {
            runs: self.moments.count(),
            mean: unit.scale(self.moments.mean()),
            error: unit.scale(self.moments.error()),
            least: unit.scale(self.least as f64),
            quartiles: [0.25, 0.75].map(|share| unit.scale(self.quantile(share) as f64)),
            median: unit.scale(self.quantile(0.5) as f64),
            p99: unit.scale(self.quantile(0.99) as f64),
            worst: unit.scale(self.worst as f64),
        })
    }

    /// Each value that it has, within 0.1% and in rising order, with the number of its runs.
    pub fn counts(&self, unit: &Unit) -> Vec<(f64, u64)> {
        let value = |bucket| unit.scale(self.value_of(bucket) as f64);
        self.histogram.iter().map(|(bucket, count)| (value(bucket), count)).collect()
    }

    fn quantile(&self, share: f64) -> u64 {
        self.value_of(self.histogram.quantile(share))
    }

    fn value_of(&self, bucket: Bucket) -> u64 {
        let middle = bucket.middle();
        let divisor = self.divisor.max(1);
        ((middle + divisor / 2) / divisor * divisor).max(self.least).min(self.worst)
    }
}
