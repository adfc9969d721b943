//! Tells a full trace what nodes and clients do. They have no events, so their states are compared.

use failsim_core::{Activity, Client, Event, Life, Node, Path, Process, Set, SimState, Time};

use crate::client::ClientState;
use crate::node::NodeState;
use crate::orders::Shutdown;
use crate::refusal::Refusal;

/// The states that the trace knows of.
#[derive(Default)]
pub(crate) struct Narrator {
    lives: Vec<(Process, Life)>,
    nodes: Vec<SeenNode>,
    clients: Vec<SeenClient>,
}

#[derive(Clone, Copy)]
struct SeenNode {
    refusal: Option<Refusal>,
    activity: Activity,
    session: u32,
    mode: Option<&'static str>,
}

#[derive(Clone, Copy)]
struct SeenClient {
    node: Node,
    refusal: Option<Refusal>,
    refused_since: Option<Time>,
}

impl SeenNode {
    fn of(state: &NodeState) -> SeenNode {
        let activity = state.activity();
        let is_running = state.life == Life::Running && activity != Activity::HoldingWrites;
        let refusal = if is_running { state.refusal() } else { Some(Refusal::Unreachable) };
        SeenNode { refusal, activity, session: state.link.session, mode: state.mode }
    }
}

impl Narrator {
    /// Starts from a healthy cluster.
    pub(crate) fn new(nodes: &[NodeState], sim: &SimState) -> Narrator {
        let census = sim.network.census();
        let node = |state: &NodeState| SeenNode {
            refusal: (!state.is_primary()).then_some(Refusal::Replica),
            activity: Activity::Serving,
            session: state.link.session,
            mode: None,
        };
        let client = SeenClient { node: Node::default(), refusal: None, refused_since: None };
        Narrator {
            lives: census.processes().map(|process| (process, Life::Running)).collect(),
            nodes: nodes.iter().map(node).collect(),
            clients: vec![client; census.clients],
        }
    }

    #[cold]
    pub(crate) fn record_changes(
        &mut self,
        nodes: &[NodeState],
        clients: &[ClientState],
        sim: &mut SimState,
    ) {
        for (process, seen) in &mut self.lives {
            let (process, life) = (*process, sim.network.life(*process));
            if life != std::mem::replace(seen, life) {
                sim.record(|| Event::Became { process, life });
            }
        }
        for (state, seen) in nodes.iter().zip(&mut self.nodes) {
            tell_of_node(state, std::mem::replace(seen, SeenNode::of(state)), sim);
        }
        for (client, state) in Set::<Client>::first(clients.len()).iter().zip(clients) {
            self.clients[client].record_changes(client, state, sim);
        }
    }

    pub(crate) fn finish(&self, sim: &mut SimState) {
        for (client, seen) in Set::<Client>::first(self.clients.len()).iter().zip(&self.clients) {
            if let Some(from) = seen.refused_since {
                sim.record(|| Event::Outage { client: Some(client), from, until: None });
            }
        }
    }
}

fn tell_of_node(state: &NodeState, before: SeenNode, sim: &mut SimState) {
    let (node, source, now) = (state.id, state.view.primary, SeenNode::of(state));
    let has_exited = state.shutdown.is_some_and(Shutdown::is_over) || !state.life.is_alive();
    if now.activity != before.activity && !has_exited {
        sim.record(|| Event::Busy { node, activity: now.activity });
    }
    if now.session != before.session && state.link.is_online() {
        sim.trace_exchange(source.into(), node.into(), "Data");
        sim.record(|| Event::Synced { node, source, is_full: state.was_copied_in_full });
    }
    if let Some(words) = now.mode.filter(|_| now.mode != before.mode) {
        sim.record(|| Event::Mode { node, words });
    }
    match now.refusal.map(Refusal::rule) {
        _ if now.refusal == before.refusal => {}
        None => sim.record(|| Event::Writable { node }),
        Some(None) if before.refusal.is_some() => {}
        Some(rule) => sim.record(|| Event::Unwritable { node, rule }),
    }
}

impl SeenClient {
    fn record_changes(&mut self, client: Client, state: &ClientState, sim: &mut SimState) {
        let (me, node, refusal) = (client.into(), state.view.primary, state.service.err());
        let before = *self;
        (self.node, self.refusal) = (node, refusal);
        if node != before.node {
            let informant = sim.network.running_watchers().iter().find(|&watcher| {
                let is_in_reach = matches!(sim.network.path(me, watcher.into()), Path::Open { .. });
                is_in_reach && sim.knowledge.view(watcher) == state.view
            });
            informant
                .into_iter()
                .for_each(|watcher| sim.trace_exchange(watcher.into(), me, "Address"));
            sim.record(|| Event::Turned { client, node });
        }
        let Some(refusal) = refusal else {
            if node != before.node || before.refusal.is_some() {
                sim.trace_exchange(me, node.into(), "Write");
                sim.trace_exchange(node.into(), me, "Acknowledgement");
                sim.record(|| Event::Served { client, node });
            }
            if let Some(from) = self.refused_since.take() {
                let until = Some(sim.clock.elapsed());
                sim.record(|| Event::Outage { client: Some(client), from, until });
            }
            return;
        };
        self.refused_since.get_or_insert(sim.clock.elapsed());
        // Connecting to another node is not worth a line.
        let is_connecting = refusal == Refusal::Unreachable && node != before.node;
        if Some(refusal) != before.refusal && !is_connecting {
            sim.record(|| Event::Refused { client, reason: refusal.reason() });
        }
    }
}
