//! Whether each primary accepts writes, and how long it waits before it acknowledges one.

use failsim_core::{Acknowledgement, Awaited, Id, Life, Node, Replica, Set, Standby, Time};

use crate::guard::Guard;
use crate::inflow::{Feed, Inflow};
use crate::node::NodeState;
use crate::replication::Conditions;

/// The standby and the write guard of each primary.
pub(crate) struct Admission {
    /// For each node, if it is a live primary.
    primaries: Vec<Option<Primary>>,
    /// Kept only to spare an allocation.
    replicas: Vec<Replica>,
}

/// What a node remembers for as long as it stays a live primary.
struct Primary {
    /// The node's count of changes of role when it became one.
    since: u32,
    standby: Box<dyn Standby>,
    guard: Guard,
}

impl Admission {
    pub(crate) fn new(nodes: usize) -> Admission {
        Admission { primaries: (0..nodes).map(|_| None).collect(), replicas: Vec::new() }
    }

    pub(crate) fn reset(&mut self) {
        self.primaries.fill_with(|| None);
    }

    /// Asks each primary's standby and guard. A new primary gets a copy of the `fresh` standby.
    /// Returns when an answer next changes by itself.
    pub(crate) fn update(
        &mut self,
        nodes: &mut [NodeState],
        fresh: &(dyn Standby + 'static),
        conditions: &Conditions,
    ) -> Time {
        let mut due = Time::NEVER;
        for (index, slot) in self.primaries.iter_mut().enumerate() {
            let NodeState { id, life, role_changes, settings, .. } = nodes[index];
            slot.take_if(|primary| primary.since != role_changes);
            if !nodes[index].is_primary() || !life.is_alive() {
                continue;
            }
            let Primary { standby, guard, .. } = slot.get_or_insert_with(|| Primary {
                since: role_changes,
                standby: dyn_clone::clone_box(fresh),
                guard: Guard::default(),
            });
            if life == Life::Running {
                self.replicas.clear();
                let receiving = nodes.iter().filter_map(|node| node.as_replica_of(id));
                self.replicas
                    .extend(receiving.filter(|replica| can_keep_up(id, replica.node, conditions)));
                let acknowledgement = standby.acknowledge(conditions.now, &self.replicas);
                let acknowledgement =
                    with_awaited(acknowledgement, nodes[index].awaited, &self.replicas);
                nodes[index].synchronous = match acknowledgement {
                    Acknowledgement::After(awaited) => awaited.iter().next(),
                    Acknowledgement::Withheld => None,
                };
                nodes[index].commit_wait =
                    slowest(acknowledgement, &self.replicas).map(|wait| wait * 2);
                if let Acknowledgement::After(awaited) = acknowledgement {
                    wait_for_replicas(id, awaited, nodes);
                }
                nodes[index].mode = standby.mode();
                due = due.min(next_deadline(&**standby, conditions.now).unwrap_or(Time::NEVER));
            }
            if settings.min_replicas > 0 {
                due = due.min(guard.recount(&nodes[index], nodes, conditions));
                nodes[index].replicas_in_touch = guard.counted();
            }
        }
        due
    }
}

/// When a standby that was asked `now` wants to be asked again, if it does.
pub(crate) fn next_deadline(standby: &dyn Standby, now: Time) -> Option<Time> {
    Some(standby.deadline()).filter(|&deadline| now < deadline && deadline < Time::NEVER)
}

/// Behind a link that carries less than is written, a replica's confirmations come ever later.
fn can_keep_up(
    primary: Node,
    replica: Node,
    Conditions { network, plan, .. }: &Conditions,
) -> bool {
    network.lossy_link(primary.into(), replica.into()).is_none_or(|link| {
        link.throughput() >= plan.settings.writes_per_second() * plan.write_size as f64
    })
}

/// Adds the quickest of the replicas that the primary's watcher has told it to wait for.
fn with_awaited(own: Acknowledgement, awaited: Awaited, replicas: &[Replica]) -> Acknowledgement {
    let (Acknowledgement::After(mut chosen), 1..) = (own, awaited.count) else { return own };
    let mut left = awaited.among;
    for _ in 0..awaited.count {
        let candidates = replicas.iter().filter(|replica| left.contains(replica.node));
        let Some(quickest) = candidates.min_by_key(|replica| replica.delay) else {
            return Acknowledgement::Withheld;
        };
        left.remove(quickest.node);
        chosen.insert(quickest.node);
    }
    Acknowledgement::After(chosen)
}

/// The delay of the slowest replica that a write waits for. None if it is never acknowledged.
fn slowest(acknowledgement: Acknowledgement, replicas: &[Replica]) -> Option<Time> {
    let Acknowledgement::After(awaited) = acknowledgement else { return None };
    let delay =
        |node| replicas.iter().find(|replica| replica.node == node).map(|replica| replica.delay);
    awaited.iter().try_fold(Time::ZERO, |slowest, node| Some(slowest.max(delay(node)?)))
}

/// Writes are dated by their acknowledgement, so the wait is taken off each replica's delay.
fn wait_for_replicas(primary: Node, awaited: Set<Node>, nodes: &mut [NodeState]) {
    let one_way = nodes[primary.index()].commit_wait.unwrap_or_default() / 2;
    for replica in nodes.iter_mut().filter(|node| node.view.primary == primary) {
        if let Some(inflow) = replica.live_inflow() {
            let delay = (inflow.delay - one_way).max(Time::ZERO);
            replica.feed =
                Feed::Copied(Inflow { delay, is_awaited: awaited.contains(replica.id), ..inflow });
        }
    }
}
