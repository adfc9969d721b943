//! What the state at the end of a run says about it.

use super::Data;
use crate::cluster::history::Position;
use crate::cluster::losses::{self, Missing};
use crate::cluster::rejoin::{self, Reconciliation, Rejoin};
use crate::cluster::server::Server;
use crate::cluster::settings::ClientKind;
use crate::cluster::versions::Versions;
use crate::cluster::writer::Refusal;
use crate::ids::{Client, Id, Set, Watcher, majority};
use crate::journal::Event;
use crate::network::{Life, Path};
use crate::outcome::{ClientOutcome, Outcome, Reconciled, WriteTotals};
use crate::scene::Scene;
use crate::time::Time;

impl Data {
    pub(in crate::cluster) fn finish(
        &mut self,
        end: Time,
        scene: &mut Scene,
        outcome: &mut Outcome,
    ) {
        self.catch_up(end);
        self.books.close(end, &self.history, outcome);
        self.told.finish(scene);
        let survivor = self.survivor(scene);
        outcome.write_totals =
            survivor.map(|server| self.fate(server.held, &mut outcome.clients, scene));
        let copies = if self.standby.in_memory() { self.servers.len() } else { 1 };
        outcome.memory_bytes = self.plan.data_size * copies as u64;
        outcome.obstacle = self.obstacle(survivor, scene);
        let is_ruled_out = scene.obstacles.foremost().is_some_and(|obstacle| {
            obstacle.lacks_candidate && outcome.obstacle == Some(obstacle.rule)
        });
        outcome.could_recover = !is_ruled_out && self.could_recover(scene);
    }

    /// The live primary of the highest epoch. If watchers name a newer one that is dead, the next
    /// failover has yet to decide whose data survives.
    fn survivor(&self, scene: &Scene) -> Option<&Server> {
        let live =
            self.servers.iter().filter(|server| server.is_primary() && server.life.is_alive());
        let named = scene.newest_view(scene.network.running_watchers());
        let dead = named.filter(|named| !self.servers[named.primary].life.is_alive());
        live.max_by_key(|server| server.view).filter(|server| Some(server.view) > dead)
    }

    fn fate(
        &self,
        survivor: Position,
        clients: &mut [ClientOutcome],
        scene: &mut Scene,
    ) -> WriteTotals {
        let history = &self.history;
        let mut missing = losses::find(&self.books.spans, &self.books.reigns, survivor, history);
        let total = |missing: &[Missing]| {
            missing.iter().map(|missing| missing.span.len(history)).sum::<u64>()
        };
        let emptied = history.lineage(survivor).all(|held| held.branch != Position::FIRST.branch);
        let mut totals =
            WriteTotals { kept: history.offset(survivor), emptied, ..WriteTotals::default() };
        clients.iter_mut().for_each(|client| client.lost_writes = Some(0));
        if !self.rejoins.is_empty() {
            let at_first = total(&missing);
            totals.reconciled = self.reconcile(survivor, &mut missing, clients, scene);
            totals.kept = totals.kept + at_first - total(&missing) - totals.reconciled.overwritten;
        }
        for missing in missing.iter().filter(|missing| missing.span.len(history) > 0) {
            missing.book(&mut totals, clients, history);
            if scene.is_traced {
                scene.record(|| Event::Lost(missing.describe(history)));
            }
        }
        totals
    }

    fn reconcile(
        &self,
        survivor: Position,
        missing: &mut [Missing],
        clients: &mut [ClientOutcome],
        scene: &mut Scene,
    ) -> Reconciled {
        let (history, spans) = (&self.history, &self.books.spans);
        let versions = Versions::new(self.plan.workload, history, &self.plan.layout, spans);
        let mut reconciliation = Reconciliation::new(&*self.reconciler, versions, history, spans);
        let (kept, mut all) = (history.reach(survivor), Reconciled::default());
        for (index, &Rejoin { node, at, held, .. }) in self.rejoins.iter().enumerate() {
            if let Some(met) = rejoin::destination(&self.rejoins[index..], &kept, history) {
                let writes = reconciliation.merge(held, met, missing);
                scene.record(|| Event::Reconciled { node, at, writes });
                all += writes;
            }
        }
        for (client, count) in reconciliation.overwritten {
            clients[client.index()].lost_writes = Some(count);
        }
        all
    }

    fn could_recover(&self, scene: &Scene) -> bool {
        let (network, nodes) = (&scene.network, self.servers.len());
        let running = || self.servers.iter().filter(|server| server.life == Life::Running);
        let quorum = self.standby.write_quorum().map_or(1, |copies| copies.max(nodes + 1 - copies));
        // Under a write quorum, promoting any but the freshest would lose writes.
        let is_fresh = |server: &Server| {
            let status = |server: &Server| self.status(server.id, self.settled_at);
            self.standby.write_quorum().is_none()
                || running().all(|other| self.standby.rank(&status(server), &status(other)).is_le())
        };
        let may_lead = |server: &Server| {
            (server.settings.priority > 0 || server.view == self.primary() && server.is_primary())
                && running().count() > server.settings.min_replicas.max(quorum - 1)
                && is_fresh(server)
        };
        let may_follow = |client: Client| {
            let node = self.writers[client].view.primary;
            self.plan.clients[client].kind != ClientKind::Pinned || network.life(node).is_alive()
        };
        let mut clients = Set::<Client>::first(self.writers.len()).iter();
        network.running_watchers().len() >= majority(network.census().watchers)
            && running().any(may_lead)
            && clients.any(|client| network.life(client) == Life::Running && may_follow(client))
    }

    fn obstacle(&self, survivor: Option<&Server>, scene: &Scene) -> Option<&'static str> {
        let refusals = self.writers.iter().map(|writer| writer.service.err());
        let refusal = refusals.collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let is_left_behind = |survivor: &Server| {
            survivor.life == Life::Running && self.writers.iter().all(|w| w.view < survivor.view)
        };
        // If every watcher can reach the primary, no failover is wanted, whatever would stop one.
        let is_in_sight = |survivor: &Server| {
            let path = |watcher: Watcher| scene.network.path(watcher.into(), survivor.id.into());
            scene.network.running_watchers().iter().all(|w| matches!(path(w), Path::Open { .. }))
        };
        Some(match refusal {
            Refusal::Guarded | Refusal::NoQuorum | Refusal::Loading => refusal.reason(),
            Refusal::ClientDown => "no client is running",
            _ if survivor.is_some_and(is_left_behind) => "no client has moved to the new primary",
            Refusal::TooSlow => refusal.reason(),
            _ if scene.network.running_watchers().is_empty() => "no watcher is running",
            Refusal::Unreachable | Refusal::Replica => scene
                .obstacle()
                .filter(|_| refusal == Refusal::Replica || !survivor.is_some_and(is_in_sight))
                .unwrap_or("no client can reach a primary, and no failover has replaced it"),
        })
    }
}
