//! What runs the processes: how it stops and restarts them, what their disks keep, and where their
//! settings are written.

use std::collections::BTreeMap;
use std::fmt;

use failsim_cluster::StopHookSettings;
use failsim_core::Time;
use failsim_platform::Storage;
use failsim_system::SourceLine;

use crate::sourced::Sourced;

/// What runs the processes. The default is plain servers under a service manager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hosting {
    /// What starts them.
    pub platform: Platform,
    /// Where each process is declared, by its `file`. One without an entry is like the first of
    /// its kind that has one.
    pub homes: BTreeMap<String, Home>,
    /// How long the nodes' data lasts. Where they differ, it is the shortest.
    pub storage: Sourced<Storage>,
    /// Whether a node that has died is started again.
    pub restarts: Sourced<bool>,
    /// How long a node's container waits at each start.
    pub start_delay: Time,
    /// How long a node may take to stop, its hook included, before it is killed.
    pub grace_period: Option<Sourced<Time>>,
    /// What runs before a node is told to stop.
    pub stop_hook: Option<StopHook>,
    /// The line at which a starting node asks the Sentinels whom to follow.
    pub asks_for_primary: Option<SourceLine>,
    /// Whether the manifests were rendered from a Helm chart.
    pub is_chart: bool,
    /// Whether the steps so far have caused a failover, so that later ones cannot name a node by
    /// its role.
    pub(crate) has_new_primary: bool,
}

/// What starts the processes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Platform {
    /// A service manager, from config files.
    Servers,
    /// Nothing shows it, since the cluster was read from its replies.
    Unknown,
    /// Docker Compose.
    Compose,
    /// Kubernetes.
    Kubernetes,
    /// An operator on Kubernetes. Each [`Home`] names its resource.
    Operator,
}

/// The service, workload or resource that declares a process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    /// `service`, or a Kubernetes kind such as `StatefulSet` or `RedisFailover`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// The file that declares it, and the line that gives its count, or else its first line.
    pub line: SourceLine,
    /// Where a new setting is best written.
    pub form: Form,
    /// Whether the process runs from a file that it can write, so that `CONFIG REWRITE` works.
    pub can_rewrite: bool,
}

/// The form in which a process's settings are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// Lines of this file, as its owner knows it: `conf/node.conf`, or
    /// `redis.conf in ConfigMap store`.
    File(String),
    /// Flags of its command.
    Flags,
    /// The variables of a Bitnami image, which begin with this word: `REDIS` or `VALKEY`.
    Variables(&'static str),
    /// Entries of this list of a resource, such as `spec.redis.customConfig`.
    Entries(String),
    /// Fields of this part of a resource, such as `spec.redisSentinelConfig`.
    Fields(String),
}

/// A hook that has the Sentinels fail over if its node is the primary, and waits for that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StopHook {
    /// The line that asks for the failover.
    pub line: SourceLine,
    /// For how long it first has the node hold writes, by `CLIENT PAUSE`.
    pub pause_writes: Option<Sourced<Time>>,
    /// Whether it waits until its node is a replica, as redis-ha's does. Otherwise it waits until
    /// the Sentinel names another primary, as Bitnami's does.
    pub awaits_demotion: bool,
    /// How long it waits at most. Without a limit it waits for the whole grace period.
    pub timeout: Option<Time>,
    /// Whether the Sentinel that it asks is told to stop at the same moment, so that no failover
    /// comes of it. That is so for one in the same pod without a hook of its own, as in redis-ha.
    pub is_cut_short: bool,
}

impl Default for Hosting {
    fn default() -> Self {
        Self {
            platform: Platform::Servers,
            homes: BTreeMap::new(),
            storage: Sourced::stock(Storage::Lasting),
            restarts: Sourced::stock(true),
            start_delay: Time::ZERO,
            grace_period: None,
            stop_hook: None,
            asks_for_primary: None,
            is_chart: false,
            has_new_primary: false,
        }
    }
}

impl Hosting {
    /// How long the stop hook waits at most.
    pub(crate) fn hook_timeout(&self) -> Time {
        let own = self.stop_hook.as_ref().and_then(|hook| hook.timeout);
        let grace = self.grace_period.as_ref().map(|period| period.value);
        own.or(grace).unwrap_or(StopHookSettings::default().timeout)
    }
}

/// As in `service store-a of compose.yaml`.
impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} of {}", self.kind, self.name, self.line.file)
    }
}
