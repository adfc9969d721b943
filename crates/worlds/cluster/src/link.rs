//! A replica's end of its link to the node that it follows.

use failsim_core::{LossyLink, Time, Uplink};

use crate::stream::Stream;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// Turned away; it tries again when its database says.
    Waiting,
    Connecting,
    Copying(FullCopy),
    /// It has a full copy, and is reading that into memory.
    Loading,
    Online,
}

/// A full copy on its way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FullCopy {
    /// The instant whose data it has, and at which it begins to be sent.
    pub(crate) starts: Time,
    /// How long the rest would take at full speed, as of `since`.
    left: Time,
    since: Time,
    /// The share of full speed that it has had since then.
    speed: f64,
}

impl FullCopy {
    pub(crate) fn new(starts: Time, takes: Time) -> FullCopy {
        FullCopy { starts, left: takes, since: starts, speed: 1.0 }
    }

    /// When a copy can start that would otherwise start at `earliest`: with this one, or after it.
    pub(crate) fn next_start(&self, earliest: Time, now: Time) -> Time {
        let speed = if self.speed > 0.0 { self.speed } else { 1.0 };
        let done = self.since + self.left.scaled(speed.recip());
        if self.starts >= now { self.starts } else { earliest.max(done) }
    }

    /// Goes on at a share of its full speed. Returns when it is then complete.
    pub(crate) fn go_on(&mut self, speed: f64, now: Time) -> Time {
        if speed != self.speed {
            let now = now.max(self.since);
            self.left = (self.left - (now - self.since).scaled(self.speed)).max(Time::ZERO);
            (self.since, self.speed) = (now, speed);
        }
        if speed > 0.0 { self.since + self.left.scaled(speed.recip()) } else { Time::NEVER }
    }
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
    /// When it was last turned away, and whether for holding writes that its source lacks.
    pub(crate) failed_at: Time,
    pub(crate) has_diverged: bool,
    /// Since when its source has had more than the soft limit queued for it.
    pub(crate) over_soft_limit_since: Option<Time>,
    /// Whether it loses packets, or has yet to make up for a time when it did.
    pub(crate) is_throttled: bool,
    /// The throughput that chance has given it on a lossy link, and until when.
    pub(crate) drawn_throughput: Option<(LossyLink, f64, Time)>,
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
            failed_at: Time::ZERO,
            has_diverged: false,
            over_soft_limit_since: None,
            is_throttled: false,
            drawn_throughput: None,
            due: Time::NEVER,
        }
    }

    pub(crate) fn is_online(&self) -> bool {
        self.phase == Phase::Online
    }

    /// Whether the node that it follows lists it as a replica.
    pub(crate) fn is_attached(&self) -> bool {
        !matches!(self.phase, Phase::Waiting | Phase::Connecting)
    }

    /// Whether it has the data of the node that it follows, in memory or not.
    pub(crate) fn has_synced(&self) -> bool {
        matches!(self.phase, Phase::Online | Phase::Loading)
    }

    pub(crate) fn uplink(&self, now: Time) -> Uplink {
        match self.down_since {
            _ if self.is_online() => Uplink::Up,
            Some(since) => Uplink::Down(now - since),
            None => Uplink::NeverUp,
        }
    }

    pub(crate) fn go_online(&mut self) {
        (self.phase, self.session) = (Phase::Online, self.session + 1);
    }

    /// Drops the link and connects anew at once.
    pub(crate) fn repoint(&mut self, now: Time) {
        if self.is_online() {
            self.down_since = Some(now);
        }
        (self.phase, self.stream) = (Phase::Connecting, Stream::connecting(self.timeout));
        (self.session, self.delay, self.due) = (self.session + 1, None, Time::NEVER);
        (self.over_soft_limit_since, self.has_diverged) = (None, false);
    }

    pub(crate) fn turn_away(&mut self, now: Time) {
        (self.phase, self.failed_at) = (Phase::Waiting, now);
    }

    /// The kernels at both ends go on taking writes for a paused replica until their buffers are full,
    /// or the source gives up. The replica applies all of that when it wakes.
    pub(crate) fn buffer(&mut self, is_receiving: bool, now: Time, buffer_time: Time) {
        let fills_at = *self.paused_at.get_or_insert(now) + buffer_time.min(self.timeout);
        self.hold_copy(now);
        self.delay = self.delay.filter(|_| is_receiving && now < fills_at);
        self.due = if self.delay.is_some() { fills_at } else { Time::NEVER };
    }

    pub(crate) fn hold_copy(&mut self, now: Time) {
        if let Phase::Copying(copy) = &mut self.phase {
            copy.go_on(0.0, now);
        }
    }

    /// Drops the link and all memory of it.
    pub(crate) fn forget(&mut self) {
        self.repoint(Time::ZERO);
        self.down_since = None;
    }
}
