//! Puts the files of one deployment together.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use failsim_system::{Note, Severity, Sources, WRITES_PER_SECOND};

use crate::age::Age;
use crate::completeness::Completeness;
use crate::config::Config;
use crate::deployment::{Doubts, RedisDeployment, Unknown};
use crate::error::Error;
use crate::hosting::Hosting;
use crate::inventory::Inventory;
use crate::masters::{self, Master};
use crate::member::Member;
use crate::node::NodeConfig;
use crate::sentinel::SentinelConfig;
use crate::sentinel_file::Monitor;
use crate::sourced::{Address, Sourced};
use crate::version::Version;
use crate::zones::Zones;
use crate::{containers, files, jinja, placement, roster, voters};

impl RedisDeployment {
    /// Reads every master that the sources describe, or only the one named. A `version` holds in
    /// place of any that they show.
    pub fn read(
        sources: &Sources,
        master: Option<&str>,
        version: Option<Version>,
    ) -> Result<Vec<Self>, Error> {
        if !sources.workloads.is_empty() || !sources.resources.is_empty() {
            return containers::read(sources, master, version);
        }
        let mut notes = sources.notes.clone();
        let explain = |error| jinja::explain(error, sources);
        let mut configs = files::load(&sources.files, sources, &mut notes).map_err(explain)?;
        configs.iter_mut().for_each(|config| config.version = version);
        let age = if version.is_some() { Age::Settled } else { Age::of(&configs) };
        let inventory = Inventory::of(&configs);
        let mut all = Self::assemble(configs, master, version, notes).map_err(explain)?;
        for deployment in &mut all {
            deployment.age = age.clone();
            deployment.count_by(&inventory);
        }
        Ok(all)
    }

    /// Every master that these processes make up, or only the one named. `version` is that of the
    /// nodes that are not among them.
    pub(crate) fn assemble(
        configs: Vec<Config>,
        master: Option<&str>,
        version: Option<Version>,
        notes: Vec<Note>,
    ) -> Result<Vec<Self>, Error> {
        let masters = masters::sort(configs, master, notes)?.into_iter();
        masters
            .map(|master| Self::of(Master { version: version.or(master.version), ..master }))
            .collect()
    }

    fn of(master: Master) -> Result<Self, Error> {
        let Master { name, has_other_masters, has_bystanders, monitors, nodes, version, mut notes } =
            master;
        let stock = NodeConfig::defaults_of(version.unwrap_or(Version::STOCK));
        let primary = current_primary(&monitors);
        let address = primary.as_ref().map(|primary| &primary.value);
        let Completeness { has_all_sentinels, has_all_nodes } =
            Completeness::of(&monitors, &nodes, address);
        let mut deployment = Self {
            sentinels: voters::gather(&monitors, has_all_sentinels)?,
            dead_sentinels: 0,
            observed: None,
            writes_per_second: WRITES_PER_SECOND.into(),
            nodes: roster::gather(address, &monitors, &nodes, stock, has_all_nodes, &mut notes)?,
            zones: Zones::default(),
            doubts: Doubts::default(),
            hosting: Hosting::default(),
            first_primary: Member::PRIMARY,
            unknown: Unknown {
                peers: !has_all_sentinels,
                replicas: !has_all_nodes,
                credentials: nodes.iter().all(|node| node.replica_of.value.is_none()),
                network: true,
                has_bystanders,
            },
            master: name,
            version,
            age: Age::Settled,
            has_inventory: false,
            has_other_masters,
            primary,
            notes,
        };
        deployment.give_addresses_to_their_owners();
        placement::place(&mut deployment.nodes, &mut deployment.sentinels);
        if deployment.is_on_one_host() {
            deployment.nodes.iter_mut().for_each(|node| node.host = 1);
            deployment.sentinels.iter_mut().for_each(|sentinel| sentinel.host = 1);
        }
        if deployment.nodes.iter().any(|node| node.is_listed) {
            deployment.assume_unprotected();
        }
        deployment.note_stale_sentinels();
        deployment.note_what_cannot_be_judged();
        Ok(deployment)
    }

    /// Three Sentinels with a quorum of 2 and three data nodes, all with the defaults of Redis 7.
    pub fn stock() -> Self {
        Self::read(&Sources::default(), None, None).expect("there is no file to refuse").remove(0)
    }

