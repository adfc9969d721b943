//! How a platform stops the nodes, and what becomes of their data.

use std::time::Duration;

use failsim_cluster::Storage;
use failsim_core::Time;
use failsim_platform::{self as platform, Platform};
use failsim_shell::Disk;
use failsim_system::{Note, Sourced};

use super::node::Node;
use crate::cluster::Supervisor;
use crate::placeholder;
use crate::reader::source_line;

/// The keys take one value each, so the worst of any node stands for all.
pub(super) fn supervisor(nodes: &[Node], notes: &mut Vec<Note>) -> Supervisor {
    let processes = || nodes.iter().map(|node| node.launch.process);
    for hook in processes().filter(|it| !it.container.before_stop.invocations.is_empty()) {
        notes.push(Note::warning(
            &hook.line(),
            "its stop hook is not simulated: Patroni is told to stop at once",
        ));
    }
    let storages: Vec<_> = nodes.iter().filter_map(|node| storage(node, notes)).collect();
    let storage = storages.into_iter().min_by_key(|it| it.value).map(|Sourced { value, line }| {
        let value = match value {
            platform::Storage::Lasting | platform::Storage::ReadOnly => Storage::Lasting,
            // The container outlives a crash of PostgreSQL.
            platform::Storage::Pod | platform::Storage::Container => Storage::UntilShutdown,
        };
        Sourced { value, line }
    });
    let grace_period = processes()
        .min_by_key(|it| it.workload.grace_period)
        .map(|it| Sourced::at(time(it.workload.grace_period), &it.line()));
    Supervisor { storage, grace_period }
}

pub(super) fn time(duration: Duration) -> Time {
    Time::secs(1).scaled(duration.as_secs_f64()).min(Time::LIMIT)
}

/// Without a volume, a pod's container starts afresh, and one of Compose keeps its files.
fn storage(node: &Node, notes: &mut Vec<Note>) -> Option<Sourced<platform::Storage>> {
    let process = node.launch.process;
    let is_pod = process.workload.platform == Platform::Kubernetes;
    let is_known = |path: &String| {
        path.starts_with('/')
            && placeholder::name(path.split('/').nth(1).unwrap_or_default()).is_none()
    };
    let Some(directory) = node.value("postgresql.data_dir").filter(is_known) else {
        let message = "its data directory is not known, and is taken to be on a volume that lasts";
        notes.extend(is_pod.then(|| Note::warning(&process.line(), message)));
        return None;
    };
    Some(match process.container.mount_of(&Disk::resolve("/", &directory)) {
        Some(mount) => Sourced::at(mount.storage, &source_line(&mount.place, "the data's volume")),
        None if is_pod => Sourced::at(platform::Storage::Container, &process.line()),
        None => Sourced::at(platform::Storage::Lasting, &process.line()),
    })
}
