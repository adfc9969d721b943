//! A busy connection, followed without its packets.
//!
//! Clients and replication send too much to simulate one packet at a time. Their connections are
//! looked at only when something has changed, and work out when the kernel would next try.

use failsim_core::{Path, Retry, Time, TimerWheel};

/// What a stream does from now until the next change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    /// It carries data, with these delays there and back.
    Open { there: Time, back: Time },
    /// It is connected or connecting, and nothing moves.
    Stalled,
    /// The peer's host refuses it.
    Refused,
    /// It has just been reset or has timed out, and will connect anew.
    Broken,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream {
    /// How long its owner waits in silence before it connects anew.
    timeout: Time,
    /// The peer's count of closings when it connected; none while it is connecting.
    session: Option<u32>,
    /// That count when it was last looked at.
    peer_session: u32,
    stalled_since: Option<Time>,
    /// Since when the kernel has been sending into silence.
    cut_since: Option<Time>,
    handshake_ends: Option<Time>,
    /// When it changes by itself.
    pub(crate) due: Time,
}

impl Stream {
    pub(crate) fn connecting(timeout: Time) -> Stream {
        Stream {
            timeout,
            session: None,
            peer_session: 0,
            stalled_since: None,
            cut_since: None,
            handshake_ends: None,
            due: Time::NEVER,
        }
    }

    pub(crate) fn connected(timeout: Time, session: u32) -> Stream {
        Stream { session: Some(session), peer_session: session, ..Stream::connecting(timeout) }
    }

    pub(crate) fn is_connecting(&self) -> bool {
        self.session.is_none()
    }

    pub(crate) fn is_shaking_hands(&self) -> bool {
        self.handshake_ends.is_some_and(|ends| ends == self.due)
    }

    /// A peer that closes the connection says so. If the path has healed by then, the stream need
    /// not wait for its own next try to find out.
    pub(crate) fn hear_closing(&mut self, path: Path, session: u32) {
        let has_closed = std::mem::replace(&mut self.peer_session, session) != session;
        if has_closed && path != Path::Silent && !self.is_connecting() {
            self.cut_since = None;
        }
    }

    /// Follows the stream to `now`. The peer's `session` rises when it closes its connections.
    pub(crate) fn poll(&mut self, now: Time, path: Path, session: u32, wheel: TimerWheel) -> Flow {
        self.due = Time::NEVER;
        let path = self.effective_path(now, path, wheel);
        match (self.session, path) {
            (Some(mine), Path::Open { there, back }) if mine == session => {
                self.stalled_since = None;
                Flow::Open { there, back }
            }
            (Some(mine), Path::Paused) if mine == session => self.stall(now),
            (Some(_), Path::Silent) => self.stall(now),
            (Some(_), _) => self.break_off(),
            (None, Path::Open { there, back }) => {
                self.due = *self.handshake_ends.get_or_insert(now + there * 2 + back);
                if self.due > now {
                    return Flow::Stalled;
                }
                *self = Stream::connected(self.timeout, session);
                Flow::Open { there, back }
            }
            (None, other) => {
                self.handshake_ends = None;
                if other == Path::Refused { Flow::Refused } else { Flow::Stalled }
            }
        }
    }

    /// The path as its owner finds it: a cut heals only when the kernel next tries.
    fn effective_path(&mut self, now: Time, path: Path, wheel: TimerWheel) -> Path {
        if path == Path::Silent {
            self.cut_since.get_or_insert(now);
        } else if let Some(since) = self.cut_since {
            let next_try = self.next_try(since, now, wheel);
            if next_try > now {
                self.due = next_try;
                return Path::Silent;
            }
            self.cut_since = None;
        }
        path
    }

    fn next_try(&self, since: Time, now: Time, wheel: TimerWheel) -> Time {
        if self.session.is_some() {
            return Retry::Data.next_try(since, now, wheel);
        }
        let attempt = self.timeout.min(Retry::Handshake.patience());
        let began = since + (now - since).floor(attempt);
        Retry::Handshake.next_try(began, now, wheel).min(began + attempt)
    }

    fn stall(&mut self, now: Time) -> Flow {
        let owner_quits = *self.stalled_since.get_or_insert(now) + self.timeout;
        let kernel_quits = self.cut_since.unwrap_or(Time::NEVER) + Retry::Data.patience();
        self.due = self.due.min(owner_quits).min(kernel_quits);
        if self.due <= now { self.break_off() } else { Flow::Stalled }
    }

    fn break_off(&mut self) -> Flow {
        *self = Stream::connecting(self.timeout);
        Flow::Broken
    }
}
