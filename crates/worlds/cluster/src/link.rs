//! A replica's end of its link to the node that it follows.

use failsim_core::{Time, Uplink};

use crate::stream::Stream;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// Turned away; it tries again when its background task next runs.
    Waiting,
    Connecting,
    /// A full copy is due to be complete at this time.
    Copying(Time),
    /// A full copy has stalled, with this much to go.
    Held(Time),
    Online,
}

#[derive(Clone, Copy)]
pub(crate) struct ReplicationLink {
    pub(crate) phase: Phase,
    pub(crate) stream: Stream,
    pub(crate) timeout: Time,
    /// When the link was last up; none if not since the node started or was demoted.
    down_since: Option<Time>,
    /// Rises whenever the link comes up or goes down, so that the primary can tell links apart.
    pub(crate) session: u32,
    /// The delay of the link while data moves on it.
    pub(crate) delay: Option<Time>,
    pub(crate) paused_at: Option<Time>,
    pub(crate) due: Time,
}

impl ReplicationLink {
    /// A link that has been up since before the run.
    pub(crate) fn established(timeout: Time) -> ReplicationLink {
        ReplicationLink {
            phase: Phase::Online,
            stream: Stream::connected(timeout, 0),
            timeout,
            down_since: None,
            session: 0,
            delay: None,
            paused_at: None,
            due: Time::NEVER,
        }
    }

    pub(crate) fn is_online(&self) -> bool {
        self.phase == Phase::Online
    }

    /// Whether the node that it follows lists it as a replica.
    pub(crate) fn is_attached(&self) -> bool {
        matches!(self.phase, Phase::Online | Phase::Copying(_) | Phase::Held(_))
    }

    pub(crate) fn uplink(&self, now: Time) -> Uplink {
        match self.down_since {
            _ if self.is_online() => Uplink::Up,
            Some(since) => Uplink::Down(now - since),
            None => Uplink::NeverUp,
        }
    }

    /// Drops the link and connects anew at once.
    pub(crate) fn repoint(&mut self, now: Time) {
        if self.is_online() {
            self.down_since = Some(now);
        }
        (self.phase, self.stream) = (Phase::Connecting, Stream::connecting(self.timeout));
        (self.session, self.delay, self.due) = (self.session + 1, None, Time::NEVER);
    }

    /// The kernel of a paused replica goes on receiving until its buffer is full, and the replica
    /// applies all of that when it wakes.
    pub(crate) fn buffer(&mut self, is_receiving: bool, now: Time, buffer_time: Time) {
        let fills_at = *self.paused_at.get_or_insert(now) + buffer_time;
        self.hold_copy(now);
        self.delay = self.delay.filter(|_| is_receiving && now < fills_at);
        self.due = if self.delay.is_some() { fills_at } else { Time::NEVER };
    }

    pub(crate) fn hold_copy(&mut self, now: Time) {
        if let Phase::Copying(done) = self.phase {
            self.phase = Phase::Held(done - now);
        }
    }

    /// Drops the link and all memory of it.
    pub(crate) fn forget(&mut self) {
        self.repoint(Time::ZERO);
        self.down_since = None;
    }
}
