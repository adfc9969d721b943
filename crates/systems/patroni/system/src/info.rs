//! What Patroni's operators call things.

use failsim_cluster::keys as cluster;
use failsim_core::Family;
use failsim_system::{SystemInfo, Words};

use crate::settings::{FAILSAFE_MODE, LOOP_WAIT, RETRY_TIMEOUT, SYNCHRONOUS_MODE, TTL};
use crate::{faults, flags, rules};

pub(crate) static INFO: SystemInfo = SystemInfo {
    name: "patroni",
    is_default: false,
    strategies: &[(Family::Elector, failsim_elector_patroni::NAME), (Family::Standby, "hot")],
    database: failsim_patroni_database::NAME,
    owns_elector: true,
    url_schemes: &failsim_patroni_live::SCHEMES,
    name_flag: Some(flags::SCOPE),
    flags: &flags::ASSUMPTIONS,
    unused_flags: &["--restart-time", "--load-speed", "--save-speed"],
    headline: &[
        ("standbys", cluster::REPLICAS.path()),
        ("ttl", TTL.key),
        ("loop_wait", LOOP_WAIT.key),
        ("retry_timeout", RETRY_TIMEOUT.key),
        ("synchronous_mode", SYNCHRONOUS_MODE.key),
        ("failsafe_mode", FAILSAFE_MODE.key),
    ],
    faults: &faults::OWN,
    words: Words {
        product: "Patroni",
        full_name: "Patroni",
        files: "patroni.yml, the output of `patronictl show-config` and haproxy.cfg",
        example_files: "patroni.yml haproxy.cfg",
        node: "PostgreSQL",
        watcher: "Patroni",
        manual_failover: "patronictl switchover",
        console: "in a shell, with PATRONICTL_CONFIG_FILE set to the node's patroni.yml",
        about_placeholders: "Fill in each <placeholder>.",
        about_edits: "The steps change the settings in the store. These lines give the same to a \
            cluster that is made anew from your files, and do nothing to the one that runs.",
        considered: rules::CONSIDERED,
    },
};
