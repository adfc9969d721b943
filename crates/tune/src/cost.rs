//! What a year costs under given settings.
//!
//! Faults are rare enough not to overlap. A year thus costs the sum, over the kinds of fault, of
//! their rate times the mean cost of one. That needs far fewer runs than playing whole years.

use failsim_audit::catalogue::{Cluster, Player, is_hopeless};
use failsim_core::ScenarioError;
use failsim_study::{Interval, Moments, Seeds};

use crate::hazards::Stratum;

/// A boundless cost outweighs any figure and any limit. It is finite so that rarer is still better.
const BOUNDLESS: f64 = 1e40;

/// A mean, its variance, and the most that it can be if it was never seen.
type Sums = (f64, f64, f64);

/// The cost of an average year.
#[derive(Clone, Copy, Debug)]
pub(crate) struct YearlyCost {
    /// Seconds of downtime, false failovers and lost writes.
    pub(crate) figures: [Interval; 3],
    /// The faults after which writes never resume.
    pub(crate) dead_ends: Interval,
    /// The faults that lose all data.
    pub(crate) wipes: Interval,
}

impl YearlyCost {
    /// For each figure, how often a year it has no bound.
    pub(crate) fn boundless(&self) -> [f64; 3] {
        [self.dead_ends.value, 0.0, self.wipes.value]
    }

    /// What it is compared by.
    pub(crate) fn weights(&self) -> [f64; 3] {
        [0, 1, 2].map(|cost| self.figures[cost].value + self.boundless()[cost] * BOUNDLESS)
    }

    /// Whether one of its figures is higher than another cost's, by more than noise and a twentieth.
    pub(crate) fn is_worse_than(&self, other: &YearlyCost, figure: usize) -> bool {
        let (own, others) = (self.figures[figure], other.figures[figure]);
        match (self.boundless()[figure], other.boundless()[figure]) {
            (0.0, 0.0) => {
                own.value - others.value
                    > (own.value - own.low)
                        .hypot(others.high - others.value)
                        .max(others.value / 20.0)
            }
            (own, others) => own > others * 1.25,
        }
    }

    /// Each distinct node is taken to be the primary for an equal part of the year.
    pub(crate) fn of(
        cluster: &Cluster,
        strata: &[Stratum],
        seeds: Seeds,
    ) -> Result<YearlyCost, ScenarioError> {
        let mut sums = [(0.0, 0.0, 0.0); 5];
        let primaries = cluster.primaries.len();
        let parts = strata
            .iter()
            .flat_map(|stratum| cluster.primaries.iter().map(move |(_, base)| (stratum, base)));
        for (number, (stratum, base)) in (0..).zip(parts) {
            let rate = stratum.per_year / primaries as f64;
            let runs = (seeds.count * stratum.runs_per_seed).div_ceil(primaries as u64);
            let mut player = Player::new(&stratum.fault.staged(cluster, base, 0)?)?;
            let mut moments = [Moments::default(); 5];
            for seed in (Seeds { count: runs, ..seeds }).iter() {
                // Variances add up only if no two strata share their luck.
                let run = player.run(seed ^ u64::reverse_bits(number));
                moments[0].add(run.unavailable.as_micros().into());
                moments[1].add(run.false_failovers.into());
                run.fate.iter().for_each(|fate| moments[2].add(fate.lost().into()));
                moments[3].add((!run.recovered).into());
                moments[4].add(run.fate.is_some_and(|fate| fate.emptied).into());
                if is_hopeless(moments[3].count(), moments[3].nonzero()) {
                    break;
                }
            }
            for ((mean, variance, unseen), moments) in sums.iter_mut().zip(moments) {
                *mean += rate * moments.mean();
                *variance += (rate * moments.error()).powi(2);
                *unseen += rate * Interval::of_share(0, moments.count().max(1)).high;
            }
        }
        let amount = |(mean, variance, _): Sums| {
            Interval::of_mean(mean, f64::sqrt(variance), seeds.count).map(|value| value.max(0.0))
        };
        // What never came up in these runs may still happen, at most this often.
        let events = |sums: Sums| match sums {
            (0.0, _, high) => Interval { value: 0.0, low: 0.0, high },
            _ => amount(sums),
        };
        let figures =
            [amount(sums[0]).map(|micros| micros / 1e6), events(sums[1]), amount(sums[2])];
        let (dead_ends, wipes) = (events(sums[3]), events(sums[4]));
        Ok(YearlyCost { figures, dead_ends, wipes })
    }
}
