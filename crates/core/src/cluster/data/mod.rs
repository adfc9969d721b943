//! The data side of a cluster: nodes, replication and clients, with their books.
//!
//! Nothing here happens periodically. Whenever anything changes, every part is moved on to the
//! present and says when it will next change by itself.

mod commands;
mod ending;
mod narration;

use std::sync::Arc;

use super::books::Books;
use super::history::{History, Position};
use super::plan::ClusterPlan;
use super::quorum;
use super::rejoin::Rejoin;
use super::replication::{self, Rules};
use super::server::Server;
use super::settings::Persistence;
use super::writer::Writer;
use crate::command::View;
use crate::ids::{Client, Id, Node, Set, Watcher};
use crate::network::Life;
use crate::random::{Purpose, Rng};
use crate::scene::Scene;
use crate::strategy::{Reconciler, Standby};
use crate::time::Time;
use narration::Told;

pub(super) struct Data {
    plan: ClusterPlan,
    standby: Arc<dyn Standby>,
    reconciler: Arc<dyn Reconciler>,
    servers: Vec<Server>,
    writers: Vec<Writer>,
    history: History,
    pub(super) books: Books,
    /// Kept only for a reconciler that merges.
    rejoins: Vec<Rejoin>,
    told: Told,
    rng: Rng,
    /// The watchers whose latest failover began while the primary was dead.
    real_attempts: Set<Watcher>,
    settled_at: Time,
    pub(super) due: Time,
}

impl Data {
    pub(super) fn new(
        mut plan: ClusterPlan,
        standby: Arc<dyn Standby>,
        reconciler: Arc<dyn Reconciler>,
    ) -> Data {
        // A copy counts towards a quorum only once it is on disk.
        let logs = plan.nodes.iter_mut().filter(|node| node.persistence == Persistence::Log);
        logs.filter(|_| standby.write_quorum().is_some())
            .for_each(|node| node.save_interval = Time::ZERO);
        let (servers, writers, history, books, real_attempts, settled_at, due) = Default::default();
        let (rng, rejoins, told) = (Rng::new(0), Vec::new(), Told::default());
        Data {
            plan,
            standby,
            reconciler,
            rejoins,
            told,
            servers,
            writers,
            history,
            books,
            rng,
            real_attempts,
            settled_at,
            due,
        }
    }

    pub(super) fn start(&mut self, seed: u64, scene: &mut Scene) {
        self.rng = Rng::stream(seed, Purpose::Nodes);
        let timeout = self.standby.resync().link_timeout;
        self.servers.clear();
        for (index, &settings) in self.plan.nodes.iter().enumerate() {
            self.servers.push(Server::settled(
                Node::from_index(index),
                settings,
                timeout,
                &mut self.rng,
            ));
        }
        let rng = &mut Rng::stream(seed, Purpose::Clients);
        self.writers.clear();
        self.history.rates.clear();
        for (index, settings) in self.plan.clients.iter().enumerate() {
            self.writers.push(Writer::settled(Client::from_index(index), settings, rng));
            self.history.rates.push(settings.rate().shifted(rng));
        }
        self.history.reset();
        self.books.reset(self.writers.len());
        (self.real_attempts, self.settled_at) = (Set::EMPTY, Time::ZERO);
        self.plan.workload = self.plan.workload.of_run(seed);
        self.rejoins.clear();
        self.told = if scene.is_traced { Told::new(self) } else { Told::default() };
        self.settle(Time::ZERO, scene);
        scene.settled_statuses.clear();
        scene.settled_statuses.extend(self.servers.iter().map(|s| self.status(s.id, Time::ZERO)));
    }

    /// The node in the primary's role with the newest view, dead or alive.
    pub(super) fn primary(&self) -> View {
        let in_role = self.servers.iter().filter(|server| server.is_primary());
        let newest = in_role.map(|server| server.view).max();
        newest.or_else(|| self.servers.iter().map(|server| server.view).max()).unwrap_or_default()
    }

    /// A node that was promoted, but that no watcher names, is no primary to anyone.
    pub(super) fn begin_failover(&mut self, watcher: Watcher, scene: &Scene) {
        let watchers = Set::<Watcher>::first(scene.network.census().watchers);
        let named = scene.newest_view(watchers).unwrap_or_default();
        let is_real = !self.servers[named.primary].life.is_alive();
        self.real_attempts.set(watcher, is_real);
    }

