//! How long Sentinel takes to react.

use failsim_core::{Scenario, Time};
use failsim_redis_config::mapping::{DOWN_AFTER, FAILOVER_TIMEOUT, QUORUM};
use failsim_system::Timers;

/// A failover begins once a quorum of Sentinels has timed out. After a failed attempt, each waits
/// twice `failover-timeout`.
pub(crate) fn timers(scenario: &Scenario) -> Timers {
    let general = Timers::general(scenario);
    let mut timeouts: Vec<_> = DOWN_AFTER.setting.times(scenario).collect();
    timeouts.sort();
    let quorum = QUORUM.setting.numbers(scenario).fold(1, usize::max);
    let failover_timeout = FAILOVER_TIMEOUT.setting.times(scenario).fold(Time::ZERO, Time::max);
    Timers {
        detection: timeouts.into_iter().take(quorum).next_back().unwrap_or(general.detection),
        retry: failover_timeout.min(Time::YEAR) * 2 + general.retry,
        ..general
    }
}
