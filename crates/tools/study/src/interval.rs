//! Confidence intervals.

use serde::{Deserialize, Serialize};
use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

/// How often an interval is meant to hold the truth.
pub const CONFIDENCE: f64 = 0.95;
/// Beyond this many degrees of freedom, Student's distribution no longer changes.
const MANY: f64 = 1e5;

/// An estimate with its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

/// How often each bound of so many `intervals` may miss, if all are to hold at once (Bonferroni).
pub(crate) fn tail(intervals: usize) -> f64 {
    (1.0 - CONFIDENCE) / 2.0 / intervals as f64
}

/// The upper bound on the chance of something that none of so many `runs` showed.
pub(crate) fn chance_of_unseen(runs: u64, intervals: usize) -> f64 {
    1.0 - tail(intervals).powf(1.0 / runs as f64)
}

/// How many standard errors a bound lies from the mean.
pub(crate) fn student(freedom: f64, intervals: usize) -> f64 {
    StudentsT::new(0.0, 1.0, freedom.min(MANY))
        .map_or(f64::INFINITY, |t| t.inverse_cdf(1.0 - tail(intervals)))
}

impl Interval {
    /// The chance of something that was `seen` so often in so many `runs`, by Clopper and Pearson.
    /// It errs on the wide side, and gives what was never seen an upper bound.
    pub fn of_share(seen: u64, runs: u64) -> Interval {
        Interval::of_share_among(seen, runs, 1)
    }

    pub(crate) fn of_share_among(seen: u64, runs: u64, intervals: usize) -> Interval {
        let upper = |seen: u64| match runs - seen {
            0 => 1.0,
            _ if seen == 0 => chance_of_unseen(runs, intervals),
            unseen => Beta::new(seen as f64 + 1.0, unseen as f64)
                .map_or(1.0, |beta| beta.inverse_cdf(1.0 - tail(intervals))),
        };
        Interval {
            value: seen as f64 / runs as f64,
            low: 1.0 - upper(runs - seen),
            high: upper(seen),
        }
    }

    /// A mean with its standard error from so many `samples`, by Student's distribution.
    /// It is too narrow for rare costs, which need [`Interval::of_sum`].
    pub fn of_mean(value: f64, error: f64, samples: u64) -> Interval {
        let half =
            if samples < 2 { f64::INFINITY } else { student((samples - 1) as f64, 1) * error };
        Interval { value, low: value - half, high: value + half }
    }

    /// The same in another unit.
    #[must_use]
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Interval {
        Interval { value: convert(self.value), low: convert(self.low), high: convert(self.high) }
    }
}

/// Exact sums from which a mean and its error follow, whatever the order of the values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moments {
    count: u64,
    nonzero: u64,
    sum: i128,
    /// The sum of squares: how often it has passed 2^128, and the rest.
    squares: (u64, u128),
}

impl Moments {
    /// Adds a value, whose size must fit a `u64`.
    #[inline]
    pub fn add(&mut self, value: i128) {
        let size = u128::from(value.unsigned_abs() as u64);
        self.merge(&Moments {
            count: 1,
            nonzero: (value != 0).into(),
            sum: value,
            squares: (0, size * size),
        });
    }

    /// Adds the values of another.
    #[inline]
    pub fn merge(&mut self, other: &Moments) {
        let (rest, carry) = self.squares.1.overflowing_add(other.squares.1);
        self.squares = (self.squares.0 + other.squares.0 + u64::from(carry), rest);
        self.count += other.count;
        self.nonzero += other.nonzero;
        self.sum += other.sum;
    }

    /// How many values there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many of them are not zero.
    pub fn nonzero(&self) -> u64 {
        self.nonzero
    }

    /// Their mean, or zero if there are none.
    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.count.max(1) as f64
    }

    /// The standard error of the mean.
    pub fn error(&self) -> f64 {
        let count = self.count.max(2) as f64;
        let squares = self.squares.0 as f64 * 2f64.powi(128) + self.squares.1 as f64;
        ((squares - self.mean() * self.sum as f64).max(0.0) / (count - 1.0) / count).sqrt()
    }

    /// The mean with the bounds of [`Interval::of_mean`].
    pub fn interval(&self) -> Interval {
        Interval::of_mean(self.mean(), self.error(), self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_tables() {
        let close = |found: f64, expected: f64| assert!((found - expected).abs() < 1e-4, "{found}");
        close(Interval::of_mean(0.0, 1.0, 10).high, 2.2622);
        close(Interval::of_mean(0.0, 1.0, u64::MAX).high, 1.96);
        close(Interval::of_share(0, 100).high, 0.0362);
        close(Interval::of_share(5, 20).low, 0.0866);
        close(Interval::of_share(5, 20).high, 0.4910);
        close(Interval::of_share(500_000_000, 1_000_000_000).high, 0.5);
    }

    #[test]
    fn huge_values_do_not_overflow() {
        let mut moments = Moments::default();
        [u64::MAX.into(), -i128::from(u64::MAX)]
            .repeat(50)
            .into_iter()
            .for_each(|value| moments.add(value));
        assert!((moments.error() / u64::MAX as f64 - 99f64.sqrt().recip()).abs() < 1e-9);
    }
}
