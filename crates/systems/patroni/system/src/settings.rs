//! The keys that `patronictl edit-config` sets, with the values that `tune` tries.

use failsim_core::{Key, Scenario};
use failsim_elector_patroni::{Options, SynchronousMode};
use failsim_system::SettingValue::{self, Switch};
use failsim_system::{Setting, TimeUnit};

/// The setting of one of the elector's options.
macro_rules! setting {
    ($option:ident) => {
        setting!($option, SettingValue::from)
    };
    ($option:ident, $value:expr) => {
        Setting::new(Key::<()>::new(concat!("elector.", stringify!($option))), |scenario| {
            SettingValue::each(scenario.options(), |own: Options| $value(own.$option))
        })
    };
}

pub(crate) const TTL: Setting = setting!(ttl).in_unit(TimeUnit::Seconds).with_usual(&[
    SettingValue::secs(20),
    SettingValue::secs(30),
    SettingValue::secs(45),
]);
pub(crate) const LOOP_WAIT: Setting = setting!(loop_wait).in_unit(TimeUnit::Seconds).with_usual(&[
    SettingValue::secs(2),
    SettingValue::secs(5),
    SettingValue::secs(10),
]);
pub(crate) const RETRY_TIMEOUT: Setting = setting!(retry_timeout)
    .in_unit(TimeUnit::Seconds)
    .with_usual(&[SettingValue::secs(5), SettingValue::secs(10), SettingValue::secs(20)]);
pub(crate) const FAILSAFE_MODE: Setting = setting!(failsafe_mode).with_usual(&[Switch(true)]);
pub(crate) const USE_PG_REWIND: Setting = setting!(use_pg_rewind);
pub(crate) const CHECK_TIMELINE: Setting = setting!(check_timeline);
pub(crate) const START_TIMEOUT: Setting =
    setting!(primary_start_timeout).in_unit(TimeUnit::Seconds);
pub(crate) const MAXIMUM_LAG: Setting =
    setting!(maximum_lag_on_failover, |size: bytesize::ByteSize| size.0);
pub(crate) const SYNCHRONOUS_MODE: Setting =
    setting!(synchronous_mode, mode_as_value).with_usual(&[Switch(false), Switch(true)]);
pub(crate) const STRICT: Setting = setting!(synchronous_mode_strict);

pub(crate) const TIMERS: [Setting; 3] = [TTL, LOOP_WAIT, RETRY_TIMEOUT];

/// What guards the cluster comes first, and what makes commits wait comes last.
pub(crate) const ALL: [Setting; 10] = [
    FAILSAFE_MODE,
    USE_PG_REWIND,
    CHECK_TIMELINE,
    START_TIMEOUT,
    MAXIMUM_LAG,
    TTL,
    LOOP_WAIT,
    RETRY_TIMEOUT,
    SYNCHRONOUS_MODE,
    STRICT,
];

fn mode_as_value(mode: SynchronousMode) -> SettingValue {
    match mode {
        SynchronousMode::Off => Switch(false),
        SynchronousMode::On => Switch(true),
        SynchronousMode::Quorum => SettingValue::Word("quorum"),
    }
}

/// Patroni would change timers that break its rule, and before 3.2 they are unsafe.
pub(crate) fn broken_rule(scenario: &Scenario) -> Option<&'static str> {
    let is_adjusted = |own: &Options| own.timers() != own.timers().adjusted();
    scenario.options().iter().any(is_adjusted).then_some(
        "Patroni needs ttl of 20s and retry_timeout of 3s or more, and loop_wait + 2 × \
         retry_timeout must fit in ttl",
    )
}
