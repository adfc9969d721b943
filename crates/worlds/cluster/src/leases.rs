//! Primaries that fence themselves: each acknowledges writes only while it holds a lease.
//!
//! Leases go by the watchers' time, like the messages that renew them, so none expires in skipped time.

use failsim_core::{Elector, Id, Node, Set, SimState, Time, Watcher, majority};

use crate::node::NodeState;

/// The grants that each node has had. Without a lease length there are none, and none is needed.
pub(crate) struct Leases {
    first_length: Option<Time>,
    /// For each node, until when each watcher has granted it the lease, by the node's own clock.
    grants: Vec<Vec<Time>>,
    /// When a primary's lease next runs out, by the watchers' time.
    pub(crate) due: Time,
}

impl Leases {
    pub(crate) fn new(first_length: Option<Time>, nodes: usize, watchers: usize) -> Leases {
        let grants = first_length.map(|_| vec![vec![Time::LONG_AGO; watchers]; nodes]);
        Leases { first_length, grants: grants.unwrap_or_default(), due: Time::NEVER }
    }

    /// The first primary starts with a grant from each running watcher.
    pub(crate) fn start(&mut self, sim: &SimState) {
        let Some(length) = self.first_length else { return };
        self.grants.iter_mut().for_each(|grants| grants.fill(Time::LONG_AGO));
        sim.network.running_watchers().iter().for_each(|watcher| self.grants[0][watcher] = length);
    }

    pub(crate) fn grant(&mut self, node: Node, from: Watcher, until: Time) {
        if let Some(grants) = self.grants.get_mut(node.index()) {
            grants[from] = grants[from].max(until);
        }
    }

    /// Works out which primaries hold the lease now. Returns whether that has changed.
    pub(crate) fn update(&mut self, nodes: &mut [NodeState], sim: &SimState) -> bool {
        let (now, mut has_changed) = (sim.clock.now(), false);
        self.due = Time::NEVER;
        for (node, grants) in nodes.iter_mut().zip(&mut self.grants) {
            if !node.life.is_alive() {
                grants.fill(Time::LONG_AGO);
            }
            if node.is_primary() {
                let left = expiry(grants) - sim.host_clocks.read(node.id, now);
                has_changed |= std::mem::replace(&mut node.lacks_lease, left <= Time::ZERO)
                    != node.lacks_lease;
                if !node.lacks_lease {
                    self.due = self.due.min(now + sim.host_clocks.true_length(node.id, left));
                }
            }
        }
        has_changed
    }
}

/// Whether each grant is sure to arrive before the last one has ended, on every node's clock.
pub(crate) fn are_renewed_in_time(sim: &SimState, elector: &dyn Elector) -> bool {
    let Some(length) = elector.primary_lease() else { return true };
    let period =
        on_slowest_watcher(elector.exact_periods().into_iter().max().unwrap_or(length / 2), sim);
    let nodes = Set::<Node>::first(sim.network.census().nodes).iter();
    let shortest = nodes.map(|node| sim.host_clocks.true_length(node, length)).min();
    // A renewal takes one and a half round trips.
    sim.network.sure_round_trip() < (shortest.unwrap_or(length) - period) / 3 * 2
}

/// How long the running watcher with the slowest clock takes to see `length` pass.
pub(crate) fn on_slowest_watcher(length: Time, sim: &SimState) -> Time {
    let watchers = sim.network.running_watchers().iter();
    watchers.map(|watcher| sim.host_clocks.true_length(watcher, length)).max().unwrap_or(length)
}

/// The latest time that a majority of the grants reach.
fn expiry(grants: &[Time]) -> Time {
    let is_backed = |time: &Time| {
        grants.iter().filter(|&other| other >= time).count() >= majority(grants.len())
    };
    grants.iter().copied().filter(is_backed).max().unwrap_or(Time::LONG_AGO)
}
