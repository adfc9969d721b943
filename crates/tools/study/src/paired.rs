//! What changed between two versions of a scenario or of the code, played on the same seeds.
//!
//! A seed fixes the faults, so the difference within each pair of runs is free of their luck.
//! Thousands of figures may be compared at once, and all of their intervals hold together: if
//! nothing has changed, the chance that any change is listed is below one in twenty.

use crate::interval::{Interval, Moments, chance_of_unseen, student, tail};
use crate::sample::Sample;

/// One figure in pairs of runs, each pair with one seed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Paired {
    before: Moments,
    after: Moments,
    differences: Sample,
}

/// How the mean of a figure has moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The old mean.
    pub before: f64,
    /// The new mean.
    pub after: f64,
    /// The new less the old, with its bounds.
    pub difference: Interval,
    /// Whether so many pairs differed that chance would not have sent them all one way.
    has_enough_pairs: bool,
}

impl FromIterator<(Option<u64>, Option<u64>)> for Paired {
    fn from_iter<I: IntoIterator<Item = (Option<u64>, Option<u64>)>>(pairs: I) -> Paired {
        let mut paired = Paired::default();
        pairs.into_iter().for_each(|(before, after)| paired.add(before, after));
        paired
    }
}

impl Paired {
    /// Adds one seed's values. A pair that lacks either is left out, as is the outage of a run that
    /// never recovered. So compare the share of such runs too, as a figure of its own.
    pub fn add(&mut self, before: Option<u64>, after: Option<u64>) {
        let (Some(before), Some(after)) = (before, after) else { return };
        self.before.add(before.into());
        self.after.add(after.into());
        self.differences.add(i128::from(after) - i128::from(before));
    }

    /// Whether no pair differed at all.
    pub fn is_same(&self) -> bool {
        self.differences.moments.nonzero() == 0
    }

    /// The change as one of so many `comparisons`, unless no pair differed.
    ///
    /// Student's interval is too narrow where a few runs make the difference. So each bound also
    /// allows for extreme runs on its own side, as many as could all have been missed by chance,
    /// and at least for one more run like the most extreme on either side.
    pub fn change(&self, comparisons: usize) -> Option<Change> {
        if self.is_same() {
            return None;
        }
        let (all, reach) = (&self.differences.moments, self.differences.reach());
        let (value, runs) = (all.mean(), all.count());
        let spread = match runs {
            1 => f64::INFINITY,
            _ => all.error() * student((runs - 1) as f64, comparisons),
        };
        let one_more = reach[0].max(reach[1]) / runs as f64;
        let [below, above] = reach.map(|reach| {
            // Even if all runs moved alike, another might not move at all, or twice as far.
            let missed = reach.max(value.abs()) * chance_of_unseen(runs, comparisons);
            spread + missed.max(one_more)
        });
        let difference = Interval { value, low: value - below, high: value + above };
        let has_enough_pairs = 0.5_f64.powf(all.nonzero() as f64) <= tail(comparisons);
        let (before, after) = (self.before.mean(), self.after.mean());
        Some(Change { before, after, difference, has_enough_pairs })
    }
}

impl Change {
    /// Whether it is more than noise.
    pub fn is_clear(&self) -> bool {
        self.has_enough_pairs && (self.difference.low > 0.0 || self.difference.high < 0.0)
    }

    /// The difference as a fraction of the larger mean, which ranks figures of any unit.
    pub fn size(&self) -> f64 {
        self.difference.value.abs() / self.before.max(self.after)
    }
}

/// The changes beyond noise, the largest first. Pass every figure that was compared, since their
/// number sets the width of the intervals.
pub fn clear_changes<Label>(figures: &[(Label, Paired)]) -> Vec<(&Label, Change)> {
    let changes =
        figures.iter().filter_map(|(label, pairs)| Some((label, pairs.change(figures.len())?)));
    let mut changes: Vec<_> = changes.filter(|(_, change)| change.is_clear()).collect();
    changes.sort_by(|(_, a), (_, b)| b.size().total_cmp(&a.size()));
    changes
}
