//! Whatever starts and stops the nodes, such as a service manager or a container platform.

use failsim_core::{
    FaultKind, FaultSettings, Problem, Process, Selector, Source, Time, watcher_or_node_named,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the kubelet leaves a process whose hook has used up the grace period.
const LEAST_GRACE: Time = Time::secs(2);

/// Whatever starts and stops the nodes.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SupervisorSettings {
    /// How long a node's disk keeps its files.
    pub storage: Storage,
    /// If false, a process that crashes stays down, whatever the fault's `lasts` says.
    pub restarts: bool,
    /// Whom a node follows when it starts again, unless the fault says: a node, or `primary`.
    pub follows: Option<Selector>,
    /// How long a node may take to shut down, its hook included, before it is killed.
    pub grace_period: Option<Time>,
    /// Orders a failover before the primary is shut down, and waits for it.
    pub stop_hook: Option<StopHookSettings>,
}

/// How long a node's disk keeps its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    /// For good.
    Lasting,
    /// Through a crash, but not through a shutdown, which replaces the node.
    UntilShutdown,
    /// Until the process ends in any way.
    UntilExit,
}

/// Orders a failover before the primary is shut down, and waits for it.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StopHookSettings {
    /// For how long it first has the primary hold writes.
    pub pause_writes: Option<Time>,
    /// What it waits for.
    pub until: HookEnd,
    /// How long it waits at most.
    pub timeout: Time,
}

/// What a stop hook waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HookEnd {
    /// The watcher that it has asked names another primary.
    Promotion,
    /// Its own node has become a replica.
    Demotion,
}

impl Default for SupervisorSettings {
    fn default() -> Self {
        SupervisorSettings {
            storage: Storage::Lasting,
            restarts: true,
            follows: None,
            grace_period: None,
            stop_hook: None,
        }
    }
}

impl Default for StopHookSettings {
    fn default() -> Self {
        StopHookSettings { pause_writes: None, until: HookEnd::Promotion, timeout: Time::secs(30) }
    }
}

impl SupervisorSettings {
    /// How long the stop hook can hold a shutdown up.
    pub fn longest_hook(&self) -> Time {
        let limit = self.grace_period.unwrap_or(Time::NEVER);
        self.stop_hook.map_or(Time::ZERO, |hook| hook.timeout.min(limit))
    }

    /// Whether it makes a node stop or start differently in this fault than a plain process would.
    pub fn bears_on(&self, fault: &FaultSettings) -> bool {
        use FaultKind::{Crash, PowerOff, RollingRestart, Shutdown};
        let is_orderly = matches!(fault.kind, Shutdown | RollingRestart);
        let is_back = !fault.lasts.is_empty()
            && (is_orderly || fault.kind == PowerOff || fault.kind == Crash && self.restarts);
        is_orderly && (self.grace_period.is_some() || self.stop_hook.is_some())
            || is_back && (self.follows.is_some() || self.loses_disk(is_orderly))
    }

    pub(crate) fn loses_disk(&self, is_shutdown: bool) -> bool {
        self.storage == Storage::UntilExit || self.storage == Storage::UntilShutdown && is_shutdown
    }

    /// When a node that is told to stop `now` is killed, if its hook has run since `hook_began`.
    pub(crate) fn kills_at(&self, now: Time, hook_began: Option<Time>) -> Time {
        match (self.grace_period, hook_began) {
            (None, _) => Time::NEVER,
            (Some(grace), None) => now + grace,
            (Some(grace), Some(began)) => (began + grace).max(now + LEAST_GRACE),
        }
    }

    /// The fault as it turns out under this supervisor.
    pub(crate) fn applied_to(&self, fault: &FaultSettings) -> FaultSettings {
        let mut fault = fault.clone();
        if fault.kind == FaultKind::Crash && !self.restarts {
            (fault.lasts, fault.follows, fault.new_address) = (Vec::new(), None, None);
        }
        fault
    }

    /// `follows`, checked against the number of nodes.
    pub(crate) fn source(&self, nodes: usize) -> Result<Option<Source>, Problem> {
        Ok(match &self.follows {
            None => None,
            Some(Selector::Primary) => Some(Source::Primary),
            Some(other) => match watcher_or_node_named(&String::from(other.clone()), 0, nodes)? {
                Process::Node(node) => Some(Source::Node(node)),
                _ => None,
            },
        })
    }
}
