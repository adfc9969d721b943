//! Intervals for means that rest on a few unusual runs.
//!
//! Student's interval trusts the spread as if every run had a part in it. If one run in a hundred
//! is costly, a few runs make all of it, and a study that happened to draw too few of them has both
//! a low mean and a narrow interval. So each bound allows for one more run like the most extreme
//! (after Fay and Feuer, 1997), and takes as its degrees of freedom the number of such runs that
//! would make up the whole spread. With many ordinary runs both corrections vanish.

use crate::interval::{Interval, Moments, chance_of_unseen, student};

/// Values, as their sums and extremes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// Their sums.
    pub moments: Moments,
    /// The least and the greatest, unless there are none.
    pub(crate) range: Option<[i128; 2]>,
}

/// One term of a sum of means: a weight, the values, and the most that a run could cost if all of
/// those are zero.
pub type Term<'a> = (f64, &'a Sample, f64);

impl Sample {
    /// Adds a value, whose size must fit a `u64`.
    pub fn add(&mut self, value: i128) {
        self.moments.add(value);
        self.range = widened(self.range, Some([value; 2]));
    }

    /// The mean with its bounds. If every value is zero, a run is taken to cost `unseen` at most.
    pub fn interval(&self, unseen: f64) -> Interval {
        Interval::of_sum(&[(1.0, self, unseen)])
    }

    fn is_constant(&self) -> bool {
        self.range.is_none_or(|[least, most]| least == most)
    }

    /// How far the values reach below and above their mean.
    pub(crate) fn reach(&self) -> [f64; 2] {
        let mean = self.moments.mean();
        self.range.map_or([0.0; 2], |[least, most]| [mean - least as f64, most as f64 - mean])
    }
}

pub(crate) fn widened(a: Option<[i128; 2]>, b: Option<[i128; 2]>) -> Option<[i128; 2]> {
    a.into_iter().chain(b).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

impl Interval {
    /// The weighted sum of the means of independent samples, such as the cost of a year from the
    /// rate and the costs of each fault. No value may be below zero.
    pub fn of_sum(terms: &[Term]) -> Interval {
        Interval::of_sum_among(terms, 1)
    }

    /// The same, wide enough that so many `intervals` hold all at once.
    pub fn of_sum_among(terms: &[Term], intervals: usize) -> Interval {
        let value: f64 = terms.iter().map(|(weight, all, _)| weight * all.moments.mean()).sum();
        let [below, above] = [0, 1].map(|side| margin(terms, intervals, |all| all.reach()[side]));
        Interval { value, low: (value - below).max(0.0), high: value + above }
    }

    /// The mean of paired differences, as one of so many `intervals`. What has been seen in one
    /// direction could as well happen in the other.
    pub(crate) fn of_difference(all: &Sample, unseen: f64, intervals: usize) -> Interval {
        let either_way = |all: &Sample| all.reach().into_iter().fold(0.0, f64::max);
        // A run unlike all those seen could differ as much the other way.
        let span = if all.is_constant() { 2.0 } else { 1.0 };
        let half = span * margin(&[(1.0, all, unseen)], intervals, either_way);
        let value = all.moments.mean();
        Interval { value, low: value - half, high: value + half }
    }
}

/// How far the truth may lie to the side on which the samples have this `reach`. Each term keeps
/// its own degrees of freedom (Banerjee, 1960), so that many samples of a common cost do not narrow
/// the bound of a rare one.
fn margin(terms: &[Term], intervals: usize, reach: impl Fn(&Sample) -> f64) -> f64 {
    let (mut spread, mut one_more, mut hidden) = (0.0_f64, 0.0_f64, 0.0_f64);
    for &(weight, all, unseen) in terms.iter().filter(|(weight, ..)| *weight > 0.0) {
        let (runs, error) = (all.moments.count(), all.moments.error());
        if runs < 2 {
            return f64::INFINITY;
        }
        if all.is_constant() {
            // With no spread to go by, a run may still differ by as much as those that were seen.
            let size = if all.moments.nonzero() == 0 { unseen } else { all.moments.mean().abs() };
            hidden = hidden.max(weight * size * chance_of_unseen(runs, intervals));
            continue;
        }
        let step = reach(all) / runs as f64;
        let extreme_runs = (error / step).powi(2).max(1.0).min((runs - 1) as f64);
        spread = spread.hypot(weight * error * student(extreme_runs, intervals));
        one_more = one_more.max(weight * step);
    }
    (spread + one_more).hypot(hidden)
}
