//! Means and quantiles of runs that are paired by their seeds.

use crate::paired::Paired;

/// A number that sums up many runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// Their mean.
    Mean,
    /// The least value that this share of them does not exceed.
    Quantile(f64),
}

/// How a [`Statistic`] has moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shift {
    /// Its old value.
    pub before: f64,
    /// Its new value.
    pub after: f64,
    /// Whether that is more than noise.
    pub is_clear: bool,
    /// How many pairs of runs it rests on.
    pub runs: u64,
}

impl Statistic {
    /// Its value, unless there are no values.
    pub fn of(self, values: impl IntoIterator<Item = u64>) -> Option<f64> {
        let mut values = Vec::from_iter(values);
        let last = values.len().checked_sub(1)?;
        Some(match self {
            Statistic::Mean => {
                values.iter().map(|&value| u128::from(value)).sum::<u128>() as f64
                    / values.len() as f64
            }
            Statistic::Quantile(share) => {
                let rank = (share * values.len() as f64).ceil() as usize;
                *values.select_nth_unstable(rank.saturating_sub(1).min(last)).1 as f64
            }
        })
    }

    /// Its shift in pairs of an old and a new value, as one of so many `comparisons`.
    ///
    /// A quantile can leap between two peaks by chance. So its shift is clear only if the share of
    /// runs beyond the middle of the leap has clearly changed.
    pub fn shift(self, pairs: &[(u64, u64)], comparisons: usize) -> Option<Shift> {
        let before = self.of(pairs.iter().map(|pair| pair.0))?;
        let after = self.of(pairs.iter().map(|pair| pair.1))?;
        let tested = |value: u64| match self {
            Statistic::Mean => Some(value),
            Statistic::Quantile(_) => Some((value as f64 > before.midpoint(after)).into()),
        };
        let paired: Paired = pairs.iter().map(|&(old, new)| (tested(old), tested(new))).collect();
        let is_clear = before != after && paired.change(comparisons).is_some_and(|c| c.is_clear());
        Some(Shift { before, after, is_clear, runs: pairs.len() as u64 })
    }
}
