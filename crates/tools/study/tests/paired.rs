//! Paired comparisons must raise few false alarms, and find and bound the changes that are there.

use failsim as _;
use failsim_core::{Document, Rng, Scenario};
use failsim_study::{Metric, Paired, Statistic, clear_changes};

type Draw = fn(&mut Rng) -> Option<u64>;

/// Figures as runs give them.
const FIGURES: [(&str, Draw); 6] = [
    ("even", |rng| Some(rng.below(1000))),
    ("coin", |rng| Some(rng.below(2))),
    ("rare", |rng| Some((rng.below(50) == 0).into())),
    ("rare and costly", |rng| Some(rng.below(10) + 30_000 * u64::from(rng.below(100) == 0))),
    ("long tail", |rng| Some(1_000_000 / (1 + rng.below(10_000)))),
    ("may never recover", |rng| (rng.below(10) == 0).then(|| rng.below(1000))),
];

fn pairs(runs: u64, mut draw: impl FnMut(u64) -> [Option<u64>; 2]) -> Paired {
    let mut paired = Paired::default();
    (0..runs).map(&mut draw).for_each(|[before, after]| paired.add(before, after));
    paired
}

fn is_clear(paired: Paired, comparisons: usize) -> bool {
    paired.change(comparisons).is_some_and(|change| change.is_clear())
}

#[test]
fn a_figure_that_has_not_changed_seldom_raises_an_alarm() {
    let mut rng = Rng::new(1);
    for (name, draw) in FIGURES {
        for runs in [3, 20, 300] {
            let mut study = || pairs(runs, |_| [draw(&mut rng), draw(&mut rng)]);
            let alarms = (0..2000).filter(|_| is_clear(study(), 1)).count();
            assert!(alarms <= 100, "{name}, {runs} runs: {alarms} in 2000");
        }
    }
}

#[test]
fn many_figures_raise_no_more_alarms_than_one() {
    let (mut rng, mut alarms, mut uncorrected) = (Rng::new(2), 0, 0);
    for _ in 0..200 {
        let figures = FIGURES.repeat(30).into_iter();
        let figures: Vec<_> = figures
            .map(|(name, draw)| (name, pairs(200, |_| [draw(&mut rng), draw(&mut rng)])))
            .collect();
        alarms += u32::from(!clear_changes(&figures).is_empty());
        uncorrected += u32::from(figures.iter().any(|&(_, paired)| is_clear(paired, 1)));
    }
    assert!(alarms <= 10 && uncorrected > 100, "{alarms} and {uncorrected} in 200");
}

/// One scenario on two sets of seeds has the same true means. Here some runs fail over, some lose
/// all their data, and some end before they recover.
#[test]
fn a_scenario_does_not_differ_from_itself() {
    let text = "duration = '4s'\ndetector.down_after = '1s'\ncluster.persistence = 'none'\n\
        faults = [{ kind = 'crash', target = 'primary', at = '1s..3.5s', lasts = '100ms..3s' }]";
    let scenario = Scenario::new(&Document::parse("test", text).unwrap()).unwrap();
    let metrics = [Metric::all(&scenario), vec![Metric::never_recovered()]].concat();
    let (mut simulator, mut seeds, mut alarms) = (scenario.simulator(), 0.., 0);
    for _ in 0..200 {
        let mut figures: Vec<_> =
            metrics.iter().map(|metric| (metric, Paired::default())).collect();
        for _ in 0..100 {
            let [before, after] = [(); 2].map(|()| simulator.run(seeds.next().unwrap()).clone());
            figures.iter_mut().for_each(|(of, paired)| paired.add(of.of(&before), of.of(&after)));
        }
        let (_, never_recovered) = figures.last().unwrap();
        assert!(!never_recovered.is_same());
        alarms += u32::from(!clear_changes(&figures).is_empty());
    }
    assert!(alarms <= 10, "{alarms} in 200");
}

/// If `k` runs differ, all one way, the chance of that is 2 in 2^k when nothing has changed.
#[test]
fn a_rare_event_is_clear_soon_after_the_exact_sign_test_says_so() {
    for comparisons in [1, 100, 10_000] {
        let exact = (1..).find(|&k| 2.0 / 2f64.powi(k) * comparisons as f64 <= 0.05).unwrap();
        let events = |k: i32| pairs(1000, |run| [Some(0), Some((run < k as u64).into())]);
        let found = (1..).find(|&k| is_clear(events(k), comparisons)).unwrap();
        assert!((exact..=exact + 5).contains(&found), "{found} for {exact}");
    }
}

