//! What the state at the end of a run says about it.

use failsim_core::{
    Acknowledgement, Client, ClientOutcome, Event, Id, Life, Node, Outcome, Path, Reconciled,
    Replica, Set, SimState, Status, Store, Time, Watcher, WriteTotals, majority,
};

use super::DataPlane;
use crate::admission::next_deadline;
use crate::client_settings::ClientKind;
use crate::history::Position;
use crate::losses::{self, Missing};
use crate::node::NodeState;
use crate::refusal::Refusal;
use crate::rejoin::{self, Reconciliation, Rejoin};
use crate::versions::Versions;

/// A standby that still withholds writes after so many of its deadlines is taken to do so for good.
const MAX_DEADLINES: usize = 1000;

impl DataPlane {
    pub(crate) fn finish(&mut self, end: Time, sim: &mut SimState, outcome: &mut Outcome) {
        self.advance_to(end);
        self.books.close(end, &self.history, outcome);
        self.narrator.finish(sim);
        let survivor = self.survivor(sim);
        outcome.write_totals =
            survivor.map(|node| self.write_totals(node.held, &mut outcome.clients, sim));
        let copies = if self.standby.in_memory() { self.nodes.len() } else { 1 };
        outcome.memory_bytes = self.plan.data_size * copies as u64;
        outcome.obstacle = self.obstacle(survivor, sim);
        outcome.could_recover = self.could_recover(sim);
    }

    /// The live primary of the highest epoch. If watchers name a newer one that is dead, the next
    /// failover has yet to decide whose data survives.
    fn survivor(&self, sim: &SimState) -> Option<&NodeState> {
        let live = self.nodes.iter().filter(|node| node.is_primary() && node.life.is_alive());
        let named = sim.knowledge.newest_view(sim.network.running_watchers());
        let dead = named.filter(|named| !self.nodes[named.primary].life.is_alive());
        live.max_by_key(|node| node.view).filter(|node| Some(node.view) > dead)
    }

    fn write_totals(
        &self,
        survivor: Position,
        clients: &mut [ClientOutcome],
        sim: &mut SimState,
    ) -> WriteTotals {
        let history = &self.history;
        let mut missing =
            losses::find(&self.books.spans, &self.books.promotions, survivor, history);
        let total = |missing: &[Missing]| {
            missing.iter().map(|missing| missing.span.len(history)).sum::<u64>()
        };
        let emptied = !history.has_data(survivor);
        let mut totals =
            WriteTotals { kept: history.offset(survivor), emptied, ..WriteTotals::default() };
        clients.iter_mut().for_each(|client| client.lost_writes = Some(0));
        if !self.rejoins.is_empty() {
            let at_first = total(&missing);
            totals.reconciled = self.reconcile(survivor, &mut missing, clients, sim);
            totals.kept = totals.kept + at_first - total(&missing) - totals.reconciled.overwritten;
        }
        for missing in missing.iter().filter(|missing| missing.span.len(history) > 0) {
            missing.book(&mut totals, clients, history);
            sim.record_in_full(|| Event::Lost(missing.describe(history)));
        }
        totals
    }

    fn reconcile(
        &self,
        survivor: Position,
        missing: &mut [Missing],
        clients: &mut [ClientOutcome],
        sim: &mut SimState,
    ) -> Reconciled {
        let (history, spans) = (&self.history, &self.books.spans);
        let versions = Versions::new(self.plan.workload, history, &self.plan.layout, spans);
        let mut reconciliation = Reconciliation::new(&*self.reconciler, versions, history, spans);
        let (kept, mut all) = (history.reach(survivor), Reconciled::default());
        for (index, &Rejoin { node, at, held, .. }) in self.rejoins.iter().enumerate() {
            if let Some(met) = rejoin::destination(&self.rejoins[index..], &kept, history) {
                let writes = reconciliation.merge(held, met, missing);
                sim.record(|| Event::Reconciled { node, at, writes });
                all += writes;
            }
        }
        for (client, count) in reconciliation.overwritten {
            clients[client.index()].lost_writes = Some(count);
        }
        all
    }

