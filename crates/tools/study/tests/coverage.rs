//! Intervals must hold the truth as often as they say.

use failsim as _;
use failsim_core::{Document, Rng, Scenario};
use failsim_study::{Comparison, Interval, Sample, Seeds, Sweep};

/// 95% of 2,000 studies, less three standard deviations.
const ENOUGH: u32 = 1900 - 29;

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
    let (mut worker, mut means, mut differences) = (sweep.worker(0..2, 0), 0, 0);
    for study in 0..2000 {
        let mut comparison = sweep.comparison(vec![], vec![vec![]; 2], 0);
        comparison.add(0..2, &worker(Seeds { first: study * 20, count: 20 }));
        let (cell, unit) = (comparison.cells(0).nth(1).unwrap(), &comparison.columns[0].unit);
        means += holds(cell.mean(unit), 500.0);
        differences += holds(comparison.difference(0, 1).unwrap().mean, 300.0);
    }
    assert!(means >= ENOUGH && differences >= ENOUGH, "{means}, {differences}");
}

#[test]
fn shares_are_covered_at_least_that_often_even_when_rare() {
    let mut rng = Rng::new(1);
    for per_mille in [2, 30, 500] {
        let mut study = || (0..200).filter(|_| rng.below(1000) < per_mille).count() as u64;
        let covered: u32 = (0..2000)
            .map(|_| holds(Interval::of_share(study(), 200), per_mille as f64 / 1000.0))
            .sum();
        assert!(covered >= ENOUGH, "{per_mille} in 1000: {covered}");
    }
}

fn uniform(rng: &mut Rng) -> f64 {
    (rng.below(1 << 52) as f64 + 0.5) / (1u64 << 52) as f64
}

type Draw = fn(&mut Rng) -> f64;

/// Ways to draw a cost whose mean is 1,000.
const COSTS: [(&str, Draw); 4] = [
    ("constant", |_| 1000.0),
    ("uniform", |rng| 2000.0 * uniform(rng)),
    ("exponential", |rng| -1000.0 * uniform(rng).ln()),
    ("lognormal", |rng| {
        let normal =
            (-2.0 * uniform(rng).ln()).sqrt() * (std::f64::consts::TAU * uniform(rng)).cos();
        1000.0 * (normal - 0.5).exp()
    }),
];
const CEILING: f64 = 60_000.0;

fn sample(runs: u64, mut draw: impl FnMut() -> f64) -> Sample {
    let mut sample = Sample::default();
    (0..runs).for_each(|_| sample.add(draw().round() as i128));
    sample
}

#[test]
fn the_mean_of_a_rare_cost_is_covered() {
    let rng = &mut Rng::new(2);
    for (name, cost) in COSTS {
        for chance in [0.002, 0.01, 0.02, 0.05, 0.1, 0.3, 1.0] {
            let mut study = || sample(100, || if uniform(rng) < chance { cost(rng) } else { 0.0 });
            let covered: u32 =
                (0..2000).map(|_| holds(study().interval(CEILING), 1000.0 * chance)).sum();
            assert!(covered >= ENOUGH, "{name}, in {chance} of runs: {covered}");
        }
    }
}

#[test]
fn so_is_a_sum_of_common_and_rare_costs() {
    let rng = &mut Rng::new(3);
    for (name, cost) in COSTS {
        let study = |_| {
            let [common, rare] = [0.5, 0.02]
                .map(|chance| sample(100, || if uniform(rng) < chance { cost(rng) } else { 0.0 }));
            let year = Interval::of_sum(&[(1.0, &common, CEILING), (50.0, &rare, CEILING)]);
            holds(year, 500.0 + 50.0 * 20.0)
        };
        let covered: u32 = (0..2000).map(study).sum();
        assert!(covered >= ENOUGH, "{name}: {covered}");
    }
}

#[test]
fn with_many_ordinary_runs_the_interval_is_students() {
    let rng = &mut Rng::new(4);
    let all = sample(10_000, || 2000.0 * uniform(rng));
    let width = |interval: Interval| interval.high - interval.low;
    let ratio = width(all.interval(CEILING)) / width(all.moments.interval());
    assert!((1.0..1.02).contains(&ratio), "{ratio}");
}

/// A sweep whose runs all recover, and cost what `cost` draws for each setting.
fn drawn(settings: usize, runs: u64, mut cost: impl FnMut(usize) -> f64) -> Comparison {
    let scenario = |_| Scenario::new(&Document::parse("test", "").unwrap()).unwrap();
    let sweep = Sweep::new((0..settings).map(scenario).collect(), &["lost_writes".into()]).unwrap();
    let mut comparison = sweep.comparison(vec![], vec![vec![]; settings], 0);
    for _ in 0..runs {
        let run = (0..settings).flat_map(|setting| [Some(cost(setting).round() as u64), Some(0)]);
        comparison.add(0..settings, &run.collect::<Vec<_>>());
    }
    comparison
}

#[test]
fn a_large_grid_of_equal_settings_has_no_differences_and_no_winner() {
    let (rng, settings, studies) = (&mut Rng::new(5), 40, 200);
    for chance in [0.03, 1.0] {
        let (mut with_misses, mut with_losers) = (0, 0);
        for _ in 0..studies {
            let grid =
                drawn(settings, 200, |_| if uniform(rng) < chance { COSTS[1].1(rng) } else { 0.0 });
            let misses = |setting| holds(grid.difference(0, setting).unwrap().mean, 0.0) == 0;
            with_misses += u32::from((1..settings).any(misses));
            with_losers += u32::from(grid.contenders(0).len() < settings);
        }
        // 5% of the studies, and two standard deviations.
        assert!(with_misses <= 16 && with_losers <= 16, "{chance}: {with_misses}, {with_losers}");
    }
}

#[test]
fn a_real_winner_of_a_large_grid_is_still_found() {
    let rng = &mut Rng::new(6);
    let grid = drawn(40, 1000, |setting| COSTS[1].1(rng) * if setting == 7 { 0.7 } else { 1.0 });
    assert_eq!(grid.contenders(0), [7]);
    assert!(grid.difference(0, 7).unwrap().is_clear);
}
