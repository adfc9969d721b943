//! What Sentinel's operators call things, and the fault that Sentinel adds to the standard ones.

use failsim_cluster::keys as cluster;
use failsim_core::{FaultKind, FaultSettings, Selector, Time};
use failsim_redis_config::mapping::{DOWN_AFTER, FAILOVER_TIMEOUT, QUORUM};
use failsim_redis_config::{DATABASE, STRATEGIES};
use failsim_system::{ExtraFault, FaultContext, Role, SystemInfo, Words};

use crate::{flags, rules};

pub(crate) static INFO: SystemInfo = SystemInfo {
    name: "redis",
    is_default: true,
    strategies: &STRATEGIES,
    database: DATABASE,
    owns_elector: true,
    url_schemes: &failsim_redis_live::SCHEMES,
    name_flag: Some(flags::MASTER),
    flags: &flags::ASSUMPTIONS,
    unused_flags: &[],
    headline: &[
        ("Sentinels", cluster::WATCHERS.path()),
        ("quorum", QUORUM.setting.key),
        ("replicas", cluster::REPLICAS.path()),
        ("down-after", DOWN_AFTER.setting.key),
        ("failover-timeout", FAILOVER_TIMEOUT.setting.key),
    ],
    faults: &[ExtraFault::new(
        "sentinel-loss",
        "a Sentinel, then the primary, killed",
        Role::Watcher,
        sentinel_loss,
    )],
    words: Words {
        product: "Sentinel",
        full_name: "Redis or Valkey Sentinel",
        files: "sentinel.conf, redis.conf or valkey.conf files",
        example_files: "sentinel.conf redis.conf",
        node: "Redis",
        watcher: "Sentinel",
        manual_failover: "SENTINEL FAILOVER",
        console: "at the prompt of redis-cli",
        about_placeholders: "Fill in each <placeholder>, and keep any > that stands before one.",
        about_edits: "The steps make the servers rewrite their own files. These lines are for the \
            copies that you deploy from. A running Sentinel ignores an edit to its file, and writes \
            over it.",
        considered: rules::CONSIDERED,
    },
};

fn sentinel_loss(FaultContext { victim, at, .. }: FaultContext) -> Vec<FaultSettings> {
    vec![
        FaultSettings::new(FaultKind::Crash, [Selector::Primary], at),
        FaultSettings::new(FaultKind::Crash, [victim], Time::secs(1)),
    ]
}
