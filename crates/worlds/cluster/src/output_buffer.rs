//! What a source has queued for a replica that is not keeping up, and when that becomes too much.

use failsim_core::{Life, Time};

use crate::history::Position;
use crate::lengths::time_for;
use crate::link::Phase;
use crate::node::NodeState;
use crate::plan::SEND_BUFFER;
use crate::replication::Conditions;

/// A queue that grows more slowly than the writes come is looked at ever more often, down to this.
const SHORTEST_WAIT: Time = Time::millis(10);

/// The earliest time at which the source may have to drop the link, which is now if it has to.
pub(crate) fn overflows_at(
    replica: &mut NodeState,
    source: &NodeState,
    conditions: &Conditions,
) -> Time {
    let Conditions { now, resync, .. } = *conditions;
    let Some(queued) = queued(replica, source, conditions) else {
        replica.link.over_soft_limit_since = None;
        return Time::NEVER;
    };
    let growth = conditions.bytes_per_second(source.held);
    let reaches = |limit: u64| match limit.saturating_sub(queued) {
        0 => now,
        _ if growth == 0.0 || limit == u64::MAX => Time::NEVER,
        room => now + time_for(room as f64, growth).max(SHORTEST_WAIT),
    };
    let (soft_limit, patience) = resync.soft_buffer_limit;
    let since = &mut replica.link.over_soft_limit_since;
    *since = (queued >= soft_limit).then(|| since.unwrap_or(now));
    since.map_or(reaches(soft_limit), |since| since + patience).min(reaches(resync.buffer_limit))
}

/// The bytes that wait in the source's memory. None if no queue can build up.
fn queued(replica: &NodeState, source: &NodeState, conditions: &Conditions) -> Option<u64> {
    let (sent, in_kernel) = match replica.link.phase {
        _ if !source.life.is_alive() || !conditions.plan.database.rules.buffers_in_memory() => {
            return None;
        }
        Phase::Waiting | Phase::Connecting => return None,
        Phase::Copying(copy) => {
            (Position { at: copy.starts.min(source.held.at), ..source.held }, 0)
        }
        Phase::Loading => (replica.held, 0),
        Phase::Online if replica.live_inflow().is_some_and(|inflow| inflow.pace.is_none()) => {
            return None;
        }
        // A paused replica counts as holding what the kernels do.
        Phase::Online if replica.life == Life::Paused => (replica.held, 0),
        Phase::Online => (replica.held, SEND_BUFFER.0),
    };
    let writes =
        conditions.history.offset(source.held).saturating_sub(conditions.history.offset(sent));
    Some(writes.saturating_mul(conditions.plan.write_size).saturating_sub(in_kernel))
}