#[test]
fn intervals_hold_the_true_change() {
    let cases: [(Draw, Draw, f64); 4] = [
        (|rng| Some(rng.below(1001)), |rng| Some(rng.below(1201)), 100.0),
        (|_| Some(0), |rng| Some((rng.below(100) == 0).into()), 0.01),
        (|rng| Some(rng.below(2)), |rng| Some(rng.below(2) + u64::from(rng.below(500) > 0)), 0.998),
        (|_| Some(5), |rng| Some(rng.below(11) + 30_000 * u64::from(rng.below(50) == 0)), 600.0),
    ];
    let mut rng = Rng::new(3);
    for (before, after, truth) in cases {
        let mut study = || pairs(300, |_| [before(&mut rng), after(&mut rng)]).change(1);
        let intervals = (0..2000).filter_map(|_| study()).map(|change| change.difference);
        let misses = intervals.filter(|found| !(found.low..=found.high).contains(&truth)).count();
        assert!(misses <= 100, "{truth}: {misses} in 2000");
    }
}

#[test]
fn one_run_that_stays_the_same_does_not_hide_a_change_in_all_others() {
    for unchanged in 0..5 {
        let paired = pairs(200, |run| [Some(1), Some((run < unchanged).into())]);
        assert!(is_clear(paired, 10_000), "{unchanged}");
    }
}

#[test]
fn pairing_finds_a_shift_that_is_small_beside_the_luck_of_the_faults() {
    let mut rng = Rng::new(4);
    let paired = pairs(200, |_| {
        let faults = rng.below(100_000);
        [Some(faults + rng.below(10)), Some(faults + rng.below(10) + 5)]
    });
    assert!(is_clear(paired, 10_000));
}

#[test]
fn runs_that_stop_recovering_show_as_a_share_and_not_as_a_shorter_outage() {
    let outages = |run: u64| [Some(run), (run < 100).then_some(run)];
    let figures = [
        ("outage", pairs(200, outages)),
        ("messages", pairs(200, |_| [Some(100), Some(110)])),
        ("never", pairs(200, |run| outages(run).map(|outage| Some(outage.is_none().into())))),
    ];
    let changes = clear_changes(&figures);
    let found = changes.iter().map(|(name, change)| (**name, change.before, change.after));
    assert_eq!(Vec::from_iter(found), [("never", 0.0, 0.5), ("messages", 100.0, 110.0)]);
}

#[test]
fn a_few_pairs_that_all_move_alike_are_not_enough() {
    let moved = |runs| pairs(runs, |_| [Some(0), Some(1)]);
    assert_eq!([5, 6].map(|runs| is_clear(moved(runs), 1)), [false, true]);
    assert_eq!([15, 16].map(|runs| is_clear(moved(runs), 1000)), [false, true]);
}

#[test]
fn quantiles_go_by_the_nearest_rank() {
    let of = |share| Statistic::Quantile(share).of((1..=200).rev());
    assert_eq!([0.0, 0.5, 0.99, 1.0].map(of), [1.0, 100.0, 198.0, 200.0].map(Some));
    assert_eq!(Statistic::Mean.of([]), None);
}

#[test]
fn a_quantile_that_has_not_changed_seldom_raises_an_alarm() {
    let mut rng = Rng::new(5);
    for (name, draw) in FIGURES {
        for share in [0.5, 0.99] {
            let mut study = || {
                let pairs = (0..300).filter_map(|_| draw(&mut rng).zip(draw(&mut rng)));
                Statistic::Quantile(share).shift(&Vec::from_iter(pairs), 1)
            };
            let alarms = (0..500).filter(|_| study().is_some_and(|shift| shift.is_clear)).count();
            assert!(alarms <= 25, "{name} at {share}: {alarms} in 500");
        }
    }
}

#[test]
fn a_median_shows_a_shift_that_rare_and_costly_runs_hide_from_the_mean() {
    let mut rng = Rng::new(6);
    let mut draw = || rng.below(1000) + 300_000 * u64::from(rng.below(50) == 0);
    let pairs = Vec::from_iter((0..200).map(|_| (draw(), draw() + 1000)));
    let is_clear = |statistic: Statistic| statistic.shift(&pairs, 10_000).unwrap().is_clear;
    assert_eq!([Statistic::Mean, Statistic::Quantile(0.5)].map(is_clear), [false, true]);
}
