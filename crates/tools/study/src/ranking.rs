//! Which settings of a sweep may be called the best.

use crate::comparison::{Cell, Comparison};
use crate::interval::Interval;

/// A setting is not ranked if it has a value in fewer runs than this share of another's, since the
/// runs without one may be its worst.
const FAIR_COVERAGE: f64 = 0.95;
/// Random faults can leave every setting with a few runs that end in an outage. A setting then
/// counts as recovering if no more than this share of its runs do.
const RARELY: f64 = 0.05;

impl Comparison {
    /// The settings that recover. No other is ever a winner, whatever it saves.
    pub fn recovering(&self) -> Vec<usize> {
        let shares = (0..self.labels.len()).map(|setting| self.never_recovered_share(setting));
        let limit = if shares.clone().any(|share| share == Some(0.0)) { 0.0 } else { RARELY };
        let recovers = |share: Option<f64>| share.is_some_and(|share| share <= limit);
        shares.enumerate().filter(|&(_, share)| recovers(share)).map(|(index, _)| index).collect()
    }

    /// The recovering settings that could have the lowest mean of a metric: the one that does in
    /// these runs, and all that cannot be told from it.
    pub fn contenders(&self, column: usize) -> Vec<usize> {
        let (cells, unit): (Vec<_>, _) = (self.cells(column).collect(), &self.columns[column].unit);
        let runs = |setting: &usize| cells[*setting].statistics(unit).map_or(0, |all| all.runs);
        let mut settings = self.recovering();
        let fair = settings.iter().map(runs).max().unwrap_or(0).max(1) as f64 * FAIR_COVERAGE;
        settings.retain(|setting| runs(setting) as f64 >= fair);

        // Any pair of settings could differ by chance in any metric, so allow for them all.
        let pairs = self.labels.len() * (self.labels.len() - 1) / 2;
        let claims = pairs.max(1) * self.columns.len();
        // A cost that one setting never showed may yet come up there, as large as another's worst.
        let worst = cells.iter().map(|cell| cell.worst()).max().unwrap_or(0);
        let mean = |setting: usize| cells[setting].mean_among(unit, claims, worst);
        let lowest = settings.iter().map(|&setting| (setting, mean(setting)));
        let Some((best, least)) = lowest.min_by(|a, b| a.1.value.total_cmp(&b.1.value)) else {
            return settings;
        };
        let paired = |cell: &Cell| {
            let difference = cell.difference_among(unit, claims).filter(|it| it.is_clear);
            difference.map_or(0.0, |difference| difference.mean.value)
        };
        let is_worse = |setting: usize| {
            best == self.baseline && paired(cells[setting]) > 0.0
                || setting == self.baseline && paired(cells[best]) < 0.0
                || is_above(mean(setting), least)
        };
        settings.retain(|&setting| !is_worse(setting));
        settings
    }
}

/// Takes the two for independent, which errs on the safe side for runs that share their faults.
fn is_above(higher: Interval, lower: Interval) -> bool {
    higher.value - lower.value > (higher.value - higher.low).hypot(lower.high - lower.value)
}
