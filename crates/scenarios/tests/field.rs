//! The models against whole distributions, measured on real servers.

use failsim as _;
use failsim_core::{Document, Outcome, Scenario, Time};
use serde::Deserialize;

const RUNS: u64 = 400;
/// The Kolmogorov-Smirnov distance, times the root of the trials, that chance exceeds once in 100 times.
const CRITICAL_DISTANCE: f64 = 1.63;

#[derive(Deserialize)]
struct Fixture {
    base: String,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    settings: Vec<String>,
    #[serde(default)]
    failovers: Vec<f64>,
    outages: Vec<f64>,
    #[serde(default)]
    following_lost: Vec<f64>,
    #[serde(default)]
    pinned_lost: Vec<f64>,
}

/// What timers and scheduling on a real machine may add to a figure.
type Slack = fn(f64) -> f64;

/// By how much the share of `low` up to any value exceeds that of `high` up to a little more.
fn lead(low: &[f64], high: &[f64], slack: Slack) -> f64 {
    let share = |values: &[f64], most| {
        values.partition_point(|&value| value <= most) as f64 / values.len() as f64
    };
    low.iter()
        .map(|&value| share(low, value) - share(high, value + slack(value)))
        .fold(0.0, f64::max)
}

fn mean_of_finite(values: &[f64]) -> f64 {
    let finite = || values.iter().filter(|value| value.is_finite());
    finite().sum::<f64>() / finite().count() as f64
}

/// Checks one case, and returns its row of the table in the docs.
fn compare(base: &str, case: &Case) -> String {
    let mut document = Document::parse(&case.name, base).unwrap();
    for (key, value) in case.settings.iter().filter_map(|setting| setting.split_once('=')) {
        document.set(key, value, key).unwrap();
    }
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    let runs: Vec<_> = (1..=RUNS).map(|seed| simulator.run(seed).clone()).collect();
    let cell = |measured: &[f64], slack: Slack, read: fn(&Outcome) -> Option<f64>| {
        if measured.is_empty() {
            return String::new();
        }
        let mut predicted: Vec<_> = runs.iter().filter_map(read).collect();
        predicted.sort_by(f64::total_cmp);
        let [real, model] = [measured, &predicted].map(mean_of_finite);
        let distance = lead(measured, &predicted, slack).max(lead(&predicted, measured, slack));
        let is_close = distance * (measured.len() as f64).sqrt() <= CRITICAL_DISTANCE;
        assert!(
            is_close,
            "{}: the means are {real} and {model}, the distance {distance}",
            case.name
        );
        format!("{real:.0} / {model:.0}")
    };
    cell(&case.failovers, |_| 0.0, |run| Some((run.real_failovers + run.false_failovers) as f64));
    let of_writes: Slack = |lost| 20.0 + lost * 0.05;
    let cells = [
        case.name.clone(),
        case.outages.len().to_string(),
        cell(
            &case.outages,
            |millis| 300.0 + millis * 0.02,
            |run| {
                let millis = run.clients[0].longest_outage.in_units_of(Time::millis(1));
                Some(if run.recovered { millis } else { f64::INFINITY })
            },
        ),
        cell(&case.following_lost, of_writes, |run| Some(run.clients[0].lost_writes? as f64)),
        cell(&case.pinned_lost, of_writes, |run| Some(run.clients[1].lost_writes? as f64)),
    ];
    format!("| {} |\n", cells.join(" | "))
}

/// Checks each case, and that the docs say how well it matches.
fn compare_all(fixture: &str, docs: &str) {
    let Fixture { base, cases } = toml::from_str(fixture).unwrap();
    let table: String = cases.iter().map(|case| compare(&base, case)).collect();
    assert!(docs.contains(&table), "the docs should hold these rows:\n{table}");
}

#[test]
fn sentinel_matches_real_servers() {
    compare_all(
        include_str!("fixtures/field.toml"),
        include_str!("../../../docs/reference/sentinel.md"),
    );
}

#[test]
fn patroni_matches_real_servers() {
    compare_all(
        include_str!("fixtures/patroni.toml"),
        include_str!("../../../docs/reference/patroni.md"),
    );
}
