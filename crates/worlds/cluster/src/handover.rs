//! A primary that is told to hand over waits for its successor to have every write.

use failsim_core::{Id, Life, Time};

use crate::node::NodeState;
use crate::orders::Handover;
use crate::replication::Conditions;

/// What a handover does now.
pub(crate) enum Step {
    /// It is looked at again then.
    Wait(Time),
    /// The two nodes swap their roles.
    Swap,
    /// Its time is over, and writes are no longer held.
    End,
}

pub(crate) fn next_step(
    handover: Handover,
    node: &NodeState,
    nodes: &[NodeState],
    conditions: &Conditions,
) -> Step {
    let (now, Handover { view, since, until, .. }) = (conditions.now, handover);
    // A node that has been made the primary again must not act on the old order.
    if now >= until || node.is_primary() && node.view > view {
        Step::End
    } else if !node.is_primary() || node.life != Life::Running {
        Step::Wait(until)
    } else if nodes[view.primary.index()].has_confirmed(node.id, since, now) {
        Step::Swap
    } else {
        Step::Wait(until.min(now + conditions.plan.database.rules.tick_period()))
    }
}
