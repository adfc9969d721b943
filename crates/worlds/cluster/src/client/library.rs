//! The kind of client that does one thing at a time, as libraries do: it waits, asks the watchers,
//! connects, and writes until its connection breaks or it hears of a switch.

use std::ops::ControlFlow::{self, Break, Continue};

use failsim_core::{Life, Path, Retry, Rng, Time, View};

use super::backlog::{Backlog, Burst};
use super::dial::{Dial, Progress, SLOW_ATTEMPTS_PLAYED};
use super::lookup::{Inquiry, WatcherList};
use super::subscription::Subscription;
use super::surroundings::Surroundings;
use crate::client_settings::{ClientSettings, Lookup};
use crate::refusal::Refusal;
use crate::stream::{Flow, Stream};

pub(super) struct Library {
    settings: ClientSettings,
    rng: Rng,
    view: View,
    phase: Phase,
    watchers: WatcherList,
    subscription: Subscription,
    /// When it hears that the node which it has turned to is no longer the primary.
    told_at: Option<Time>,
    /// When its last attempt to connect began.
    attempted_at: Time,
    /// How often it has had to wait since it was last connected to a primary.
    failures: u32,
    /// Why its writes are not acknowledged while it has no connection.
    reason: Refusal,
    backlog: Backlog,
    pub(super) burst: Option<Burst>,
}

#[derive(Clone, Copy)]
enum Phase {
    Waiting {
        until: Time,
    },
    /// Its attempts would fail as the last did, which found its node's `path` like this.
    Idle {
        next: Time,
        period: Time,
        path: Path,
    },
    Asking(Inquiry),
    Connecting(Dial),
    Connected(Stream),
}

/// Breaks with its service and the time when that next changes, or goes on to another phase.
type Step = ControlFlow<(Result<Time, Refusal>, Time), Phase>;

impl Library {
    pub(super) fn connected(settings: &ClientSettings, watchers: usize, rng: &mut Rng) -> Library {
        let mut rng = Rng::new(rng.bits());
        let list = WatcherList::shuffled(watchers, &mut rng);
        Library {
            settings: settings.clone(),
            rng,
            view: View::default(),
            phase: Phase::Connected(Stream::connected(settings.timeout, 0)),
            subscription: Subscription::new(list.first(), watchers),
            watchers: list,
            told_at: None,
            attempted_at: Time::LONG_AGO,
            failures: 0,
            reason: Refusal::Unreachable,
            backlog: Backlog::default(),
            burst: None,
        }
    }

    /// Its process is paused or dead, so no write falls due.
    pub(super) fn halt(&mut self, life: Life, now: Time) {
        self.backlog.clear();
        if !life.is_alive() {
            (self.phase, self.failures) = (Phase::Waiting { until: now }, 0);
        }
    }

    /// Its view and its service, and when it next changes by itself.
    pub(super) fn update(&mut self, around: &Surroundings) -> (View, Result<Time, Refusal>, Time) {
        if let Some((view, at)) = self.subscription.news(&self.watchers, &self.settings, around)
            && view > self.view
            && view.primary != self.view.primary
        {
            self.told_at.get_or_insert(at);
        }
        loop {
            let step = match self.phase {
                Phase::Waiting { until } if until > around.now => self.pending(until),
                Phase::Waiting { .. } => Continue(self.attempt(around.now)),
                Phase::Idle { path, .. } if self.is_futile(path, around) => {
                    self.pending(Time::NEVER)
                }
                Phase::Idle { next, period, .. } => {
                    let skipped = (around.now - next).max(Time::ZERO).ceil(period);
                    Continue(Phase::Waiting { until: next + skipped })
                }
                Phase::Asking(inquiry) => self.ask(inquiry, around),
                Phase::Connecting(dial) => self.connect(dial, around),
                Phase::Connected(stream) => self.write(stream, around),
            };
            match step {
                Continue(phase) => self.phase = phase,
                Break((service, due)) => {
                    return (self.view, service, due.min(self.subscription.due));
                }
            }
        }
    }

    fn pending(&self, due: Time) -> Step {
        Break((Err(self.reason), due))
    }

    fn attempt(&mut self, now: Time) -> Phase {
        self.attempted_at = now;
        match self.settings.lookup {
            Lookup::None => self.turn_to(self.subscription.newest, now),
            Lookup::Address | Lookup::Health => Phase::Asking(Inquiry::at(0, now, &self.settings)),
        }
    }

    fn turn_to(&mut self, view: View, now: Time) -> Phase {
        (self.view, self.told_at) = (view, None);
        Phase::Connecting(Dial::begin(now, self.settings.connect_timeout))
    }

    fn ask(&mut self, mut inquiry: Inquiry, around: &Surroundings) -> Step {
        match self.watchers.ask(&mut inquiry, &self.settings, around) {
            Progress::Pending(due) => {
                self.phase = Phase::Asking(inquiry);
                self.pending(due)
            }
            Progress::Done((watcher, view)) => {
                self.subscription.turn_to(watcher);
                Continue(self.turn_to(view, around.now))
            }
            Progress::Failed => self.back_off(self.reason, around),
        }
    }

