//! The workloads that operators make of their resources.

mod failover;
mod fields;
mod pods;
mod replication;
mod schemas;

use failsim_platform::{Resource, Workload};
use failsim_system::Note;

use super::places::line_at;
use crate::error::{Error, FileError};
use crate::hosting::Form;

const KINDS: [&str; 3] = ["RedisFailover", "RedisReplication", "RedisSentinel"];

pub(super) fn is_known(resource: &Resource) -> bool {
    KINDS.contains(&resource.kind.as_str())
}

pub(super) fn workloads(
    resources: &[Resource],
    notes: &mut Vec<Note>,
) -> Result<Vec<Workload>, Error> {
    let mut workloads = Vec::new();
    let count = resources
        .iter()
        .filter(|it| it.kind == "RedisFailover" || it.kind == "RedisReplication")
        .count();
    for resource in resources.iter().filter(|resource| is_known(resource)) {
        let line = line_at(&resource.place, &format!("{} {}", resource.kind, resource.name));
        // Such operators give every master one name.
        let master = if count > 1 { &resource.name } else { "mymaster" };
        let is_opstrees = resource.api_version.contains("opstreelabs");
        workloads.extend(match resource.kind.as_str() {
            "RedisFailover" => failover::workloads(resource, master, notes)?,
            "RedisReplication" if is_opstrees => {
                replication::nodes(resource, master, resources, notes)?
            }
            "RedisSentinel" if is_opstrees => replication::sentinels(resource, resources, notes)?,
            _ => return Err(FileError::UnknownOperator.at(&line)),
        });
        notes.extend(fields::check(resource));
        let message = "the defaults are those of the operator's latest release. Its own repairs are not \
                       simulated, so where a fault is never recovered from, it may step in";
        notes.push(Note::info(&line, message));
    }
    Ok(workloads)
}

/// Where a resource takes the settings of one kind of process, if `workload` is an operator's.
pub(super) fn form(workload: &Workload, is_sentinel: bool) -> Option<Form> {
    Some(match (workload.kind.as_str(), is_sentinel) {
        ("RedisFailover", false) => Form::Entries("spec.redis.customConfig".into()),
        ("RedisFailover", true) => Form::Entries("spec.sentinel.customConfig".into()),
        ("RedisReplication", false) => Form::Entries("spec.redisConfig.dynamicConfig".into()),
        ("RedisReplication", true) => Form::Fields("spec.sentinel".into()),
        ("RedisSentinel", _) => Form::Fields("spec.redisSentinelConfig".into()),
        _ => return None,
    })
}
