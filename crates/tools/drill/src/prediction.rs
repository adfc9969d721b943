//! Whether the trials could have come from the model.
//!
//! If the model is right, trials and predicted runs are draws from one distribution, so every order
//! of their values is as likely as any other. The chance that k trials are among the k + j highest
//! is then hypergeometric, whatever the distribution. That is tested for every k, at both ends, for
//! every figure, and the 1% is divided among all those tests (Bonferroni). Ties, and differences
//! within a figure's resolution, count in the model's favour.

use failsim_core::{Outcome, Scenario};
use failsim_study::{Metric, Quantity, Seeds, Unit};
use statrs::function::factorial::ln_binomial;

use crate::scenario::{fault_changes, plan, simulate, write_interval};
use crate::{metrics, resolution};

/// The most often that a right model is called wrong.
pub(crate) const SIGNIFICANCE: f64 = 0.01;
/// How many runs of the model the trials are compared with.
const PREDICTED_RUNS: u64 = 2000;
/// Fewer trials than this could hardly disagree, so their agreement would say nothing.
pub(crate) const MIN_TRIALS: usize = 3;

/// Whether the servers and the model agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    /// No figure differs by more than chance explains.
    Agree,
    /// At least one does.
    Disagree,
    /// There are too few trials to tell.
    TooFewTrials,
}

impl Agreement {
    pub(crate) fn of(judged: &[JudgedMetric], trials: usize) -> Agreement {
        match judged.iter().all(JudgedMetric::agrees) {
            _ if trials < MIN_TRIALS => Agreement::TooFewTrials,
            false => Agreement::Disagree,
            true => Agreement::Agree,
        }
    }
}

/// The test of one metric.
pub struct JudgedMetric {
    /// What was tested.
    pub metric: Metric,
    /// Differences up to this are not held against the model.
    pub(crate) resolution: u64,
    /// Where the trials are least like the prediction, unless there are no trials.
    pub(crate) tail: Option<Tail>,
    /// At most the chance that a right model looks this wrong in any figure.
    pub(crate) p_value: f64,
}

impl JudgedMetric {
    /// Whether chance explains the difference between the trials and the prediction.
    pub fn agrees(&self) -> bool {
        self.p_value > SIGNIFICANCE
    }
}

/// One end of the trials' range: so many `trials` are at `value` or beyond it, and so many
/// predicted `runs` are, give or take the resolution.
#[derive(Clone, Copy)]
pub(crate) struct Tail {
    /// None stands for "never", which ranks above all values.
    pub(crate) value: Option<u64>,
    pub(crate) is_high: bool,
    pub(crate) trials: usize,
    pub(crate) runs: usize,
    chance: f64,
}

/// Many runs of the model, for trials to be compared with.
pub struct Prediction<'a> {
    pub(crate) scenario: &'a Scenario,
    pub(crate) seeds: Seeds,
    pub(crate) runs: Vec<Outcome>,
}

impl<'a> Prediction<'a> {
    /// Simulates a cluster's `scenario`, with seeds from `first_seed` on.
    pub fn new(scenario: &'a Scenario, first_seed: u64) -> Self {
        let seeds = Seeds { first: first_seed, count: PREDICTED_RUNS };
        Prediction { scenario, seeds, runs: simulate(scenario, seeds) }
    }

    /// The value of a metric in each run.
    pub fn values(&self, metric: &Metric) -> Vec<Option<u64>> {
        metrics::values(metric, &self.runs)
    }

    /// Tests each judged metric, given what the trials `measured` of it.
    pub fn judge(&self, measured: impl Fn(&Metric) -> Vec<Option<u64>>) -> Vec<JudgedMetric> {
        let (scenario, judged) = (self.scenario, metrics::judged(self.scenario));
        let judge = |metric: &Metric| {
            let resolution = resolution(scenario, metric) * summands(scenario, metric);
            let measured = measured(metric);
            let tail = least_likely(&measured, &self.values(metric), resolution);
            let tests = (judged.len() * 2 * measured.len()) as f64;
            let p_value = tail.map_or(1.0, |tail| (tail.chance * tests).min(1.0));
            JudgedMetric { metric: metric.clone(), resolution, tail, p_value }
        };
        judged.iter().map(judge).collect()
    }
}

/// For a metric that adds up over faults, the number of faults, since each brings its own jitter.
fn summands(scenario: &Scenario, metric: &Metric) -> u64 {
    match metric.quantity {
        Quantity::Unavailable | Quantity::TwoPrimaries | Quantity::LostWrites => {
            fault_changes(scenario).count().div_ceil(2).max(1) as u64
        }
        _ => 1,
    }
}

/// The difference that a trial cannot resolve: the jitter, and the gap between two writes.
fn resolution(scenario: &Scenario, metric: &Metric) -> u64 {
    let (clients, slack) = (plan(scenario).clients.iter(), resolution::of(scenario));
    if let Unit::Time { .. } = metric.column.unit {
        let gap = clients.map(write_interval).max().unwrap_or_default();
        return (slack + gap).as_micros().unsigned_abs();
    }
    if metric.quantity != Quantity::LostWrites {
        return 0;
    }
    let counted = clients.enumerate().filter(|(i, _)| metric.client().is_none_or(|own| own == *i));
    counted.map(|(_, client)| slack.in_units_of(write_interval(client)) as u64 + 1).sum()
}

fn least_likely(measured: &[Option<u64>], predicted: &[Option<u64>], slack: u64) -> Option<Tail> {
    let tail = |value: Option<u64>, is_high: bool| {
        let rank = |value: Option<u64>| {
            let rank = value.map_or(i128::MAX, i128::from);
            if is_high { rank } else { -rank }
        };
        let reaching = |values: &[Option<u64>], slack: u64| {
            let least = rank(value).saturating_sub(slack.into());
            values.iter().filter(|&&other| rank(other) >= least).count()
        };
        let (trials, runs) = (reaching(measured, 0), reaching(predicted, slack));
        let chance = chance_of_leading(trials, measured.len(), runs, predicted.len());
        Tail { value, is_high, trials, runs, chance }
    };
    let all = measured.iter().flat_map(|&value| [tail(value, true), tail(value, false)]);
    all.min_by(|a, b| a.chance.total_cmp(&b.chance))
}

/// The chance that `k` or more of `trials` are among the first `k + j` in a shuffle with `runs`.
fn chance_of_leading(k: usize, trials: usize, j: usize, runs: usize) -> f64 {
    let ways = |of: usize, chosen: usize| ln_binomial(of as u64, chosen as u64);
    let (places, all) = (k + j, ways(trials + runs, k + j));
    let exactly = |k: usize| (ways(trials, k) + ways(runs, places - k) - all).exp();
    (k..=trials.min(places)).map(exactly).sum()
}
