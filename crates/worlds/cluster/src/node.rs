//! One node: its role, its data and its disk.

use failsim_core::{
    Activity, Awaited, Epoch, Life, Node, PeriodicTimer, Replica, Rng, Standby, Time, View,
};

use crate::database::{NodeTimers, Persistence};
use crate::history::{History, Origin, Position};
use crate::inflow::{Feed, Inflow};
use crate::link::ReplicationLink;
use crate::orders::{Handover, RunningHook, Shutdown};
use crate::plan::{ClusterPlan, NodeSettings};
use crate::refusal::Refusal;

pub(crate) struct NodeState {
    pub(crate) id: Node,
    pub(crate) settings: NodeSettings,
    pub(crate) timers: NodeTimers,
    /// When its data reaches the disk.
    saves: PeriodicTimer,
    /// A random offset, so that a standby's periodic snapshots do not all fall at time 0.
    pub(crate) standby_phase: Time,
    /// As others find it: a node that is saving counts as paused.
    pub(crate) life: Life,
    /// Whether a fault has paused it, so that not even a load or a save goes on.
    is_frozen: bool,
    pub(crate) run_id: u32,
    /// Its role, which survives a crash.
    pub(crate) view: View,
    /// Whether it is a replica of nobody. Its view then names itself.
    is_detached: bool,
    /// As a primary, the replicas that its watcher has told it to wait for.
    pub(crate) awaited: Awaited,
    /// As a primary, the first replica that its writes wait for.
    pub(crate) synchronous: Option<Node>,
    /// It takes nothing from earlier epochs. This survives a crash too.
    pub(crate) seal: Epoch,
    /// As a primary, how long it waits for replicas before it acknowledges a write; none while it may not.
    pub(crate) commit_wait: Option<Time>,
    /// As a primary, its standby's words for how it acknowledges writes.
    pub(crate) mode: Option<&'static str>,
    /// As a primary, how many replicas its write guard counts.
    pub(crate) replicas_in_touch: usize,
    /// As a primary, whether it needs a lease and has none.
    pub(crate) lacks_lease: bool,
    /// Rises whenever it dies, is promoted or is demoted.
    pub(crate) role_changes: u32,
    pub(crate) held: Position,
    pub(crate) feed: Feed,
    disk: Position,
    /// What it held before a restart, until it has caught up.
    forgotten: Position,
    /// Whether it knows which history it holds. A restart may make it forget.
    pub(crate) knows_history: bool,
    /// A promotion under way: when the standby is ready, and whether its failover is real.
    pub(crate) takeover: Option<(Time, bool)>,
    /// When it will have read its data into memory, if it is doing so.
    pub(crate) load_ends: Option<Time>,
    pub(crate) shutdown: Option<Shutdown>,
    /// Whether its last life ended with a shutdown that it finished.
    pub(crate) stopped_cleanly: bool,
    pub(crate) hook: Option<RunningHook>,
    /// When the hook that came before its next shutdown began, once that hook has ended.
    pub(crate) hook_began: Option<Time>,
    /// When the grace period of its shutdown ends.
    pub(crate) killed_at: Time,
    pub(crate) handover: Option<Handover>,
    /// Until when an operator has told it to hold writes, if that is still to come.
    pub(crate) holds_writes_until: Option<Time>,
    /// Whether it has a new address, of which no watcher knows yet.
    pub(crate) is_hidden: bool,
    /// When it last lost power as an attached replica, which its source does not notice.
    vanished_at: Time,
    /// Whether it has been a primary since it last took another node's data.
    pub(crate) is_deposed: bool,
    pub(crate) was_copied_in_full: bool,
    pub(crate) link: ReplicationLink,
    /// Rises whenever it drops its clients.
    pub(crate) client_session: u32,
    /// Rises whenever it drops its replicas.
    pub(crate) replica_session: u32,
}

impl NodeState {
    /// A node that has been running since before the run.
    pub(crate) fn running(id: Node, plan: &ClusterPlan, timeout: Time, rng: &mut Rng) -> NodeState {
        let settings = plan.nodes[id];
        let cron = rng.timer(plan.database.rules.cron_period());
        let timers = NodeTimers { cron, seconds: rng.timer(Time::secs(1)) };
        let (saves, standby_phase) = (rng.timer(settings.save_interval), rng.within(Time::LIMIT));
        let is_primary = id == View::default().primary;
        let (mut held, mut link) = (
            Position { at: Time::LONG_AGO, ..Position::FIRST },
            ReplicationLink::established(timeout),
        );
        let is_refused = settings.refused_by.contains(View::default().primary);
        if !is_primary && is_refused {
            held = Position::EMPTY;
        }
        if is_primary || is_refused {
            link.forget();
        }
        NodeState {
            id,
            settings,
            timers,
            saves,
            standby_phase,
            life: Life::Running,
            is_frozen: false,
            run_id: rng.bits() as u32,
            view: View::default(),
            is_detached: false,
            awaited: Awaited::default(),
            synchronous: None,
            seal: 0,
            commit_wait: Some(Time::ZERO),
            held: if is_primary { Position::FIRST } else { held },
            feed: Feed::None,
            disk: held,
            forgotten: Position::EMPTY,
            knows_history: true,
            takeover: None,
            load_ends: None,
            shutdown: None,
            stopped_cleanly: false,
            hook: None,
            hook_began: None,
            killed_at: Time::NEVER,
            handover: None,
            holds_writes_until: None,
            is_hidden: false,
            vanished_at: Time::LONG_AGO,
            is_deposed: false,
            was_copied_in_full: false,
            link,
            replicas_in_touch: 0,
            role_changes: 0,
            mode: None,
            lacks_lease: false,
            client_session: 0,
            replica_session: 0,
        }
    }

