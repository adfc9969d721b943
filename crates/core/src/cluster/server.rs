//! One node: its role, its data and its disk.

use super::guard::Guard;
use super::history::{History, Origin, Position};
use super::plan::NodeSettings;
use super::replication::Follower;
use super::settings::Persistence;
use super::writer::Refusal;
use crate::command::{Epoch, View};
use crate::ids::Node;
use crate::network::Life;
use crate::random::Rng;
use crate::strategy::Standby;
use crate::time::{Beat, Time};

const SECOND: Time = Time::secs(1);

/// The node's timers, each at its own phase.
#[derive(Clone, Copy, Default)]
pub(super) struct Clocks {
    /// Its housekeeping: reconnecting, acknowledging, counting replicas.
    pub(super) chores: Beat,
    /// The whole seconds of its wall clock.
    pub(super) seconds: Beat,
    saves: Beat,
    /// Added to the time for the standby, whose periods thus have a random phase as well.
    standby_phase: Time,
}

impl Clocks {
    fn draw(rng: &mut Rng, save_interval: Time) -> Clocks {
        let (chores, seconds) = (rng.beat(SECOND), rng.beat(SECOND));
        let (saves, standby_phase) = (rng.beat(save_interval), rng.within(Time::LIMIT));
        Clocks { chores, seconds, saves, standby_phase }
    }
}

/// Where a node's data grows from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Feed {
    /// It does not.
    None,
    /// From clients.
    Own,
    /// From a primary, this much later, whose standby has this phase.
    Copied { delay: Time, phase: Time },
}

pub(super) struct Server {
    pub(super) id: Node,
    pub(super) settings: NodeSettings,
    pub(super) clocks: Clocks,
    pub(super) life: Life,
    pub(super) run_id: u32,
    /// Its role, which survives a crash.
    pub(super) view: View,
    /// It takes nothing from earlier epochs. This survives a crash too.
    pub(super) seal: Epoch,
    /// As a primary, how long it waits for its write quorum; none while it has none.
    pub(super) quorum_wait: Option<Time>,
    pub(super) held: Position,
    pub(super) feed: Feed,
    disk: Position,
    /// What it held before a restart, until it has caught up.
    forgotten: Position,
    /// Whether it knows which history it holds. A log on disk does not say.
    pub(super) knows_history: bool,
    /// A promotion that is loading: when it is ready, and whether its failover is real.
    pub(super) loading: Option<(Time, bool)>,
    /// Whether it has been a primary since it last took another node's data.
    pub(super) is_deposed: bool,
    pub(super) was_copied_in_full: bool,
    pub(super) follower: Follower,
    pub(super) guard: Guard,
    /// Rises whenever it drops its clients.
    pub(super) client_session: u32,
    /// Rises whenever it drops its replicas.
    pub(super) replica_session: u32,
}

impl Server {
    /// A node of a cluster that has settled.
    pub(super) fn settled(
        id: Node,
        settings: NodeSettings,
        timeout: Time,
        rng: &mut Rng,
    ) -> Server {
        let clocks = Clocks::draw(rng, settings.save_interval);
        let is_primary = id == View::default().primary;
        let (mut held, mut follower) =
            (Position { at: Time::LONG_AGO, ..Position::FIRST }, Follower::settled(timeout));
        let is_refused = settings.refused_by.contains(View::default().primary);
        if !is_primary && is_refused {
            held = Position::EMPTY;
        }
        if is_primary || is_refused {
            follower.forget();
        }
        Server {
            id,
            settings,
            clocks,
            life: Life::Running,
            run_id: rng.bits() as u32,
            view: View::default(),
            seal: 0,
            quorum_wait: Some(Time::ZERO),
            held: if is_primary { Position::FIRST } else { held },
            feed: Feed::None,
            disk: held,
            forgotten: Position::EMPTY,
            knows_history: true,
            loading: None,
            is_deposed: false,
            was_copied_in_full: false,
            follower,
            guard: Guard::default(),
            client_session: 0,
            replica_session: 0,
        }
    }

    pub(super) fn is_primary(&self) -> bool {
        self.view.primary == self.id
    }

