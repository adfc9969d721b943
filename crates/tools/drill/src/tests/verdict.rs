//! How often the verdict is wrong, with runs of the model in place of trials.

use failsim_core::{Document, Outcome, Scenario, Time};
use failsim_study::Seeds;

use super::scenario;
use crate::verdict::{JITTER, Verdict, judge};
use crate::{PREDICTED_RUNS, metrics, predict};

/// A stall that may or may not bring a failover, so that most figures have several clusters.
fn stall(down_after: &str) -> Scenario {
    scenario(&[
        ("detector.down_after", down_after),
        ("clients", "[{ kind = 'following' }, { kind = 'pinned' }]"),
        ("faults.0", "{ kind = 'pause', target = 'primary', at = '1s', lasts = '1s..5s' }"),
    ])
}

fn prediction(scenario: &Scenario) -> Vec<Outcome> {
    predict(scenario, Seeds { first: 1 << 32, count: PREDICTED_RUNS })
}

fn verdict(scenario: &Scenario, trials: &[Outcome], runs: &[Outcome]) -> Verdict {
    Verdict::of(&judge(scenario, |metric| metrics::values(metric, trials), runs), trials.len())
}

/// The share of drills of this `size` that disagree.
fn alarms(scenario: &Scenario, trials: &[Outcome], size: usize, runs: &[Outcome]) -> f64 {
    let drills = trials.chunks_exact(size);
    let disagree = |trials: &&[Outcome]| verdict(scenario, trials, runs) == Verdict::Disagree;
    drills.clone().filter(disagree).count() as f64 / drills.len() as f64
}

#[test]
fn a_right_model_is_called_wrong_in_at_most_one_drill_of_a_hundred() {
    let model = stall("2s");
    let (trials, runs) = (predict(&model, Seeds { first: 1, count: 8000 }), prediction(&model));
    for size in [3, 10, 40] {
        let share = alarms(&model, &trials, size, &runs);
        assert!(share <= 0.01, "{share} of the drills of {size} trials");
    }
}

#[test]
fn more_trials_find_a_smaller_error() {
    let model = stall("2s");
    let (runs, seeds) = (prediction(&model), Seeds { first: 1, count: 1000 });
    let [near, far] = ["3s", "500ms"].map(|down_after| predict(&stall(down_after), seeds));
    assert!(alarms(&model, &far, 10, &runs) > 0.95);
    assert!(alarms(&model, &near, 3, &runs) < 0.5);
    assert!(alarms(&model, &near, 50, &runs) > 0.95);
}

#[test]
fn jitter_is_forgiven_and_no_more() {
    let model = scenario(&[(
        "faults.0",
        "{ kind = 'pause', target = 'primary', at = '1s', lasts = '1s' }",
    )]);
    let runs = prediction(&model);
    let delayed = |delay: Time| {
        let mut trials = predict(&model, Seeds { first: 1, count: 100 });
        trials.iter_mut().for_each(|trial| trial.unavailable += delay);
        verdict(&model, &trials, &runs)
    };
    assert_eq!([JITTER, JITTER * 2].map(delayed), [Verdict::Agree, Verdict::Disagree]);
}

#[test]
fn too_few_trials_are_no_agreement() {
    let model = stall("2s");
    let runs = predict(&model, Seeds { first: 1, count: 50 });
    let verdicts = [0, 2, 3].map(|trials| verdict(&model, &runs[..trials], &runs));
    assert_eq!(verdicts, [Verdict::TooFewTrials, Verdict::TooFewTrials, Verdict::Agree]);
    let wild: Vec<_> =
        runs.iter().map(|run| Outcome { false_failovers: 9, ..run.clone() }).collect();
    let verdicts = [2, 3].map(|trials| verdict(&model, &wild[..trials], &prediction(&model)));
    assert_eq!(verdicts, [Verdict::TooFewTrials, Verdict::Disagree]);
}

#[test]
fn restarts_that_are_each_a_little_late_do_not_add_up_to_a_disagreement() {
    let restarts = |lasts: &str| {
        let fault = |n| {
            format!("{{ kind = 'crash', target = 'primary', at = '{n}0s', lasts = '{lasts}' }},")
        };
        let faults: String = (1..=5).map(fault).collect();
        let text = format!("elector = 'sentinel'\ndetector.down_after = '5s'\nfaults = [{faults}]");
        Scenario::new(&Document::parse("restarts", &text).unwrap()).unwrap()
    };
    let model = restarts("1s");
    let runs = predict(&model, Seeds { first: 100, count: 500 });
    let judged =
        |lasts| verdict(&model, &predict(&restarts(lasts), Seeds { first: 1, count: 5 }), &runs);
    assert_eq!([judged("1060ms"), judged("1300ms")], [Verdict::Agree, Verdict::Disagree]);
}
