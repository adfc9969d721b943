//! The one table of the scenario's keys that a directive sets.

use failsim_cluster::{ClusterPlan, NodeSettings, Persistence, keys as cluster};
use failsim_core::{Id, Process, Scenario};
use failsim_elector_sentinel::{Options, keys as elector};
use failsim_standbys::{Hot, keys as standby};
use failsim_system::TimeUnit::{Milliseconds, Seconds};
use failsim_system::{Setting, SettingValue, common};

use crate::deployment::RedisDeployment;
use crate::member::Member;
use crate::node::NodeConfig;
use crate::sentinel::SentinelConfig;
use crate::sourced::Sourced;

/// A key of a scenario, and the directive that sets it.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The key, with the unit of the directive and its values in a scenario.
    pub setting: Setting,
    /// The directive's name. That of a Sentinel's option begins with `sentinel`, and in a file the
    /// master's name follows it. The quorum is the last argument of `sentinel monitor`.
    pub directive: &'static str,
    configured: Configured,
}

/// Reads what one process's file gives a key.
#[derive(Clone, Copy, Debug)]
enum Configured {
    Sentinel(fn(&SentinelConfig) -> Sourced<SettingValue>),
    Node(fn(&NodeConfig) -> Sourced<SettingValue>),
}

/// Every mapping, in the order in which the settings are safest to change.
pub const MAPPINGS: [Mapping; 13] = [
    QUORUM,
    DOWN_AFTER,
    FAILOVER_TIMEOUT,
    PARALLEL_SYNCS,
    REBOOT_DOWN_AFTER,
    PRIORITY,
    MAX_LAG,
    MIN_REPLICAS,
    FULL_SYNC_DELAY,
    LINK_TIMEOUT,
    BACKLOG,
    SHUTDOWN_TIMEOUT,
    PERSISTENCE,
];

/// How many Sentinels must suspect the primary.
pub const QUORUM: Mapping = Mapping {
    setting: Setting::new(elector::QUORUM, |scenario| {
        let watchers = scenario.setup().watchers;
        SettingValue::each(scenario.options(), |own: Options| own.quorum_among(watchers))
    }),
    directive: "sentinel monitor",
    configured: Configured::Sentinel(|sentinel| sentinel.quorum.converted()),
};

/// How long a node must be silent to be suspected.
pub const DOWN_AFTER: Mapping = Mapping {
    setting: common::DOWN_AFTER.in_unit(Milliseconds),
    directive: "sentinel down-after-milliseconds",
    configured: Configured::Sentinel(|sentinel| sentinel.down_after.converted()),
};

/// The limit on each step of a failover.
pub const FAILOVER_TIMEOUT: Mapping = Mapping {
    setting: Setting::new(elector::FAILOVER_TIMEOUT, |scenario| {
        SettingValue::each(scenario.options(), |own: Options| own.failover_timeout)
    })
    .in_unit(Milliseconds)
    .with_usual(&[SettingValue::secs(30)]),
    directive: "sentinel failover-timeout",
    configured: Configured::Sentinel(|sentinel| sentinel.failover_timeout.converted()),
};

/// How many replicas are repointed at a time.
pub const PARALLEL_SYNCS: Mapping = Mapping {
    setting: Setting::new(elector::PARALLEL_SYNCS, |scenario| {
        SettingValue::each(scenario.options(), |own: Options| own.parallel_syncs)
    }),
    directive: "sentinel parallel-syncs",
    configured: Configured::Sentinel(|sentinel| sentinel.parallel_syncs.converted()),
};

/// How soon a restarted primary must answer.
pub const REBOOT_DOWN_AFTER: Mapping = Mapping {
    setting: Setting::new(elector::REBOOT_DOWN_AFTER, |scenario| {
        SettingValue::each(scenario.options(), |own: Options| own.reboot_down_after)
    })
    .in_unit(Milliseconds),
    directive: "sentinel master-reboot-down-after-period",
    configured: Configured::Sentinel(|sentinel| sentinel.reboot_down_after.converted()),
};

/// Which replica is preferred for promotion.
pub const PRIORITY: Mapping = Mapping {
    setting: Setting::new(cluster::PRIORITIES, |scenario| {
        SettingValue::each(nodes(scenario), |node| node.priority)
    }),
    directive: "replica-priority",
    configured: Configured::Node(|node| node.priority.converted()),
};

/// How lately a replica must have been heard from for the write guard to count it.
pub const MAX_LAG: Mapping = Mapping {
    setting: common::MAX_LAG.in_unit(Seconds),
    directive: "min-replicas-max-lag",
    configured: Configured::Node(|node| node.max_lag.converted()),
};

