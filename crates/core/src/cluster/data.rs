//! The data side of a cluster: nodes, replication and clients, with their books.
//!
//! Nothing here happens periodically. Whenever anything changes, every part is moved on to the
//! present and says when it will next change by itself.

use std::sync::Arc;

use super::books::Books;
use super::history::{History, Position};
use super::replication::{self, Rules};
use super::server::Server;
use super::settings::ClusterPlan;
use super::writer::{Refusal, Writer};
use crate::command::{Command, Nodes, Reply, Status, Uplink, View};
use crate::ids::{Client, Id, Node, Set, Watcher};
use crate::journal::Event;
use crate::network::Life;
use crate::outcome::Outcome;
use crate::random::{Purpose, Rng};
use crate::scene::{Report, Scene};
use crate::strategy::Standby;
use crate::time::Time;

pub(super) struct Data {
    plan: ClusterPlan,
    standby: Arc<dyn Standby>,
    servers: Vec<Server>,
    writers: Vec<Writer>,
    history: History,
    pub(super) books: Books,
    rng: Rng,
    /// The watchers whose latest failover began while the primary was dead.
    real_attempts: Set<Watcher>,
    settled_at: Time,
    pub(super) due: Time,
}

impl Data {
    pub(super) fn new(plan: ClusterPlan, standby: Arc<dyn Standby>) -> Data {
        let (servers, writers, history, books, real_attempts, settled_at, due) = Default::default();
        let rng = Rng::new(0);
        Data {
            plan,
            standby,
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
        let named = watchers.iter().map(|watcher| scene.view(watcher)).max().unwrap_or_default();
        let is_real = !self.servers[named.primary].life.is_alive();
        self.real_attempts.set(watcher, is_real);
    }

    /// Brings every node's data up to `now`, under the conditions that have held until now.
    fn catch_up(&mut self, now: Time) {
        let since = std::mem::replace(&mut self.settled_at, now);
        self.servers.iter_mut().for_each(|server| server.catch_up(since, now, &*self.standby));
    }

    /// Moves everything on to `now` and takes in whatever has changed.
    pub(super) fn settle(&mut self, now: Time, scene: &Scene) {
        self.catch_up(now);
        self.due = Time::NEVER;
        self.follow_lives(now, scene);
        self.replicate(now, scene);
        self.guard_writes(now, scene);
        self.serve_clients(now, scene);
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
                    self.books.failed_over(is_real);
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
                    replication::follow(replica, source, &rules);
                    self.due = self.due.min(replica.follower.due);
                }
            }
            if sessions(&self.servers) == before {
                break;
            }
        }
        replication::connect_feeds(&mut self.servers);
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
                writer.refusal.is_none().then_some(branch),
                now,
            );
        }
        self.books.settle(now);
        for server in self.servers.iter().filter(|s| s.is_primary() && s.life.is_alive()) {
            let served = Set::<Client>::first(self.writers.len()).iter().filter(|&client| {
                let writer = &self.writers[client];
                writer.refusal.is_none() && writer.view.primary == server.id
            });
            self.history.serve(Position { at: now, ..server.held }, served.collect());
        }
    }

    fn change_role(&mut self, node: Node, from: Watcher, view: View, scene: &mut Scene) {
        let now = scene.calendar();
        self.catch_up(now);
        let server = &mut self.servers[node];
        let was_primary = server.is_primary();
        if view.primary != node {
            server.follow(view, now);
            if was_primary {
                scene.record(|| Event::Demoted { node });
            }
        } else if server.view != view {
            let is_real = self.real_attempts.contains(from);
            let load_time = if was_primary { Time::ZERO } else { self.standby.load_time() };
            server.promote(view, now, &mut self.history);
            server.loading = Some((now + load_time, is_real));
            self.books.promoted(view, now, is_real);
            scene.record(|| Event::Promoted { view });
        }
        scene.report(Report::Moved);
    }

    fn status(&self, node: Node, now: Time) -> Status {
        let server = &self.servers[node];
        let follows = |other: &&Server| other.view.primary == node && other.follower.is_attached();
        let replicas = self.servers.iter().filter(follows).map(|replica| replica.id);
        Status {
            view: server.view,
            uplink: if server.is_primary() { Uplink::None } else { server.follower.uplink(now) },
            offset: self.history.offset(server.held_at(now, &*self.standby)),
            knows_history: server.knows_history,
            priority: server.settings.priority,
            run_id: server.run_id,
            replicas: replicas.collect::<Set<_>>() - Set::only(node),
        }
    }

    pub(super) fn finish(&mut self, end: Time, scene: &Scene, outcome: &mut Outcome) {
        self.catch_up(end);
        let live =
            self.servers.iter().filter(|server| server.is_primary() && server.life.is_alive());
        let survivor = live.max_by_key(|server| server.view);
        self.books.close(end, &self.history, survivor.map(|server| server.held), outcome);
        let copies = if self.standby.in_memory() { self.servers.len() } else { 1 };
        outcome.memory_bytes = self.plan.data_size * copies as u64;
        outcome.obstacle = self.obstacle(survivor, scene);
    }

    fn obstacle(&self, survivor: Option<&Server>, scene: &Scene) -> Option<&'static str> {
        let refusals = self.writers.iter().map(|writer| writer.refusal);
        let refusal = refusals.collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let is_left_behind = |survivor: &Server| {
            survivor.life == Life::Running && self.writers.iter().all(|w| w.view < survivor.view)
        };
        Some(match refusal {
            Refusal::Guarded => "the write guard: the primary has too few replicas in touch",
            Refusal::Loading => "the promoted standby is still loading",
            Refusal::ClientDown => "no client is running",
            _ if survivor.is_some_and(is_left_behind) => "no client has moved to the new primary",
            Refusal::TooSlow => "the primary's answers take longer than the clients' timeout",
            _ if scene.network.running_watchers().is_empty() => "no watcher is running",
            Refusal::Unreachable | Refusal::Replica => scene
                .obstacle()
                .unwrap_or("no client can reach a primary, and no failover completed"),
        })
    }
}

impl Nodes for Data {
    fn serve(&mut self, node: Node, from: Watcher, command: Command, scene: &mut Scene) -> Reply {
        match command {
            Command::Ping => return Reply::Pong,
            Command::Status => {}
            Command::Adopt(view) if view <= self.servers[node].view => {}
            Command::Adopt(view) => self.change_role(node, from, view, scene),
            Command::Impose(view) => {
                self.change_role(node, from, view, scene);
                self.servers[node].client_session += 1;
            }
        }
        Reply::Status(self.status(node, scene.calendar()))
    }
}
