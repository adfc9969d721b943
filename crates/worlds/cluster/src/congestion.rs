//! A link that loses packets carries only so much, and a replica behind one can fall behind.

use failsim_core::{Id, Rng, Time};

use crate::inflow::{Feed, Inflow, Pace};
use crate::node::NodeState;
use crate::replication::Conditions;

/// Chance seldom leaves a lossy link this many times less than its usual throughput.
const THROUGHPUT_SPREAD: f64 = 4.0;
/// Keeps a fast link, on which losses come in quick succession, from costing an event for each.
const SHORTEST_DRAW: Time = Time::secs(1);

/// Sets the pace of each replica that has a lossy link. Returns when one next changes by itself.
pub(crate) fn throttle(nodes: &mut [NodeState], conditions: &Conditions, rng: &mut Rng) -> Time {
    let mut due = Time::NEVER;
    for index in 0..nodes.len() {
        if let Some((pace, until)) = own_pace(index, nodes, conditions, rng) {
            set_pace(index, pace, nodes);
            due = due.min(until);
        }
    }
    due
}

fn own_pace(
    index: usize,
    nodes: &mut [NodeState],
    conditions: &Conditions,
    rng: &mut Rng,
) -> Option<(Pace, Time)> {
    let (now, source) = (conditions.now, nodes[index].view.primary);
    let link = conditions.network.lossy_link(source.into(), nodes[index].id.into())?;
    // A primary that waits for its replicas cannot outrun them, and snapshots are no stream.
    let is_free = |inflow: &Inflow| !inflow.is_awaited && inflow.pace.is_none();
    let inflow = nodes[index].live_inflow().filter(is_free).filter(|_| conditions.is_in_memory)?;
    let [at_head, at_replica] =
        [source.index(), index].map(|node| conditions.bytes_per_second(nodes[node].held));
    let demand = Some(at_head.max(at_replica)).filter(|&demand| demand > 0.0)?;

    let drawn = &mut nodes[index].link.drawn_throughput;
    drawn.take_if(|(on, _, until)| *on != link || *until <= now);
    let (_, throughput, until) = if link.throughput() > demand * THROUGHPUT_SPREAD {
        (link, link.throughput(), Time::NEVER)
    } else {
        *drawn.get_or_insert_with(|| {
            let (throughput, lasts) = link.draw(rng);
            (link, throughput, now + lasts.max(SHORTEST_DRAW))
        })
    };
    let from = nodes[index].held.at.max(Time::ZERO - inflow.delay);
    Some((Pace { since: now, from, share: throughput / demand }, until))
}

/// Those further down a chain can go no faster.
fn set_pace(index: usize, pace: Pace, nodes: &mut [NodeState]) {
    let Some(inflow) = nodes[index].live_inflow() else { return };
    nodes[index].feed = Feed::Copied(Inflow { pace: Some(pace), ..inflow });
    for follower in 0..nodes.len() {
        if nodes[follower].view.primary.index() == index {
            set_pace(follower, pace, nodes);
        }
    }
}
