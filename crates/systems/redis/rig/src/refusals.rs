//! The settings that real Redis servers and Sentinels cannot play.

use bytesize::ByteSize;
use failsim_core::{Scenario, Time};
use failsim_drill::Refusals;
use failsim_elector_sentinel::{Options, keys};
use failsim_redis_config::mapping::{BACKLOG, MAPPINGS};
use failsim_standbys::Hot;

/// Servers raise a smaller `repl-backlog-size` to this.
const MIN_BACKLOG: ByteSize = ByteSize::kib(16);

pub(crate) fn add(scenario: &Scenario, refusals: &mut Refusals) {
    for standby in scenario.options::<Hot>() {
        let why = "real replicas cannot be told to trail; use --set standby.lag=0s";
        refusals.unless(standby.lag == Time::ZERO, "standby.lag", why);
        let why = "must be at least 16KiB";
        refusals.unless(standby.backlog >= MIN_BACKLOG, BACKLOG.setting.key, why);
        let time = standby.soft_buffer_time;
        let is_whole = time.floor(Time::secs(1)) == time;
        refusals.unless(is_whole, "standby.soft_buffer_time", "servers take only whole seconds");
    }

    let sentinels = scenario.options::<Options>();
    let any = |is_set: fn(&Options) -> bool| sentinels.iter().any(is_set);
    refusals.access_rule(any(|own| !own.denied.is_empty()), keys::DENIED.path());
    refusals.access_rule(any(|own| own.reconfiguration_fails), keys::RECONFIGURATION_FAILS.path());
    refusals.access_rule(any(|own| own.locked_out), keys::LOCKED_OUT.path());
    refusals.access_rule(any(|own| own.shared_id), keys::SHARED_ID.path());

    let why = "a drill uses no names; use --set elector.lookup_time=0s";
    refusals.unless(!any(|own| own.lookup_time > Time::ZERO), keys::LOOKUP_TIME.path(), why);

    for setting in MAPPINGS.map(|mapping| mapping.setting) {
        let Some(unit) = setting.unit else { continue };
        let fits = |time| unit.can_state(time) && time <= unit.length() * i32::MAX.into();
        let why = format!("servers take only whole {unit}, up to {}", i32::MAX);
        refusals.unless(setting.times(scenario).all(fits), setting.key, &why);
    }
}
