//! Intervals must hold the truth as often as they say.

use failsim_core::{Document, Rng, Scenario};
use failsim_scenarios as _;
use failsim_study::{Interval, Seeds, Sweep};

fn holds(interval: Interval, truth: f64) -> u32 {
    (interval.low..=interval.high).contains(&truth).into()
}

/// A client waits out a pause whose length is uniform, so the true means are known.
#[test]
fn means_and_paired_differences_are_covered_95_times_in_100() {
    let scenario = |lasts| {
        let text = format!(
            "detector.down_after = '1h'\nnetwork.latency = 0\nduration = '5s'\n\
             faults = [{{ kind = 'pause', target = 'node-1', at = 0, lasts = '{lasts}' }}]"
        );
        Scenario::new(&Document::parse("test", &text).unwrap()).unwrap()
    };
    let sweep = Sweep::new(
        vec![scenario("100ms..300ms"), scenario("100ms..900ms")],
        &["unavailable".into()],
    )
    .unwrap();
    let (mut worker, mut means, mut differences) = (sweep.worker(), 0, 0);
    for study in 0..2000 {
        let mut comparison = sweep.comparison(vec![], vec![vec![]; 2], 0);
        comparison.add(&worker(Seeds { first: study * 20, count: 20 }));
        let (cell, unit) = (comparison.cells(0).nth(1).unwrap(), &comparison.columns[0].unit);
        means += holds(cell.mean(unit), 500.0);
        differences += holds(cell.difference(unit).unwrap().mean, 300.0);
    }
    // Three standard deviations of 2,000 tries at 95% are 29.
    assert!(
        means.abs_diff(1900) <= 29 && differences.abs_diff(1900) <= 29,
        "{means}, {differences}"
    );
}

#[test]
fn shares_are_covered_at_least_that_often_even_when_rare() {
    let mut rng = Rng::new(1);
    for per_mille in [2, 30, 500] {
        let mut study = || (0..200).filter(|_| rng.below(1000) < per_mille).count() as u64;
        let covered: u32 = (0..2000)
            .map(|_| holds(Interval::of_share(study(), 200), per_mille as f64 / 1000.0))
            .sum();
        assert!(covered >= 1900 - 29, "{per_mille} in 1000: {covered}");
    }
}