    /// Why it would not acknowledge a write that reached it, if it would not.
    pub(super) fn refusal(&self) -> Option<Refusal> {
        match self {
            _ if !self.is_primary() => Some(Refusal::Replica),
            _ if self.loading.is_some() => Some(Refusal::Loading),
            _ if self.quorum_wait.is_none() || self.seal > self.view.epoch => {
                Some(Refusal::NoQuorum)
            }
            _ if self.guard.counted() < self.settings.min_replicas => Some(Refusal::Guarded),
            _ => None,
        }
    }

    /// What a replica of this node is fed, over a link with this delay.
    pub(super) fn feed_onwards(&self, link: Time) -> Feed {
        match self.feed {
            Feed::None => Feed::None,
            Feed::Own => Feed::Copied { delay: link, phase: self.clocks.standby_phase },
            Feed::Copied { delay, phase } => Feed::Copied { delay: delay + link, phase },
        }
    }

    /// Its data at `time`, if nothing has changed since it was last brought up to date.
    pub(super) fn held_at(&self, time: Time, standby: &dyn Standby) -> Position {
        let at = match self.feed {
            Feed::None => return self.held,
            Feed::Own => time,
            Feed::Copied { delay, phase } => standby.reach(time - delay + phase) - phase,
        };
        Position { at: at.max(self.held.at), ..self.held }
    }

    /// Brings data, disk and loading from `since` up to `now`. A restart begins to load anew.
    pub(super) fn catch_up(&mut self, since: Time, now: Time, standby: &dyn Standby) {
        let saved = self.clocks.saves.last(now);
        if saved > since && self.life == Life::Running {
            self.disk = self.held_at(saved, standby);
        }
        self.held = self.held_at(now, standby);
        if let Some((ready, _)) = &mut self.loading {
            match self.life {
                Life::Running => {}
                Life::Paused => *ready += now - since,
                _ => *ready = now + standby.load_time(),
            }
        }
    }

    /// Takes over another node's data, whatever it held before.
    pub(super) fn copy(&mut self, position: Position, is_full: bool) {
        self.replica_session += u32::from(is_full || position.branch != self.held.branch);
        (self.held, self.forgotten, self.knows_history) = (position, Position::EMPTY, true);
        self.was_copied_in_full = is_full;
        if is_full {
            self.disk = position;
        }
    }

    pub(super) fn die(&mut self, how: Life) {
        let kept = match (self.settings.persistence, how) {
            (Persistence::None, _) | (_, Life::Absent) => Position::EMPTY,
            // The kernel still writes out what a killed process had handed it.
            (Persistence::Log, Life::Crashed) => self.held,
            (Persistence::Log | Persistence::Snapshot, _) => self.disk,
        };
        if kept != self.held && self.held != Position::EMPTY && how != Life::Absent {
            self.forgotten = self.held;
        }
        (self.held, self.disk, self.feed) = (kept, kept, Feed::None);
        self.knows_history = self.settings.persistence == Persistence::Snapshot;
        self.client_session += 1;
        self.leave_role();
        self.follower.forget();
    }

    pub(super) fn restart(&mut self, now: Time, history: &mut History, rng: &mut Rng) {
        self.run_id = rng.bits() as u32;
        self.clocks.chores.phase = now;
        if self.is_primary() {
            self.fork(now, history);
        }
    }

    /// Becomes the primary of `view`, on a new branch.
    pub(super) fn promote(&mut self, view: View, now: Time, history: &mut History) {
        self.view = view;
        self.leave_role();
        self.follower.forget();
        self.fork(now, history);
    }

    pub(super) fn follow(&mut self, view: View, now: Time) {
        if self.is_primary() {
            self.leave_role();
            (self.loading, self.is_deposed) = (None, true);
        }
        if self.view.primary != view.primary {
            self.follower.repoint(now);
            self.feed = Feed::None;
        }
        self.view = view;
    }

    fn leave_role(&mut self) {
        self.replica_session += 1;
        self.guard = Guard::default();
    }

    fn fork(&mut self, began: Time, history: &mut History) {
        let Server { view, held: parent, forgotten, knows_history: knows_parent, .. } = *self;
        self.held = history.fork(Origin { view, began, parent, forgotten, knows_parent });
        (self.forgotten, self.knows_history) = (Position::EMPTY, true);
    }
}
