//! How nodes carry out the watchers' commands.

use failsim_core::{
    Command, Event, Node, NodeReport, Nodes, Reply, Report, Set, SimState, Status, Supervision,
    Time, Uplink, View, Watcher,
};

use super::DataPlane;
use crate::node::NodeState;
use crate::orders::Handover;

impl Nodes for DataPlane {
    fn grant_lease(&mut self, node: Node, from: Watcher, until: Time, sim: &mut SimState) {
        self.leases.grant(node, from, until);
        if self.leases.update(&mut self.nodes, sim) {
            sim.report(Report::Changed);
        }
    }

    fn supervise(&mut self, node: Node, order: Supervision, sim: &mut SimState) -> NodeReport {
        self.obey(node, order, sim);
        self.report_on(node, sim.clock.elapsed())
    }

    fn execute(
        &mut self,
        node: Node,
        from: Watcher,
        command: Command,
        sim: &mut SimState,
    ) -> Reply {
        let (now, is_real) = (sim.clock.elapsed(), self.real_attempts.contains(from));
        let state = &mut self.nodes[node];
        if let Command::Adopt(view) | Command::Impose(view) = command
            && !state.is_primary()
            && state.handover.take_if(|handover| handover.view <= view).is_some()
        {
            sim.report(Report::Changed);
        }
        match command {
            Command::Ping => return Reply::Pong,
            Command::Status => {}
            Command::Seal(epoch) => {
                state.seal = state.seal.max(epoch);
                sim.report(Report::Changed);
            }
            Command::Adopt(view) if !supersedes(view, state.view) || view.epoch < state.seal => {}
            Command::Adopt(view) => self.change_role(node, view, is_real, sim),
            Command::Impose(view) => {
                self.change_role(node, view, is_real, sim);
                self.nodes[node].client_session += 1;
            }
            Command::HandOver(view, limit) if state.is_primary() => {
                state.handover.get_or_insert(Handover { view, since: now, until: now + limit });
                sim.report(Report::Changed);
            }
            Command::HandOver(..) => {}
        }
        let status = self.status(node, now);
        self.reveal(status.replicas, sim);
        Reply::Status(status)
    }
}

/// A role of the first epoch may come from a file, and then gives way to any watcher's view.
fn supersedes(view: View, own: View) -> bool {
    view > own || own.epoch == 0 && view != own
}

impl DataPlane {
    /// `is_real` tells whether the failover that brings the change about began at a dead primary.
    pub(super) fn change_role(
        &mut self,
        node: Node,
        view: View,
        is_real: bool,
        sim: &mut SimState,
    ) {
        let now = sim.clock.elapsed();
        self.advance_to(now);
        let state = &mut self.nodes[node];
        let was_primary = state.is_primary();
        if view.primary != node {
            state.follow(view, now);
            if was_primary {
                sim.record(|| Event::Demoted { node });
            }
        } else if state.view != view {
            self.promote(view, is_real, sim);
        }
        sim.report(Report::Changed);
    }

    pub(super) fn promote(&mut self, view: View, is_real: bool, sim: &mut SimState) {
        let (now, state) = (sim.clock.elapsed(), &mut self.nodes[view.primary]);
        let load_time = if state.is_primary() { Time::ZERO } else { self.standby.load_time() };
        state.promote(view, now, &mut self.history);
        state.takeover.get_or_insert((now + load_time, is_real));
        self.books.promoted(view, now, is_real);
        sim.unblock(Set::first(sim.network.census().watchers));
        sim.record(|| Event::Promoted { view });
    }

    pub(crate) fn status(&self, node: Node, now: Time) -> Status {
        let state = &self.nodes[node];
        let follows = |other: &&NodeState| other.view.primary == node && other.link.is_attached();
        let replicas = self.nodes.iter().filter(follows).map(|replica| replica.id);
        Status {
            view: state.view,
            uplink: if state.is_primary() { Uplink::None } else { state.link.uplink(now) },
            seal: state.seal,
            data_epoch: self.history.origin(state.held.branch).view.epoch,
            offset: self.history.offset(state.held_at(now, &*self.standby)),
            knows_history: state.knows_history && state.load_ends.is_none(),
            priority: state.settings.priority,
            run_id: state.run_id,
            replicas: replicas.collect::<Set<_>>() - Set::only(node),
        }
    }
}
