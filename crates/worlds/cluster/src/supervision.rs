//! What the world keeps of watchers that supervise their nodes: their watchdogs and their shutdowns.

use failsim_core::{Event, Life, Node, Set, SimState, Time, Watchdog};

use crate::node::NodeState;
use crate::stream::Stream;

/// Empty unless the elector supervises.
#[derive(Default)]
pub(crate) struct SupervisionState {
    nodes: Vec<Supervised>,
}

#[derive(Clone, Copy)]
pub(crate) struct Supervised {
    /// When its host's watchdog fires, and how long the host is then away. Like the loop that sets
    /// it, it goes by the watchers' time.
    watchdog: Option<(Time, Time)>,
    /// If its watcher has been told to stop, when that is killed.
    pub(crate) watcher_killed_at: Option<Time>,
    /// Whether its watcher, and no fault, ordered its last stop.
    pub(crate) was_stopped: bool,
    /// Whether a fault has ended it as a primary, and it has not been one since.
    pub(crate) has_failed: bool,
    /// While it shuts down, a replica that has turned away behind a cut, and the stream to that.
    pub(crate) leaver: Option<(Node, Stream)>,
    /// What its watcher was last told of: whether it is alive, loading, and in step.
    told: (Life, bool, bool),
}

impl SupervisionState {
    pub(crate) fn start(&mut self, nodes: &[NodeState]) {
        let fresh = |node| Supervised {
            watchdog: None,
            watcher_killed_at: None,
            was_stopped: false,
            has_failed: false,
            leaver: None,
            told: outline(node),
        };
        self.nodes = nodes.iter().map(fresh).collect();
    }

    pub(crate) fn of(&mut self, node: Node) -> &mut Supervised {
        &mut self.nodes[node]
    }

    pub(crate) fn set_watchdog(&mut self, node: Node, watchdog: Option<Watchdog>, sim: &SimState) {
        let fires =
            |timeout| sim.clock.now() + sim.host_clocks.true_length(node.watcher(), timeout);
        self.nodes[node].watchdog = watchdog.map(|it| (fires(it.timeout), it.reboot_time));
    }

    pub(crate) fn watchdog_due(&self) -> Time {
        self.nodes
            .iter()
            .filter_map(|node| node.watchdog)
            .fold(Time::NEVER, |due, (at, _)| due.min(at))
    }

    /// A node whose host is reset now, and how long that is away.
    pub(crate) fn fire_watchdog(&mut self, sim: &mut SimState) -> Option<(Node, Time)> {
        let (node, reboot_time) = Set::first(self.nodes.len()).iter().find_map(|node: Node| {
            Some((node, self.nodes[node].watchdog.take_if(|(at, _)| *at <= sim.clock.now())?.1))
        })?;
        sim.record(|| Event::Supervised { node, words: "has its host reset by the watchdog" });
        Some((node, reboot_time))
    }

    /// Takes in what has become of the nodes, and tells their watchers. Returns the nodes whose
    /// watchers were stopping and are gone, and when the next is killed.
    pub(crate) fn update(&mut self, nodes: &[NodeState], sim: &mut SimState) -> (Set<Node>, Time) {
        let (now, mut gone, mut due) = (sim.clock.elapsed(), Set::EMPTY, Time::NEVER);
        for (own, node) in self.nodes.iter_mut().zip(nodes) {
            let watcher = sim.network.life(node.id.watcher());
            if watcher == Life::Off && node.life == Life::Off {
                own.watchdog = None;
            }
            if node.is_primary() && !node.is_loading() {
                own.has_failed = !node.life.is_alive() && !own.was_stopped;
            }
            let is_over = |killed_at: &mut Time| *killed_at <= now || !watcher.is_alive();
            gone.set(node.id, own.watcher_killed_at.take_if(is_over).is_some());
            due = due.min(own.watcher_killed_at.unwrap_or(Time::NEVER));
            if std::mem::replace(&mut own.told, outline(node)) != own.told {
                sim.nudge(node.id);
            }
        }
        (gone, due)
    }
}

fn outline(node: &NodeState) -> (Life, bool, bool) {
    (node.life, node.is_loading(), node.link.is_online())
}
