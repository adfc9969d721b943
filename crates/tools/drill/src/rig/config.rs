//! The config files of the servers. This is the allow-list: only numbers come from the scenario.

use bytesize::ByteSize;
use failsim_cluster::Persistence;
use failsim_core::{Document, Id, Node, Process, Time, Watcher, majority};
use serde::de::DeserializeOwned;

use super::stage::Stage;
use crate::plan;

/// What the Sentinels call the primary.
pub(super) const MASTER: &str = "drill";

/// The file of a server that starts for the first time, knowing only `primary`.
pub(super) fn of(stage: &Stage, process: Process, primary: Node) -> String {
    let addresses = &stage.addresses;
    let (address, port, password) = (addresses.of(process), addresses.port, &addresses.password);
    let mut lines = vec![
        format!("bind {address}"),
        format!("bind-source-addr {address}"),
        format!("port {port}"),
        format!("requirepass {password}"),
    ];
    let primary_at = format!("{} {port}", addresses.of(primary));
    match process {
        Process::Node(node) => {
            lines.push(format!("masterauth {password}"));
            lines.extend((node != primary).then(|| format!("replicaof {primary_at}")));
            lines.extend(replication(stage, node));
        }
        Process::Watcher(watcher) => {
            let quorum = option(&stage.document, "elector.quorum", watcher.index());
            let quorum = quorum.unwrap_or(majority(stage.scenario.layout().census().watchers));
            lines.push(format!("sentinel monitor {MASTER} {primary_at} {quorum}"));
            lines.push(format!("sentinel auth-pass {MASTER} {password}"));
            lines.extend(timing(&stage.document, watcher));
        }
        Process::Client(_) => {}
    }
    lines.join("\n") + "\n"
}

fn replication(stage: &Stage, node: Node) -> Vec<String> {
    let settings = plan(&stage.scenario).nodes[node];
    let seconds = |time: Time| time.as_micros() / 1_000_000;
    let time = |key| stage.document.get(key).map(seconds).unwrap_or_default();
    let backlog: ByteSize = stage.document.get("standby.backlog").unwrap_or_default();
    let has_log = settings.persistence == Persistence::Log;
    let syncs_always = has_log && settings.save_interval == Time::ZERO;
    vec![
        // The rig calls for snapshots itself, so that they fall at a random phase.
        "save \"\"".into(),
        format!("appendonly {}", if has_log { "yes" } else { "no" }),
        format!("appendfsync {}", if syncs_always { "always" } else { "everysec" }),
        format!("replica-priority {}", settings.priority),
        format!("min-replicas-to-write {}", settings.min_replicas),
        format!("min-replicas-max-lag {}", seconds(settings.max_lag)),
        format!("repl-backlog-size {}", backlog.0),
        format!("repl-diskless-sync-delay {}", time("standby.full_sync_delay")),
        format!("repl-timeout {}", time("standby.link_timeout")),
    ]
}

fn timing(document: &Document, watcher: Watcher) -> impl Iterator<Item = String> {
    let index = watcher.index();
    let millis = |key| option(document, key, index).map(|time: Time| time.as_micros() / 1000);
    let settings = [
        ("down-after-milliseconds", millis("detector.down_after")),
        ("failover-timeout", millis("elector.failover_timeout")),
        ("master-reboot-down-after-period", millis("elector.reboot_down_after")),
        ("parallel-syncs", option(document, "elector.parallel_syncs", index)),
    ];
    settings.into_iter().filter_map(|(name, n)| Some(format!("sentinel {name} {MASTER} {}", n?)))
}

/// One watcher's value of an option that has one for all, or one for each.
fn option<T: DeserializeOwned + Copy>(document: &Document, key: &str, index: usize) -> Option<T> {
    let values: Vec<T> = document.get(key)?;
    values.get(index).or(values.first()).copied()
}
