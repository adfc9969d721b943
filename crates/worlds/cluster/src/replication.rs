//! Moves replicas on: connecting, catching up, and then receiving the stream of writes.

use failsim_core::{Life, Network, Path, Resync, Rng, Standby, Time};

use crate::database::{CatchUp, Divergence};
use crate::history::{History, Position};
use crate::inflow::Feed;
use crate::link::{FullCopy, Phase};
use crate::node::NodeState;
use crate::plan::ClusterPlan;
use crate::stream::Flow;

/// What replication needs besides the two nodes.
pub(crate) struct Conditions<'a> {
    pub(crate) now: Time,
    pub(crate) network: &'a Network,
    pub(crate) history: &'a History,
    pub(crate) resync: Resync,
    pub(crate) plan: &'a ClusterPlan,
    /// Whether a replica holds its data in memory, and so has to load it.
    pub(crate) is_in_memory: bool,
}

impl<'a> Conditions<'a> {
    pub(crate) fn new(
        now: Time,
        network: &'a Network,
        history: &'a History,
        plan: &'a ClusterPlan,
        standby: &dyn Standby,
    ) -> Self {
        let (resync, is_in_memory) = (standby.resync(), standby.in_memory());
        Conditions { now, network, history, resync, plan, is_in_memory }
    }

    /// How fast the stream of writes was growing at a position.
    pub(crate) fn bytes_per_second(&self, position: Position) -> f64 {
        self.history.writes_per_second(position) * self.plan.write_size as f64
    }

    /// How long `node` takes to load what it holds.
    pub(crate) fn load_time(&self, node: &NodeState, rng: &mut Rng) -> Time {
        let loads = (self.is_in_memory || node.is_primary()) && self.history.has_data(node.held);
        let time = if loads { self.plan.load_time.draw(rng) } else { Time::ZERO };
        let clean = self.plan.database.rules.clean_start_time().filter(|_| node.stopped_cleanly);
        clean.map_or(time, |clean| clean.min(time))
    }
}

/// Of the copies that the source of `replica` is making or about to make for others, the last to start.
pub(crate) fn last_copy(replica: &NodeState, nodes: &[NodeState]) -> Option<FullCopy> {
    let copies = nodes.iter().filter_map(|node| match node.link.phase {
        Phase::Copying(copy)
            if node.view.primary == replica.view.primary && node.id != replica.id =>
        {
            Some(copy)
        }
        _ => None,
    });
    copies.max_by_key(|copy| copy.starts)
}

/// Moves a replica's link on to the present. `rng` decides how long a load takes.
pub(crate) fn follow(
    replica: &mut NodeState,
    (source, last_copy): (&NodeState, Option<FullCopy>),
    conditions: &Conditions,
    rng: &mut Rng,
) {
    let Conditions { now, network, plan, .. } = *conditions;
    let path = if source.is_hidden {
        Path::Silent
    } else {
        network.path(replica.id.into(), source.id.into())
    };
    if replica.life != Life::Running {
        let is_paused = replica.life == Life::Paused;
        if let (Some(at), Path::Silent, true) = (replica.link.paused_at, path, is_paused) {
            // What the source's kernel has yet to send is out of reach.
            replica.drop_unread(at + plan.receive_time);
        }
        let is_receiving = is_paused && matches!(path, Path::Open { .. });
        return replica.link.buffer(is_receiving, now, plan.buffer_time);
    }
    if replica.link.paused_at.take().is_some_and(|at| now - at > replica.link.timeout) {
        // The primary gave up on it meanwhile.
        replica.link.repoint(now);
    }
    if replica.load_ends.is_some() {
        replica.link.due = Time::NEVER;
        return;
    }
    if replica.link.phase == Phase::Loading {
        replica.link.go_online();
    }
    let is_fenced = source.view.epoch < replica.seal;
    let is_serving = !is_fenced
        && !replica.settings.refused_by.contains(source.id)
        && source.life.is_alive()
        && match source.is_primary() {
            true => !source.is_loading(),
            false if plan.database.rules.cascades_without_source() => {
                !source.is_loading() && conditions.history.has_data(source.held)
            }
            false => source.link.is_online(),
        };
    let has_diverged = replica.link.has_diverged
        && conditions.history.divergence(replica.held, source.held, 0) == Divergence::Diverged;
    let link = &mut replica.link;
    (link.delay, link.due) = (None, Time::NEVER);
    if is_fenced && link.phase != Phase::Waiting {
        link.repoint(now);
        (link.phase, replica.feed) = (Phase::Waiting, Feed::None);
    }
    if link.phase == Phase::Waiting {
        // An attempt that is bound to fail is not played.
        let is_futile = !is_serving || link.has_diverged && has_diverged;
        let next_try = match is_futile {
            true => Time::NEVER,
            false => plan.database.rules.next_attempt(now, link.failed_at, &replica.timers),
        };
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
            follow(replica, (source, last_copy), conditions, rng);
        }
        (Flow::Stalled, _) => link.hold_copy(now),
        (Flow::Refused, _) => link.turn_away(now),
        (Flow::Open { .. }, Phase::Connecting) if !is_serving => link.turn_away(now),
        (Flow::Open { back, .. }, _) => {
            if link.phase == Phase::Connecting {
                catch_up(replica, (source, last_copy), back, conditions);
            }
            carry_copy(replica, source, conditions, rng);
            if replica.link.is_online() {
                replica.link.delay = Some(back);
            }
        }
    }
}