    /// Of the processes that announce one address, it is the one's that binds it, or else the
    /// first's.
    fn give_addresses_to_their_owners(&mut self) {
        for member in self.members() {
            let listener = &self.security(member).listener;
            let Some(own) = self.address(member).filter(|own| own.port != 0) else { continue };
            let has_better_claim = |other| {
                self.address(other) == Some(own)
                    && (other < member || self.security(other).listener.binds(own))
            };
            let is_announced = listener.announced().as_ref() == Some(own) && !listener.binds(own);
            if is_announced && member != Member::PRIMARY && self.members().any(has_better_claim) {
                *self.address_mut(member) = listener.bound();
            }
        }
    }

    /// A loopback address for the primary may be a placeholder, but not if a replica follows it
    /// too.
    pub(crate) fn is_on_one_host(&self) -> bool {
        self.primary.as_ref().is_some_and(|primary| primary.value.is_local())
            && self.followed_address().is_some_and(Address::is_local)
    }

    /// A note on each process that wants a port which an earlier one on its host has taken.
    fn taken_ports(&self) -> impl Iterator<Item = Note> {
        let clashes = |a, b| {
            let [own, other] = [a, b].map(|member| &self.security(member).listener);
            let share_host =
                self.is_on_one_host() || own.bound().is_some() && own.bound() == other.bound();
            share_host && self.file(a).is_some() && own.clashes_with(other)
        };
        self.members().filter_map(move |member| {
            let first = self.members().find(|&other| other < member && clashes(other, member))?;
            let message = format!(
                "{} and {} listen on the same address and port, so one will not start",
                self.file(first)?,
                self.file(member)?
            );
            Some(Note::new(Severity::Unjudged, message))
        })
    }

    fn note_stale_sentinels(&mut self) {
        let message = "this Sentinel has missed a failover, and its peers will put it right; do not edit \
                       the line, or it may take the primary for a replica";
        let newest = self.sentinels.iter().map(|sentinel| sentinel.config_epoch.value).max();
        let stale =
            self.given_sentinels().filter(|sentinel| Some(sentinel.config_epoch.value) < newest);
        let monitors = stale.filter_map(|sentinel| sentinel.primary.as_ref());
        let astray = monitors
            .filter(|own| self.primary.as_ref().is_some_and(|current| current.value != own.value));
        let mut notes =
            astray.filter_map(|own| Some(Note::info(own.line.as_ref()?, message))).collect();
        self.notes.append(&mut notes);
    }

    fn note_what_cannot_be_judged(&mut self) {
        let message = "this address leads to another process, which Sentinel will mistake for this \
                       one; it is played as unreachable, but the real harm can be worse";
        let astray = self.members().filter(|&member| self.announces_wrongly(member));
        let lines =
            astray.filter_map(|member| self.security(member).listener.announced_host.line.as_ref());
        let notes = lines
            .map(|line| Note::unjudged(line, message))
            .chain(self.unknown_logins())
            .chain(self.lacks_user_for_sentinels())
            .chain(self.taken_ports());
        self.notes.extend(notes.collect::<Vec<_>>());
        self.sort_notes();
    }

    /// Puts the gravest first. Processes that share a file have the same notes, which count once.
    pub(crate) fn sort_notes(&mut self) {
        let mut seen = BTreeSet::new();
        self.notes.retain(|note| seen.insert(note.clone()));
        self.notes.sort_by_key(|note| note.severity);
    }
}

/// Of the Sentinels with the highest `config-epoch`, the address that most monitor.
fn current_primary(monitors: &[Monitor]) -> Option<Sourced<Address>> {
    let sentinels = || monitors.iter().map(|monitor| &monitor.sentinel);
    let address =
        |sentinel: &SentinelConfig| sentinel.primary.as_ref().map(|own| own.value.clone());
    let support = |one: &&SentinelConfig| {
        let alike = sentinels().filter(|other| address(other) == address(one)).count();
        let is_network = address(one).is_some_and(|address| !address.is_local());
        Reverse((one.config_epoch.value, is_network, alike))
    };
    sentinels().min_by_key(support)?.primary.clone()
}