    pub(crate) fn is_primary(&self) -> bool {
        self.view.primary == self.id && !self.is_detached
    }

    /// The node that it follows.
    pub(crate) fn source(&self) -> Option<Node> {
        Some(self.view.primary).filter(|&source| source != self.id)
    }

    /// Why it would not acknowledge a write that reached it, if it would not.
    pub(crate) fn refusal(&self) -> Option<Refusal> {
        match self {
            _ if !self.is_primary() => Some(Refusal::Replica),
            _ if self.is_loading() => Some(Refusal::Loading),
            _ if self.lacks_lease => Some(Refusal::NoLease),
            _ if self.commit_wait.is_none() || self.seal > self.view.epoch => {
                Some(Refusal::NoQuorum)
            }
            _ if self.replicas_in_touch < self.settings.min_replicas => Some(Refusal::Guarded),
            _ => None,
        }
    }

    /// Whether it would acknowledge a write that reached it now.
    pub(crate) fn accepts_writes(&self) -> bool {
        self.life == Life::Running
            && self.refusal().is_none()
            && self.activity() == Activity::Serving
    }

    pub(crate) fn is_loading(&self) -> bool {
        self.takeover.is_some() || self.load_ends.is_some()
    }

    pub(crate) fn activity(&self) -> Activity {
        match self.shutdown {
            Some(Shutdown::Saving { .. } | Shutdown::Done | Shutdown::Killed) => Activity::Saving,
            _ if self.load_ends.is_some() => Activity::Loading,
            Some(Shutdown::Waiting { .. }) => Activity::HoldingWrites,
            _ if self.handover.is_some() || self.holds_writes_until.is_some() => {
                Activity::HoldingWrites
            }
            _ => Activity::Serving,
        }
    }

    /// Takes on the state that the faults have left its process in.
    pub(crate) fn set_life(&mut self, life: Life) {
        let is_saving = life == Life::Running && self.activity() == Activity::Saving;
        (self.life, self.is_frozen) =
            (if is_saving { Life::Paused } else { life }, life == Life::Paused);
    }

    /// Whether a readiness check would pass: it has its data, and its source's if it is a replica.
    pub(crate) fn is_ready(&self) -> bool {
        self.life == Life::Running
            && !self.is_loading()
            && (self.is_primary() || self.link.is_online())
    }

    /// Its inflow, if its source is still sending.
    pub(crate) fn live_inflow(&self) -> Option<Inflow> {
        let Feed::Copied(inflow) = self.feed else { return None };
        inflow.is_live().then_some(inflow)
    }

    /// What the standby of `primary` sees of it, if it is running and receives that node's writes.
    pub(crate) fn as_replica_of(&self, primary: Node) -> Option<Replica> {
        let delay = self.live_inflow()?.delay;
        (self.view.primary == primary && self.life == Life::Running)
            .then_some(Replica { node: self.id, delay })
    }

    /// Whether `source` takes it for one of its replicas. That ends only after a long silence.
    pub(crate) fn is_listed_by(&self, source: Node, now: Time) -> bool {
        self.view.primary == source && self.id != source && now <= self.listed_until()
    }

    /// Until when its source lists it, if nothing changes.
    pub(crate) fn listed_until(&self) -> Time {
        match self.life {
            Life::Off => self.vanished_at + self.link.timeout,
            _ if !self.link.is_attached() => Time::LONG_AGO,
            _ => self.link.paused_at.map_or(Time::NEVER, |at| at + self.link.timeout),
        }
    }

    /// Whether `source` has heard by now that it has every write up to `last`.
    pub(crate) fn has_confirmed(&self, source: Node, last: Time, now: Time) -> bool {
        self.as_replica_of(source).is_some_and(|Replica { delay, .. }| {
            let caught_up = now - (self.held.at - last);
            self.held.at >= last && self.timers.cron.next(caught_up) + delay <= now
        })
    }

    /// Its data at `time`, if nothing has changed since it was last brought up to date.
    pub(crate) fn held_at(&self, time: Time, standby: &dyn Standby) -> Position {
        let at = match self.feed {
            Feed::None => return self.held,
            Feed::Own => time,
            Feed::Copied(inflow) => inflow.reach(time, standby),
        };
        Position { at: at.max(self.held.at), ..self.held }
    }