/// Asks the database whether a replica that has just connected can resume, or needs a full copy.
fn catch_up(
    replica: &mut NodeState,
    (source, last_copy): (&NodeState, Option<FullCopy>),
    delay: Time,
    conditions: &Conditions,
) {
    let Conditions { now, history, resync, plan, .. } = conditions;
    let divergence = match history.divergence(replica.held, source.held, plan.write_size) {
        Divergence::Behind { .. } | Divergence::Diverged if !replica.knows_history => {
            Divergence::Unknown
        }
        other => other,
    };
    match plan.database.rules.catch_up(*now, divergence, resync, &source.timers) {
        CatchUp::Resume => {
            // From here on its feed moves it forward, as far as the standby allows.
            let position = match source.feed {
                _ if source.held.branch == replica.held.branch => replica.held,
                Feed::Own => {
                    Position { at: history.origin(source.held.branch).began, ..source.held }
                }
                Feed::None | Feed::Copied(_) => source.held,
            };
            replica.copy(position, false);
            replica.link.go_online();
        }
        CatchUp::Refuse => {
            replica.link.turn_away(*now);
            replica.link.has_diverged = true;
        }
        CatchUp::Copy { starts } => {
            let before = last_copy.filter(|_| plan.database.rules.copies_in_turn());
            let starts = before.map_or(starts, |copy| copy.next_start(starts, *now));
            let takes = if history.has_data(source.held) { plan.copy_time } else { Time::ZERO };
            replica.link.phase = Phase::Copying(FullCopy::new(starts, takes + delay));
        }
    }
}

/// Moves a full copy on, if one is under way. Once it is whole, it replaces the replica's data.
fn carry_copy(replica: &mut NodeState, source: &NodeState, conditions: &Conditions, rng: &mut Rng) {
    let Conditions { now, network, plan, .. } = *conditions;
    let Phase::Copying(copy) = &mut replica.link.phase else { return };
    let full_speed = plan.settings.cluster.sync_speed.0 as f64;
    let link = network.lossy_link(source.id.into(), replica.id.into());
    let done = copy.go_on(link.map_or(1.0, |link| (link.throughput() / full_speed).min(1.0)), now);
    if done > now {
        replica.link.due = done;
        return;
    }
    let position = Position { at: copy.starts.min(source.held.at), ..source.held };
    replica.copy(position, true);
    replica.load(now, conditions.load_time(replica, rng));
    match replica.load_ends {
        Some(_) => replica.link.phase = Phase::Loading,
        None => replica.link.go_online(),
    }
}
