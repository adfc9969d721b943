//! Consecutive writes of one client to one branch.

use std::ops::RangeInclusive;

use super::history::History;
use crate::ids::Client;
use crate::time::Time;

/// A stretch in which one branch acknowledged one client's writes: after `from`, up to `until`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) client: Client,
    pub(super) branch: usize,
    pub(super) from: Time,
    pub(super) until: Time,
    pub(super) latency: Time,
}

impl Span {
    /// Its part after `from` and up to `until`, if it has one.
    pub(super) fn within(self, from: Time, until: Time) -> Option<Span> {
        let (from, until) = (from.max(self.from), until.min(self.until));
        (from < until).then_some(Span { from, until, ..self })
    }

    /// The numbers of its writes.
    pub(super) fn writes(&self, history: &History) -> RangeInclusive<u64> {
        let rate = history.rates[self.client];
        rate.count(self.from) + 1..=rate.count(self.until)
    }

    pub(super) fn len(&self, history: &History) -> u64 {
        let writes = self.writes(history);
        writes.end() + 1 - writes.start()
    }
}
