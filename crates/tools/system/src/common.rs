//! The settings of the general strategies, which `tune` tries on a scenario of no system. A system
//! takes those that its files have, and gives each its unit.

use failsim_cluster::{ClusterPlan, GuardSettings, keys as cluster};
use failsim_core::Scenario;
use failsim_detectors::{MissedProbes, Timeout, keys as detector};
use failsim_standbys::{Cold, Hot, keys as standby};

use crate::setting::SettingValue::Number;
use crate::setting::{Setting, SettingValue};

/// How long a node must be silent to be suspected.
pub const DOWN_AFTER: Setting = Setting::new(detector::DOWN_AFTER, |scenario| {
    SettingValue::each(scenario.options(), |own: Timeout| own.down_after)
})
.with_usual(&[
    SettingValue::secs(1),
    SettingValue::secs(2),
    SettingValue::secs(3),
    SettingValue::secs(5),
    SettingValue::secs(10),
    SettingValue::secs(20),
    SettingValue::secs(30),
]);

/// How many probes it must miss.
pub const MISSES: Setting = Setting::new(detector::MISSES, |scenario| {
    SettingValue::each(scenario.options(), |own: MissedProbes| own.misses)
})
.with_usual(&[Number(1), Number(2), Number(3), Number(5), Number(10), Number(20), Number(30)]);

/// How long a primary waits before it starts a full copy.
pub const FULL_SYNC_DELAY: Setting = Setting::new(standby::FULL_SYNC_DELAY, |scenario| {
    SettingValue::each(scenario.options(), |hot: Hot| hot.full_sync_delay)
})
.with_usual(&[SettingValue::secs(0)]);

/// The time between the snapshots of a cold standby.
pub const SNAPSHOT_INTERVAL: Setting = Setting::new(standby::SNAPSHOT_INTERVAL, |scenario| {
    SettingValue::each(scenario.options(), |cold: Cold| cold.snapshot_interval)
})
.with_usual(&[SettingValue::secs(5)]);

/// How many replicas the write guard needs. `tune` tries it together with [`MAX_LAG`].
pub const MIN_REPLICAS: Setting = Setting::new(cluster::MIN_REPLICAS, |scenario| {
    SettingValue::each(guard(scenario).flat_map(|guard| &guard.min_replicas), |&count| count)
});

/// How lately a replica must have been heard from for the write guard to count it.
pub const MAX_LAG: Setting = Setting::new(cluster::MAX_LAG, |scenario| {
    SettingValue::each(guard(scenario).flat_map(|guard| &guard.max_lag), |&lag| lag)
});

fn guard(scenario: &Scenario) -> impl Iterator<Item = &GuardSettings> {
    ClusterPlan::of(scenario).map(|plan| &plan.settings.write_guard).into_iter()
}
