//! Whether the files that were given show every process, or are only samples of them.

use failsim_cluster::ClusterSettings;

use crate::node::NodeConfig;
use crate::security::listener::have_own_ports;
use crate::sentinel_file::Monitor;
use crate::sourced::Address;

/// The fewest Sentinels that survive the loss of one.
pub const FEWEST_SENTINELS: usize = 3;

/// How many nodes are assumed where no file lists any.
pub(crate) fn usual_nodes() -> usize {
    ClusterSettings::default().replicas + 1
}

/// A count is known if a Sentinel has listed those processes, if there are as many files as a usual
/// deployment has processes, or if each file has a port of its own.
#[derive(Clone, Copy)]
pub(crate) struct Completeness {
    pub(crate) has_all_sentinels: bool,
    pub(crate) has_all_nodes: bool,
}

impl Completeness {
    pub(crate) fn of(
        monitors: &[Monitor],
        nodes: &[NodeConfig],
        primary: Option<&Address>,
    ) -> Self {
        let sentinels = || monitors.iter().map(|monitor| &monitor.sentinel);
        let is_one_file_per_node = have_own_ports(nodes.iter().map(|node| &node.security.listener));
        // On one machine, no two processes can share a file with its port.
        let is_one_file_per_sentinel = have_own_ports(sentinels().map(|it| &it.security.listener))
            || is_one_file_per_node && primary.is_some_and(Address::is_local);
        let make_a_quorum = sentinels().all(|it| it.quorum.value as usize <= monitors.len());
        // A Sentinel that has found the replicas would have found any peers too.
        let has_run = |it: &Monitor| it.sentinel.id.is_some() && !it.replicas.is_empty();
        Completeness {
            has_all_sentinels: monitors.iter().any(|monitor| !monitor.peers.is_empty())
                || monitors.len() >= FEWEST_SENTINELS
                || !monitors.is_empty()
                    && (monitors.iter().all(has_run) || is_one_file_per_sentinel && make_a_quorum),
            has_all_nodes: monitors.iter().any(|monitor| !monitor.replicas.is_empty())
                || nodes.len() >= usual_nodes()
                || is_one_file_per_node,
        }
    }
}
