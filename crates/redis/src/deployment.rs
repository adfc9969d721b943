//! Puts the files of one deployment together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use crate::error::Error;
use crate::line::{Note, printable};
use crate::loader::{self, Config};
use crate::node::{Node, Persistence};
use crate::node_file::{self, NodeFile};
use crate::sentinel::Sentinel;
use crate::sentinel_file::{self, Monitor};
use crate::setting::{Address, Setting};
use crate::{placement, renames, roster, voters};

/// The most replicas, and the most Sentinels, that a scenario holds.
pub(crate) const MAX_MEMBERS: usize = 63;
pub(crate) const MAX_FILES: usize = 256;

/// The master's name in the stock sentinel.conf.
const STOCK_MASTER: &str = "mymaster";

/// One master's Sentinels and data nodes, with their effective settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployment {
    /// The master's name.
    pub master: String,
    /// The primary's address, from the Sentinel with the highest `config-epoch`.
    pub primary: Option<Setting<Address>>,
    /// Every voter, known or assumed, in the order of the scenario's watchers. Never empty.
    pub sentinels: Vec<Sentinel>,
    /// Every data node, known or assumed, the primary first. Never empty.
    pub nodes: Vec<Node>,
    /// What the files leave open.
    pub unknown: Unknown,
    /// What the files' owner should know, warnings first.
    pub notes: Vec<Note>,
}

/// The facts that no file states, and that are therefore assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// No Sentinel lists a peer.
    pub peers: bool,
    /// No Sentinel lists a replica.
    pub replicas: bool,
}

impl Deployment {
    /// Reads Sentinel and data node files, in any order, telling each one's kind from its content.
    ///
    /// `master` chooses among several monitored masters.
    pub fn read(paths: &[PathBuf], master: Option<&str>) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let (mut sentinel_files, mut node_files) = (Vec::new(), Vec::new());
        for mut config in load_distinct(paths, &mut notes)? {
            notes.append(&mut config.notes);
            if sentinel_file::is_sentinel(&config) {
                let monitors = sentinel_file::read(&config, &mut notes)?;
                sentinel_files.push((config.file, monitors));
            } else {
                node_files.push(node_file::read(&config, &mut notes)?);
            }
        }

