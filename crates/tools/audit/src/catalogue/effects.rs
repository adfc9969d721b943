//! How two costs of one fault differ, where that is more than noise.

use failsim_report::{duration, percent, rounded};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::cost::{Cost, Harm};
use super::faults::Strike;
use super::row::Row;

/// The chance of three standard errors in one direction.
const CHANCE: f64 = 0.00135;

#[derive(Clone)]
pub(crate) struct Effect {
    pub(crate) fault: &'static str,
    pub(crate) harm: Harm,
    pub(crate) before: f64,
    pub(crate) after: f64,
}

impl Effect {
    /// The differences between the rows that have the same fault. Each compares the worst cases.
    pub(crate) fn between(before: &[Row], after: &[Row], write_rate: f64) -> Vec<Effect> {
        let of_fault = |before: &Row| {
            let after = after.iter().find(|row| row.fault.name == before.fault.name)?;
            let effect = |harm| {
                Effect::of(
                    before.fault.name,
                    harm,
                    before.worst(harm),
                    after.worst(harm),
                    write_rate,
                )
            };
            let mut effects: Vec<_> = Harm::ALL.into_iter().filter_map(effect).collect();
            let has = |harm| effects.iter().any(|effect: &Effect| effect.harm == harm);
            // Leave out what another effect already tells. A failover is a harm only after a mere stall.
            let is_stall = matches!(before.fault.strike, Strike::Stall(_));
            let told = [
                (Harm::WorstOutage, has(Harm::Outage)),
                (Harm::Loss, has(Harm::Emptied)),
                (Harm::WorstLoss, has(Harm::Loss) || has(Harm::Emptied)),
                (Harm::NeedlessFailovers, is_stall && has(Harm::Failover)),
                (Harm::Failover, !is_stall),
            ];
            effects.retain(|effect| !told.contains(&(effect.harm, true)));
            Some(effects)
        };
        before.iter().filter_map(of_fault).flatten().collect()
    }

    pub(super) fn of(
        fault: &'static str,
        harm: Harm,
        before: &Cost,
        after: &Cost,
        write_rate: f64,
    ) -> Option<Effect> {
        // A quantile can leap between two peaks by chance, so the means must differ as well.
        if let (Some(a), Some(b)) = (before.statistics(harm), after.statistics(harm))
            && (a.mean - b.mean).abs() <= 3.0 * a.error.hypot(b.error)
        {
            return None;
        }
        let effect =
            Effect { fault, harm, before: before.figure(harm)?, after: after.figure(harm)? };
        let (least, most) = (effect.before.min(effect.after), effect.before.max(effect.after));
        let is_clear = match harm {
            Harm::Failover | Harm::Emptied | Harm::NeverRecovers => {
                let shares = [before, after]
                    .map(|cost| (cost.count(harm).unwrap_or_default(), cost.all.runs));
                shares_differ(shares)
                    || shares_differ(shares.map(|(count, runs)| (runs - count, runs)))
            }
            Harm::NeedlessFailovers => most > least + 0.5,
            Harm::Outage => most > least * 1.25 + 250.0,
            Harm::Loss => most > least * 1.25 + write_rate / 4.0,
            Harm::WorstOutage | Harm::WorstLoss => is_leap(harm, least, most, write_rate),
        };
        is_clear.then_some(effect)
    }

    /// Whether a p99 leaps from one row to the other, though the runs as a whole do not clearly differ.
    pub(super) fn is_unclear_leap(before: &Row, after: &Row, write_rate: f64) -> bool {
        [Harm::WorstOutage, Harm::WorstLoss].into_iter().any(|harm| {
            let figures = before.figure(harm).zip(after.figure(harm));
            figures.is_some_and(|(a, b)| is_leap(harm, a.min(b), a.max(b), write_rate))
                && Effect::of("", harm, before.worst(harm), after.worst(harm), write_rate).is_none()
        })
    }

    pub(crate) fn is_gain(&self) -> bool {
        self.after < self.before
    }

    pub(crate) fn weight(&self) -> (Harm, u64) {
        (self.harm, ((self.after - self.before).abs() * 1000.0) as u64)
    }

    /// The name of its figure, and its value before and after.
    pub(crate) fn in_words(&self) -> [String; 3] {
        let (name, show): (_, fn(f64) -> String) = match self.harm {
            Harm::Failover => ("runs that fail over", percent),
            Harm::NeedlessFailovers => ("needless failovers", rounded),
            Harm::WorstOutage => ("p99 outage", duration),
            Harm::Outage => ("outage", duration),
            Harm::WorstLoss => ("p99 lost writes", rounded),
            Harm::Loss => ("lost writes", rounded),
            Harm::Emptied => ("all data lost", percent),
            Harm::NeverRecovers => ("never recovers", percent),
        };
        [name.into(), show(self.before), show(self.after)]
    }
}

/// A p99 rests on a run or two, so only a doubling counts, with two seconds or their writes on top.
fn is_leap(harm: Harm, least: f64, most: f64, write_rate: f64) -> bool {
    most > least * 2.0 + if harm == Harm::WorstOutage { 2000.0 } else { write_rate * 2.0 }
}

/// If the two chances were equal, each case seen would fall to a side in proportion to its runs. That
/// test holds however rare the cases are.
fn shares_differ([(first, first_runs), (second, second_runs)]: [(u64, u64); 2]) -> bool {
    let proportion = first_runs as f64 / (first_runs + second_runs) as f64;
    let is_too_few = |seen, proportion| {
        Binomial::new(proportion, first + second).is_ok_and(|fair| fair.cdf(seen) < CHANCE)
    };
    is_too_few(first, proportion) || is_too_few(second, 1.0 - proportion)
}
