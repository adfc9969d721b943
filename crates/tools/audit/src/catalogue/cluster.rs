//! A cluster to strike, and the distinct ways in which one fault can strike it.

use failsim_core::{Document, ScenarioError, Time};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::faults::{Fault, Strike};

/// The keys that may hold a value for each node.
pub(crate) const PER_NODE: [&str; 5] = [
    "cluster.priorities",
    "cluster.persistence",
    "cluster.can_follow",
    "write_guard.min_replicas",
    "write_guard.max_lag",
];

/// A scenario without its faults, once for each distinct node that can be the primary.
#[derive(Clone)]
pub struct Cluster {
    /// Each primary's index among the nodes, with the scenario in which it is `node-1`. Never empty.
    pub primaries: Vec<(usize, Document)>,
    /// How long a killed process takes to come back.
    pub restart_time: Time,
}

/// One way in which a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// The index of the node that is the primary.
    pub primary: usize,
    /// The index of the watcher or node that is lost, in the scenario of that primary.
    pub victim: usize,
}

/// The values of a key that may have one for each process.
pub(crate) fn all<T: DeserializeOwned>(document: &Document, key: &str) -> Vec<T> {
    document.get(key).unwrap_or_default()
}

/// The greatest of them, or zero.
pub(crate) fn greatest<T: DeserializeOwned + Ord + Default>(document: &Document, key: &str) -> T {
    all(document, key).into_iter().max().unwrap_or_default()
}

impl Cluster {
    /// Keeps one of each set of primaries that differ in nothing but their names.
    pub(crate) fn distinct(mut primaries: Vec<(usize, Document)>, restart_time: Time) -> Cluster {
        let mut seen = Vec::new();
        primaries.retain(|(_, document)| is_new(&mut seen, primary_profile(document)));
        Cluster { primaries, restart_time }
    }

    /// The scenario with the first of its primaries.
    pub fn document(&self) -> &Document {
        &self.primaries[0].1
    }

    /// The same with some keys changed. Errors blame `flag`.
    ///
    /// # Errors
    /// If a key leads nowhere.
    pub fn with(&self, changes: &[(String, String)], flag: &str) -> Result<Cluster, ScenarioError> {
        let mut changed = self.clone();
        for (_, document) in &mut changed.primaries {
            for (key, value) in changes {
                document.set(key, value, &format!("{flag} {key}={value}"))?;
            }
        }
        Ok(changed)
    }

    pub(crate) fn watchers(&self) -> usize {
        self.document().get("cluster.watchers").unwrap_or(3)
    }

    pub(crate) fn replicas(&self) -> usize {
        self.document().get("cluster.replicas").unwrap_or(2)
    }

    pub(crate) fn write_rate(&self) -> f64 {
        self.document().get("clients.0.writes_per_second").unwrap_or(100.0)
    }

    /// The down-after at which a quorum of watchers suspects the primary.
    pub(crate) fn down_after(&self) -> Time {
        let mut all: Vec<Time> = all(self.document(), "detector.down_after");
        all.sort();
        let deciding =
            greatest::<usize>(self.document(), "elector.quorum").clamp(1, all.len().max(1));
        all.get(deciding - 1).copied().unwrap_or(Time::secs(1))
    }

    /// Each distinct way in which `fault` can strike, with its scenario.
    ///
    /// # Errors
    /// If the fault makes no valid scenario.
    pub fn cases(&self, fault: &Fault) -> Result<Vec<(Case, Document)>, ScenarioError> {
        let mut cases = Vec::new();
        for &(primary, ref document) in &self.primaries {
            let running = self.watchers() - greatest::<usize>(document, "cluster.watchers_down");
            let (mut victims, profile): (Vec<_>, fn(&Document, usize) -> String) =
                match fault.strike {
                    Strike::LoseWatcher => ((0..running.max(1)).collect(), watcher_profile),
                    Strike::LoseReplica => ((1..=self.replicas()).collect(), node_profile),
                    _ => (vec![0], |_, _| String::new()),
                };
            let mut seen = Vec::new();
            victims.retain(|&victim| is_new(&mut seen, profile(document, victim)));
            for victim in victims {
                cases.push((Case { primary, victim }, fault.staged(self, document, victim)?));
            }
        }
        Ok(cases)
    }
}

fn is_new(seen: &mut Vec<String>, profile: String) -> bool {
    let is_new = !seen.contains(&profile);
    seen.push(profile);
    is_new
}

/// Whatever sets one primary apart from another: its settings, and what falls with its host.
fn primary_profile(document: &Document) -> String {
    let beside = |key, count: usize, profile: fn(&Document, usize) -> String| {
        let host = |key: &str, index: usize| {
            document.get(&format!("{key}.{index}")).unwrap_or(format!("host-{}", index + 1))
        };
        let beside = (0..count).filter(|&index| host(key, index) == host("cluster.node_hosts", 0));
        let mut profiles: Vec<_> = beside.map(|index| profile(document, index)).collect();
        profiles.sort();
        profiles
    };
    let count = |key| greatest::<usize>(document, key);
    let running = count("cluster.watchers") - count("cluster.watchers_down");
    format!(
        "{:?}",
        (
            node_profile(document, 0),
            beside("cluster.node_hosts", count("cluster.replicas") + 1, node_profile),
            beside("cluster.watcher_hosts", running, watcher_profile),
            document.get::<Table>("standby"),
        )
    )
}

fn node_profile(document: &Document, node: usize) -> String {
    let values = PER_NODE.map(|key| document.get::<Value>(&format!("{key}.{node}")));
    format!("{values:?}{:?}", exceptions(document, &format!("node-{}", node + 1)))
}

fn watcher_profile(document: &Document, watcher: usize) -> String {
    let tables = ["detector", "elector"].map(|key| document.get::<Table>(key).unwrap_or_default());
    let values: Vec<_> = tables
        .iter()
        .flat_map(Table::values)
        .map(|value| value.get(watcher).filter(|own| !own.is_table()))
        .collect();
    format!("{values:?}{:?}", exceptions(document, &format!("watcher-{}", watcher + 1)))
}

/// What a process refuses to how many others, and what is refused to it by which kind of process.
fn exceptions(document: &Document, name: &str) -> Vec<String> {
    let entries = ["cluster.refusals", "elector.denied"]
        .into_iter()
        .flat_map(|key| all::<Table>(document, key));
    let part = |entry: Table| {
        let (by, refused) =
            (entry.get("by")?.as_str()?, entry.get("to").or(entry.get("replicas"))?.as_array()?);
        let kind = if by == "node-1" { by } else { by.split('-').next()? };
        match refused.contains(&name.into()) {
            true => Some(format!("{:?} by {kind}", entry.get("requests"))),
            false => {
                (by == name).then(|| format!("{:?} to {}", entry.get("requests"), refused.len()))
            }
        }
    };
    let mut parts: Vec<_> = entries.filter_map(part).collect();
    parts.sort();
    parts
}
