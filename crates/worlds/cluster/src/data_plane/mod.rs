//! The data plane of a cluster: nodes, replication and clients, with their books.
//!
//! Nothing here happens periodically. Whenever anything changes, every part is moved on to the
//! present and says when it will next change by itself.

mod commands;
mod ending;

use std::sync::Arc;

use failsim_core::{
    Client, Id, Life, Node, Reconciler, Rng, Set, SimState, Standby, Time, View, Watcher,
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
use crate::purpose;
use crate::rejoin::Rejoin;
use crate::replication::{self, Conditions};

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
    narrator: Narrator,
    rng: Rng,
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
            node.save_interval = standby.log_sync_interval(node.save_interval);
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
            narrator: Narrator::default(),
            rng: Rng::new(0),
            real_attempts: Set::EMPTY,
            updated_at: Time::ZERO,
            due: Time::NEVER,
        }
    }

    pub(crate) fn start(&mut self, seed: u64, sim: &mut SimState) {
        self.rng = Rng::stream(seed, purpose::NODES);
        let timeout = self.standby.resync().link_timeout;
        self.nodes.clear();
        let ids = Set::<Node>::first(self.plan.nodes.len()).iter();
        self.nodes.extend(ids.map(|id| NodeState::running(id, &self.plan, timeout, &mut self.rng)));
        self.admission.reset();
        self.leases.start(sim);
        let rng = &mut Rng::stream(seed, purpose::CLIENTS);
        self.clients.clear();
        self.history.rates.clear();
        for (index, settings) in self.plan.clients.iter().enumerate() {
            self.clients.push(ClientState::connected(Client::from_index(index), settings, rng));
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
        newest.or_else(|| self.nodes.iter().map(|node| node.view).max()).unwrap_or_default()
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
        self.replicate(now, sim);
        self.leases.update(&mut self.nodes, sim);
        self.serve_clients(now, sim);
        if sim.trace.is_full() {
            self.narrator.record_changes(&self.nodes, &self.clients, sim);
        }
    }

    fn apply_life_changes(&mut self, now: Time, sim: &SimState) {
        for node in &mut self.nodes {
            let life = sim.network.life(node.id);
            match (node.life.is_alive(), life.is_alive()) {
                (true, false) => {
                    if node.is_primary() {
                        self.history.set_clients(node.held, Set::EMPTY);
                    }
                    node.die(life, self.plan.database.rules);
                }
                (false, true) => node.restart(now, &mut self.history, &mut self.rng),
                _ => {}
            }
            node.life = life;
            match node.loading.filter(|_| life == Life::Running) {
                Some((ready, _)) if ready > now => self.due = self.due.min(ready),
                Some((_, is_real)) => {
                    node.loading = None;
                    self.books.took_over(node.view, is_real);
                }
                None => {}
            }
        }
    }

    /// Points a node that is about to join at the present primary.
    pub(crate) fn introduce(&mut self, node: Node) {
        self.nodes[node].view = self.primary();
    }

    fn replicate(&mut self, now: Time, sim: &SimState) {
        let (network, history, resync) = (&sim.network, &self.history, self.standby.resync());
        let conditions = Conditions { now, network, history, resync, plan: &self.plan };
        let sessions =
            |nodes: &[NodeState]| nodes.iter().map(|node| node.link.session).sum::<u32>();
        // One link's change can break or free another further down a chain.
        loop {
            let before = sessions(&self.nodes);
            for index in 0..self.nodes.len() {
                let source = self.nodes[index].view.primary.index();
                // A primary is its own source, and has no link.
                if let Ok([replica, source]) = self.nodes.get_disjoint_mut([index, source]) {
                    let (node, held) = (replica.id, replica.held);
                    replication::follow(replica, source, &conditions);
                    if replica.is_deposed && replica.link.is_online() {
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
        replication::connect_feeds(&mut self.nodes);
        self.due =
            self.due.min(self.admission.update(&mut self.nodes, &*self.standby, &conditions));
    }

    fn serve_clients(&mut self, now: Time, sim: &SimState) {
        for (index, state) in self.clients.iter_mut().enumerate() {
            self.due = self.due.min(state.update(now, &self.nodes, sim));
            let branch = self.nodes[state.view.primary].held.branch;
            self.books.record_service(
                Client::from_index(index),
                state.service.ok().map(|latency| (branch, latency)),
                now,
            );
        }
        let writable =
            self.nodes.iter().filter(|node| node.life == Life::Running && node.refusal().is_none());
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
