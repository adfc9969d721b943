//! An orderly stop of a node: it holds writes until its replicas have them all, saves, and exits.

use failsim_core::{Life, Rng, Time};

use crate::node::NodeState;
use crate::orders::Shutdown;
use crate::replication::Conditions;

/// How far the shutdown of `node` has got by now, and when it may get further.
pub(crate) fn advance(
    shutdown: Shutdown,
    node: &NodeState,
    nodes: &[NodeState],
    conditions: &Conditions,
    rng: &mut Rng,
) -> (Shutdown, Time) {
    match take_steps(shutdown, node, nodes, conditions, rng) {
        (reached, due) if reached.is_over() => (reached, due),
        _ if conditions.now >= node.killed_at => (Shutdown::Killed, Time::NEVER),
        (reached, due) => (reached, due.min(node.killed_at)),
    }
}

fn take_steps(
    shutdown: Shutdown,
    node: &NodeState,
    nodes: &[NodeState],
    conditions: &Conditions,
    rng: &mut Rng,
) -> (Shutdown, Time) {
    let Conditions { now, network, plan, .. } = *conditions;
    let tick = node.timers.tick(plan.database.rules);
    match (shutdown, network.life(node.id)) {
        (Shutdown::Killed, _) => (shutdown, Time::NEVER),
        (_, Life::Paused) => (shutdown, Time::NEVER),
        (_, life) if !life.is_alive() => (Shutdown::Done, Time::NEVER),
        (Shutdown::Saving { until }, _) if until > now => (shutdown, until),
        (Shutdown::Saving { .. } | Shutdown::Done, _) => (Shutdown::Done, Time::NEVER),
        _ if tick.next(now) > now => (shutdown, tick.next(now)),
        // Saving half of the data would destroy the rest.
        _ if node.load_ends.is_some() => (Shutdown::Done, Time::NEVER),
        (Shutdown::Ordered, _) => {
            take_steps(Shutdown::Waiting { since: now }, node, nodes, conditions, rng)
        }
        (Shutdown::Waiting { since }, _) => {
            // A replica that gets no writes has none to pass on to those that it can reach.
            let is_idle = !node.is_primary() && node.live_inflow().is_none();
            let awaited = nodes.iter().filter(|other| {
                let is_up_to_date = is_idle && other.link.delay.is_some();
                other.is_listed_by(node.id, now)
                    && !(is_up_to_date || other.has_confirmed(node.id, since, now))
            });
            // A silent replica confirms nothing before the next change, or the end of its listing.
            let next_look = awaited.map(|replica| match replica.as_replica_of(node.id) {
                Some(_) => now,
                None => replica.listed_until(),
            });
            let timeout =
                plan.database.rules.shutdown_timeout(plan.settings.cluster.shutdown_timeout);
            if let Some(look) = next_look.min().filter(|_| now < since + timeout) {
                return (shutdown, look.min(since + timeout).max(now + tick.period));
            }
            let until = now + save_time(node, conditions, rng);
            take_steps(Shutdown::Saving { until }, node, nodes, conditions, rng)
        }
    }
}

fn save_time(node: &NodeState, conditions: &Conditions, rng: &mut Rng) -> Time {
    if conditions.plan.saves_at_shutdown(&node.settings) && conditions.history.has_data(node.held) {
        conditions.plan.save_time.draw(rng)
    } else {
        Time::ZERO
    }
}
