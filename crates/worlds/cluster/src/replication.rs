//! Moves replicas on: connecting, catching up, and then receiving the stream of writes.

use failsim_core::{Life, Network, Path, Resync, Time};

use crate::database::{CatchUp, Divergence};
use crate::history::{History, Position};
use crate::link::Phase;
use crate::node::{Feed, NodeState};
use crate::plan::ClusterPlan;
use crate::stream::Flow;

/// What replication needs besides the two nodes.
pub(crate) struct Conditions<'a> {
    pub(crate) now: Time,
    pub(crate) network: &'a Network,
    pub(crate) history: &'a History,
    pub(crate) resync: Resync,
    pub(crate) plan: &'a ClusterPlan,
}

/// Moves a replica's link on to the present.
pub(crate) fn follow(replica: &mut NodeState, source: &NodeState, conditions: &Conditions) {
    let now = conditions.now;
    let path = conditions.network.path(replica.id.into(), source.id.into());
    if replica.life != Life::Running {
        let is_receiving = replica.life == Life::Paused && matches!(path, Path::Open { .. });
        return replica.link.buffer(is_receiving, now, conditions.plan.buffer_time);
    }
    if replica.link.paused_at.take().is_some_and(|at| now - at > replica.link.timeout) {
        // The primary gave up on it meanwhile.
        replica.link.repoint(now);
    }
    let is_fenced = source.view.epoch < replica.seal;
    let is_serving = !is_fenced
        && !replica.settings.refused_by.contains(source.id)
        && source.life.is_alive()
        && if source.is_primary() { source.loading.is_none() } else { source.link.is_online() };
    let link = &mut replica.link;
    (link.delay, link.due) = (None, Time::NEVER);
    if is_fenced && link.phase != Phase::Waiting {
        link.repoint(now);
        link.phase = Phase::Waiting;
    }
    if link.phase == Phase::Waiting {
        let next_try = if is_serving { replica.timers.cron.next(now) } else { Time::NEVER };
        if next_try > now {
            link.due = next_try;
            return;
        }
        link.repoint(now);
    }
    let flow = link.stream.poll(now, path, source.replica_session, conditions.network.wheel);
    link.due = link.stream.due;
    match (flow, link.phase) {
        (Flow::Broken, _) => {
            link.repoint(now);
            follow(replica, source, conditions);
        }
        (Flow::Stalled, _) => link.hold_copy(now),
        (Flow::Refused, _) => link.phase = Phase::Waiting,
        (Flow::Open { .. }, Phase::Connecting) if !is_serving => link.phase = Phase::Waiting,
        (Flow::Open { back, .. }, Phase::Connecting) => catch_up(replica, source, back, conditions),
        (Flow::Open { back, .. }, _) => stream(replica, source, back, conditions),
    }
}

/// Asks the database whether a replica that has just connected can resume, or needs a full copy.
fn catch_up(replica: &mut NodeState, source: &NodeState, delay: Time, conditions: &Conditions) {
    let Conditions { now, history, resync, plan, .. } = conditions;
    let divergence = match history.divergence(replica.held, source.held, plan.write_size) {
        Divergence::Behind { .. } | Divergence::Diverged if !replica.knows_history => {
            Divergence::Unknown
        }
        other => other,
    };
    match plan.database.rules.catch_up(*now, divergence, resync, &source.timers) {
        CatchUp::Resume => go_online(replica, source, false, delay, conditions),
        CatchUp::Copy { starts } => {
            replica.link.phase = Phase::Copying(starts + plan.copy_time + delay);
            stream(replica, source, delay, conditions);
        }
    }
}

/// Carries a full copy, or the stream of writes once that is done.
fn stream(replica: &mut NodeState, source: &NodeState, delay: Time, conditions: &Conditions) {
    let link = &mut replica.link;
    if let Phase::Held(left) = link.phase {
        link.phase = Phase::Copying(conditions.now + left);
    }
    match link.phase {
        Phase::Copying(done) if done > conditions.now => link.due = done,
        Phase::Copying(_) => go_online(replica, source, true, delay, conditions),
        _ => link.delay = Some(delay),
    }
}

fn go_online(
    replica: &mut NodeState,
    source: &NodeState,
    is_full: bool,
    delay: Time,
    conditions: &Conditions,
) {
    let (branch, began) = (source.held.branch, conditions.history.origin(source.held.branch).began);
    let position = match source.feed {
        _ if branch == replica.held.branch && !is_full => replica.held,
        Feed::Own if is_full => Position { branch, at: (conditions.now - delay).max(began) },
        // From here on its feed moves it forward, as far as the standby allows.
        Feed::Own => Position { branch, at: began },
        Feed::None | Feed::Copied { .. } => source.held,
    };
    replica.copy(position, is_full);
    let link = &mut replica.link;
    (link.phase, link.session, link.delay) = (Phase::Online, link.session + 1, Some(delay));
}

/// Works out where each node's new writes come from. A replica may follow a replica, so this goes down the chains.
pub(crate) fn connect_feeds(nodes: &mut [NodeState]) {
    for node in nodes.iter_mut() {
        let is_fed = node.is_primary() && node.life == Life::Running;
        node.feed = if is_fed { Feed::Own } else { Feed::None };
    }
    let next_in_chain = |nodes: &[NodeState], node: &NodeState| {
        let delay = node.link.delay.filter(|_| node.feed == Feed::None)?;
        let source = &nodes[usize::from(node.view.primary.0)];
        let feed = source.feed_onwards(delay);
        (feed != Feed::None && source.held.branch == node.held.branch).then_some(feed)
    };
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for index in 0..nodes.len() {
            if let Some(feed) = next_in_chain(nodes, &nodes[index]) {
                (nodes[index].feed, has_grown) = (feed, true);
            }
        }
    }
}