    /// News of a switch closes a connection that a kernel has accepted, but stops no dialling.
    fn connect(&mut self, mut dial: Dial, around: &Surroundings) -> Step {
        let ClientSettings { connect_timeout, timeout, .. } = self.settings;
        let node = around.node(self.view.primary);
        let (path, unanswered) = self.as_felt(around.path(node.id));
        let patience = [Retry::Handshake.patience().min(connect_timeout), timeout];
        let closes_at = if path == Path::Paused { self.closes_at() } else { Time::NEVER };
        let is_told = self.told_at.is_some_and(|at| at <= around.now);
        match dial.poll(path, patience, around) {
            Progress::Pending(due) if closes_at > around.now => {
                self.phase = Phase::Connecting(dial);
                self.pending(due.min(closes_at))
            }
            Progress::Done(()) if !is_told || self.settings.linger == Time::NEVER => {
                self.told_at.take_if(|_| is_told);
                Continue(Phase::Connected(Stream::connected(timeout, node.client_session)))
            }
            _ => self.back_off(unanswered, around),
        }
    }

    fn write(&mut self, mut stream: Stream, around: &Surroundings) -> Step {
        let (now, node) = (around.now, self.view.primary);
        let (path, unanswered) = self.as_felt(around.write_path(node));
        let flow = around.poll(&mut stream, node, path);
        self.phase = Phase::Connected(stream);
        let service = match flow {
            Flow::Open { there, back } => around.write(node, there + back, self.settings.timeout),
            Flow::Stalled => Err(unanswered),
            Flow::Refused | Flow::Broken => return self.disconnect(unanswered, around),
        };
        match service {
            Err(Refusal::Replica) => return self.disconnect(Refusal::Replica, around),
            Err(_) if flow == Flow::Stalled => self.backlog.stall(now),
            Err(Refusal::Loading) if self.settings.waits_for_load => self.backlog.stall(now),
            Err(_) => self.backlog.clear(),
            Ok(latency) => {
                self.burst = self.burst.or(self.backlog.flush(node, latency, now, &self.settings));
            }
        }
        self.failures = 0;
        let told_at = self.told_at.unwrap_or(Time::NEVER);
        if told_at > now {
            return Break((service, stream.due.min(told_at)));
        }
        let is_stalled = flow == Flow::Stalled;
        if self.settings.linger == Time::NEVER && (is_stalled || self.is_busy(service)) {
            self.told_at = None;
        } else if !is_stalled || self.closes_at() <= now {
            return self.disconnect(Refusal::Moving, around);
        }
        Break((service, stream.due.min(self.closes_at())))
    }

    /// Whether a write happens to be on its way at this instant.
    fn is_busy(&mut self, service: Result<Time, Refusal>) -> bool {
        let interval = Time::secs(1).scaled(self.settings.writes_per_second.recip());
        service.is_ok_and(|latency| self.rng.within(interval) < latency)
    }

    /// When it stops waiting for replies from a node that it has heard to be deposed.
    fn closes_at(&self) -> Time {
        self.told_at.map_or(Time::NEVER, |at| at + self.settings.linger)
    }

    /// A path, and why no answer comes if none does. One that comes too late is as good as none.
    fn as_felt(&self, path: Path) -> (Path, Refusal) {
        match path {
            Path::Open { there, back } if there + back > self.settings.timeout => {
                (Path::Paused, Refusal::TooSlow)
            }
            path => (path, Refusal::Unreachable),
        }
    }

    fn disconnect(&mut self, reason: Refusal, around: &Surroundings) -> Step {
        self.backlog.disconnect(around.now, self.settings.resend);
        self.back_off(reason, around)
    }

    fn back_off(&mut self, reason: Refusal, around: &Surroundings) -> Step {
        let (now, ClientSettings { backoff, refresh, .. }) = (around.now, &self.settings);
        let next = match backoff.wait(self.failures, &mut self.rng) {
            Time::ZERO => now.max(self.attempted_at + *refresh),
            wait => now + wait,
        };
        let is_rhythm_known = backoff.has_levelled_off(self.failures)
            && (self.failures >= SLOW_ATTEMPTS_PLAYED
                || self.failures > 0 && now - self.attempted_at < *refresh);
        (self.reason, self.failures) = (reason, self.failures.saturating_add(1));
        Continue(if is_rhythm_known {
            let path = around.path(self.view.primary);
            Phase::Idle { next, period: next - self.attempted_at, path }
        } else {
            Phase::Waiting { until: next }
        })
    }

    /// Whether its node's path is still `as_before`, and no attempt could lead to a primary.
    fn is_futile(&self, as_before: Path, around: &Surroundings) -> bool {
        let is_dead_end = |view: View| {
            let path = self.as_felt(around.path(view.primary)).0;
            !matches!(path, Path::Open { .. }) || !around.node(view.primary).is_primary()
        };
        around.path(self.view.primary) == as_before
            && match self.settings.lookup {
                Lookup::None => is_dead_end(self.subscription.newest),
                _ => self.watchers.possible_answers(&self.settings, around).all(is_dead_end),
            }
    }
}
