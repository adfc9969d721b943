//! Makes another node the first, and so the primary, in the lists that have a value for each node.

use failsim_cluster::keys;
use failsim_core::{Document, Id, Key, Node, ScenarioError, Set};
use serde::Serialize;

use crate::base::BaseScenario;

/// Gives `document` the lists of `present`, with `node` and the first node in each other's places.
/// It changes only the keys that `is_wanted` picks.
pub(crate) fn swap_nodes(
    document: &mut Document,
    present: &BaseScenario,
    node: Node,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<(), ScenarioError> {
    let (settings, layout) = (&present.plan().settings, present.scenario.layout());
    let (cluster, guard) = (&settings.cluster, &settings.write_guard);
    let hosts = Set::<Node>::first(layout.census().nodes)
        .iter()
        .map(|node| layout.host(node.into()).to_owned());
    let mut lists = Swap { document, node, is_wanted };
    lists.put(keys::PRIORITIES, cluster.priorities.clone().unwrap_or_default())?;
    lists.put(keys::PERSISTENCE, cluster.persistence.clone())?;
    lists.put(keys::CAN_FOLLOW, cluster.can_follow.clone())?;
    lists.put(keys::NODE_HOSTS, hosts.collect())?;
    lists.put(keys::MIN_REPLICAS, guard.min_replicas.clone())?;
    lists.put(keys::MAX_LAG, guard.max_lag.clone())
}

struct Swap<'a> {
    document: &'a mut Document,
    node: Node,
    is_wanted: &'a dyn Fn(&str) -> bool,
}

impl Swap<'_> {
    /// A shorter list has one value for all nodes, and stays as it is.
    fn put<T: Serialize>(
        &mut self,
        key: Key<Vec<T>>,
        mut values: Vec<T>,
    ) -> Result<(), ScenarioError> {
        if !(self.is_wanted)(key.path()) || values.len() <= self.node.index() {
            return Ok(());
        }
        values.swap(0, self.node.index());
        let origin = format!("--set {}", key.path());
        self.document.put(key, values, &origin)
    }
}