    /// Brings every node's data up to `now`, under the conditions that have held until now.
    fn catch_up(&mut self, now: Time) {
        let since = std::mem::replace(&mut self.settled_at, now);
        self.servers.iter_mut().for_each(|server| server.catch_up(since, now, &*self.standby));
    }

    /// Moves everything on to `now` and takes in whatever has changed.
    pub(super) fn settle(&mut self, now: Time, scene: &mut Scene) {
        self.catch_up(now);
        self.due = Time::NEVER;
        self.follow_lives(now, scene);
        self.replicate(now, scene);
        self.guard_writes(now, scene);
        self.serve_clients(now, scene);
        if scene.is_traced {
            self.told.catch_up(&self.servers, &self.writers, scene);
        }
    }

    fn follow_lives(&mut self, now: Time, scene: &Scene) {
        for server in &mut self.servers {
            let life = scene.network.life(server.id);
            match (server.life.is_alive(), life.is_alive()) {
                (true, false) => {
                    if server.is_primary() {
                        self.history.serve(server.held, Set::EMPTY);
                    }
                    server.die(life);
                }
                (false, true) => server.restart(now, &mut self.history, &mut self.rng),
                _ => {}
            }
            server.life = life;
            match server.loading.filter(|_| life == Life::Running) {
                Some((ready, _)) if ready > now => self.due = self.due.min(ready),
                Some((_, is_real)) => {
                    server.loading = None;
                    self.books.took_over(server.view, is_real);
                }
                None => {}
            }
        }
    }

    /// Points a node that is about to join at the present primary.
    pub(super) fn introduce(&mut self, node: Node) {
        self.servers[node].view = self.primary();
    }

    fn replicate(&mut self, now: Time, scene: &Scene) {
        let ClusterPlan { write_size, copy_time, buffer_time, .. } = self.plan;
        let (network, history, resync) = (&scene.network, &self.history, self.standby.resync());
        let rules = Rules { now, network, history, resync, write_size, copy_time, buffer_time };
        let sessions = |servers: &[Server]| servers.iter().map(|s| s.follower.session).sum::<u32>();
        // One link's change can break or free another further down a chain.
        loop {
            let before = sessions(&self.servers);
            for index in 0..self.servers.len() {
                let source = self.servers[index].view.primary.index();
                // A primary is its own source, and has no link.
                if let Ok([replica, source]) = self.servers.get_disjoint_mut([index, source]) {
                    let (node, held) = (replica.id, replica.held);
                    replication::follow(replica, source, &rules);
                    if replica.is_deposed && replica.follower.is_online() {
                        replica.is_deposed = false;
                        let rejoin = Rejoin { node, at: now, held, met: source.held };
                        self.rejoins.extend(self.reconciler.merges().then_some(rejoin));
                    }
                    self.due = self.due.min(replica.follower.due);
                }
            }
            if sessions(&self.servers) == before {
                break;
            }
        }
        replication::connect_feeds(&mut self.servers);
        if let Some(copies) = self.standby.write_quorum() {
            quorum::wait_for(copies, &mut self.servers);
        }
    }

    fn guard_writes(&mut self, now: Time, scene: &Scene) {
        let timeout = self.standby.resync().link_timeout;
        for index in 0..self.servers.len() {
            let server = &mut self.servers[index];
            if server.settings.min_replicas > 0 && server.is_primary() && server.life.is_alive() {
                let mut guard = std::mem::take(&mut server.guard);
                let servers = &self.servers;
                let due = guard.recount(&servers[index], servers, timeout, now, &scene.network);
                (self.servers[index].guard, self.due) = (guard, self.due.min(due));
            }
        }
    }

    fn serve_clients(&mut self, now: Time, scene: &Scene) {
        for (index, writer) in self.writers.iter_mut().enumerate() {
            self.due = self.due.min(writer.update(now, &self.servers, scene));
            let branch = self.servers[writer.view.primary].held.branch;
            self.books.serve(
                Client::from_index(index),
                writer.service.ok().map(|latency| (branch, latency)),
                now,
            );
        }
        let writable =
            self.servers.iter().filter(|s| s.life == Life::Running && s.refusal().is_none());
        self.books.settle(writable.count(), now);
        for server in self.servers.iter().filter(|s| s.is_primary() && s.life.is_alive()) {
            let served = Set::<Client>::first(self.writers.len()).iter().filter(|&client| {
                let writer = &self.writers[client];
                writer.service.is_ok() && writer.view.primary == server.id
            });
            self.history.serve(Position { at: now, ..server.held }, served.collect());
        }
    }
}
