//! Whether the trials could have come from the model.
//!
//! If the model is right, trials and predicted runs are draws from one distribution, so every order
//! of their values is as likely as any other. The chance that k trials are among the k + j highest
//! is then hypergeometric, whatever the distribution. That is tested for every k, at both ends, for
//! every figure, and the 1% is divided among all those tests (Bonferroni). Ties, and differences
//! within a figure's resolution, count in the model's favour.

use failsim_core::{Outcome, Scenario, Time};
use failsim_study::{Metric, Unit};
use statrs::function::factorial::ln_binomial;

use crate::{fitting, metrics, plan, write_interval};

/// The most often that a right model is called wrong.
pub(crate) const SIGNIFICANCE: f64 = 0.01;
/// What scheduling may add to a time or take from it. A trial that waits longer counts as starved.
pub(crate) const JITTER: Time = Time::millis(150);
/// Fewer trials than this could hardly disagree, so their agreement would say nothing.
pub(crate) const MIN_TRIALS: usize = 3;

/// How a drill came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// No figure differs by more than chance explains.
    Agree,
    /// At least one does.
    Disagree,
    /// There are too few trials to tell.
    TooFewTrials,
}

impl Verdict {
    pub(crate) fn of(figures: &[Figure], trials: usize) -> Verdict {
        match figures.iter().all(Figure::agrees) {
            _ if trials < MIN_TRIALS => Verdict::TooFewTrials,
            false => Verdict::Disagree,
            true => Verdict::Agree,
        }
    }
}

/// One judged figure.
pub(crate) struct Figure {
    pub(crate) metric: Metric,
    /// Differences up to this are not held against the model.
    pub(crate) resolution: u64,
    /// The least likely thing about the trials, unless there are none.
    pub(crate) excess: Option<Excess>,
    /// At most the chance that a right model looks this wrong in any figure.
    pub(crate) p_value: f64,
}

impl Figure {
    pub(crate) fn agrees(&self) -> bool {
        self.p_value > SIGNIFICANCE
    }
}

/// So many trials reach a value that so many predicted runs come near.
#[derive(Clone, Copy)]
pub(crate) struct Excess {
    /// None stands for "never", which ranks above all values.
    pub(crate) value: Option<u64>,
    pub(crate) is_high: bool,
    pub(crate) trials: usize,
    pub(crate) runs: usize,
    chance: f64,
}

/// Holds what the trials `measured` of each judged metric against the predicted `runs`.
pub(crate) fn judge(
    scenario: &Scenario,
    measured: impl Fn(&Metric) -> Vec<Option<u64>>,
    runs: &[Outcome],
) -> Vec<Figure> {
    let judged = metrics::judged(scenario);
    let figure = |metric: &Metric| {
        let (resolution, measured) =
            (resolution(scenario, metric) * spans(scenario, metric), measured(metric));
        let excess = least_likely(&measured, &metrics::values(metric, runs), resolution);
        let tests = (judged.len() * 2 * measured.len()) as f64;
        let p_value = excess.map_or(1.0, |excess| (excess.chance * tests).min(1.0));
        Figure { metric: metric.clone(), resolution, excess, p_value }
    };
    judged.iter().map(figure).collect()
}

/// How many stretches a figure adds up. A restart or a retry is a little late in each of them.
fn spans(scenario: &Scenario, metric: &Metric) -> u64 {
    let is_sum =
        ["unavailable", "two_primaries", "lost_writes"].contains(&metrics::bare_name(metric));
    if is_sum { fitting::changes(scenario).count().div_ceil(2).max(1) as u64 } else { 1 }
}

/// The jitter, and the gap between two writes, since only writes show what a client gets.
fn resolution(scenario: &Scenario, metric: &Metric) -> u64 {
    let clients = plan(scenario).clients.iter();
    if let Unit::Time { .. } = metric.column.unit {
        let gap = clients.map(write_interval).max().unwrap_or_default();
        return (JITTER + gap).as_micros().unsigned_abs();
    }
    let owner = metric.column.name.rsplit_once('.').map(|(client, _)| client);
    let named = clients.zip(scenario.layout().client_names());
    let counted = named.filter(|(_, name)| owner.is_none_or(|owner| owner == *name));
    let writes = counted.map(|(client, _)| JITTER.in_units_of(write_interval(client)) as u64 + 1);
    if metrics::bare_name(metric) == "lost_writes" { writes.sum() } else { 0 }
}

fn least_likely(measured: &[Option<u64>], predicted: &[Option<u64>], slack: u64) -> Option<Excess> {
    let excess = |value: Option<u64>, is_high: bool| {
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
        Excess { value, is_high, trials, runs, chance }
    };
    let all = measured.iter().flat_map(|&value| [excess(value, true), excess(value, false)]);
    all.min_by(|a, b| a.chance.total_cmp(&b.chance))
}

/// The chance that `k` or more of `trials` are among the first `k + j` in a shuffle with `runs`.
fn chance_of_leading(k: usize, trials: usize, j: usize, runs: usize) -> f64 {
    let ways = |of: usize, chosen: usize| ln_binomial(of as u64, chosen as u64);
    let (places, all) = (k + j, ways(trials + runs, k + j));
    let exactly = |k: usize| (ways(trials, k) + ways(runs, places - k) - all).exp();
    (k..=trials.min(places)).map(exactly).sum()
}