    /// Whether enough is running for writes to resume. No elector has a say in this.
    fn could_recover(&self, sim: &SimState) -> bool {
        let network = &sim.network;
        let running = || self.nodes.iter().filter(|node| node.life == Life::Running);
        let statuses: Vec<_> =
            running().map(|node| (node.id, self.status(node.id, self.updated_at))).collect();
        let may_lead = |(node, answer): (&NodeState, &(Node, Status))| {
            (node.settings.priority > 0 || node.view == self.primary() && node.is_primary())
                && (!self.plan.is_supervised || network.life(node.id.watcher()) == Life::Running)
                && statuses.len() > node.settings.min_replicas
                && self.standby.may_promote(answer, &statuses)
                && self.would_acknowledge(running().filter(|other| other.id != node.id))
        };
        let may_follow = |client: Client| {
            let node = self.clients[client].view.primary;
            self.plan.clients[client].kind != ClientKind::Pinned || network.life(node).is_alive()
        };
        let mut clients = Set::<Client>::first(self.clients.len()).iter();
        let census = network.census();
        let stores = Set::<Store>::first(census.stores).iter();
        let can_decide = match self.plan.is_supervised {
            true => {
                stores.filter(|&it| network.life(it) == Life::Running).count()
                    >= majority(census.stores)
            }
            false => network.running_watchers().len() >= majority(census.watchers),
        };
        can_decide
            && running().zip(&statuses).any(may_lead)
            && clients.any(|client| network.life(client) == Life::Running && may_follow(client))
    }

    /// Whether a new primary with these replicas would acknowledge writes, at once or after a wait.
    fn would_acknowledge<'a>(&self, replicas: impl Iterator<Item = &'a NodeState>) -> bool {
        let replicas: Vec<_> =
            replicas.map(|node| Replica { node: node.id, delay: Time::ZERO }).collect();
        let mut standby = self.standby.clone();
        let mut now = self.updated_at;
        for _ in 0..MAX_DEADLINES {
            if standby.acknowledge(now, &replicas) != Acknowledgement::Withheld {
                return true;
            }
            let Some(deadline) = next_deadline(&*standby, now) else { break };
            now = deadline;
        }
        false
    }

    fn obstacle(&self, survivor: Option<&NodeState>, sim: &SimState) -> Option<&'static str> {
        let refusals = self.clients.iter().map(|client| client.service.err());
        let refusal = refusals.collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let is_left_behind = |survivor: &NodeState| {
            survivor.life == Life::Running
                && self.clients.iter().all(|client| client.view < survivor.view)
        };
        // If every watcher can reach the primary, no failover is wanted, whatever would stop one.
        let is_in_sight = |survivor: &NodeState| {
            let path = |watcher: Watcher| sim.network.path(watcher.into(), survivor.id.into());
            sim.network
                .running_watchers()
                .iter()
                .all(|watcher| matches!(path(watcher), Path::Open { .. }))
        };
        Some(match refusal {
            Refusal::Guarded | Refusal::NoQuorum | Refusal::NoLease | Refusal::Loading => {
                refusal.reason()
            }
            Refusal::ClientDown => "no client is running",
            _ if survivor.is_some_and(is_left_behind) => "no client has moved to the new primary",
            Refusal::TooSlow => refusal.reason(),
            _ if sim.network.running_watchers().is_empty() => "no watcher is running",
            Refusal::Moving | Refusal::NoneMarkedUp | Refusal::Unreachable | Refusal::Replica => {
                sim.obstacle()
                    .filter(|_| {
                        matches!(refusal, Refusal::Replica | Refusal::NoneMarkedUp)
                            || !survivor.is_some_and(is_in_sight)
                    })
                    .unwrap_or("no client can reach a primary, and no failover has replaced it")
            }
        })
    }
}
