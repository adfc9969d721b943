//! The data plane of a cluster: nodes, replication and clients, with their books.
//!
//! Nothing here happens periodically. Whenever anything changes, every part is moved on to the
//! present and says when it will next change by itself.

mod commands;
mod ending;
mod lifecycle;
mod supervised;

use std::sync::Arc;

use failsim_core::{
    Client, Event, Id, Leaders, Node, Reconciler, Rng, Set, SimState, Standby, Time, View, Watcher,
};

use crate::admission::Admission;
use crate::books::Books;
use crate::client::ClientState;
use crate::database::Persistence;
use crate::history::{History, Position, WriteRate};
use crate::leases::Leases;
use crate::narration::Narrator;
use crate::node::NodeState;
use crate::plan::ClusterPlan;
use crate::rejoin::Rejoin;
use crate::replication::{self, Conditions};
use crate::supervision::SupervisionState;
use crate::{congestion, feed, output_buffer, purpose};

pub(crate) struct DataPlane {
    plan: ClusterPlan,
    standby: Box<dyn Standby>,
    reconciler: Arc<dyn Reconciler>,
    nodes: Vec<NodeState>,
    clients: Vec<ClientState>,
    history: History,
    pub(crate) books: Books,
    /// Kept only for a reconciler that merges.
    rejoins: Vec<Rejoin>,
    admission: Admission,
    pub(crate) leases: Leases,
    pub(crate) supervision: SupervisionState,
    narrator: Narrator,
    rng: Rng,
    /// Decide how long loads and saves take, and what lossy links carry.
    disks: Rng,
    congestion: Rng,
    /// The nodes that have completed a shutdown, until the faults are told.
    pub(crate) exited: Set<Node>,
    /// The same for the nodes whose stop hook has ended.
    pub(crate) hooks_ended: Set<Node>,
    /// The watchers whose latest failover began while the primary was dead.
    real_attempts: Set<Watcher>,
    updated_at: Time,
    pub(crate) due: Time,
}

impl DataPlane {
    pub(crate) fn new(
        mut plan: ClusterPlan,
        standby: Box<dyn Standby>,
        reconciler: Arc<dyn Reconciler>,
        lease: Option<Time>,
    ) -> DataPlane {
        for node in plan.nodes.iter_mut().filter(|node| node.persistence == Persistence::Log) {
            let interval = plan.database.rules.log_sync_interval(node.save_interval);
            node.save_interval = standby.log_sync_interval(interval);
        }
        DataPlane {
            leases: Leases::new(lease, plan.nodes.len(), plan.layout.census().watchers),
            admission: Admission::new(plan.nodes.len()),
            plan,
            standby,
            reconciler,
            nodes: Vec::new(),
            clients: Vec::new(),
            history: History::default(),
            books: Books::default(),
            rejoins: Vec::new(),
            supervision: SupervisionState::default(),
            narrator: Narrator::default(),
            rng: Rng::new(0),
            disks: Rng::new(0),
            congestion: Rng::new(0),
            exited: Set::EMPTY,
            hooks_ended: Set::EMPTY,
            real_attempts: Set::EMPTY,
            updated_at: Time::ZERO,
            due: Time::NEVER,
        }
    }

    pub(crate) fn start(&mut self, seed: u64, sim: &mut SimState) {
        self.rng = Rng::stream(seed, purpose::NODES);
        self.disks = Rng::stream(seed, purpose::DISKS);
        self.congestion = Rng::stream(seed, purpose::CONGESTION);
        (self.exited, self.hooks_ended) = (Set::EMPTY, Set::EMPTY);
        let timeout = self.standby.resync().link_timeout;
        self.nodes.clear();
        let ids = Set::<Node>::first(self.plan.nodes.len()).iter();
        self.nodes.extend(ids.map(|id| NodeState::running(id, &self.plan, timeout, &mut self.rng)));
        // The last run may have ended while a node was saving.
        self.nodes.iter().for_each(|node| sim.set_activity(node.id, node.activity()));
        if self.plan.is_supervised {
            self.supervision.start(&self.nodes);
        }
        self.admission.reset();
        self.leases.start(sim);
        let rng = &mut Rng::stream(seed, purpose::CLIENTS);
        self.clients.clear();
        self.history.rates.clear();
        for (index, settings) in self.plan.clients.iter().enumerate() {
            let (id, census) = (Client::from_index(index), sim.network.census());
            self.clients.push(ClientState::connected(id, settings, census, rng));
            self.history.rates.push(WriteRate::per_second(settings.writes_per_second).shifted(rng));
        }
        self.history.reset();
        self.books.reset(self.clients.len());
        (self.real_attempts, self.updated_at) = (Set::EMPTY, Time::ZERO);
        self.plan.workload = self.plan.workload.of_run(seed);
        self.rejoins.clear();
        self.narrator =
            if sim.trace.is_full() { Narrator::new(&self.nodes, sim) } else { Narrator::default() };
        self.update(Time::ZERO, sim);
        sim.knowledge.initial_statuses.clear();
        sim.knowledge
            .initial_statuses
            .extend(self.nodes.iter().map(|node| self.status(node.id, Time::ZERO)));
    }

    /// The node in the primary's role with the newest view, dead or alive.
    pub(crate) fn primary(&self) -> View {
        let in_role = self.nodes.iter().filter(|node| node.is_primary());
        let newest = in_role.map(|node| node.view).max();
        let named = || match self.plan.is_supervised {
            true => Some(self.books.in_charge),
            false => self.nodes.iter().map(|node| node.view).max(),
        };
        newest.or_else(named).unwrap_or_default()
    }

