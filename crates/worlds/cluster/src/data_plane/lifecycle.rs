//! How nodes start and stop, and what operators do to them.

use failsim_core::{Event, Id, Life, Node, Report, Set, SimState, Source, Time, View};

use super::DataPlane;
use crate::handover::{self, Step};
use crate::node::NodeState;
use crate::orders::Shutdown;
use crate::replication::Conditions;
use crate::shutdown;

impl DataPlane {
    /// Points a node that is about to start at `source`, and returns whom it then follows.
    ///
    /// A role from a file belongs to no failover, so it has the first epoch. Only the first primary
    /// can thus be told to be one.
    pub(crate) fn configure(&mut self, node: Node, source: Source, now: Time) -> Node {
        let view = match source {
            Source::Primary => self.primary(),
            Source::Node(primary) => View { epoch: 0, primary },
        };
        let state = &mut self.nodes[node];
        if view.primary != node {
            state.follow(view, now);
        } else if view == View::default() {
            state.view = view;
        }
        state.view.primary
    }

    /// Points a node that is about to join at the present primary.
    pub(crate) fn introduce(&mut self, node: Node) {
        self.nodes[node].view = self.primary();
    }

    pub(crate) fn give_new_address(&mut self, node: Node) {
        self.nodes[node].is_hidden = true;
    }

    pub(crate) fn hold_writes(&mut self, node: Node, until: Time) {
        let held = &mut self.nodes[node].holds_writes_until;
        *held = (*held).max(Some(until));
    }

    pub(crate) fn shut_down(&mut self, node: Node) {
        self.nodes[node].shutdown.get_or_insert(Shutdown::Ordered);
    }

    /// The nodes for which `test` holds.
    pub(crate) fn nodes_where(&self, test: impl Fn(&NodeState) -> bool) -> Set<Node> {
        self.nodes.iter().filter(|node| test(node)).map(|node| node.id).collect()
    }

    pub(super) fn apply_life_changes(&mut self, now: Time, sim: &SimState) {
        for node in &mut self.nodes {
            let life = sim.network.life(node.id);
            match (node.life.is_alive(), life.is_alive()) {
                (true, false) => {
                    if node.is_primary() {
                        self.history.set_clients(node.held, Set::EMPTY);
                    }
                    node.die(life, now, &self.plan);
                }
                (false, true) => {
                    node.restart(now, &mut self.history, &mut self.rng);
                    let conditions = Conditions::new(
                        now,
                        &sim.network,
                        &self.history,
                        &self.plan,
                        &*self.standby,
                    );
                    node.load(now, conditions.load_time(node, &mut self.disks));
                }
                _ => {}
            }
            node.set_life(life);
            node.holds_writes_until.take_if(|until| *until <= now || !life.is_alive());
            node.load_ends.take_if(|ends| *ends <= now && life == Life::Running);
        }
    }

    /// Ends the promotions whose standby is ready.
    pub(super) fn finish_takeovers(&mut self, now: Time) {
        for node in self.nodes.iter_mut().filter(|node| node.life == Life::Running) {
            match node.takeover {
                Some((ready, _)) if ready > now => self.due = self.due.min(ready),
                Some((_, is_real)) => {
                    node.takeover = None;
                    self.books.took_over(node.view, is_real);
                }
                None => {}
            }
        }
    }

    /// Moves shutdowns and handovers on.
    pub(super) fn advance_orders(&mut self, now: Time, sim: &mut SimState) {
        for index in 0..self.nodes.len() {
            self.advance_handover(index, now, sim);
            let node = &self.nodes[index];
            let Some(before) = node.shutdown else { continue };
            let conditions =
                Conditions::new(now, &sim.network, &self.history, &self.plan, &*self.standby);
            let (reached, due) =
                shutdown::advance(before, node, &self.nodes, &conditions, &mut self.disks);
            let node = &mut self.nodes[index];
            node.shutdown = Some(reached).filter(|_| node.life.is_alive());
            node.set_life(sim.network.life(node.id));
            self.exited.set(node.id, reached == Shutdown::Done);
            self.due = self.due.min(due);
            sim.set_activity(node.id, node.activity());
        }
    }

    fn advance_handover(&mut self, index: usize, now: Time, sim: &mut SimState) {
        let node = &self.nodes[index];
        let Some(order) = node.handover else { return };
        let conditions =
            Conditions::new(now, &sim.network, &self.history, &self.plan, &*self.standby);
        match handover::next_step(order, node, &self.nodes, &conditions) {
            Step::Wait(due) => self.due = self.due.min(due),
            Step::End => self.nodes[index].handover = None,
            Step::Swap => {
                self.change_role(Node::from_index(index), order.view, false, sim);
                self.change_role(order.view.primary, order.view, false, sim);
                self.due = self.due.min(order.until);
            }
        }
    }

    /// Lets others see what each node is busy with, and notes when that ends.
    pub(super) fn show_activities(&mut self, sim: &mut SimState) {
        for node in &self.nodes {
            sim.set_activity(node.id, node.activity());
            let load_ends = node.load_ends.filter(|_| node.life == Life::Running);
            self.due =
                load_ends.into_iter().chain(node.holds_writes_until).fold(self.due, Time::min);
        }
    }

    /// A watcher that asks a node for its status learns the addresses of that node's replicas.
    pub(super) fn reveal(&mut self, replicas: Set<Node>, sim: &mut SimState) {
        for node in replicas {
            if std::mem::take(&mut self.nodes[node].is_hidden) {
                sim.record_in_full(|| Event::Moved { node, is_known: true });
                sim.report(Report::Changed);
            }
        }
    }
}
