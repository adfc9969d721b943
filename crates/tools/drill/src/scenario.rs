//! What a drill needs to know of a scenario.

use failsim_cluster::{ClientSettings, ClusterPlan, Script};
use failsim_core::{Node, Outcome, Scenario, Time};
use failsim_study::Seeds;

use crate::limits::MAX_FAULT_CHANGES;

/// The nodes and clients of a scenario that has been found playable.
pub(crate) fn plan(scenario: &Scenario) -> &ClusterPlan {
    ClusterPlan::of(scenario).expect("only clusters are drilled")
}

/// The time between two writes of a client.
pub(crate) fn write_interval(client: &ClientSettings) -> Time {
    Time::secs(1).scaled(1.0 / client.writes_per_second)
}

/// When faults begin or end in the first run. It stops just past [`MAX_FAULT_CHANGES`].
pub(crate) fn fault_changes(scenario: &Scenario) -> impl Iterator<Item = Time> {
    let mut script = Script::of(scenario, scenario.seed);
    let next = move || {
        let script = script.as_mut()?;
        let due = script.due();
        (due <= scenario.duration).then(|| script.apply(due, Node::default())).map(|_| due)
    };
    std::iter::from_fn(next).take(MAX_FAULT_CHANGES + 1)
}

/// The model's run of each seed.
pub(crate) fn simulate(scenario: &Scenario, seeds: Seeds) -> Vec<Outcome> {
    let mut simulator = scenario.simulator();
    seeds.iter().map(|seed| simulator.run(seed).clone()).collect()
}
