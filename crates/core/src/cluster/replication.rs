//! A replica's link to the node that it follows: connecting, catching up, streaming.

use super::history::{History, Position};
use super::server::{Feed, Server};
use super::stream::{Flow, Stream};
use crate::command::Uplink;
use crate::network::{Life, Network, Path};
use crate::strategy::Resync;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    /// Turned away; it tries again with its next chores.
    Waiting,
    Connecting,
    /// A full copy is due to be complete at this time.
    Copying(Time),
    /// A full copy has stalled, with this much to go.
    Held(Time),
    Online,
}

#[derive(Clone, Copy)]
pub(super) struct Follower {
    phase: Phase,
    stream: Stream,
    timeout: Time,
    /// When the link was last up; none if not since the node started or was demoted.
    down_since: Option<Time>,
    /// Rises whenever the link comes up or goes down, so that the primary can tell links apart.
    pub(super) session: u32,
    /// The delay of the link while data moves on it.
    pub(super) delay: Option<Time>,
    paused_at: Option<Time>,
    pub(super) due: Time,
}

/// What replication needs besides the two nodes.
pub(super) struct Rules<'a> {
    pub(super) now: Time,
    pub(super) network: &'a Network,
    pub(super) history: &'a History,
    pub(super) resync: Resync,
    pub(super) write_size: u64,
    pub(super) copy_time: Time,
    pub(super) buffer_time: Time,
}

impl Follower {
    pub(super) fn settled(timeout: Time) -> Follower {
        let (phase, stream, due) = (Phase::Online, Stream::connected(timeout, 0), Time::NEVER);
        let (down_since, session, delay, paused_at) = Default::default();
        Follower { phase, stream, timeout, down_since, session, delay, paused_at, due }
    }

    pub(super) fn is_online(&self) -> bool {
        self.phase == Phase::Online
    }

    /// Whether the node that it follows lists it as a replica.
    pub(super) fn is_attached(&self) -> bool {
        matches!(self.phase, Phase::Online | Phase::Copying(_) | Phase::Held(_))
    }

    pub(super) fn uplink(&self, now: Time) -> Uplink {
        match self.down_since {
            _ if self.is_online() => Uplink::Up,
            Some(since) => Uplink::Down(now - since),
            None => Uplink::NeverUp,
        }
    }

    /// Drops the link and connects anew at once.
    pub(super) fn repoint(&mut self, now: Time) {
        if self.is_online() {
            self.down_since = Some(now);
        }
        (self.phase, self.stream) = (Phase::Connecting, Stream::connecting(self.timeout));
        (self.session, self.delay, self.due) = (self.session + 1, None, Time::NEVER);
    }

    /// The kernel of a paused replica goes on receiving until its buffer is full, and the replica
    /// applies all of that when it wakes.
    fn buffer(&mut self, is_receiving: bool, rules: &Rules) {
        let fills_at = *self.paused_at.get_or_insert(rules.now) + rules.buffer_time;
        self.hold_copy(rules.now);
        self.delay = self.delay.filter(|_| is_receiving && rules.now < fills_at);
        self.due = if self.delay.is_some() { fills_at } else { Time::NEVER };
    }

    fn hold_copy(&mut self, now: Time) {
        if let Phase::Copying(done) = self.phase {
            self.phase = Phase::Held(done - now);
        }
    }

    /// Drops the link and all memory of it.
    pub(super) fn forget(&mut self) {
        self.repoint(Time::ZERO);
        self.down_since = None;
    }
}

