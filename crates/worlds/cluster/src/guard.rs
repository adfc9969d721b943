//! The write guard: a primary refuses writes unless enough replicas have been in touch lately.
//!
//! It looks at when a replica last confirmed anything, never at how much data the replica has.

use failsim_core::{Id, Life, Node, Time};

use crate::link::Phase;
use crate::node::NodeState;
use crate::replication::Conditions;
use crate::stream::{Flow, Stream};

/// The primary's end of one replica's link. Across a cut it outlives the replica's end.
#[derive(Clone, Copy)]
struct ReplicaConnection {
    replica: Node,
    stream: Stream,
    /// The last confirmation, if they have stopped coming.
    last_heard: Option<Time>,
    is_counted: bool,
    due: Time,
}

/// One primary's write guard.
#[derive(Default)]
pub(crate) struct Guard {
    connections: Vec<ReplicaConnection>,
}

impl Guard {
    pub(crate) fn counted(&self) -> usize {
        self.connections.iter().filter(|connection| connection.is_counted).count()
    }

    /// Moves the count of a live primary on to the present. Returns when it next changes.
    pub(crate) fn recount(
        &mut self,
        primary: &NodeState,
        nodes: &[NodeState],
        conditions: &Conditions,
    ) -> Time {
        self.connections
            .retain_mut(|open| open.update(primary, &nodes[open.replica.index()], conditions));
        for replica in nodes.iter().filter(|node| node.view.primary == primary.id) {
            let is_known = self.connections.iter().any(|open| open.replica == replica.id);
            // A replica counts from the end of its copy, and keeps in touch while it loads that.
            let is_in_touch = replica.link.delay.is_some() || replica.link.phase == Phase::Loading;
            if is_in_touch && replica.life == Life::Running && !is_known {
                self.connections.push(ReplicaConnection {
                    replica: replica.id,
                    stream: Stream::connected(conditions.resync.link_timeout, replica.link.session),
                    last_heard: None,
                    is_counted: true,
                    due: Time::NEVER,
                });
            }
        }
        self.connections.iter().fold(Time::NEVER, |due, open| due.min(open.due))
    }
}

impl ReplicaConnection {
    /// Moves it on to the present. Returns whether it is still open.
    fn update(
        &mut self,
        primary: &NodeState,
        replica: &NodeState,
        conditions: &Conditions,
    ) -> bool {
        let Conditions { now, network, plan, .. } = *conditions;
        let path = network.path(primary.id.into(), replica.id.into());
        let flips_at = match self.stream.poll(now, path, replica.link.session, network.wheel) {
            Flow::Broken | Flow::Refused => return false,
            Flow::Open { .. } => {
                self.last_heard = None;
                if self.is_counted { Time::NEVER } else { now }
            }
            Flow::Stalled => {
                let heard = *self.last_heard.get_or_insert(replica.timers.cron.last(now));
                let until = plan.database.rules.counts_until(
                    heard,
                    primary.settings.max_lag,
                    &primary.timers,
                );
                if self.is_counted { until.max(now) } else { Time::NEVER }
            }
        };
        let recount = primary.timers.cron.next(flips_at);
        self.is_counted ^= recount == now;
        self.due = self.stream.due.min(if recount > now { recount } else { Time::NEVER });
        true
    }
}
