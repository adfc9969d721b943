//! The way back: from a scenario's key to the config line that sets it.

use std::time::Duration;

use crate::deployment::Deployment;

const MILLISECOND: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

/// The scenario's times that a config line sets, each with the unit of that line and its name.
pub const TIME_UNITS: [(&str, Duration, &str); 6] = [
    ("detector.down_after", MILLISECOND, "milliseconds"),
    ("elector.failover_timeout", MILLISECOND, "milliseconds"),
    ("elector.reboot_down_after", MILLISECOND, "milliseconds"),
    ("standby.full_sync_delay", SECOND, "seconds"),
    ("standby.link_timeout", SECOND, "seconds"),
    ("write_guard.max_lag", SECOND, "seconds"),
];

impl Deployment {
    /// The line that gives a scenario's `key` this `value`, after the name of the file that takes it.
    /// `None` if no line does.
    pub fn config_line(&self, key: &str, value: &str) -> Option<String> {
        let time = || humantime::parse_duration(value).ok();
        let sentinel = |option: &str, value: String| {
            format!("sentinel.conf: sentinel {option} {} {value}", self.master)
        };
        Some(match key {
            "detector.down_after" => {
                sentinel("down-after-milliseconds", time()?.as_millis().to_string())
            }
            "elector.failover_timeout" => {
                sentinel("failover-timeout", time()?.as_millis().to_string())
            }
            "elector.parallel_syncs" => sentinel("parallel-syncs", value.into()),
            "elector.quorum" => {
                let address = self.primary.as_ref().map(|primary| primary.value.to_string());
                sentinel(
                    "monitor",
                    format!("{} {value}", address.as_deref().unwrap_or("<host> <port>")),
                )
            }
            "write_guard.min_replicas" => format!("redis.conf: min-replicas-to-write {value}"),
            "write_guard.max_lag" => {
                format!("redis.conf: min-replicas-max-lag {}", time()?.as_secs())
            }
            "standby.full_sync_delay" => {
                format!("redis.conf: repl-diskless-sync-delay {}", time()?.as_secs())
            }
            "standby.link_timeout" => format!("redis.conf: repl-timeout {}", time()?.as_secs()),
            "standby.backlog" => {
                format!("redis.conf: repl-backlog-size {}", value.parse::<u64>().ok()?)
            }
            _ => return None,
        })
    }
}