/// Moves a replica's link on to the present.
pub(super) fn follow(replica: &mut Server, source: &Server, rules: &Rules) {
    let now = rules.now;
    let path = rules.network.path(replica.id.into(), source.id.into());
    if replica.life != Life::Running {
        let is_receiving = replica.life == Life::Paused && matches!(path, Path::Open { .. });
        return replica.follower.buffer(is_receiving, rules);
    }
    if replica.follower.paused_at.take().is_some_and(|at| now - at > replica.follower.timeout) {
        // The primary gave up on it meanwhile.
        replica.follower.repoint(now);
    }
    let is_fenced = source.view.epoch < replica.seal;
    let is_serving = !is_fenced
        && !replica.settings.refused_by.contains(source.id)
        && source.life.is_alive()
        && if source.is_primary() { source.loading.is_none() } else { source.follower.is_online() };
    let link = &mut replica.follower;
    (link.delay, link.due) = (None, Time::NEVER);
    if is_fenced && link.phase != Phase::Waiting {
        link.repoint(now);
        link.phase = Phase::Waiting;
    }
    if link.phase == Phase::Waiting {
        let next_try = if is_serving { replica.clocks.chores.next(now) } else { Time::NEVER };
        if next_try > now {
            link.due = next_try;
            return;
        }
        link.repoint(now);
    }
    let flow = link.stream.poll(now, path, source.replica_session, rules.network.wheel);
    link.due = link.stream.due;
    match (flow, link.phase) {
        (Flow::Broken, _) => {
            link.repoint(now);
            follow(replica, source, rules);
        }
        (Flow::Stalled, _) => link.hold_copy(now),
        (Flow::Refused, _) => link.phase = Phase::Waiting,
        (Flow::Open { .. }, Phase::Connecting) if !is_serving => link.phase = Phase::Waiting,
        (Flow::Open { back, .. }, Phase::Connecting) if can_resume(replica, source, rules) => {
            go_online(replica, source, false, back, rules);
        }
        (Flow::Open { back, .. }, _) => stream(replica, source, back, rules),
    }
}

fn can_resume(replica: &Server, source: &Server, rules: &Rules) -> bool {
    let gap = rules.history.gap(replica.held, source.held).filter(|_| replica.knows_history);
    gap.is_some_and(|gap| gap.saturating_mul(rules.write_size) <= rules.resync.backlog)
}

/// Carries a full copy, or the stream of writes once that is done.
fn stream(replica: &mut Server, source: &Server, delay: Time, rules: &Rules) {
    let link = &mut replica.follower;
    link.phase = match link.phase {
        Phase::Connecting => Phase::Copying(copy_starts(source, rules) + rules.copy_time + delay),
        Phase::Held(left) => Phase::Copying(rules.now + left),
        other => other,
    };
    match link.phase {
        Phase::Copying(done) if done > rules.now => link.due = done,
        Phase::Copying(_) => go_online(replica, source, true, delay, rules),
        _ => link.delay = Some(delay),
    }
}

/// The source counts the delay in whole seconds of its wall clock, and looks during its chores.
fn copy_starts(source: &Server, rules: &Rules) -> Time {
    match rules.resync.full_sync_delay {
        Time::ZERO => rules.now,
        wait => {
            source.clocks.chores.next(source.clocks.seconds.last(rules.now) + wait).max(rules.now)
        }
    }
}

fn go_online(replica: &mut Server, source: &Server, is_full: bool, delay: Time, rules: &Rules) {
    let (branch, began) = (source.held.branch, rules.history.origin(source.held.branch).began);
    let position = match source.feed {
        _ if branch == replica.held.branch && !is_full => replica.held,
        Feed::Own if is_full => Position { branch, at: (rules.now - delay).max(began) },
        // The feed carries it from here to where its standby should be.
        Feed::Own => Position { branch, at: began },
        Feed::None | Feed::Copied { .. } => source.held,
    };
    replica.copy(position, is_full);
    let link = &mut replica.follower;
    (link.phase, link.session, link.delay) = (Phase::Online, link.session + 1, Some(delay));
}

/// Works out what each node is fed. A replica may follow a replica, so this goes down the chains.
pub(super) fn connect_feeds(servers: &mut [Server]) {
    for server in servers.iter_mut() {
        let is_fed = server.is_primary() && server.life == Life::Running;
        server.feed = if is_fed { Feed::Own } else { Feed::None };
    }
    let next_in_chain = |servers: &[Server], server: &Server| {
        let delay = server.follower.delay.filter(|_| server.feed == Feed::None)?;
        let source = &servers[usize::from(server.view.primary.0)];
        let feed = source.feed_onwards(delay);
        (feed != Feed::None && source.held.branch == server.held.branch).then_some(feed)
    };
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for index in 0..servers.len() {
            if let Some(feed) = next_in_chain(servers, &servers[index]) {
                (servers[index].feed, has_grown) = (feed, true);
            }
        }
    }
}
