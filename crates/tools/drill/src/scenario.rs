//! What a drill needs to know of a scenario.

use failsim_cluster::{ClientSettings, ClusterPlan, Script};
use failsim_core::{FaultKind, Node, Order, Outcome, Scenario, Time};
use failsim_study::Seeds;

use crate::limits::MAX_FAULT_CHANGES;

/// A latency below this counts as that of loopback.
const LEAST_DELAY: Time = Time::millis(1);

/// The nodes and clients of a scenario that has been found playable.
pub(crate) fn plan(scenario: &Scenario) -> &ClusterPlan {
    ClusterPlan::of(scenario).expect("only clusters are drilled")
}

/// Whether any link ever differs from loopback by more than a fault's cut.
pub(crate) fn has_delay_or_loss(scenario: &Scenario) -> bool {
    let (network, faults) = (scenario.network(), &plan(scenario).settings.faults);
    let differs =
        |from, to| network.latency(from, to).high() >= LEAST_DELAY || network.loses(from, to, 0);
    let processes = network.census().processes();
    processes.clone().any(|from| processes.clone().any(|to| differs(from, to)))
        || faults.iter().any(|fault| matches!(fault.kind, FaultKind::Slow | FaultKind::Lossy))
}

/// The time between two writes of a client.
pub(crate) fn write_interval(client: &ClientSettings) -> Time {
    Time::secs(1).scaled(1.0 / client.writes_per_second)
}

/// When faults begin or end in the first run, if shutdowns take no time. It stops just past [`MAX_FAULT_CHANGES`].
pub(crate) fn fault_changes(scenario: &Scenario) -> impl Iterator<Item = Time> {
    let mut script = Script::of(scenario, scenario.seed);
    let next = move || {
        let script = script.as_mut()?;
        let due = script.due();
        for order in (due <= scenario.duration).then(|| script.apply(due, Node::default()))? {
            if let Order::Shutdown(node) = order {
                script.exited(node, due);
                script.apply(due, Node::default());
            }
        }
        Some(due)
    };
    std::iter::from_fn(next).take(MAX_FAULT_CHANGES + 1)
}

/// The model's run of each seed.
pub(crate) fn simulate(scenario: &Scenario, seeds: Seeds) -> Vec<Outcome> {
    let mut simulator = scenario.simulator();
    seeds.iter().map(|seed| simulator.run(seed).clone()).collect()
}
