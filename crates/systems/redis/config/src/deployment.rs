//! One master's Sentinels and data nodes, with their effective settings.

use failsim_cluster::Persistence;
use failsim_core::Time;
use failsim_system::{Measurements, Note, SourceLine};

use crate::age::Age;
use crate::hosting::Hosting;
use crate::member::{Member, Route};
use crate::node::NodeConfig;
use crate::observed::Observed;
use crate::secret::Credentials;
use crate::security::Security;
use crate::sentinel::SentinelConfig;
use crate::sourced::{Address, Sourced};
use crate::version::Version;
use crate::zones::Zones;

/// One master's Sentinels and data nodes, with their effective settings.
#[derive(Clone, Debug, PartialEq)]
pub struct RedisDeployment {
    /// The master's name.
    pub master: String,
    /// Whether the Sentinels monitor others too.
    pub(crate) has_other_masters: bool,
    /// The server whose defaults hold, if that is known.
    pub version: Option<Version>,
    pub(crate) age: Age,
    /// Whether an inventory has given a count.
    pub(crate) has_inventory: bool,
    /// The primary's address, from the Sentinels with the highest `config-epoch`.
    pub primary: Option<Sourced<Address>>,
    /// Every voter, known or assumed, in the order of the scenario's watchers. Never empty.
    pub sentinels: Vec<SentinelConfig>,
    /// How many of them, the last, no longer run.
    pub dead_sentinels: usize,
    /// Every data node, known or assumed, the primary first. Never empty.
    pub nodes: Vec<NodeConfig>,
    /// The zones in which their hosts stand.
    pub zones: Zones,
    /// What runs the processes.
    pub hosting: Hosting,
    /// The node that the files show as the primary.
    pub(crate) first_primary: Member,
    /// How fast the application writes, which decides the `save` rule that fires.
    pub writes_per_second: f64,
    /// What replies have shown, if it was read from any.
    pub observed: Option<Observed>,
    /// What the files leave open.
    pub unknown: Unknown,
    pub(crate) doubts: Doubts,
    /// What the files' owner should know, the gravest first.
    pub notes: Vec<Note>,
}

/// The facts that no file states, and that are therefore assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// The number of Sentinels.
    pub peers: bool,
    /// The number of replicas.
    pub replicas: bool,
    /// What the nodes without a file log in with, since no replica's file shows it.
    pub(crate) credentials: bool,
    /// Whether NAT, flags and protected mode let every process find the others.
    pub(crate) network: bool,
    /// Whether some Sentinel whose file was given does not monitor this master.
    pub(crate) has_bystanders: bool,
}

/// What a Compose file or a manifest leaves open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Doubts {
    /// A `monitor` line with an address that no container is known to have.
    pub(crate) address: Option<SourceLine>,
    /// Two hosts that no rule keeps from being one, and the workload that has a pod on each.
    pub(crate) hosts: Option<([usize; 2], SourceLine)>,
}

impl RedisDeployment {
    /// Whether any file was given.
    pub fn has_files(&self) -> bool {
        self.members().any(|member| self.file(member).is_some())
    }

    /// What replies have shown of its data and its writes.
    pub fn measurements(&self) -> Measurements {
        self.observed.as_ref().map(|observed| observed.measurements).unwrap_or_default()
    }

    /// The longest time between snapshots, at a steady write rate, on the nodes that restart from
    /// one. `None` if there is no such node, or if no rule fires at that rate.
    pub fn snapshot_interval(&self, writes_per_second: f64) -> Option<Time> {
        let nodes = self.nodes_with(Persistence::Snapshot);
        nodes.filter_map(|node| node.snapshot_interval(writes_per_second)).max()
    }

    /// The deployment after a failover to `node`, which changes places with the primary.
    #[must_use]
    pub fn with_primary(&self, node: usize) -> Self {
        let mut after = Self { first_primary: Member::Node(node), ..self.clone() };
        after.nodes.swap(0, node);
        after
    }

    /// Drops the last Sentinels, or adds some like the first, each on a host with no other.
    pub fn resize_sentinels(&mut self, count: usize) {
        self.unknown.peers = false;
        self.sentinels.truncate(count.max(1));
        while self.sentinels.len() < count {
            let host = free_host(self.sentinels.iter().map(|sentinel| sentinel.host));
            self.sentinels.push(SentinelConfig { host, ..self.sentinels[0].lookalike() });
        }
    }

    /// Drops the last replicas, or adds some like the last node, each on a host with no other.
    pub fn resize_replicas(&mut self, count: usize) {
        self.unknown.replicas = false;
        self.nodes.truncate(count + 1);
        while let Some(last) = self.nodes.last().filter(|_| self.nodes.len() <= count) {
            let host = free_host(self.nodes.iter().map(|node| node.host));
            self.nodes.push(NodeConfig { host, ..last.lookalike() });
        }
    }

