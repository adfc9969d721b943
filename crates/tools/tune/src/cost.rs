//! What a year costs under given settings.
//!
//! Faults are rare enough not to overlap. A year thus costs the sum, over the kinds of fault, of
//! their rate times the mean cost of one. That needs far fewer runs than playing whole years.

use failsim_catalogue::{Cluster, Fault, FaultSimulator, is_hopeless};
use failsim_core::ScenarioError;
use failsim_study::{Interval, Sample, Seeds};

/// A boundless cost outweighs any figure and any limit. It is finite so that rarer is still better.
const BOUNDLESS: f64 = 1e40;

// The places of what is noted of each run. The first three are also those of the figures.
pub(crate) const DOWNTIME: usize = 0;
const FALSE_FAILOVERS: usize = 1;
const LOST_WRITES: usize = 2;
const DEAD_ENDS: usize = 3;
const WIPES: usize = 4;

/// One kind of fault with its rate. Each is sampled by itself.
pub(crate) struct Stratum {
    pub(crate) fault: Fault,
    pub(crate) per_year: f64,
    pub(crate) runs_per_seed: u64,
}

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

    /// Whether one of its figures is higher than another cost's, by more than noise and a
    /// twentieth.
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
        let (mut samples, mut largest) = (Vec::new(), [0; 5]);
        let primaries = cluster.primaries.len();
        let parts = strata
            .iter()
            .flat_map(|stratum| cluster.primaries.iter().map(move |base| (stratum, base)));
        for (number, (stratum, base)) in (0..).zip(parts) {
            let rate = stratum.per_year / primaries as f64;
            let runs = (seeds.count * stratum.runs_per_seed).div_ceil(primaries as u64);
            let mut simulator = FaultSimulator::new(&stratum.fault.scenario(cluster, base)?)?;
            let mut costs = [Sample::default(); 5];
            for seed in (Seeds { count: runs, ..seeds }).iter() {
                // Errors add up only if no two strata share their luck.
                let run = simulator.run(seed ^ u64::reverse_bits(number));
                let values = [
                    Some(run.unavailable.as_micros().unsigned_abs()),
                    Some(run.false_failovers),
                    run.write_totals.map(|totals| totals.lost()),
                    Some((!run.recovered).into()),
                    Some(run.write_totals.is_some_and(|totals| totals.emptied).into()),
                ];
                for (cost, value) in values.into_iter().enumerate() {
                    value.into_iter().for_each(|value| costs[cost].add(value.into()));
                    largest[cost] = largest[cost].max(value.unwrap_or_default());
                }
                let dead_ends = costs[DEAD_ENDS].moments;
                if is_hopeless(dead_ends.count(), dead_ends.nonzero()) {
                    break;
                }
            }
            samples.push((rate, costs));
        }
        // A cost that one fault never showed may still come up, as large as another's worst.
        let sum = |cost: usize, at_least: u64| {
            let unseen = largest[cost].max(at_least) as f64;
            let terms = samples.iter().map(|(rate, costs)| (*rate, &costs[cost], unseen));
            Interval::of_sum(
                &terms.filter(|(_, all, _)| all.moments.count() > 0).collect::<Vec<_>>(),
            )
        };
        let figures = [
            sum(DOWNTIME, 0).map(|micros| micros / 1e6),
            sum(FALSE_FAILOVERS, 1),
            sum(LOST_WRITES, 0),
        ];
        let (dead_ends, wipes) = (sum(DEAD_ENDS, 1), sum(WIPES, 1));
        Ok(YearlyCost { figures, dead_ends, wipes })
    }
}
