//! Which figures have moved between the two sides of a trial.

use failsim_study::{Shift, Statistic};

use crate::figure::{Figure, Unit};
use crate::runs::Runs;

/// A difference in one figure that is large enough to matter, though it may be noise.
#[derive(Clone)]
pub(crate) struct Movement {
    /// The name of its fault.
    pub(crate) fault: &'static str,
    /// The same with its length.
    pub(crate) title: String,
    pub(crate) figure: Figure,
    pub(crate) statistic: Statistic,
    pub(crate) shift: Shift,
    /// The case that it holds for, unless it holds for all. The side with more of the figure names it
    /// if it can.
    pub(crate) case: Option<String>,
}

impl Movement {
    /// Those in some runs, each tested as one of so many `tests`. For each figure, the usual
    /// statistic and the worst cases come first.
    pub(crate) fn all(runs: &Runs, tests: usize) -> Vec<Movement> {
        let trial = runs.trial;
        let mut movements = Vec::new();
        for (index, &figure) in trial.figures.iter().enumerate() {
            for &statistic in figure.unit.statistics() {
                let matters = |a, b| figure.unit.matters(statistic, [a, b], trial.write_rate);
                let sizes = [0, 1].map(|side| runs.sizes(side, index, statistic));
                let [old, new] =
                    [0, 1].map(|side| ranked(&trial.sides[side].by_primary, &sizes[side]));
                for cases in paired(&old, &new) {
                    let [old, new] = [0, 1].map(|side| runs.column(side, cases[side], index));
                    let pairs = old.iter().zip(new).filter_map(|(old, new)| old.zip(*new));
                    let shift = statistic.shift(&Vec::from_iter(pairs), tests);
                    let Some(shift) = shift.filter(|shift| matters(shift.before, shift.after))
                    else {
                        continue;
                    };
                    let case_on = |side: usize| {
                        let own = sizes[side][cases[side]];
                        let stands_out = sizes[side].iter().any(|&other| matters(own, other));
                        trial.sides[side].cases[cases[side]].0.clone().filter(|_| stands_out)
                    };
                    let worse = usize::from(shift.after > shift.before);
                    let case = case_on(worse).or_else(|| case_on(1 - worse));
                    let (fault, title) = (trial.name, trial.title.clone());
                    movements.push(Movement { fault, title, figure, statistic, shift, case });
                }
            }
        }
        movements
    }

    pub(crate) fn is_worse(&self) -> bool {
        self.shift.after > self.shift.before
    }

    pub(crate) fn is_grave(&self) -> bool {
        self.figure.unit == Unit::Grave
    }

    /// Whether it rests on the few worst runs.
    pub(crate) fn is_of_the_tail(&self) -> bool {
        self.statistic != self.figure.unit.statistics()[0]
    }

    /// Whether `other` says the same, or says it better.
    pub(crate) fn is_told_by(&self, other: &Movement) -> bool {
        let is_akin =
            [Some(self.figure.key), self.figure.told_by].contains(&Some(other.figure.key));
        is_akin && self.is_worse() == other.is_worse()
    }

    /// As in "p99 outage".
    pub(crate) fn name(&self) -> String {
        let Figure { name, unit, .. } = self.figure;
        match self.is_of_the_tail() {
            true => format!("{} {name}", unit.statistic_name(self.statistic)),
            false => name.into(),
        }
    }

    /// Its old and its new value, as a table shows them.
    pub(crate) fn values(&self) -> [String; 2] {
        [self.shift.before, self.shift.after].map(|value| self.figure.unit.show(value))
    }
}

/// For each primary its victims, the worst first. Then for each such place, the worst primary first.
fn ranked(by_primary: &[Vec<usize>], sizes: &[f64]) -> Vec<Vec<usize>> {
    let worst_first = |mut cases: Vec<usize>| {
        cases.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        cases
    };
    let rows: Vec<_> = by_primary.iter().cloned().map(worst_first).collect();
    let at = |place| Vec::from_iter(rows.iter().filter_map(|row: &Vec<_>| row.get(place).copied()));
    (0..).map(at).take_while(|cases| !cases.is_empty()).map(worst_first).collect()
}

/// Pairs the worst case with the worst, the next with the next, and so on.
///
/// Nodes have no identity that outlasts a change: files get other names, and counts change. And the
/// worst cases alone would not show that a second node has become as bad as the first.
fn paired(old: &[Vec<usize>], new: &[Vec<usize>]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for (&old, &new) in old.iter().zip(new).flat_map(|(old, new)| old.iter().zip(new)) {
        if !pairs.contains(&[old, new]) {
            pairs.push([old, new]);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes that meet, where each side gives the size of each victim under each primary.
    fn meetings(sides: [&[&[u8]]; 2]) -> Vec<[usize; 2]> {
        let sizes = Vec::from_iter((0..10).map(f64::from));
        let [old, new] = sides.map(|side| {
            let rows = side.iter().map(|row| row.iter().map(|&size| size.into()).collect());
            ranked(&Vec::from_iter(rows), &sizes)
        });
        paired(&old, &new).into_iter().filter(|[old, new]| old != new).collect()
    }

    #[test]
    fn order_and_counts_change_nothing() {
        assert!(meetings([&[&[1, 9], &[5, 1]], &[&[1, 5], &[9, 1]]]).is_empty());
        assert!(meetings([&[&[9, 0, 0][..]; 3], &[&[0, 9, 0, 0][..]; 4]]).is_empty());
        assert!(meetings([&[&[9, 0, 0][..]; 3], &[&[9, 0][..]; 3]]).is_empty());
    }

    #[test]
    fn a_bad_case_hides_no_other() {
        assert_eq!(meetings([&[&[9], &[1], &[1]], &[&[1], &[9], &[9]]]), [[1, 9]]);
        assert_eq!(meetings([&[&[9, 1, 1]], &[&[9, 1, 5]]]), [[1, 5]]);
    }
}
