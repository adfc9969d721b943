//! How many processes each side can afford to lose.
//!
//! No fault takes more than one node or two watchers, so a smaller cluster may show no cost in any.

use failsim_catalogue::Cluster;

/// The key by which an elector asks for more watchers than a majority.
const QUORUM: &str = "elector.quorum";

/// A count that differs between the sides.
pub(crate) struct Spare {
    /// Its name in JSON and CSV.
    pub(crate) key: &'static str,
    pub(crate) title: String,
    pub(crate) counts: [usize; 2],
}

impl Spare {
    pub(crate) fn between(clusters: [&Cluster; 2]) -> Vec<Spare> {
        let watcher = clusters[1].system.info().words.watcher;
        let all = [
            ("replicas", "replicas that can take over".into(), clusters.map(replicas)),
            ("watchers", format!("{watcher}s that may be lost"), clusters.map(watchers)),
            ("store_members", "members of the store that may be lost".into(), clusters.map(store)),
        ];
        let all = all.into_iter().map(|(key, title, counts)| Spare { key, title, counts });
        all.filter(|spare| spare.counts[0] != spare.counts[1]).collect()
    }

    pub(crate) fn is_worse(&self) -> bool {
        self.counts[1] < self.counts[0]
    }
}

fn replicas(cluster: &Cluster) -> usize {
    cluster.base().plan().nodes.iter().skip(1).filter(|node| node.priority > 0).count()
}

fn store(cluster: &Cluster) -> usize {
    cluster.store_members().saturating_sub(1) / 2
}

/// A dead watcher still counts toward the size of a majority. Those that have a store need none.
fn watchers(cluster: &Cluster) -> usize {
    if cluster.has_store() {
        return 0;
    }
    let base = cluster.base();
    let needed = (cluster.watchers() / 2 + 1).max(base.document.get(QUORUM).unwrap_or_default());
    base.running_watchers().saturating_sub(needed)
}
