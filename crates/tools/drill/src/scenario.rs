//! What a drill needs to know of a scenario.

use failsim_cluster::{ClientSettings, ClusterPlan, Script};
use failsim_core::{FaultKind, Instruction, Node, Order, Outcome, Scenario, Time};
use failsim_study::Seeds;

use crate::limits::MAX_FAULT_CHANGES;

/// A latency below this counts as that of loopback.
const LEAST_DELAY: Time = Time::millis(1);

/// The nodes and clients of a scenario that has been found playable.
pub(crate) fn plan(scenario: &Scenario) -> &ClusterPlan {
    ClusterPlan::of(scenario).expect("only clusters are drilled")
}

/// A node that its watcher starts is no child of the drill's. Only a container keeps hold of it.
pub(crate) fn needs_containers(scenario: &Scenario) -> bool {
    plan(scenario).is_supervised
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
            if let Some(node) = node_stopped_by(order) {
                script.exited(node, due);
                script.apply(due, Node::default());
            }
        }
        Some(due)
    };
    std::iter::from_fn(next).take(MAX_FAULT_CHANGES + 1)
}

/// The node whose exit the script waits for after this order.
pub(crate) fn node_stopped_by(order: Order) -> Option<Node> {
    match order {
        Order::Shutdown(node) => Some(node),
        Order::Instruct(watcher, Instruction::Stop) => Some(watcher.node()),
        _ => None,
    }
}

/// The model's run of each seed.
pub(crate) fn simulate(scenario: &Scenario, seeds: Seeds) -> Vec<Outcome> {
    let mut simulator = scenario.simulator();
    seeds.iter().map(|seed| simulator.run(seed).clone()).collect()
}
