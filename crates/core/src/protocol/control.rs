//! The part of a [`Context`] that drives the detector and gives orders to nodes.

use std::fmt::Debug;

use super::context::Context;
use super::packet::{Body, Packet};
use crate::command::{Command, Epoch, Status, View};
use crate::detector::{ExtraProbe, Outbox, Pace, Probes, Target};
use crate::ids::{Id, Node, Process, Set, Store};
use crate::network::Life;
use crate::state::Report;
use crate::supervision::Supervision;
use crate::time::Time;

/// What a protocol needs in order to probe and promote by its own rules.
impl<M: Clone + Debug> Context<'_, M> {
    /// Every node, dead or alive.
    pub fn nodes(&self) -> Set<Node> {
        Set::first(self.sim.network.census().nodes)
    }

    /// Every member of the store, dead or alive.
    pub fn stores(&self) -> Set<Store> {
        Set::first(self.sim.network.census().stores)
    }

    /// Gives an order to this watcher's own node. The answer goes to
    /// [`on_node_report`](crate::Protocol::on_node_report) at the same instant.
    pub fn supervise(&mut self, order: Supervision) {
        let packet = Packet::new(self.me.into(), self.me.into(), None, Body::Supervise(order));
        self.transport.in_flight.queue.push(self.sim.clock.now, packet);
    }

    /// Sets whether this watcher tells a load balancer that its own node is the primary.
    pub fn claim(&mut self, is_primary: bool) {
        if self.sim.knowledge.claims(self.me) != is_primary {
            self.sim.knowledge.claimants.set(self.me, is_primary);
            self.sim.report(Report::Changed);
        }
    }

    /// The watchers and nodes that a configuration written now would list: all but those that
    /// have yet to join. For use at the start of a run.
    pub fn members(&self) -> impl Iterator<Item = Process> {
        let (network, census) = (&self.sim.network, self.sim.network.census());
        let servers = census.processes().take(census.watchers + census.nodes);
        servers.filter(|&process| network.life(process) != Life::Absent)
    }

    /// Whether a name service knows `process`. As in Kubernetes, a name is withdrawn while its process is dead.
    pub fn has_name(&self, process: Process) -> bool {
        self.sim.network.life(process).is_alive()
    }

    /// What `node` said of itself just before the run. For use at its start.
    pub fn settled_status(&self, node: Node) -> Option<Status> {
        self.sim.knowledge.initial_statuses.get(node.index()).copied()
    }

    /// How long an answer from `peer` takes on average. For giving timers the phase of a settled cluster.
    pub fn mean_round_trip(&self, peer: Process) -> Time {
        let (network, me) = (&self.sim.network, self.me.into());
        network.latency(me, peer).mean() + network.latency(peer, me).mean()
    }

    /// The timing that this watcher's detector asks for.
    pub fn pace(&self) -> Pace {
        self.sim.suspicions.pace(self.me)
    }

    /// Tells the detector that `target` is being probed.
    pub fn probed(&mut self, target: Target) {
        self.sim.record_probes(target, Probes { sent: Set::only(self.me), ..Probes::default() });
    }

    /// Tells the detector that `target` has answered.
    pub fn answered(&mut self, target: Target) {
        self.sim
            .record_probes(target, Probes { answered: Set::only(self.me), ..Probes::default() });
    }

    /// When the detector of `target` wants [`Context::wake_detector`], or [`Time::NEVER`].
    pub fn detector_timer(&self, target: Target) -> Time {
        self.sim.suspicions.detectors.timer(self.sim.suspicions.number(target), self.me)
    }

    /// Tells the detector of `target` that its timer is due. Returns the probes that it wants sent.
    pub fn wake_detector(&mut self, target: Target) -> Vec<ExtraProbe> {
        let (now, number) = (self.now(), self.sim.suspicions.number(target));
        let peers =
            self.peers().iter().filter(|&peer| target != Target::Process(peer.into())).collect();
        let mut outbox =
            Outbox { peers, rng: &mut self.transport.in_flight.rng, probes: Vec::new() };
        self.sim.suspicions.detectors.on_timer(number, self.me, now, &mut outbox);
        self.sim.record_probes(target, Probes::default());
        outbox.probes
    }

    /// Tells the detector that a peer got no answer from `target` either.
    pub fn nacked(&mut self, target: Target) {
        let (now, number) = (self.now(), self.sim.suspicions.number(target));
        self.sim.suspicions.detectors.on_nack(number, self.me, now);
        self.sim.record_probes(target, Probes::default());
    }

    /// Makes the detector start afresh on `target`.
    pub fn forget(&mut self, target: Target) {
        self.sim.forget(target, Set::only(self.me));
    }

    /// Changes whom this watcher takes for the primary, and names to clients.
    pub fn advertise(&mut self, view: View) {
        self.sim.set_view(Set::only(self.me), view);
        self.sim.report(Report::Changed);
    }

    /// The same, but only clients that ask learn of it until this watcher [announces](Self::announce) it.
    pub fn advertise_unannounced(&mut self, view: View) {
        let announced = self.sim.knowledge.announced(self.me);
        self.advertise(view);
        self.sim.knowledge.watchers[self.me].announced = announced;
    }

    /// Tells the clients that listen to this watcher whom it takes for the primary.
    pub fn announce(&mut self) {
        let known = &mut self.sim.knowledge.watchers[self.me];
        if std::mem::replace(&mut known.announced, known.view) != known.view {
            self.sim.report(Report::Changed);
        }
    }

    /// Sends a command as a datagram.
    pub fn ask(&mut self, to: Process, command: Command) {
        self.dispatch(to, None, Body::Command(command));
    }

    /// Asks a node what its clock reads. The answer goes to [`on_clock`](crate::Protocol::on_clock).
    pub fn read_clock(&mut self, node: Node) {
        self.dispatch(node.into(), None, Body::ReadClock);
    }

    /// Grants a node this watcher's share of the [primary's lease](crate::Protocol::primary_lease),
    /// until the node's own clock reads `until`. There is no answer.
    pub fn grant_lease(&mut self, node: Node, until: Time) {
        self.dispatch(node.into(), None, Body::Lease(until));
    }

    /// Whether the right that this watcher was given by [`Context::win_for`] in `epoch` has expired.
    pub fn has_right_expired(&self, epoch: Epoch) -> bool {
        self.sim.knowledge.watchers[self.me].expired == Some(epoch)
    }

    /// Whether this watcher has seen a node sealed against its primary, which then counts as failed
    /// however well it answers.
    pub fn is_fenced(&self) -> bool {
        self.sim.knowledge.watchers[self.me].seal > self.view().epoch
    }

    /// Notes that this watcher has seen a node sealed at `epoch`.
    pub fn note_seal(&mut self, epoch: Epoch) {
        let seal = &mut self.sim.knowledge.watchers[self.me].seal;
        *seal = epoch.max(*seal);
    }

    /// The process that was last given to [`Context::watch`].
    pub fn watched(&self) -> Option<Process> {
        self.sim.knowledge.watchers[self.me].watched
    }
}
