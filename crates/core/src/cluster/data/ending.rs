//! What the state at the end of a run says about it.

use super::Data;
use crate::cluster::server::Server;
use crate::cluster::writer::Refusal;
use crate::ids::{Client, Set, majority};
use crate::network::Life;
use crate::outcome::Outcome;
use crate::scene::Scene;
use crate::time::Time;

impl Data {
    pub(in crate::cluster) fn finish(&mut self, end: Time, scene: &Scene, outcome: &mut Outcome) {
        self.catch_up(end);
        let live =
            self.servers.iter().filter(|server| server.is_primary() && server.life.is_alive());
        let survivor = live.max_by_key(|server| server.view);
        self.books.close(end, &self.history, survivor.map(|server| server.held), outcome);
        let copies = if self.standby.in_memory() { self.servers.len() } else { 1 };
        outcome.memory_bytes = self.plan.data_size * copies as u64;
        outcome.obstacle = self.obstacle(survivor, scene);
        outcome.could_recover = self.could_recover(scene);
    }

    fn could_recover(&self, scene: &Scene) -> bool {
        let (network, nodes) = (&scene.network, self.servers.len());
        let running = || self.servers.iter().filter(|server| server.life == Life::Running);
        let quorum = self.standby.write_quorum().map_or(1, |copies| copies.max(nodes + 1 - copies));
        let may_lead = |server: &Server| {
            (server.settings.priority > 0 || server.view == self.primary() && server.is_primary())
                && running().count() >= quorum.max(server.settings.min_replicas + 1)
        };
        let mut clients = Set::<Client>::first(self.writers.len()).iter();
        network.running_watchers().len() >= majority(network.census().watchers)
            && running().any(may_lead)
            && clients.any(|client| network.life(client) == Life::Running)
    }

    fn obstacle(&self, survivor: Option<&Server>, scene: &Scene) -> Option<&'static str> {
        let refusals = self.writers.iter().map(|writer| writer.service.err());
        let refusal = refusals.collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let is_left_behind = |survivor: &Server| {
            survivor.life == Life::Running && self.writers.iter().all(|w| w.view < survivor.view)
        };
        Some(match refusal {
            Refusal::Guarded => "the write guard: the primary has too few replicas in touch",
            Refusal::NoQuorum => "the write quorum: too few nodes follow the primary",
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
