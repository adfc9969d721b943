//! What the files leave open, where the other case could be worse.

use failsim_patroni_config::{Cluster, Origin, Platform, WatchdogMode};
use failsim_system::{FlagValues, Guess};

use crate::flags::{WATCHDOG, resize_store};

pub(crate) fn all(cluster: &Cluster, flags: &FlagValues) -> Vec<Guess<Cluster>> {
    if cluster.origin == Origin::Stock {
        return Vec::new();
    }
    let watchdog = flags.get(WATCHDOG).is_none().then(|| watchdog(cluster)).flatten();
    [nodes(cluster), store(cluster), watchdog].into_iter().flatten().collect()
}

fn guess(
    cluster: &Cluster,
    [assumed, otherwise]: [&str; 2],
    settled_by: &'static str,
    change: impl FnOnce(&mut Cluster),
) -> Guess<Cluster> {
    let mut alternative = cluster.clone();
    change(&mut alternative);
    Guess { assumed: assumed.into(), otherwise: otherwise.into(), settled_by, alternative }
}

fn nodes(cluster: &Cluster) -> Option<Guess<Cluster>> {
    let known = cluster.nodes.iter().filter(|node| node.file.is_some()).count();
    let words = [&format!("{} nodes are assumed.", cluster.nodes.len()), "with 2 nodes"];
    (cluster.unknown.nodes && known <= 2 && cluster.nodes.len() > 2 && cluster.zones.is_empty())
        .then(|| guess(cluster, words, "--nodes", |other| other.set_node_count(2)))
}

/// Where addresses are listed, those are played as all the members, which is the worse case.
fn store(cluster: &Cluster) -> Option<Guess<Cluster>> {
    let words = ["Three members of etcd are assumed.", "with one member"];
    (cluster.store.kind.value.is_etcd() && cluster.store.members.is_empty())
        .then(|| guess(cluster, words, "--store-members", |other| resize_store(other, 1)))
}

/// A watchdog saves writes, but it also resets a host that has only stalled.
fn watchdog(cluster: &Cluster) -> Option<Guess<Cluster>> {
    let mut modes = cluster.nodes.iter().map(|node| node.watchdog.mode.value);
    let is_open =
        cluster.platform == Platform::Machines && modes.any(|it| it == WatchdogMode::Automatic);
    let words = ["No watchdog device is assumed.", "with one"];
    let arm = |other: &mut Cluster| {
        other.nodes.iter_mut().for_each(|node| node.watchdog.has_device = true)
    };
    is_open.then(|| guess(cluster, words, "--watchdog-device", arm))
}