    /// The number of a host that carries nothing yet. It stands in `zone`, if there are zones.
    pub fn new_host(&mut self, zone: Option<&str>) -> usize {
        let host = free_host(self.members().map(|member| self.host(member)));
        if let Some(zone) = zone {
            self.zones.put(host, zone);
        }
        host
    }

    pub(crate) fn nodes_with(&self, persistence: Persistence) -> impl Iterator<Item = &NodeConfig> {
        self.nodes.iter().filter(move |node| node.persistence().value == persistence)
    }

    /// Whether `sentinel`, one of [`Self::sentinels`], carries the same `myid` as another.
    pub(crate) fn shares_id(&self, sentinel: &SentinelConfig) -> bool {
        self.sentinels.iter().filter(|other| other.has_id_of(sentinel)).count() > 1
    }

    pub(crate) fn given_sentinels(&self) -> impl Iterator<Item = &SentinelConfig> + Clone {
        self.sentinels.iter().filter(|sentinel| sentinel.file.is_some())
    }

    /// Every caller with every process that it may have to call, whichever node is the primary.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (Member, Member)> {
        let is_made = |&(from, to): &(Member, Member)| {
            from != to && (from.is_sentinel() || !to.is_sentinel())
        };
        self.members().flat_map(|from| self.members().map(move |to| (from, to))).filter(is_made)
    }

    pub(crate) fn all_nodes(&self) -> impl Iterator<Item = Member> + Clone + use<> {
        (0..self.nodes.len()).map(Member::Node)
    }

    pub(crate) fn all_sentinels(&self) -> impl Iterator<Item = Member> + Clone + use<> {
        (0..self.sentinels.len()).map(Member::Sentinel)
    }

    /// The primary, the replicas and then the Sentinels.
    pub(crate) fn members(&self) -> impl Iterator<Item = Member> + Clone + use<> {
        self.all_nodes().chain(self.all_sentinels())
    }

    /// Every process of the same kind, itself included.
    pub(crate) fn all_like(&self, member: Member) -> impl Iterator<Item = Member> + Clone + use<> {
        self.members().filter(move |other| other.is_sentinel() == member.is_sentinel())
    }

    /// Whether the file of any process of its kind was given.
    pub(crate) fn has_files_like(&self, member: Member) -> bool {
        match member {
            Member::Node(_) => self.nodes.iter().any(|node| node.file.is_some()),
            Member::Sentinel(_) => self.sentinels.iter().any(|sentinel| sentinel.file.is_some()),
        }
    }

    pub(crate) fn sentinel(&self, member: Member) -> Option<&SentinelConfig> {
        member.is_sentinel().then(|| &self.sentinels[member.index()])
    }

    /// Its own file, if that was given.
    pub fn file(&self, member: Member) -> Option<&String> {
        match member {
            Member::Node(index) => self.nodes[index].file.as_ref(),
            Member::Sentinel(index) => self.sentinels[index].file.as_ref(),
        }
    }

    /// Its address, if a file shows it.
    pub fn address(&self, member: Member) -> Option<&Address> {
        match member {
            Member::Node(index) => self.nodes[index].address.as_ref(),
            Member::Sentinel(index) => self.sentinels[index].address.as_ref(),
        }
    }

    pub(crate) fn address_mut(&mut self, member: Member) -> &mut Option<Address> {
        match member {
            Member::Node(index) => &mut self.nodes[index].address,
            Member::Sentinel(index) => &mut self.sentinels[index].address,
        }
    }

    pub(crate) fn host(&self, member: Member) -> usize {
        match member {
            Member::Node(index) => self.nodes[index].host,
            Member::Sentinel(index) => self.sentinels[index].host,
        }
    }

    pub(crate) fn security(&self, member: Member) -> &Security {
        match member {
            Member::Node(index) => &self.nodes[index].security,
            Member::Sentinel(index) => &self.sentinels[index].security,
        }
    }

    pub(crate) fn security_mut(&mut self, member: Member) -> &mut Security {
        match member {
            Member::Node(index) => &mut self.nodes[index].security,
            Member::Sentinel(index) => &mut self.sentinels[index].security,
        }
    }

    pub(crate) fn credentials(&self, caller: Member, route: Route) -> &Credentials {
        match route {
            Route::Monitoring => &self.sentinels[caller.index()].credentials,
            Route::Replication => &self.nodes[caller.index()].credentials,
            Route::Peering => &self.sentinels[caller.index()].peer_credentials,
        }
    }

    pub(crate) fn credentials_mut(&mut self, caller: Member, route: Route) -> &mut Credentials {
        match route {
            Route::Monitoring => &mut self.sentinels[caller.index()].credentials,
            Route::Replication => &mut self.nodes[caller.index()].credentials,
            Route::Peering => &mut self.sentinels[caller.index()].peer_credentials,
        }
    }
}

/// The lowest number of a host that is not taken.
fn free_host(taken: impl Iterator<Item = usize> + Clone) -> usize {
    (1..).find(|&host| taken.clone().all(|other| other != host)).unwrap_or_default()
}
