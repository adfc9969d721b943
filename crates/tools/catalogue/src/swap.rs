//! Makes another node the first, and so the primary, in the lists that have a value for each node.

use failsim_cluster::keys;
use failsim_core::{Document, Family, Id, Key, Node, ScenarioError, Set};
use serde::Serialize;
use toml::{Table, Value};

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
    lists.put(keys::MAX_LAG, guard.max_lag.clone())?;
    if !present.plan().is_supervised {
        return Ok(());
    }
    // Each node takes its watcher along.
    let hosts = present.document.get(keys::WATCHER_HOSTS.path()).unwrap_or_default();
    lists.put(keys::WATCHER_HOSTS, hosts)?;
    let options: Table = present.document.get(Family::Elector.key()).unwrap_or_default();
    options.into_iter().try_for_each(|(name, value)| match value {
        Value::Array(values) => lists.set(&format!("{}.{name}", Family::Elector), values),
        _ => Ok(()),
    })
}

struct Swap<'a> {
    document: &'a mut Document,
    node: Node,
    is_wanted: &'a dyn Fn(&str) -> bool,
}

impl Swap<'_> {
    /// As [`Swap::put`], for a key that only a strategy knows.
    fn set(&mut self, key: &str, mut values: Vec<Value>) -> Result<(), ScenarioError> {
        if !(self.is_wanted)(key) || values.len() <= self.node.index() {
            return Ok(());
        }
        values.swap(0, self.node.index());
        self.document.set(key, &Value::Array(values).to_string(), &format!("--set {key}"))
    }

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