    /// The nodes that the roles in faults stand for.
    pub(crate) fn leaders(&self) -> Leaders {
        let primary = self.primary().primary;
        Leaders { primary, synchronous: self.nodes[primary].synchronous }
    }

    /// Notes whether the failover is real: whether the newest primary that any watcher names is dead.
    pub(crate) fn begin_failover(&mut self, watcher: Watcher, sim: &SimState) {
        let watchers = Set::<Watcher>::first(sim.network.census().watchers);
        let named = sim.knowledge.newest_view(watchers).unwrap_or_default();
        let is_real = !self.nodes[named.primary].life.is_alive();
        self.real_attempts.set(watcher, is_real);
    }

    /// Brings every node's data up to `now`, under the conditions that have held until now.
    fn advance_to(&mut self, now: Time) {
        let since = std::mem::replace(&mut self.updated_at, now);
        self.nodes.iter_mut().for_each(|node| node.advance_to(since, now, &*self.standby));
    }

    /// Moves everything on to `now` and takes in whatever has changed.
    pub(crate) fn update(&mut self, now: Time, sim: &mut SimState) {
        self.advance_to(now);
        self.due = Time::NEVER;
        self.apply_life_changes(now, sim);
        self.advance_orders(now, sim);
        self.finish_takeovers(now);
        self.replicate(now, sim);
        self.show_activities(sim);
        self.leases.update(&mut self.nodes, sim);
        self.serve_clients(now, sim);
        self.limit_links(now, sim);
        let (gone, due) = self.supervision.update(&self.nodes, sim);
        (self.exited, self.due) = (self.exited | gone, self.due.min(due));
        if sim.trace.is_full() {
            self.narrator.record_changes(&self.nodes, &self.clients, sim);
        }
    }

    fn replicate(&mut self, now: Time, sim: &SimState) {
        let conditions =
            Conditions::new(now, &sim.network, &self.history, &self.plan, &*self.standby);
        let sessions =
            |nodes: &[NodeState]| nodes.iter().map(|node| node.link.session).sum::<u32>();
        // One link's change can break or free another further down a chain.
        loop {
            let before = sessions(&self.nodes);
            for index in 0..self.nodes.len() {
                let source = self.nodes[index].view.primary.index();
                let last_copy = replication::last_copy(&self.nodes[index], &self.nodes);
                // A primary is its own source, and has no link.
                if let Ok([replica, source]) = self.nodes.get_disjoint_mut([index, source]) {
                    let (node, held) = (replica.id, replica.held);
                    replication::follow(replica, (source, last_copy), &conditions, &mut self.disks);
                    if replica.is_deposed && replica.link.has_synced() {
                        replica.is_deposed = false;
                        let rejoin = Rejoin { node, at: now, held, met: source.held };
                        self.rejoins.extend(self.reconciler.merges().then_some(rejoin));
                    }
                    self.due = self.due.min(replica.link.due);
                }
            }
            if sessions(&self.nodes) == before {
                break;
            }
        }
        feed::connect(&mut self.nodes, &conditions);
        self.due =
            self.due.min(self.admission.update(&mut self.nodes, &*self.standby, &conditions));
    }

    /// Throttles lossy links, and drops those for which too much is queued. This comes last, since
    /// both depend on which clients are served.
    fn limit_links(&mut self, now: Time, sim: &mut SimState) {
        let conditions =
            Conditions::new(now, &sim.network, &self.history, &self.plan, &*self.standby);
        self.due =
            self.due.min(congestion::throttle(&mut self.nodes, &conditions, &mut self.congestion));
        let mut dropped = Vec::new();
        for index in 0..self.nodes.len() {
            let source = self.nodes[index].view.primary.index();
            if let Ok([replica, source]) = self.nodes.get_disjoint_mut([index, source]) {
                let overflows_at = output_buffer::overflows_at(replica, source, &conditions);
                self.due = self.due.min(overflows_at.max(now));
                if overflows_at <= now {
                    replica.link.repoint(now);
                    dropped.push(Event::Overflowed { node: replica.id, source: source.id });
                }
            }
        }
        dropped.into_iter().for_each(|event| sim.record(|| event));
    }

    fn serve_clients(&mut self, now: Time, sim: &SimState) {
        for (index, state) in self.clients.iter_mut().enumerate() {
            self.due = self.due.min(state.update(now, &self.nodes, &self.plan, sim));
            let client = Client::from_index(index);
            if let Some(burst) = state.take_burst()
                && let Some(writes) = burst.writes(self.history.rates[client], now)
            {
                let head = Position { at: now, ..self.nodes[burst.node].held };
                self.books.record_burst(client, &writes, head, burst.latency);
                self.history.add_burst(head, writes.end() + 1 - writes.start());
            }
            let branch = self.nodes[state.view.primary].held.branch;
            self.books.record_service(
                client,
                state.service.ok().map(|latency| (branch, latency)),
                now,
            );
        }
        let writable = self.nodes.iter().filter(|node| node.accepts_writes());
        self.books.update(writable.count(), now);
        for node in self.nodes.iter().filter(|node| node.is_primary() && node.life.is_alive()) {
            let served = Set::<Client>::first(self.clients.len()).iter().filter(|&client| {
                let state = &self.clients[client];
                state.service.is_ok() && state.view.primary == node.id
            });
            self.history.set_clients(Position { at: now, ..node.held }, served.collect());
        }
    }
}
