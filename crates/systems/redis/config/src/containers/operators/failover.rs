//! The RedisFailover resource of Spotahome's operator, by its `validate.go` and `generator.go`.

use failsim_platform::{Resource, Storage, Workload};
use failsim_shell::Word;

use super::pods::{Pods, monitor_line};
use crate::containers::script::{quoted, word};
use crate::error::Error;

const IMAGE: &str = "redis:6.2.6-alpine";
/// They hold only while `customConfig` is empty.
const SENTINEL_DEFAULTS: [&str; 2] = ["down-after-milliseconds 5000", "failover-timeout 10000"];

pub(super) fn workloads(resource: &Resource, master: &str) -> Result<Vec<Workload>, Error> {
    let nodes = nodes(resource);
    let sentinels = sentinels(resource, &nodes, master)?;
    let workload = |pods: &Pods| {
        pods.workload("replicas", &pods.field_or("image", IMAGE), "terminationGracePeriod")
    };
    Ok(vec![workload(&nodes)?, workload(&sentinels)?])
}

fn nodes(resource: &Resource) -> Pods<'_> {
    let mut pods = Pods::new(resource, "/spec/redis", format!("rfr-{}", resource.name), false);
    pods.line("save 900 1 300 10");
    for index in 0.. {
        let name = |end| pods.field(&format!("customCommandRenames/{index}/{end}"));
        let Some(from) = name("from") else { break };
        let to = name("to").unwrap_or_else(|| word("", &from.place));
        pods.config.set(&format!("rename-command {}", quoted(&from.text)), &to);
    }
    pods.config_set("customConfig");
    if resource.at("/spec/redis/storage/persistentVolumeClaim").is_some() {
        pods.storage = Storage::Lasting;
    }
    (pods.before_stop, pods.seconds_slept) = (&["redis-cli -h sentinels sentinel failover"], 31.0);
    pods
}

/// The operator gives `auth.secretPath` to both sides, so no password stands in the way.
fn sentinels<'a>(resource: &'a Resource, nodes: &Pods, master: &str) -> Result<Pods<'a>, Error> {
    let mut pods = Pods::new(resource, "/spec/sentinel", format!("rfs-{}", resource.name), true);
    let (master, place) = (quoted(master), resource.place_of(pods.part));
    let mut entries = resource.words("/spec/sentinel/customConfig");
    if entries.is_empty() {
        entries = SENTINEL_DEFAULTS.map(|entry| word(entry, place)).into();
    }
    let mut quorum =
        word((pods.count("replicas")? / 2 + 1).to_string(), &pods.field_or("replicas", "").place);
    for Word { text, place } in entries {
        match text.split_once(' ').unwrap_or((&text, "")) {
            ("quorum", value) => quorum = word(value, &place),
            (option, value) => {
                pods.config.line(format!("sentinel {option} {master} {value}"), &place)
            }
        }
    }
    pods.config.set(&monitor_line(&master, &nodes.name), &quorum);
    Ok(pods)
}
