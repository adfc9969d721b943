//! The changes that advice can ask of a Sentinel deployment.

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
}

/// Makes a change and gives its steps, unless there are no safe ones.
pub(crate) fn apply(change: &Change, config: &mut RedisDeployment) -> Option<Procedure> {
    match change {
        Change::Set(key, value) => config.set(Mapping::of_key(key)?, *value),
        Change::DelayRestarts(delay) => Some(config.delay_restarts(*delay)),
        Change::Own(own) => match own.get()? {
            RedisChange::Cure(kind) => config.cure(*kind),
            RedisChange::SpreadSentinels => {
                Some(config.spread_sentinels(config.spread_over_hosts()))
            }
            RedisChange::SpreadOverZones => {
                Some(config.spread_sentinels(config.spread_over_zones()?))
            }
            RedisChange::LimitBuffers(mebibytes) => config.limit_replica_buffers(*mebibytes),
            RedisChange::AddReplica => Some(config.add_replica()),
        },
    }
}