/// How many replicas the write guard needs.
pub const MIN_REPLICAS: Mapping = Mapping {
    setting: common::MIN_REPLICAS,
    directive: "min-replicas-to-write",
    configured: Configured::Node(|node| node.min_replicas.converted()),
};

/// How long a primary waits before it starts a full copy.
pub const FULL_SYNC_DELAY: Mapping = Mapping {
    setting: common::FULL_SYNC_DELAY.in_unit(Seconds),
    directive: "repl-diskless-sync-delay",
    configured: Configured::Node(|node| node.full_sync_delay().converted()),
};

/// How long a replica puts up with a silent link.
pub const LINK_TIMEOUT: Mapping = Mapping {
    setting: Setting::new(standby::LINK_TIMEOUT, |scenario| {
        SettingValue::each(scenario.options(), |hot: Hot| hot.link_timeout)
    })
    .in_unit(Seconds),
    directive: "repl-timeout",
    configured: Configured::Node(|node| node.link_timeout.converted()),
};

/// The most bytes that a replica can make up without a full copy.
pub const BACKLOG: Mapping = Mapping {
    setting: Setting::new(standby::BACKLOG, |scenario| {
        SettingValue::each(scenario.options(), |hot: Hot| hot.backlog.0)
    }),
    directive: "repl-backlog-size",
    configured: Configured::Node(|node| node.backlog.converted()),
};

/// How long a node that shuts down waits for its replicas.
pub const SHUTDOWN_TIMEOUT: Mapping = Mapping {
    setting: Setting::new(cluster::SHUTDOWN_TIMEOUT, |scenario| {
        SettingValue::each(ClusterPlan::of(scenario), |plan| plan.settings.cluster.shutdown_timeout)
    })
    .in_unit(Seconds),
    directive: "shutdown-timeout",
    configured: Configured::Node(|node| node.shutdown_wait().converted()),
};

/// Whether a node keeps a log. Its `save` rules decide between the other kinds of persistence.
pub const PERSISTENCE: Mapping = Mapping {
    setting: Setting::new(cluster::PERSISTENCE, |scenario| {
        SettingValue::each(nodes(scenario), |node| node.persistence)
    }),
    directive: "appendonly",
    configured: Configured::Node(|node| node.persistence().converted()),
};

fn nodes(scenario: &Scenario) -> &[NodeSettings] {
    ClusterPlan::of(scenario).map_or(&[], |plan| &plan.nodes)
}

impl Mapping {
    /// Whether the directive belongs in a Sentinel's file, and not in a data node's.
    pub fn is_for_sentinels(&self) -> bool {
        matches!(self.configured, Configured::Sentinel(_))
    }

    /// The mapping of the key with this path.
    pub fn of_key(key: &str) -> Option<Mapping> {
        MAPPINGS.into_iter().find(|mapping| mapping.setting.key == key)
    }

    /// What `SENTINEL SET` or `CONFIG SET` calls it.
    pub fn option(&self) -> &'static str {
        let is_quorum = self.directive == QUORUM.directive;
        if is_quorum { "quorum" } else { self.directive.trim_start_matches("sentinel ") }
    }

    /// Each process that takes the directive, with the value that its file gives it.
    pub fn configured(&self, deployment: &RedisDeployment) -> Vec<(Member, Sourced<SettingValue>)> {
        match self.configured {
            Configured::Sentinel(read) => {
                deployment.all_sentinels().zip(deployment.sentinels.iter().map(read)).collect()
            }
            Configured::Node(read) => {
                deployment.all_nodes().zip(deployment.nodes.iter().map(read)).collect()
            }
        }
    }

    /// A value as the directive takes it. A time is rounded down to the directive's unit.
    pub fn argument(&self, value: SettingValue) -> String {
        match (value, self.setting.unit) {
            (SettingValue::Time(time), Some(unit)) => unit.count(time).to_string(),
            (SettingValue::Persistence(Persistence::Log), _) => "yes".into(),
            (SettingValue::Persistence(_), _) => "no".into(),
            (value, _) => value.to_string(),
        }
    }
}

/// Each mapping that one process of a scenario takes, with the argument that gives it its value.
pub fn directives_of(scenario: &Scenario, process: Process) -> Vec<(Mapping, String)> {
    let (is_sentinel, index) = match process {
        Process::Watcher(watcher) => (true, watcher.index()),
        Process::Node(node) => (false, node.index()),
        Process::Store(_) | Process::Client(_) => return Vec::new(),
    };
    let with_argument = |mapping: Mapping| {
        let values = mapping.setting.values(scenario);
        Some((mapping, mapping.argument(*values.get(index).or(values.first())?)))
    };
    let own = MAPPINGS.into_iter().filter(|mapping| mapping.is_for_sentinels() == is_sentinel);
    own.filter_map(with_argument).collect()
}
