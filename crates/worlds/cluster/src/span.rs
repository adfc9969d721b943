//! Consecutive writes of one client to one branch.

use std::ops::RangeInclusive;

use failsim_core::{Client, Time};

use crate::history::History;

/// A stretch in which one branch acknowledged one client's writes: after `from`, up to `until`.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) client: Client,
    pub(crate) branch: usize,
    pub(crate) from: Time,
    pub(crate) until: Time,
    pub(crate) latency: Time,
    /// The first and last of its writes, if they had been waiting. Such a span lasts a microsecond,
    /// and so is never divided.
    pub(crate) burst: Option<(u64, u64)>,
}

impl Span {
    /// Its part after `from` and up to `until`, if it has one.
    pub(crate) fn within(self, from: Time, until: Time) -> Option<Span> {
        let (from, until) = (from.max(self.from), until.min(self.until));
        (from < until).then_some(Span { from, until, ..self })
    }

    /// The numbers of its writes.
    pub(crate) fn writes(&self, history: &History) -> RangeInclusive<u64> {
        let rate = history.rates[self.client];
        match self.burst {
            Some((first, last)) if self.from < self.until => first..=last,
            _ => rate.count(self.from) + 1..=rate.count(self.until),
        }
    }

    /// When one of its writes was acknowledged.
    pub(crate) fn instant(&self, write: u64, history: &History) -> Time {
        if self.burst.is_some() { self.until } else { history.rates[self.client].instant(write) }
    }

    pub(crate) fn len(&self, history: &History) -> u64 {
        let writes = self.writes(history);
        writes.end() + 1 - writes.start()
    }
}