        let master = choose_master(&sentinel_files, master)?;
        let mut monitors = Vec::new();
        for (file, mut by_name) in sentinel_files {
            match by_name.remove(&master) {
                Some(monitor) => monitors.push(monitor),
                None => notes.push(Note::general(format!("{file} does not monitor {master}"))),
            }
        }
        Self::assemble(master, &monitors, &node_files, notes)
    }

    /// Three Sentinels with a quorum of 2 and three data nodes, all with the defaults of Redis 7.
    pub fn stock() -> Self {
        Self::assemble(STOCK_MASTER.to_owned(), &[], &[], Vec::new())
            .expect("three Sentinels and three nodes are within the limits")
    }

    /// The longest time between snapshots, at a steady write rate, on the nodes that restart from
    /// one. `None` if there is no such node, or if no rule fires at that rate.
    pub fn snapshot_interval(&self, writes_per_second: f64) -> Option<Duration> {
        let nodes = self.nodes_with(Persistence::Snapshot);
        nodes.filter_map(|node| node.snapshot_interval(writes_per_second)).max()
    }

    /// Whether a renamed command keeps `sentinel` from promoting a replica that it would prefer.
    pub fn reconfiguration_fails(&self, sentinel: &Sentinel) -> bool {
        let replicas = || self.nodes.iter().skip(1).filter(|node| node.priority.value > 0);
        let best = replicas().map(|node| node.priority.value).min();
        // Without a data node's file there is nothing to hold the Sentinel's names against.
        self.nodes.iter().any(|node| node.file.is_some())
            && replicas()
                .filter(|node| Some(node.priority.value) == best)
                .any(|node| renames::voids_transaction(&sentinel.renames, &node.renames))
    }

    /// Whether `sentinel`, one of [`Self::sentinels`], carries the same `myid` as another.
    pub(crate) fn shares_id(&self, sentinel: &Sentinel) -> bool {
        self.sentinels.iter().filter(|other| other.has_id_of(sentinel)).count() > 1
    }

    /// Whether the files show that `sentinel` lacks the primary's password, or that no Sentinel has
    /// any replica's.
    pub(crate) fn is_locked_out(&self, sentinel: &Sentinel) -> bool {
        let (primary, replicas) = (&self.nodes[0], &self.nodes[1..]);
        let refuses_all =
            |node: &Node| self.sentinels.iter().all(|any| node.refuses(&any.credentials));
        self.sentinels.iter().any(|any| any.file.is_some())
            && (primary.refuses(&sentinel.credentials)
                || !replicas.is_empty() && replicas.iter().all(refuses_all))
    }

    /// Whether the primary accepts `node` as a replica or, if that is the primary, any other node
    /// would. One whose file was not given is taken to be set up right.
    pub fn can_follow(&self, node: &Node) -> bool {
        let is_primary = std::ptr::eq(node, &self.nodes[0]);
        let sources = if is_primary { &self.nodes[1..] } else { &self.nodes[..1] };
        node.file.is_none()
            || sources.is_empty()
            || sources.iter().any(|source| !source.refuses(&node.credentials))
    }

    /// Drops the last Sentinels, or adds some like the first, each on a host with no other.
    pub fn resize_sentinels(&mut self, count: usize) {
        self.sentinels.truncate(count.max(1));
        while self.sentinels.len() < count {
            let host = free_host(self.sentinels.iter().map(|sentinel| sentinel.host));
            self.sentinels.push(Sentinel { host, ..self.sentinels[0].lookalike() });
        }
    }

    /// Drops the last replicas, or adds some like the last node, each on a host with no other.
    pub fn resize_replicas(&mut self, count: usize) {
        self.nodes.truncate(count + 1);
        while let Some(last) = self.nodes.last().filter(|_| self.nodes.len() <= count) {
            let host = free_host(self.nodes.iter().map(|node| node.host));
            self.nodes.push(Node { host, file: None, address: None, ..last.clone() });
        }
    }

    pub(crate) fn nodes_with(&self, persistence: Persistence) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.persistence().value == persistence)
    }

    fn assemble(
        master: String,
        monitors: &[Monitor],
        node_files: &[NodeFile],
        mut notes: Vec<Note>,
    ) -> Result<Self, Error> {
        notes.extend(monitors.iter().flat_map(|monitor| monitor.notes.clone()));
        // Reversed, so that the first file wins a tie.
        let newest = monitors.iter().rev().max_by_key(|m| m.sentinel.config_epoch.value);
        let primary = newest.and_then(|monitor| monitor.sentinel.primary.clone());
        let address = primary.as_ref().map(|primary| &primary.value);

        let mut sentinels = voters::gather(monitors)?;
        let mut nodes = roster::gather(address, monitors, node_files, &mut notes)?;
        placement::place(&mut nodes, &mut sentinels);
        let unknown = Unknown {
            peers: monitors.iter().all(|monitor| monitor.peers.is_empty()),
            replicas: monitors.iter().all(|monitor| monitor.replicas.is_empty()),
        };

        let mut deployment = Self { master, primary, sentinels, nodes, unknown, notes };
        deployment.note_assumptions(monitors, node_files);
        deployment.notes.sort_by_key(|note| note.severity);
        Ok(deployment)
    }

    fn note_assumptions(&mut self, monitors: &[Monitor], node_files: &[NodeFile]) {
        let lacks_password = self.nodes.iter().any(|node| !self.can_follow(node));
        let mut note = |message: String| self.notes.push(Note::general(message));
        if lacks_password && node_files.len() < self.nodes.len() {
            note("the nodes with no file here are assumed to have masterauth; if they share a file that lacks it, they hold no data".into());
        }
        let (sentinels, nodes) = (self.sentinels.len(), self.nodes.len());
        match monitors.first().map(|first| &first.sentinel.file) {
            Some(Some(file)) if monitors.len() < sentinels => note(format!(
                "{} of {sentinels} Sentinels have no file here, and are assumed to be set like {file}",
                sentinels - monitors.len()
            )),
            None => {
                note("no Sentinel file was given, so stock Sentinel settings are assumed".into())
            }
            _ => {}
        }
        match node_files.first().map(|first| &first.node.file) {
            Some(Some(file)) if node_files.len() < nodes => note(format!(
                "{} of {nodes} data nodes have no file here, and are assumed to be set like {file}",
                nodes - node_files.len()
            )),
            None => note("no data node's file was given, so Redis 7 defaults are assumed".into()),
            _ => {}
        }
        let mut unlisted = |what: &str, assumed: String| {
            note(format!(
                "no {what} are listed, so the topology is unknown, not empty: {assumed} are \
                 assumed. A running Sentinel's file lists them"
            ));
        };
        if self.unknown.peers && !monitors.is_empty() {
            unlisted("peers", format!("{sentinels} Sentinels"));
        }
        if self.unknown.replicas && !monitors.is_empty() {
            unlisted("replicas", format!("{} replicas", nodes - 1));
        }
    }
}

fn free_host(taken: impl Iterator<Item = usize> + Clone) -> usize {
    (1..).find(|&host| taken.clone().all(|other| other != host)).unwrap_or_default()
}

/// Loads the files, leaving out any that a shell wildcard has named twice over.
fn load_distinct(paths: &[PathBuf], notes: &mut Vec<Note>) -> Result<Vec<Config>, Error> {
    if paths.len() > MAX_FILES {
        return Err(Error::TooManyFiles);
    }
    let configs: Vec<_> = paths.iter().map(|path| loader::load(path)).collect::<Result<_, _>>()?;
    let mut seen: BTreeSet<_> = configs.iter().flat_map(|config| config.included.clone()).collect();
    let mut distinct = Vec::new();
    for (path, config) in paths.iter().zip(configs) {
        if seen.insert(loader::identity(path)) {
            distinct.push(config);
        } else {
            let file = config.file;
            notes.push(Note::general(format!("{file} is given twice or included; it counts once")));
        }
    }
    Ok(distinct)
}

fn choose_master(
    files: &[(String, BTreeMap<String, Monitor>)],
    chosen: Option<&str>,
) -> Result<String, Error> {
    let names: BTreeSet<_> = files.iter().flat_map(|(_, by_name)| by_name.keys()).collect();
    let mut known: Vec<_> = names.into_iter().cloned().collect();
    match chosen.map(printable) {
        Some(name) if known.is_empty() || known.contains(&name) => Ok(name),
        Some(name) => Err(Error::NoSuchMaster { name, known }),
        None if known.len() > 1 => Err(Error::SeveralMasters(known)),
        None => Ok(known.pop().unwrap_or_else(|| STOCK_MASTER.to_owned())),
    }
}
