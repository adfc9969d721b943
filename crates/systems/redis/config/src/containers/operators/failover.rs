//! The RedisFailover resource of Spotahome's operator, by its `validate.go` and `generator.go`.

use failsim_platform::{Resource, Storage, Workload};
use failsim_shell::Word;
use failsim_system::Note;

use super::pods::{Pods, monitor_line};
use crate::containers::places::line_at;
use crate::containers::script::{quoted, word};
use crate::error::Error;

const IMAGE: &str = "redis:6.2.6-alpine";
/// They hold only while `customConfig` is empty.
const SENTINEL_DEFAULTS: [&str; 2] = ["down-after-milliseconds 5000", "failover-timeout 10000"];
const CLAIM: &str = "/spec/redis/storage/persistentVolumeClaim";
const MAX_NAME_BYTES: usize = 48;
/// The fields that replace a part of what the operator would do.
const NOT_FOLLOWED: [&str; 4] = [
    "/spec/bootstrapNode",
    "/spec/redis/command",
    "/spec/redis/shutdownConfigMap",
    "/spec/sentinel/command",
];

pub(super) fn workloads(
    resource: &Resource,
    master: &str,
    notes: &mut Vec<Note>,
) -> Result<Vec<Workload>, Error> {
    notes.extend(doubts(resource));
    let nodes = nodes(resource);
    let sentinels = sentinels(resource, &nodes, master)?;
    let workload = |pods: &Pods| {
        pods.workload("replicas", &pods.field_or("image", IMAGE), "terminationGracePeriod")
    };
    Ok(vec![workload(&nodes)?, workload(&sentinels)?])
}

/// Why the operator may start no pods, or others than are played.
fn doubts(resource: &Resource) -> Vec<Note> {
    let note = |pointer: &str, message: &str| {
        let field = pointer[1..].replace('/', ".");
        Note::unjudged(&line_at(resource.place_of(pointer), &field), message)
    };
    let is_set = |pointer: &&str| {
        resource
            .at(pointer)
            .is_some_and(|it| *it != "" && it.as_array().is_none_or(|it| !it.is_empty()))
    };
    let unread = "this changes what the operator starts, and is not followed; audit the running \
                  cluster to be sure";
    let mut notes: Vec<_> =
        NOT_FOLLOWED.into_iter().filter(is_set).map(|it| note(it, unread)).collect();
    if is_set(&CLAIM) && !is_set(&format!("{CLAIM}/metadata/name").as_str()) {
        let message = "the claim has no name, so the operator's StatefulSet is refused and no node \
                       starts; give it a metadata.name";
        notes.push(note(CLAIM, message));
    }
    if resource.name.len() > MAX_NAME_BYTES {
        let message = format!("the operator refuses a name of over {MAX_NAME_BYTES} characters");
        notes.push(note("/metadata/name", &message));
    }
    notes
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
    if resource.at(CLAIM).is_some() {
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
