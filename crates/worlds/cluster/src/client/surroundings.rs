//! The cluster as one client meets it at one instant.

use failsim_core::{Client, Node, Path, Process, SimState, Time, View};

use crate::node::NodeState;
use crate::refusal::Refusal;
use crate::stream::{Flow, Stream};

pub(super) struct Surroundings<'a> {
    pub(super) me: Client,
    pub(super) now: Time,
    pub(super) nodes: &'a [NodeState],
    /// Whether each node has a watcher that speaks for it.
    pub(super) is_supervised: bool,
    pub(super) sim: &'a SimState,
}

impl Surroundings<'_> {
    pub(super) fn node(&self, node: Node) -> &NodeState {
        &self.nodes[usize::from(node.0)]
    }

    /// The view of a client that has turned to `node` without asking a watcher.
    pub(super) fn view_of(&self, node: Node) -> View {
        View { primary: node, ..self.node(node).view }
    }

    pub(super) fn path(&self, to: impl Into<Process>) -> Path {
        self.sim.network.path(self.me.into(), to.into())
    }

    /// The same for writes, which a node may hold while it answers all else.
    pub(super) fn write_path(&self, to: Node) -> Path {
        self.sim.network.write_path(self.me.into(), to)
    }

    /// The time that a question to this process takes, if it answers.
    pub(super) fn round_trip(&self, to: impl Into<Process>) -> Option<Time> {
        match self.path(to) {
            Path::Open { there, back } => Some(there + back),
            _ => None,
        }
    }

    /// Follows the client's connection to `node`.
    pub(super) fn poll(&self, stream: &mut Stream, node: Node, path: Path) -> Flow {
        let session = self.node(node).client_session;
        stream.hear_closing(path, session);
        stream.poll(self.now, path, session, self.sim.network.wheel)
    }

    /// What becomes of a write that reaches `node`.
    pub(super) fn write(
        &self,
        node: Node,
        round_trip: Time,
        timeout: Time,
    ) -> Result<Time, Refusal> {
        let node = self.node(node);
        let latency = round_trip + node.commit_wait.unwrap_or_default();
        node.refusal().or((latency > timeout).then_some(Refusal::TooSlow)).map_or(Ok(latency), Err)
    }
}
