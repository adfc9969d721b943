//! The writes that wait for a reply, in a socket or in a library's queue. They are a stretch of
//! time, so their number costs nothing.

use std::ops::RangeInclusive;

use failsim_core::{Node, Time};

use crate::client_settings::{ClientSettings, Resend};
use crate::history::WriteRate;

#[derive(Default)]
pub(super) struct Backlog {
    /// The writes that fell due after this are waiting.
    since: Option<Time>,
}

/// Writes that had been waiting, and are acknowledged all at once.
#[derive(Clone, Copy)]
pub(crate) struct Burst {
    pub(crate) node: Node,
    pub(crate) latency: Time,
    since: Time,
    most: u64,
}

impl Backlog {
    /// The connection is up, and nothing comes back.
    pub(super) fn stall(&mut self, now: Time) {
        self.since.get_or_insert(now);
    }

    /// The connection is gone.
    pub(super) fn disconnect(&mut self, now: Time, resend: Resend) {
        self.since = match resend {
            Resend::Nothing => None,
            Resend::Unsent => Some(now),
            Resend::All => self.since.or(Some(now)),
        };
    }

    /// All that was waiting has failed.
    pub(super) fn clear(&mut self) {
        self.since = None;
    }

    /// `node` acknowledges writes again. A client with one in flight simply makes its next.
    pub(super) fn flush(
        &mut self,
        node: Node,
        latency: Time,
        now: Time,
        settings: &ClientSettings,
    ) -> Option<Burst> {
        let since = self.since.take()?.max(now - settings.write_timeout);
        (settings.in_flight > 1).then_some(Burst { node, latency, since, most: settings.in_flight })
    }
}

impl Burst {
    /// The numbers of its writes, if it is acknowledged `now` and has any.
    pub(crate) fn writes(&self, rate: WriteRate, now: Time) -> Option<RangeInclusive<u64>> {
        let before = rate.count(self.since);
        let count = (rate.count(now) - before).min(self.most);
        (count > 0).then_some(before + 1..=before + count)
    }
}
