//! The changes that advice can ask of a Sentinel deployment.

use failsim_core::Time;
use failsim_redis_config::mapping::Mapping;
use failsim_redis_config::{ConflictKind, RedisDeployment};
use failsim_system::{Change, Procedure};

/// The changes that only Redis has.
#[derive(PartialEq)]
pub(crate) enum RedisChange {
    /// Remove a conflict between the files.
    Cure(ConflictKind),
    /// Run at least three Sentinels, each on a host with no other.
    SpreadSentinels,
    /// The same, and so that a majority of them outlives any zone.
    SpreadOverZones,
    AddReplica,
    /// Let a primary queue so many MiB for a replica.
    LimitBuffers(u64),
    /// Give the nodes volumes that outlast their containers.
    KeepData,
    /// Give the nodes this long to stop before they are killed.
    ExtendGracePeriod(Time),
    /// Keep a Sentinel running while the stop hook of its node needs it.
    KeepSentinelsForHook,
}

/// Makes a change and gives its steps, unless there are no safe ones.
pub(crate) fn apply(change: &Change, config: &mut RedisDeployment) -> Option<Procedure> {
    let procedure = match change {
        Change::Set(key, value) => config.set(Mapping::of_key(key)?, *value),
        Change::DelayRestarts(delay) => Some(config.delay_restarts(*delay)),
        Change::DelayStarts(delay) => config.delay_starts(*delay),
        Change::Own(own) => match own.get()? {
            RedisChange::Cure(kind) => config.cure(*kind),
            RedisChange::SpreadSentinels => config.spread_sentinels(&config.spread_over_hosts()),
            RedisChange::SpreadOverZones => config.spread_sentinels(&config.spread_over_zones()?),
            RedisChange::LimitBuffers(mebibytes) => config.limit_replica_buffers(*mebibytes),
            RedisChange::AddReplica => config.add_replica(),
            RedisChange::KeepData => config.keep_data(),
            RedisChange::ExtendGracePeriod(period) => config.extend_grace_period(*period),
            RedisChange::KeepSentinelsForHook => config.keep_sentinels_for_hook(),
        },
    }?;
    Some(Procedure { about_edits: config.about_edits(), ..procedure })
}
