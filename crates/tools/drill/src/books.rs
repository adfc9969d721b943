//! A trial's outcome, by the definitions that the simulator's books use.

use failsim_cluster::{ClusterPlan, Persistence};
use failsim_core::{ClientOutcome, Id, Node, Outcome, Scenario, Time, WriteTotals};

use crate::record::{Ack, Death, Record};
use crate::resolution;
use crate::roles::{Promotion, RoleChanges};
use crate::scenario::{plan, write_interval};

/// Leaves zeros in the figures that no trial can measure. `metrics` reports those as missing.
pub(crate) fn outcome(
    scenario: &Scenario,
    seed: u64,
    record: &Record,
    roles: &RoleChanges,
) -> Outcome {
    let (books, slack) = (Books { plan: plan(scenario), record, roles }, resolution::of(scenario));
    let failovers = books.roles.failovers(record.end);
    let real_failovers = failovers.iter().filter(|p| books.is_real(p)).count() as u64;
    let clients: Vec<_> = record.acks.iter().map(|acks| books.client_outcome(acks)).collect();
    let is_served = |(interval, acks): (i64, &[Ack])| {
        acks.last().is_some_and(|last| record.end - last.at <= interval + slack.as_micros())
    };
    Outcome {
        seed,
        length: Time::micros(record.end),
        real_failovers,
        false_failovers: failovers.len() as u64 - real_failovers,
        outage: books.clients().take(1).any(is_served).then(|| clients[0].longest_outage),
        unavailable: Time::micros(books.unavailable()),
        recovered: books.clients().any(is_served),
        two_primaries: Time::micros(record.two_primaries),
        acknowledged_writes: books.acks().count() as u64,
        write_totals: record.has_old_data.map(|has_old_data| books.write_totals(!has_old_data)),
        clients,
        ..Outcome::default()
    }
}

struct Books<'a> {
    plan: &'a ClusterPlan,
    record: &'a Record,
    roles: &'a RoleChanges,
}

impl Books<'_> {
    fn acks(&self) -> impl Iterator<Item = &Ack> {
        self.record.acks.iter().flatten()
    }

    /// The time between each client's writes, and its acknowledgements.
    fn clients(&self) -> impl Iterator<Item = (i64, &[Ack])> {
        let intervals = self.plan.clients.iter().map(|client| write_interval(client).as_micros());
        intervals.zip(self.record.acks.iter().map(Vec::as_slice))
    }

    fn is_real(&self, promotion: &Promotion) -> bool {
        self.is_dead(self.roles.announced_primary(promotion.began), promotion.began)
    }

    fn is_dead(&self, node: Node, time: i64) -> bool {
        let covers = |death: &Death| (death.from..death.until.unwrap_or(i64::MAX)).contains(&time);
        self.record.deaths.iter().any(|death| Node(death.node) == node && covers(death))
    }

    /// The time that no acknowledged write covers. A write covers the time until its client's next
    /// is due, and a client's first write also the time before it.
    fn unavailable(&self) -> i64 {
        let served = self.clients().flat_map(|(interval, acks)| {
            acks.iter()
                .map(move |ack| (if ack.number == 0 { 0 } else { ack.due }, ack.due + interval))
        });
        let mut served: Vec<_> = served.chain([(self.record.end, self.record.end)]).collect();
        served.sort_unstable();
        let (mut unavailable, mut reached) = (0, 0);
        for (from, until) in served {
            unavailable += (from - reached).max(0);
            reached = reached.max(until);
        }
        unavailable
    }

    fn client_outcome(&self, acks: &[Ack]) -> ClientOutcome {
        let times = || acks.iter().map(|ack| ack.at);
        let waits = times().chain([self.record.end]).zip([0].into_iter().chain(times()));
        let waited: i64 = acks.iter().map(|ack| ack.at - ack.sent).sum();
        let is_promoted = |ack: &&Ack| {
            self.roles.view_as_primary(Node(ack.node), ack.at).is_some_and(|view| view.epoch > 0)
        };
        let lost = acks.iter().filter(|ack| ack.is_lost).count() as u64;
        ClientOutcome {
            lost_writes: self.record.has_old_data.map(|_| lost),
            longest_outage: Time::micros(waits.map(|(next, last)| next - last).max().unwrap_or(0)),
            write_latency: waited.checked_div(acks.len() as i64).map(Time::micros),
            first_write_on_new_primary: acks.iter().find(is_promoted).map(|a| Time::micros(a.at)),
        }
    }

    fn write_totals(&self, emptied: bool) -> WriteTotals {
        let mut totals = WriteTotals { emptied, ..WriteTotals::default() };
        let (end, nodes) = (self.record.end, (0..self.plan.nodes.len()).map(Node::from_index));
        let alive = nodes.filter(|&node| !self.is_dead(node, end));
        let last_view = alive.filter_map(|node| self.roles.view_as_primary(node, end)).max();
        for ack in self.acks() {
            if !ack.is_lost {
                totals.kept += 1;
                continue;
            }
            let view = self.roles.view_as_primary(Node(ack.node), ack.sent).unwrap_or_default();
            let successor = self.roles.promotions.iter().find(|promotion| promotion.view > view);
            if successor.is_some_and(|successor| successor.at < ack.at) {
                totals.split += 1;
            } else if self.record.deaths.iter().any(|death| self.wipes(death, ack)) {
                totals.wiped += 1;
            } else if Some(view) > last_view {
                totals.split += 1;
            } else {
                totals.unreplicated += 1;
                totals.crash_lost += u64::from(successor.is_some_and(|p| self.is_real(p)));
            }
        }
        totals
    }

    /// Whether a node died after a write, came back without a log, and was or became the primary.
    fn wipes(&self, death: &Death, ack: &Ack) -> bool {
        let (node, nodes) = (Node(death.node), (0..self.plan.nodes.len()).map(Node::from_index));
        let becomes_primary = |back: i64| {
            self.roles.primary(nodes, back) == Some(node)
                || self.roles.promotions.iter().any(|p| p.view.primary == node && p.at > back)
        };
        death.from >= ack.sent
            && self.plan.nodes[node].persistence != Persistence::Log
            && death.until.is_some_and(becomes_primary)
    }
}
