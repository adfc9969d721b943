//! Which of the metrics of `run` a trial measures, and which of those are judged.

use failsim_core::{Outcome, Scenario};
use failsim_study::Metric;

const JUDGED: [&str; 9] = [
    "real_failovers",
    "false_failovers",
    "outage",
    "unavailable",
    "two_primaries",
    "lost_writes",
    "longest_outage",
    "first_write_on_new_primary",
    "never_recovered",
];
/// These follow from judged ones, or tell only of the machine. To test them would cost power.
const ONLY_SHOWN: [&str; 6] = [
    "unreplicated_writes",
    "split_writes",
    "wiped_writes",
    "crash_lost_writes",
    "acknowledged_writes",
    "write_latency",
];

/// A metric's name without its client's.
pub(crate) fn bare_name(metric: &Metric) -> &str {
    metric.column.name.rsplit('.').next().unwrap_or_default()
}

/// The columns of `run`. Those that no trial measures have no values.
pub(crate) fn columns(scenario: &Scenario) -> Vec<Metric> {
    let is_measured = |name: &str| JUDGED.contains(&name) || ONLY_SHOWN.contains(&name);
    let column =
        |metric: Metric| if is_measured(bare_name(&metric)) { metric } else { metric.blank() };
    Metric::all(scenario).into_iter().map(column).collect()
}

pub(crate) fn shown(scenario: &Scenario) -> Vec<Metric> {
    columns(scenario).into_iter().chain(Metric::named(scenario, "never_recovered")).collect()
}

pub(crate) fn judged(scenario: &Scenario) -> Vec<Metric> {
    shown(scenario).into_iter().filter(|metric| JUDGED.contains(&bare_name(metric))).collect()
}

pub(crate) fn values(metric: &Metric, outcomes: &[Outcome]) -> Vec<Option<u64>> {
    outcomes.iter().map(|outcome| metric.of(outcome)).collect()
}
