//! How far a replica has got at any time, from how its writes arrive.

use failsim_core::{Standby, Time};

/// Where a node's new writes come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Feed {
    /// Nowhere.
    None,
    /// From its own clients.
    Own,
    /// From another node.
    Copied(Inflow),
}

/// A primary's writes on their way to a replica. Writes are named by when they were acknowledged.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Inflow {
    /// How long they take from the primary, and how much of that on the last link.
    pub(crate) delay: Time,
    pub(crate) hop: Time,
    /// That primary's `standby_phase`.
    pub(crate) phase: Time,
    /// If the source has stopped sending, the last write that it sent, and when the last can arrive.
    pub(crate) sent: Time,
    pub(crate) ends: Time,
    /// Whether that primary waits for this replica before it acknowledges a write.
    pub(crate) is_awaited: bool,
    pub(crate) pace: Option<Pace>,
}

/// From the write `from` on, a link carries at most `share` seconds' worth of writes in a second.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pace {
    pub(crate) since: Time,
    pub(crate) from: Time,
    pub(crate) share: f64,
}

impl Inflow {
    /// The writes as they leave a primary.
    pub(crate) fn live(phase: Time) -> Inflow {
        let (delay, hop, sent, ends) = (Time::ZERO, Time::ZERO, Time::NEVER, Time::NEVER);
        Inflow { delay, hop, phase, sent, ends, is_awaited: false, pace: None }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.sent == Time::NEVER
    }

    /// The last write that has been applied by `time`. A replica that is awaited cannot lag.
    pub(crate) fn reach(&self, time: Time, standby: &dyn Standby) -> Time {
        let time = time.min(self.ends);
        let arrived = (time - self.delay).min(self.sent);
        let applied = match self.is_awaited {
            true => arrived,
            false => standby.replicated(arrived + self.phase) - self.phase,
        };
        let carried = |pace: Pace| pace.from + (time - pace.since).scaled(pace.share);
        self.pace.map_or(applied, |pace| applied.min(carried(pace)))
    }
}
