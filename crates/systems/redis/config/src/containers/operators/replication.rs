//! The RedisReplication and RedisSentinel resources of Opstree's operator, by its `api` and
//! `internal/agent/bootstrap` packages.

use failsim_platform::{Resource, Storage, Workload};
use failsim_shell::Word;
use failsim_system::Note;

use super::pods::{Pods, monitor_line};
use crate::containers::places::line_at;
use crate::containers::script::{quoted, word};
use crate::error::Error;

const GRACE_PERIOD: &str = "terminationGracePeriodSeconds";

/// The nodes of a RedisReplication, and any Sentinels that it has itself.
pub(super) fn nodes(
    resource: &Resource,
    master: &str,
    all: &[Resource],
    notes: &mut Vec<Note>,
) -> Result<Vec<Workload>, Error> {
    let mut pods = Pods::new(resource, "/spec", resource.name.clone(), false);
    let password = secret(&pods, "kubernetesConfig/redisSecret");
    for directive in ["requirepass", "masterauth"] {
        password.iter().for_each(|password| pods.config.set(directive, password));
    }
    pods.storage = Storage::Container;
    if resource.at("/spec/storage/volumeClaimTemplate").is_some() {
        pods.storage = Storage::Lasting;
        pods.line("save 900 1 300 10 60 10000");
        pods.line("appendonly yes");
    }
    add_config_map(&mut pods, "redisConfig/additionalRedisConfig", all, notes);
    pods.config_set("redisConfig/dynamicConfig");

    let mut workloads = Vec::new();
    if pods.field("sentinel/size").is_some_and(|size| size.text != "0") {
        pods.before_stop = &["redis-cli -h sentinels sentinel failover", "redis-cli info"];
        let mut sentinels =
            Pods::new(resource, "/spec/sentinel", format!("{}-s", resource.name), true);
        monitor(&mut sentinels, "", master, &resource.name, password);
        add_config_map(&mut sentinels, "additionalSentinelConfig", all, notes);
        workloads.push(sentinels.workload(
            "size",
            &sentinels.field_or("image", ""),
            GRACE_PERIOD,
        )?);
    }
    workloads.insert(0, workload(&pods)?);
    Ok(workloads)
}

pub(super) fn sentinels(
    resource: &Resource,
    all: &[Resource],
    notes: &mut Vec<Note>,
) -> Result<Vec<Workload>, Error> {
    let mut pods = Pods::new(resource, "/spec", format!("{}-sentinel", resource.name), true);
    let master = pods.field_or("redisSentinelConfig/masterGroupName", "myMaster").text;
    let nodes = pods.field_or("redisSentinelConfig/redisReplicationName", "primary").text;
    let password = secret(&pods, "redisSentinelConfig/redisReplicationPassword/secretKeyRef");
    if let (None, Some(own)) = (&password, secret(&pods, "kubernetesConfig/redisSecret")) {
        let message = "the operator's current release logs in to the nodes only with \
                       redisReplicationPassword, and so does the simulation; an older one may use this";
        notes.push(Note::warning(&line_at(&own.place, "redisSecret"), message));
    }
    monitor(&mut pods, "redisSentinelConfig/", &master, &nodes, password);
    add_config_map(&mut pods, "redisSentinelConfig/additionalSentinelConfig", all, notes);
    Ok(vec![workload(&pods)?])
}

fn workload(pods: &Pods) -> Result<Workload, Error> {
    pods.workload("clusterSize", &pods.field_or("kubernetesConfig/image", ""), GRACE_PERIOD)
}

/// Stands for the value of the Secret that a field names.
fn secret(pods: &Pods, field: &str) -> Option<Word> {
    let (name, key) =
        (pods.field(&format!("{field}/name"))?, pods.field_or(&format!("{field}/key"), ""));
    Some(word(format!("${{secret/{}/{}}}", name.text, key.text), &name.place))
}

fn monitor(pods: &mut Pods, fields: &str, master: &str, nodes: &str, password: Option<Word>) {
    let master = quoted(master);
    let quorum = pods.field_or(&format!("{fields}quorum"), "2");
    pods.config.set(&monitor_line(&master, nodes), &quorum);
    for (option, field, default) in [
        ("down-after-milliseconds", "downAfterMilliseconds", "5000"),
        ("failover-timeout", "failoverTimeout", "10000"),
        ("parallel-syncs", "parallelSyncs", "1"),
    ] {
        let value = pods.field_or(&format!("{fields}{field}"), default);
        pods.config.set(&format!("sentinel {option} {master}"), &value);
    }
    password.inspect(|password| pods.config.set(&format!("sentinel auth-pass {master}"), password));
}

/// Adds the lines of the ConfigMap that a field names.
fn add_config_map(pods: &mut Pods, field: &str, all: &[Resource], notes: &mut Vec<Note>) {
    let Some(name) = pods.field(field) else { return };
    let key =
        if pods.is_sentinel { "redis-sentinel-additional.conf" } else { "redis-additional.conf" };
    match all.iter().filter(|it| it.name == name.text).find_map(|it| it.files.get(key)) {
        Some(text) => pods.config.extend(text),
        None => {
            let message = format!(
                "no ConfigMap of this name with a {key} was given, so its settings were not read"
            );
            notes.push(Note::unjudged(
                &line_at(&name.place, field.rsplit('/').next().unwrap_or(field)),
                message,
            ));
        }
    }
}
