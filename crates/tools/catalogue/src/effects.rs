//! How two costs of one fault differ, where that is more than noise.

use failsim_report::{duration, percent, rounded};
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::cost::{Cost, Measure};

/// The chance of three standard errors in one direction.
const CHANCE: f64 = 0.00135;

/// A clear difference in one measure of one fault.
#[derive(Clone)]
pub struct Effect {
    /// The fault's name.
    pub fault: &'static str,
    /// What differs.
    pub measure: Measure,
    /// Its value before the change.
    pub before: f64,
    /// Its value after it.
    pub after: f64,
}

impl Effect {
    pub(crate) fn of(
        fault: &'static str,
        measure: Measure,
        before: &Cost,
        after: &Cost,
        write_rate: f64,
    ) -> Option<Effect> {
        // A fault that got stuck in one of the two has not had the chance to cost as much there.
        let is_stuck = |cost: &Cost| cost.unfinished * 2 > cost.all.runs;
        if is_stuck(before) != is_stuck(after) && !measure.is_grave() {
            return None;
        }
        // A quantile can leap between two peaks by chance, so the means must differ as well.
        if let (Some(a), Some(b)) = (before.statistics(measure), after.statistics(measure))
            && (a.mean - b.mean).abs() <= 3.0 * a.error.hypot(b.error)
        {
            return None;
        }
        let effect = Effect {
            fault,
            measure,
            before: before.figure(measure)?,
            after: after.figure(measure)?,
        };
        let (least, most) = (effect.before.min(effect.after), effect.before.max(effect.after));
        let is_clear = match measure {
            Measure::Failover | Measure::Emptied | Measure::NeverRecovers => {
                let shares = [before, after]
                    .map(|cost| (cost.count(measure).unwrap_or_default(), cost.all.runs));
                shares_differ(shares)
                    || shares_differ(shares.map(|(count, runs)| (runs - count, runs)))
            }
            Measure::NeedlessFailovers => most > least + 0.5,
            Measure::Outage => most > least * 1.25 + 250.0,
            Measure::Loss | Measure::MeanLoss => most > least * 1.25 + write_rate / 4.0,
            Measure::WorstOutage | Measure::WorstLoss => is_leap(measure, least, most, write_rate),
        };
        is_clear.then_some(effect)
    }

    /// Whether it is for the better.
    pub fn is_gain(&self) -> bool {
        self.after < self.before
    }

    /// Orders effects by how grave their measure is, and then by their size.
    pub fn weight(&self) -> (Measure, u64) {
        (self.measure, ((self.after - self.before).abs() * 1000.0) as u64)
    }

    /// The name of its figure, and its value before and after.
    pub fn in_words(&self) -> [String; 3] {
        let (name, show): (_, fn(f64) -> String) = match self.measure {
            Measure::Failover => ("runs that fail over", percent),
            Measure::NeedlessFailovers => ("needless failovers", rounded),
            Measure::WorstOutage => ("p99 outage", duration),
            Measure::Outage => ("outage", duration),
            Measure::WorstLoss => ("p99 lost writes", rounded),
            Measure::Loss => ("lost writes", rounded),
            Measure::MeanLoss => ("mean lost writes", rounded),
            Measure::Emptied => ("all data lost", percent),
            Measure::NeverRecovers => ("never recovers", percent),
        };
        [name.into(), show(self.before), show(self.after)]
    }
}

/// A p99 rests on a run or two, so only a doubling counts, with two seconds or their writes on top.
pub(crate) fn is_leap(measure: Measure, least: f64, most: f64, write_rate: f64) -> bool {
    most > least * 2.0 + if measure == Measure::WorstOutage { 2000.0 } else { write_rate * 2.0 }
}

/// If the two chances were equal, each case seen would fall to a side in proportion to its runs.
/// That test holds however rare the cases are.
fn shares_differ([(first, first_runs), (second, second_runs)]: [(u64, u64); 2]) -> bool {
    let proportion = first_runs as f64 / (first_runs + second_runs) as f64;
    let is_too_few = |seen, proportion| {
        Binomial::new(proportion, first + second).is_ok_and(|fair| fair.cdf(seen) < CHANCE)
    };
    is_too_few(first, proportion) || is_too_few(second, 1.0 - proportion)
}
