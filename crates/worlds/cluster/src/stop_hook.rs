//! The script that runs before the primary is shut down. It orders a failover, and looks once a
//! second whether that has come about.

use failsim_core::{Life, SimState, Time, Watcher};

use crate::node::NodeState;
use crate::orders::RunningHook;
use crate::plan::ClusterPlan;
use crate::supervisor::HookEnd;

const POLL_INTERVAL: Time = Time::secs(1);

/// The watcher that the hook of `node` turns to: one on its host, or else any that runs.
pub(crate) fn watcher_for(node: &NodeState, plan: &ClusterPlan, sim: &SimState) -> Option<Watcher> {
    let host = plan.layout.host(node.id.into());
    let running = sim.network.running_watchers().iter();
    running.min_by_key(|&watcher| plan.layout.host(watcher.into()) != host)
}

/// When the hook next looks, or `None` if it ends now.
pub(crate) fn next_look(
    RunningHook { began, watcher }: RunningHook,
    node: &NodeState,
    now: Time,
    plan: &ClusterPlan,
    sim: &SimState,
) -> Option<Time> {
    let supervisor = &plan.settings.supervisor;
    let (watcher, gives_up) = (watcher?, began + supervisor.longest_hook());
    let has_succeeded = match supervisor.stop_hook?.until {
        HookEnd::Promotion => {
            sim.network.life(watcher) == Life::Running
                && sim.knowledge.view(watcher).primary != node.id
        }
        HookEnd::Demotion => !node.is_primary(),
    };
    let look = began + (now - began).ceil(POLL_INTERVAL);
    let is_over = look == now && has_succeeded || now >= gives_up || !node.life.is_alive();
    let next = if look == now { now + POLL_INTERVAL } else { look };
    (!is_over).then_some(next.min(gives_up))
}