    /// Brings data, disk and loading from `since` up to `now`. A restart begins to load anew.
    pub(crate) fn advance_to(&mut self, since: Time, now: Time, standby: &dyn Standby) {
        let saved = self.saves.last(now);
        if saved > since && self.life == Life::Running {
            self.disk = self.held_at(saved, standby);
        }
        self.held = self.held_at(now, standby);
        if self.is_frozen {
            self.load_ends = self.load_ends.map(|ends| ends + (now - since));
            if let Some(Shutdown::Saving { until }) = &mut self.shutdown {
                *until += now - since;
            }
        }
        if let Some((ready, _)) = &mut self.takeover {
            match self.life {
                Life::Running => {}
                Life::Paused => *ready += now - since,
                _ => *ready = now + standby.load_time(),
            }
        }
    }

    /// Takes over another node's data, whatever it held before.
    pub(crate) fn copy(&mut self, position: Position, is_full: bool) {
        self.replica_session += u32::from(is_full || position.branch != self.held.branch);
        (self.held, self.forgotten, self.knows_history) = (position, Position::EMPTY, true);
        (self.was_copied_in_full, self.feed) = (is_full, Feed::None);
        if is_full {
            self.disk = position;
        }
    }

    /// Gives up the writes after `last`, which were only waiting for it in a kernel's buffer.
    pub(crate) fn drop_unread(&mut self, last: Time) {
        if self.held.at > last {
            (self.held.at, self.feed) = (last, Feed::None);
        }
    }

    pub(crate) fn die(&mut self, how: Life, now: Time, plan: &ClusterPlan) {
        if let (Some(paused_at), Life::Paused, true) =
            (self.link.paused_at, self.life, self.link.is_online())
        {
            self.drop_unread(paused_at);
        }
        let syncs = self.settings.persistence == Persistence::Log;
        self.stopped_cleanly = self.shutdown == Some(Shutdown::Done);
        if self.stopped_cleanly && (syncs || plan.saves_at_shutdown(&self.settings)) {
            self.disk = self.held;
        }
        let is_unnoticed = how == Life::Off && self.link.is_attached();
        self.vanished_at = if is_unnoticed { now } else { Time::LONG_AGO };
        (self.load_ends, self.handover, self.holds_writes_until) = (None, None, None);
        let loses_disk = plan.settings.supervisor.loses_disk(self.shutdown.is_some());
        let persistence = if loses_disk { Persistence::None } else { self.settings.persistence };
        let kept = match (persistence, how) {
            (Persistence::None, _) | (_, Life::Absent) => Position::EMPTY,
            // The kernel still writes out what a killed process had handed it.
            (Persistence::Log, Life::Crashed) => self.held,
            (Persistence::Log | Persistence::Snapshot, _) => self.disk,
        };
        if kept != self.held && self.held != Position::EMPTY && how != Life::Absent {
            self.forgotten = self.held;
        }
        (self.held, self.disk, self.feed) = (kept, kept, Feed::None);
        self.knows_history = plan.database.rules.remembers_history(persistence);
        self.client_session += 1;
        self.leave_role();
        self.link.forget();
    }

    /// Takes away the files of a node that is dead.
    pub(crate) fn lose_disk(&mut self) {
        if self.forgotten == Position::EMPTY {
            self.forgotten = self.held;
        }
        (self.held, self.disk, self.knows_history) = (Position::EMPTY, Position::EMPTY, false);
    }

    pub(crate) fn restart(&mut self, now: Time, history: &mut History, rng: &mut Rng) {
        self.run_id = rng.bits() as u32;
        self.timers.cron.phase = now;
        if self.is_primary() {
            self.fork(now, history);
        }
    }

    /// Begins to read the data that it holds into memory.
    pub(crate) fn load(&mut self, now: Time, takes: Time) {
        self.load_ends = (takes > Time::ZERO).then_some(now + takes);
    }

    /// Becomes the primary of `view`, on a new branch.
    pub(crate) fn promote(&mut self, view: View, now: Time, history: &mut History) {
        (self.view, self.is_detached) = (view, false);
        self.leave_role();
        self.link.forget();
        self.fork(now, history);
    }

    /// Becomes a replica of the primary of `view`, or of nobody if that is itself.
    pub(crate) fn follow(&mut self, view: View, now: Time) {
        if self.is_primary() {
            self.leave_role();
            (self.takeover, self.is_deposed) = (None, true);
        }
        if self.view.primary != view.primary {
            self.link.repoint(now);
            self.feed = Feed::None;
        }
        (self.view, self.is_detached) = (view, view.primary == self.id);
    }

    /// Goes back to `position`, as a node that is not running.
    pub(crate) fn rewind(&mut self, position: Position) {
        (self.held, self.disk) = (position, position);
    }

    fn leave_role(&mut self) {
        self.replica_session += 1;
        (self.replicas_in_touch, self.role_changes) = (0, self.role_changes + 1);
    }

    fn fork(&mut self, began: Time, history: &mut History) {
        let NodeState { view, held: parent, forgotten, knows_history: knows_parent, .. } = *self;
        self.held = history.fork(Origin { view, began, parent, forgotten, knows_parent });
        (self.forgotten, self.knows_history) = (Position::EMPTY, true);
    }
}
