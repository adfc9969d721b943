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
    // A primary that waits for a replica cannot outrun it, and snapshots are no stream.
    let inflow = nodes[index]
        .live_inflow()
        .filter(|inflow| !inflow.is_awaited && conditions.is_in_memory)?;
    let link = conditions.network.lossy_link(source.into(), nodes[index].id.into());
    let is_behind = nodes[index].held.at < now - inflow.delay;
    let is_throttled = &mut nodes[index].link.is_throttled;
    *is_throttled = link.is_some() || *is_throttled && is_behind;
    if !*is_throttled {
        return None;
    }
    let [at_head, at_replica] =
        [source.index(), index].map(|node| conditions.bytes_per_second(nodes[node].held));
    let demand = Some(at_head.max(at_replica)).filter(|&demand| demand > 0.0)?;

    let (throughput, until) = match link {
        // The loss is over, and what has piled up is sent as fast as a copy.
        None => (demand + conditions.plan.settings.cluster.sync_speed.0 as f64, Time::NEVER),
        Some(link) if link.throughput() > demand * THROUGHPUT_SPREAD => {
            (link.throughput(), Time::NEVER)
        }
        Some(link) => {
            let drawn = &mut nodes[index].link.drawn_throughput;
            drawn.take_if(|(on, _, until)| *on != link || *until <= now);
            let (_, throughput, until) = *drawn.get_or_insert_with(|| {
                let (throughput, lasts) = link.draw(rng);
                (link, throughput, now + lasts.max(SHORTEST_DRAW))
            });
            (throughput, until)
        }
    };
    let from = nodes[index].held.at.max(Time::ZERO - inflow.delay);
    Some((Pace { since: now, from, share: throughput / demand }, until))
}

/// Those further down a chain can go no faster.
fn set_pace(index: usize, pace: Pace, nodes: &mut [NodeState]) {
    let Some(inflow) = nodes[index].live_inflow() else { return };
    let tighter =
        |own: Pace| Pace { from: own.from.min(pace.from), share: own.share.min(pace.share), ..own };
    let pace = inflow.pace.map_or(pace, tighter);
    nodes[index].feed = Feed::Copied(Inflow { pace: Some(pace), ..inflow });
    for follower in 0..nodes.len() {
        if nodes[follower].view.primary.index() == index {
            set_pace(follower, pace, nodes);
        }
    }
}
