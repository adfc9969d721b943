//! The clients' side of the books: what was acknowledged when, and by whom.

use std::ops::RangeInclusive;

use failsim_core::{Client, ClientOutcome, Id, Outcome, Time, View};

use crate::history::{History, Position};
use crate::losses::Promotion;
use crate::span::Span;

#[derive(Default)]
pub(crate) struct Books {
    pub(crate) spans: Vec<Span>,
    /// The span that each client is in.
    open: Vec<Option<usize>>,
    pub(crate) promotions: Vec<Promotion>,
    /// The newest view whose primary has taken over.
    pub(crate) in_charge: View,
    real_failovers: u64,
    false_failovers: u64,
    unavailable: Time,
    unavailable_since: Option<Time>,
    two_primaries: Time,
    two_primaries_since: Option<Time>,
}

impl Books {
    pub(crate) fn reset(&mut self, clients: usize) {
        let Books { mut spans, mut open, mut promotions, .. } = std::mem::take(self);
        spans.clear();
        promotions.clear();
        open.clear();
        open.resize(clients, None);
        *self = Books { spans, open, promotions, ..Books::default() };
    }

    /// Notes which branch acknowledges a client's writes from `now` on, and how fast.
    pub(crate) fn record_service(
        &mut self,
        client: Client,
        service: Option<(usize, Time)>,
        now: Time,
    ) {
        if self.open[client].map(|span| (self.spans[span].branch, self.spans[span].latency))
            == service
        {
            return;
        }
        if let Some(span) = self.open[client].take() {
            self.spans[span].until = now;
        }
        if let Some((branch, latency)) = service {
            self.open[client] = Some(self.spans.len());
            self.spans.push(Span {
                client,
                branch,
                from: now,
                until: Time::NEVER,
                latency,
                burst: None,
            });
        }
    }

    /// Notes that a branch acknowledges these writes at once, just after its `head`.
    pub(crate) fn record_burst(
        &mut self,
        client: Client,
        writes: &RangeInclusive<u64>,
        head: Position,
        latency: Time,
    ) {
        let (Position { branch, at: from }, burst) = (head, Some((*writes.start(), *writes.end())));
        self.spans.push(Span {
            client,
            branch,
            from,
            until: from + Time::micros(1),
            latency,
            burst,
        });
    }

    /// Works out the availability once every client has been noted.
    pub(crate) fn update(&mut self, writable_nodes: usize, now: Time) {
        self.two_primaries += now - self.two_primaries_since.unwrap_or(now);
        self.two_primaries_since = (writable_nodes > 1).then_some(now);
        if self.open.iter().all(Option::is_none) {
            self.unavailable_since.get_or_insert(now);
            return;
        }
        self.unavailable += now - self.unavailable_since.take().unwrap_or(now);
    }

    pub(crate) fn promoted(&mut self, view: View, began: Time, is_real: bool) {
        if self.promotions.last().is_none_or(|promotion| promotion.view < view) {
            self.promotions.push(Promotion { view, began, is_real });
        }
    }

    /// A promoted node has loaded its data. If it was the primary already, that is no failover.
    pub(crate) fn took_over(&mut self, view: View, is_real: bool) {
        if view.primary != self.in_charge.primary {
            self.real_failovers += u64::from(is_real);
            self.false_failovers += u64::from(!is_real);
        }
        self.in_charge = self.in_charge.max(view);
    }

    /// Fills in the outcome, but for the fate of the writes.
    pub(crate) fn close(&mut self, end: Time, history: &History, outcome: &mut Outcome) {
        self.spans.iter_mut().for_each(|span| span.until = span.until.min(end));
        outcome.length = end;
        outcome.real_failovers = self.real_failovers;
        outcome.false_failovers = self.false_failovers;
        outcome.unavailable = self.unavailable + end - self.unavailable_since.unwrap_or(end);
        outcome.two_primaries = self.two_primaries + end - self.two_primaries_since.unwrap_or(end);
        outcome.recovered = self.unavailable_since.is_none();
        outcome.acknowledged_writes = self.spans.iter().map(|span| span.len(history)).sum();
        outcome.clients.clear();
        let clients = (0..self.open.len()).map(Client::from_index);
        outcome.clients.extend(clients.map(|client| self.experience(client, end, history)));
        outcome.outage = self.open[0].map(|_| outcome.clients[0].longest_outage);
    }

    fn experience(&self, client: Client, end: Time, history: &History) -> ClientOutcome {
        let rate = history.rates[client];
        let mut outcome = ClientOutcome::default();
        let (mut writes, mut waited) = (0.0, 0.0);
        let mut last_acknowledged = rate.instant(0);
        for span in self.spans.iter().filter(|span| span.client == client) {
            let (first, last) = span.writes(history).into_inner();
            if first > last {
                continue;
            }
            let instant = |write| span.instant(write, history);
            let wait = instant(first) - last_acknowledged;
            let spacing = instant(last.min(first + 1)) - instant(first);
            // In a burst, they have waited from when they fell due.
            let queued = |write| instant(write) - rate.instant(write);
            let latency = span.latency + (queued(first) + queued(last)) / 2;
            outcome.longest_outage = outcome.longest_outage.max(wait).max(spacing);
            last_acknowledged = instant(last);
            writes += (last + 1 - first) as f64;
            waited += (last + 1 - first) as f64 * latency.as_micros() as f64;
            outcome.write_latency = Some(Time::micros(1).scaled(waited / writes));
            if history.origin(span.branch).view.epoch > 0 {
                outcome.first_write_on_new_primary.get_or_insert(instant(first));
            }
        }
        outcome.longest_outage = outcome.longest_outage.max(end - last_acknowledged);
        outcome
    }
}
