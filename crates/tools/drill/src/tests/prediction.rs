//! How often the verdict is wrong, with runs of the model in place of trials.

use failsim_core::{Document, Outcome, Scenario, Time};
use failsim_study::Seeds;

use super::scenario;
use crate::metrics;
use crate::prediction::{Agreement, Prediction};
use crate::resolution::JITTER;
use crate::scenario::simulate;

/// A stall that may or may not bring a failover, so that most figures have several clusters.
fn stall(down_after: &str) -> Scenario {
    scenario(&[
        ("detector.down_after", down_after),
        ("clients", "[{ kind = 'following' }, { kind = 'pinned' }]"),
        ("faults.0", "{ kind = 'pause', target = 'primary', at = '1s', lasts = '1s..5s' }"),
    ])
}

fn prediction(scenario: &Scenario) -> Prediction<'_> {
    Prediction::new(scenario, 1 << 32)
}

fn verdict(trials: &[Outcome], prediction: &Prediction) -> Agreement {
    Agreement::of(&prediction.judge(|metric| metrics::values(metric, trials)), trials.len())
}

/// The share of drills of this `size` that disagree.
fn alarms(trials: &[Outcome], size: usize, prediction: &Prediction) -> f64 {
    let drills = trials.chunks_exact(size);
    let disagree = |trials: &&[Outcome]| verdict(trials, prediction) == Agreement::Disagree;
    drills.clone().filter(disagree).count() as f64 / drills.len() as f64
}

#[test]
fn a_right_model_is_called_wrong_in_at_most_one_drill_of_a_hundred() {
    let model = stall("2s");
    let (trials, runs) = (simulate(&model, Seeds { first: 1, count: 8000 }), prediction(&model));
    for size in [3, 10, 40] {
        let share = alarms(&trials, size, &runs);
        assert!(share <= 0.01, "{share} of the drills of {size} trials");
    }
}

#[test]
fn more_trials_find_a_smaller_error() {
    let model = stall("2s");
    let (runs, seeds) = (prediction(&model), Seeds { first: 1, count: 1000 });
    let [near, far] = ["2400ms", "500ms"].map(|down_after| simulate(&stall(down_after), seeds));
    assert!(alarms(&far, 10, &runs) > 0.95);
    assert!(alarms(&near, 3, &runs) < 0.5);
    assert!(alarms(&near, 50, &runs) > 0.95);
}

#[test]
fn jitter_is_forgiven_and_no_more() {
    let model = scenario(&[(
        "faults.0",
        "{ kind = 'pause', target = 'primary', at = '1s', lasts = '1s' }",
    )]);
    let runs = prediction(&model);
    let delayed = |delay: Time| {
        let mut trials = simulate(&model, Seeds { first: 1, count: 100 });
        trials.iter_mut().for_each(|trial| trial.unavailable += delay);
        verdict(&trials, &runs)
    };
    assert_eq!([JITTER, JITTER * 2].map(delayed), [Agreement::Agree, Agreement::Disagree]);
}

#[test]
fn too_few_trials_are_no_agreement() {
    let model = stall("2s");
    let (trials, runs) = (simulate(&model, Seeds { first: 1, count: 3 }), prediction(&model));
    let verdicts = [0, 2, 3].map(|count| verdict(&trials[..count], &runs));
    assert_eq!(verdicts, [Agreement::TooFewTrials, Agreement::TooFewTrials, Agreement::Agree]);
    let wild: Vec<_> =
        trials.iter().map(|run| Outcome { false_failovers: 9, ..run.clone() }).collect();
    let verdicts = [2, 3].map(|count| verdict(&wild[..count], &runs));
    assert_eq!(verdicts, [Agreement::TooFewTrials, Agreement::Disagree]);
}

#[test]
fn restarts_that_are_each_a_little_late_do_not_add_up_to_a_disagreement() {
    let restarts = |lasts: &str| {
        let fault = |n| {
            format!("{{ kind = 'crash', target = 'primary', at = '{n}0s', lasts = '{lasts}' }},")
        };
        let faults: String = (1..=5).map(fault).collect();
        let text = format!("detector.down_after = '5s'\nfaults = [{faults}]");
        Scenario::new(&Document::parse("restarts", &text).unwrap()).unwrap()
    };
    let model = restarts("1s");
    let runs = prediction(&model);
    let judged = |lasts| verdict(&simulate(&restarts(lasts), Seeds { first: 1, count: 5 }), &runs);
    assert_eq!([judged("1060ms"), judged("1300ms")], [Agreement::Agree, Agreement::Disagree]);
}
