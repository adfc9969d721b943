//! Sorts the processes by the master that they belong to.

use std::collections::{BTreeMap, BTreeSet};

use failsim_system::Note;

use crate::config::Config;
use crate::error::Error;
use crate::node::NodeConfig;
use crate::printable::printable;
use crate::sentinel_file::{self, Monitor};
use crate::sourced::Address;
use crate::version::Version;
use crate::{node_file, overlay};

/// The master's name in the stock sentinel.conf.
pub(crate) const STOCK_MASTER: &str = "mymaster";

/// What the processes say about one master, before they are matched to each other.
pub(crate) struct Master {
    pub(crate) name: String,
    pub(crate) has_other_masters: bool,
    /// Whether some Sentinel does not monitor this one.
    pub(crate) has_bystanders: bool,
    pub(crate) monitors: Vec<Monitor>,
    pub(crate) nodes: Vec<NodeConfig>,
    pub(crate) version: Option<Version>,
    pub(crate) notes: Vec<Note>,
}

/// A Sentinel's file, and its masters by name.
type Sentinel = (String, BTreeMap<String, Monitor>);

/// Every master that the Sentinels among `configs` monitor, or only the `chosen` one.
pub(crate) fn sort(
    mut configs: Vec<Config>,
    chosen: Option<&str>,
    mut notes: Vec<Note>,
) -> Result<Vec<Master>, Error> {
    configs.iter_mut().for_each(|config| notes.append(&mut config.notes));
    let version = configs.iter().find_map(|config| config.version);
    let (sentinels, nodes): (Vec<_>, Vec<_>) =
        configs.into_iter().partition(sentinel_file::is_sentinel);
    let read =
        |config: Config| Ok((config.file.clone(), sentinel_file::read(&config, &mut notes)?));
    let mut sentinels = sentinels.into_iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    let are_assigned = nodes.iter().all(|config| config.is_assigned);
    let nodes = overlay::merge(nodes, &mut notes);
    let nodes = nodes.iter().map(|config| node_file::read(config, &mut notes));
    let nodes = nodes.collect::<Result<Vec<_>, _>>()?;

    let owners_of = |node| match chosen.filter(|_| are_assigned) {
        Some(name) => BTreeSet::from([printable(name)]),
        None => owners(node, &sentinels),
    };
    let owners: Vec<_> = nodes.iter().map(owners_of).collect();
    let known = names(&sentinels);
    let has_other_masters = sentinels.iter().any(|(_, by_name)| by_name.len() > 1);
    let mut masters = Vec::new();
    for name in choose(&known, chosen)? {
        let (mut monitors, mut own_nodes, mut notes) = (Vec::new(), Vec::new(), notes.clone());
        for (file, by_name) in &mut sentinels {
            match by_name.remove(&name) {
                Some(mut monitor) => {
                    notes.append(&mut monitor.notes);
                    monitors.push(monitor);
                }
                None => notes.push(Note::general(format!("{file} does not monitor {name}"))),
            }
        }
        for (node, owners) in nodes.iter().zip(&owners) {
            if owners.is_empty() && known.len() > 1 {
                let file = node.file.as_deref().unwrap_or_default();
                notes.push(Note::general(format!(
                    "no address shows which master {file} belongs to, so it is taken for a node of {name}"
                )));
            }
            own_nodes.extend((owners.is_empty() || owners.contains(&name)).then(|| node.clone()));
        }
        let has_bystanders = monitors.len() < sentinels.len();
        let nodes = own_nodes;
        masters.push(Master {
            name,
            has_other_masters,
            has_bystanders,
            monitors,
            nodes,
            version,
            notes,
        });
    }
    Ok(masters)
}

fn names(sentinels: &[Sentinel]) -> BTreeSet<String> {
    sentinels.iter().flat_map(|(_, by_name)| by_name.keys()).cloned().collect()
}

/// The names that are asked for, of those that are `known`.
pub(crate) fn choose(known: &BTreeSet<String>, chosen: Option<&str>) -> Result<Vec<String>, Error> {
    match chosen.map(printable) {
        Some(name) if known.is_empty() || known.contains(&name) => Ok(vec![name]),
        Some(name) => Err(Error::NoSuchMaster { name, known: known.iter().cloned().collect() }),
        None if known.is_empty() => Ok(vec![STOCK_MASTER.into()]),
        None => Ok(known.iter().cloned().collect()),
    }
}

/// The masters that have this node, or the one that it follows, or else a node with its port.
fn owners(node: &NodeConfig, sentinels: &[Sentinel]) -> BTreeSet<String> {
    let with = |fits: &dyn Fn(&Address) -> bool| -> BTreeSet<_> {
        let all = sentinels.iter().flat_map(|(_, by_name)| by_name);
        all.filter(|(_, monitor)| monitor.nodes().any(fits)).map(|(name, _)| name.clone()).collect()
    };
    let own = [&node.address, &node.replica_of.value];
    let by_address = with(&|address| own.iter().any(|own| own.as_ref() == Some(address)));
    let port = &node.security.listener.plain_port;
    let by_port = with(&|address| port.line.is_some() && address.port == port.value);
    let is_port_telling = by_address.is_empty() && by_port.len() == 1;
    if is_port_telling { by_port } else { by_address }
}
