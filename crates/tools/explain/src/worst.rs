//! Finds the run that is most worth explaining.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::num::NonZeroUsize;

use failsim_check::catch_panic;
use failsim_core::Scenario;
use failsim_study::{Metric, Seeds, Unit, in_order};

/// The first of `seeds` whose run is the worst by `metric`, unless no run has a value for it.
///
/// A time that never came, in a run that never recovered, is the worst of all but for a panic.
pub fn worst_seed(
    scenario: &Scenario,
    metric: &Metric,
    seeds: Seeds,
    threads: NonZeroUsize,
    on_progress: impl Fn(u64),
) -> Option<u64> {
    let is_time = matches!(metric.column.unit, Unit::Time { .. });
    let worker = || {
        let mut simulator = scenario.simulator();
        move |batch: Seeds| {
            let badness = |seed: u64| {
                let value = catch_panic(|| {
                    let outcome = simulator.run(seed);
                    metric.of(outcome).or((is_time && !outcome.recovered).then_some(u64::MAX))
                });
                if value.is_err() {
                    simulator = scenario.simulator();
                }
                Some((value.is_err(), value.unwrap_or(Some(0))?, Reverse(seed)))
            };
            batch.iter().filter_map(badness).max()
        }
    };
    let mut worst = None;
    let Ok(()) = in_order(seeds, threads, worker, |found, runs| {
        worst = worst.max(found);
        on_progress(runs);
        Ok::<_, Infallible>(())
    });
    worst.map(|(.., Reverse(seed))| seed)
}
