//! Which of the metrics of `run` a trial measures, and which of those are judged.

use failsim_core::{Outcome, Scenario};
use failsim_study::{Metric, Quantity};

const JUDGED: [Quantity; 9] = [
    Quantity::RealFailovers,
    Quantity::FalseFailovers,
    Quantity::Outage,
    Quantity::Unavailable,
    Quantity::TwoPrimaries,
    Quantity::LostWrites,
    Quantity::LongestOutage,
    Quantity::FirstWriteOnNewPrimary,
    Quantity::NeverRecovered,
];
/// These follow from judged ones, or depend only on the machine. Each further test would make the
/// others less sensitive.
const ONLY_SHOWN: [Quantity; 6] = [
    Quantity::UnreplicatedWrites,
    Quantity::SplitWrites,
    Quantity::WipedWrites,
    Quantity::CrashLostWrites,
    Quantity::AcknowledgedWrites,
    Quantity::WriteLatency,
];

/// The columns of `run`. Those that no trial measures have no values.
pub(crate) fn columns(scenario: &Scenario) -> Vec<Metric> {
    let is_measured = |quantity| JUDGED.contains(&quantity) || ONLY_SHOWN.contains(&quantity);
    let column =
        |metric: Metric| if is_measured(metric.quantity) { metric } else { metric.blank() };
    Metric::all(scenario).into_iter().map(column).collect()
}

pub(crate) fn shown(scenario: &Scenario) -> Vec<Metric> {
    columns(scenario).into_iter().chain([Metric::never_recovered()]).collect()
}

pub(crate) fn judged(scenario: &Scenario) -> Vec<Metric> {
    shown(scenario).into_iter().filter(|metric| JUDGED.contains(&metric.quantity)).collect()
}

pub(crate) fn values(metric: &Metric, outcomes: &[Outcome]) -> Vec<Option<u64>> {
    outcomes.iter().map(|outcome| metric.of(outcome)).collect()
}
