//! One Patroni cluster, whatever form it was read from.

use std::collections::BTreeMap;

use failsim_cluster::Storage;
use failsim_core::Time;
use failsim_elector_patroni::Timers;
use failsim_system::{Note, Sourced};

use crate::node::NodeConfig;
use crate::postgres::Postgres;
use crate::route::Route;
use crate::settings::Settings;
use crate::store::Store;
use crate::version::Version;

/// How many nodes, and members of the store, there are taken to be if nothing says.
pub(crate) const USUAL_COUNT: usize = 3;

/// The host of the one member that stands for a store other than etcd.
pub const SERVICE_HOST: &str = "store-host";

/// A cluster with the values that Patroni would use. It holds no secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// Its `scope`, if that is known.
    pub scope: Option<String>,
    /// The settings that all nodes share.
    pub settings: Settings,
    /// Where those come from.
    pub origin: Origin,
    /// Its nodes. The first is the primary.
    pub nodes: Vec<NodeConfig>,
    /// Its store.
    pub store: Store,
    /// The way that writes take through a load balancer, if one is known.
    pub route: Option<Route>,
    /// What it runs on.
    pub platform: Platform,
    /// What that does to a node's processes and disk.
    pub supervisor: Supervisor,
    /// The zone of each host, by the names that [`Cluster::hosts`] gives.
    pub zones: BTreeMap<String, String>,
    /// Patroni's release, if it is known.
    pub version: Option<Version>,
    /// What is assumed for want of knowledge.
    pub unknown: Unknown,
    /// The notes on how it was read. [`Cluster::all_notes`] adds those that follow from its values.
    pub notes: Vec<Note>,
}

/// Where the shared settings come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Nowhere: no input was given.
    Stock,
    /// Nowhere, though other things are known of the cluster.
    Unstated,
    /// The nodes' files, whose `bootstrap.dcs` counts only at the first start.
    Bootstrap,
    /// A copy of the live settings, or a resource whose operator keeps them in step.
    Live,
    /// The running servers.
    Running,
}

/// What a cluster runs on, which decides how a change is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// Machines with a service manager.
    Machines,
    /// Compose.
    Compose,
    /// Kubernetes, without an operator.
    Kubernetes,
    /// Zalando's operator.
    Zalando,
    /// Crunchy's operator, or Percona's, which is built on it.
    Crunchy,
}

/// The keys of a scenario's `[supervisor]` that a platform sets. Its restart policy is not among them,
/// since Patroni starts PostgreSQL again inside the running container.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Supervisor {
    /// How long a node's disk keeps its files.
    pub storage: Option<Sourced<Storage>>,
    /// How long a node may take to shut down.
    pub grace_period: Option<Sourced<Time>>,
}

/// What the input leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// The number of nodes.
    pub nodes: bool,
    /// The members of the store. Patroni finds them all from any one address.
    pub store_members: bool,
}

/// The names that a scenario gives to the machines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hosts {
    /// That of each node.
    pub nodes: Vec<String>,
    /// That of each member of the store, as it is played.
    pub store: Vec<String>,
}

impl Cluster {
    /// Three nodes with Patroni's defaults, and a member of etcd beside each.
    pub fn stock() -> Cluster {
        Cluster {
            scope: None,
            settings: Settings::default(),
            origin: Origin::Stock,
            nodes: vec![NodeConfig::default(); USUAL_COUNT],
            store: Store::default(),
            route: None,
            platform: Platform::Machines,
            supervisor: Supervisor::default(),
            zones: BTreeMap::new(),
            version: None,
            unknown: Unknown { nodes: true, store_members: true },
            notes: Vec::new(),
        }
    }

    /// Its scope, or a word in place of that.
    pub fn name(&self) -> &str {
        self.scope.as_deref().unwrap_or("patroni")
    }

    /// Whether its Patroni raises and cuts timers that do not fit together.
    pub fn adjusts_timers(&self) -> bool {
        Version::ADJUSTING.is_in(self.version)
    }

    /// The three timers as they are used.
    pub fn timers(&self) -> Timers {
        let written = self.settings.written_timers();
        if self.adjusts_timers() { written.adjusted() } else { written }
    }

    /// The `postgresql` section that is in force on a node.
    pub fn postgres(&self, node: &NodeConfig) -> Postgres {
        node.postgres.over(&self.settings.postgres)
    }

    /// Settles the number of nodes. Those that are added are like the first that has a file, and
    /// those without a file are the first to go.
    pub fn set_node_count(&mut self, count: usize) {
        while self.nodes.len() > count {
            let last = self.nodes.len() - 1;
            self.nodes.remove(self.nodes.iter().rposition(|it| it.file.is_none()).unwrap_or(last));
        }
        self.nodes.resize(count, self.new_node());
        self.unknown.nodes = false;
    }

    /// A node of which nothing is known but that it belongs here.
    pub fn new_node(&self) -> NodeConfig {
        let model = self.nodes.iter().find(|node| node.file.is_some()).or(self.nodes.first());
        model.map(NodeConfig::twin).unwrap_or_default()
    }

    /// Numbers the machines, those of the nodes first.
    pub fn hosts(&self) -> Hosts {
        let mut machines: Vec<Option<&String>> = Vec::new();
        let mut name = |machine| {
            let known = machines.iter().position(|other| other.is_some() && *other == machine);
            let index = known.unwrap_or_else(|| {
                machines.push(machine);
                machines.len() - 1
            });
            format!("host-{}", index + 1)
        };
        let nodes: Vec<_> = self.node_machines().into_iter().map(&mut name).collect();
        let store = match &self.store.members[..] {
            _ if !self.store.kind.value.is_etcd() => vec![SERVICE_HOST.into()],
            [] => (0..USUAL_COUNT)
                .map(|at| nodes.get(at).cloned().unwrap_or_else(|| name(None)))
                .collect(),
            members => members.iter().map(|member| name(member.as_ref())).collect(),
        };
        Hosts { nodes, store }
    }

    /// Where one node shares its machine with a member of etcd, those of unknown address do too.
    fn node_machines(&self) -> Vec<Option<&String>> {
        let has_node =
            |machine: &&String| self.nodes.iter().any(|it| it.host.as_ref() == Some(machine));
        let members = self.store.members.iter().flatten();
        let is_shared = self.store.kind.value.is_etcd() && members.clone().any(|it| has_node(&it));
        let mut free = members.filter(|machine| is_shared && !has_node(machine));
        self.nodes.iter().map(|node| node.host.as_ref().or_else(|| free.next())).collect()
    }
}
