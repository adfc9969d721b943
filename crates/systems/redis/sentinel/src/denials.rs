//! What other processes refuse this Sentinel: for a missing right or password, a renamed command, or
//! an address that leads nowhere.

use failsim_core::{Node, Problem, Process, Set, Setup, Watcher, watcher_or_node_named};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a Sentinel needs of another process.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    /// To learn that it exists.
    Discovery,
    /// A node's answer to `PING`.
    Ping,
    /// A node's answer to `INFO`.
    Info,
    /// The hellos that pass through a node.
    Subscribe,
    /// That it takes this Sentinel's hellos.
    Publish,
    /// That a node changes its role when told to.
    Reconfigure,
    /// A peer's verdict and vote.
    Vote,
}

const REQUESTS: usize = Request::Vote as usize + 1;

/// What one process refuses to some Sentinels.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Denial {
    /// The node or watcher that refuses.
    pub by: String,
    /// The watchers that it refuses.
    pub to: Vec<String>,
    /// What it refuses them.
    pub requests: Vec<Request>,
}

/// The processes that refuse one Sentinel each request.
#[derive(Clone, Copy, Default)]
pub(crate) struct Denied([(Set<Node>, Set<Watcher>); REQUESTS]);

impl Denied {
    /// What each watcher is denied.
    pub(crate) fn of_all(denials: &[Denial], setup: &Setup) -> Result<Vec<Denied>, Problem> {
        let mut all = vec![Denied::default(); setup.watchers];
        for (index, Denial { by, to, requests }) in denials.iter().enumerate() {
            let find = |name, nodes, key| {
                let found = watcher_or_node_named(name, setup.watchers, nodes);
                found.map_err(|problem| problem.under(key).under(index).under("denied"))
            };
            let by = find(by, setup.nodes, "by")?;
            for name in to {
                if let Process::Watcher(watcher) = find(name, 0, "to")? {
                    requests.iter().for_each(|&request| all[watcher].add(request, by));
                }
            }
        }
        Ok(all)
    }

    pub(crate) fn add(&mut self, request: Request, by: Process) {
        let (nodes, peers) = &mut self.0[request as usize];
        match by {
            Process::Node(node) => nodes.insert(node),
            Process::Watcher(peer) => peers.insert(peer),
            Process::Store(_) | Process::Client(_) => {}
        }
    }

    #[inline]
    pub(crate) fn nodes(&self, request: Request) -> Set<Node> {
        self.0[request as usize].0
    }

    #[inline]
    pub(crate) fn peers(&self, request: Request) -> Set<Watcher> {
        self.0[request as usize].1
    }

    /// The nodes that it cannot watch as usual, and whose state therefore never looks settled.
    pub(crate) fn obscured_nodes(&self) -> Set<Node> {
        [Request::Ping, Request::Info, Request::Subscribe, Request::Publish]
            .into_iter()
            .fold(Set::EMPTY, |all, request| all | self.nodes(request))
    }
}
