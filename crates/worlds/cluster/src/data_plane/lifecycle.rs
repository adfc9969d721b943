//! How nodes start and stop, and what operators do to them.

use failsim_core::{
    Event, Id, Life, Node, Order, Report, Set, SimState, Source, Time, View, Watcher,
};

use super::DataPlane;
use crate::handover::{self, Step};
use crate::node::NodeState;
use crate::orders::{RunningHook, Shutdown};
use crate::replication::Conditions;
use crate::{shutdown, stop_hook};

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

    pub(crate) fn shut_down(&mut self, node: Node, now: Time) {
        let (state, supervisor) = (&mut self.nodes[node], &self.plan.settings.supervisor);
        let killed_at = supervisor.kills_at(now, state.hook_began.take());
        if self.plan.is_supervised {
            self.supervision.of(node).was_stopped = false;
        }
        if state.shutdown.is_none() {
            (state.shutdown, state.killed_at) = (Some(Shutdown::Ordered), killed_at);
        }
        if !state.life.is_alive() && supervisor.loses_disk(true) {
            state.lose_disk();
        }
    }

    /// Starts the stop hook of a node, unless it runs already. Returns the watcher that it asks
    /// to fail over.
    pub(crate) fn run_hook(
        &mut self,
        node: Node,
        now: Time,
        sim: &mut SimState,
    ) -> Option<Watcher> {
        let state = &self.nodes[node];
        if state.hook.is_some() {
            return None;
        }
        let watcher = stop_hook::watcher_for(state, &self.plan, sim)
            .filter(|_| state.is_primary() && sim.network.life(node) == Life::Running);
        self.nodes[node].hook = Some(RunningHook { began: now, watcher });
        if watcher.is_some() {
            sim.record_in_full(|| Event::Supervised { node, words: "runs its stop hook" });
            if let Some(pause) = self.plan.settings.supervisor.stop_hook?.pause_writes {
                self.hold_writes(node, now + pause);
            }
        }
        watcher
    }

    /// The supervisor's orders for the nodes that are about to start again, and have none yet.
    pub(crate) fn orders_at_start(&self, given: &[Order], sim: &SimState) -> Vec<Order> {
        let Some(source) = self.plan.follows else { return Vec::new() };
        let has_order =
            |node| given.iter().any(|order| matches!(*order, Order::Follow(own, _) if own == node));
        let starting = self.nodes_where(|node| {
            matches!(node.life, Life::Crashed | Life::Off)
                && sim.network.life(node.id).is_alive()
                && !has_order(node.id)
        });
        starting.iter().map(|node| Order::Follow(node, source)).collect()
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

    /// Moves hooks, shutdowns and handovers on.
    pub(super) fn advance_orders(&mut self, now: Time, sim: &mut SimState) {
        for index in 0..self.nodes.len() {
            self.advance_handover(index, now, sim);
            self.advance_hook(index, now, sim);
            let NodeState { id, shutdown: Some(before), .. } = self.nodes[index] else { continue };
            if self.plan.is_supervised && self.awaits_leaver(id, now, sim) {
                continue;
            }
            let node = &self.nodes[index];
            let conditions =
                Conditions::new(now, &sim.network, &self.history, &self.plan, &*self.standby);
            let (reached, due) =
                shutdown::advance(before, node, &self.nodes, &conditions, &mut self.disks);
            let node = &mut self.nodes[index];
            node.shutdown = Some(reached).filter(|_| node.life.is_alive());
            node.set_life(sim.network.life(node.id));
            if !self.plan.is_supervised || !self.supervision.of(node.id).was_stopped {
                self.exited.set(node.id, reached.is_over());
            }
            if self.plan.is_supervised && reached.is_over() && node.life.is_alive() {
                sim.network.set_started(node.id, false);
                self.due = now;
            }
            if reached == Shutdown::Killed && before != reached {
                let (node, words) = (node.id, "is killed, as its grace period is over");
                sim.record_in_full(|| Event::Supervised { node, words });
            }
            self.due = self.due.min(due);
            sim.set_activity(node.id, node.activity());
        }
    }

    fn advance_hook(&mut self, index: usize, now: Time, sim: &SimState) {
        let node = &mut self.nodes[index];
        let Some(hook) = node.hook else { return };
        match stop_hook::next_look(hook, node, now, &self.plan, sim) {
            Some(look) => self.due = self.due.min(look),
            None => {
                (node.hook, node.hook_began) = (None, Some(hook.began));
                self.hooks_ended.insert(node.id);
            }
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
