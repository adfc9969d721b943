//! Where each node's new writes come from.

use failsim_core::{Id, Life, Path};

use crate::inflow::{Feed, Inflow};
use crate::node::NodeState;
use crate::replication::Conditions;

/// Gives each node its feed. A replica may follow a replica, so this goes down the chains.
pub(crate) fn connect(nodes: &mut [NodeState], conditions: &Conditions) {
    for node in nodes.iter_mut() {
        node.feed = match node.feed {
            _ if node.is_primary() && node.life == Life::Running => Feed::Own,
            Feed::Copied(inflow) if !node.is_primary() => remainder(inflow, node, conditions),
            _ => Feed::None,
        };
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for index in 0..nodes.len() {
            if let Some(inflow) = next_in_chain(nodes, &nodes[index]) {
                (nodes[index].feed, has_grown) = (Feed::Copied(inflow), true);
            }
        }
    }
}

fn next_in_chain(nodes: &[NodeState], node: &NodeState) -> Option<Inflow> {
    let hop = node.link.delay.filter(|_| node.live_inflow().is_none())?;
    let source = &nodes[node.view.primary.index()];
    let inflow = match source.feed {
        Feed::Own => Inflow::live(source.standby_phase),
        _ => source.live_inflow()?,
    };
    (source.held.branch == node.held.branch).then_some(Inflow {
        delay: inflow.delay + hop,
        hop,
        is_awaited: false,
        ..inflow
    })
}

/// What is left of an inflow if its source sends no more.
///
/// The packets on the wire arrive in any case. The kernel of a host that is up also goes on sending
/// what it was handed, until the replica's next confirmation draws a reset from it.
fn remainder(inflow: Inflow, node: &NodeState, conditions: &Conditions) -> Feed {
    let now = conditions.now;
    if !inflow.is_live() {
        return if now < inflow.ends { Feed::Copied(inflow) } else { Feed::None };
    }
    let path = conditions.network.path(node.id.into(), node.view.primary.into());
    let last_sent =
        if path == Path::Silent { now } else { node.timers.cron.next(now) + inflow.hop };
    let sent = (now - inflow.delay + inflow.hop).min(now);
    Feed::Copied(Inflow { sent, ends: last_sent + inflow.hop, ..inflow })
}
