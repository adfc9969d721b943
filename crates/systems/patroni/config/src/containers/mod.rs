//! Finds the clusters that Compose files, manifests and operators start.

mod etcd;
mod haproxy;
mod launch;
mod lifecycle;
mod machines;
mod node;
mod operators;
mod process;
mod spilo;

use std::path::Path;

use failsim_platform::{self as platform, Error};
use failsim_system::{Note, Sources, printable};
use indexmap::IndexMap;

pub use self::launch::is_home_made;
use self::machines::Machines;
use self::node::Node;
use crate::cluster::{Cluster, Platform, USUAL_COUNT};
use crate::documents::{Documents, NodeDocuments};
use crate::reader::source_line;

/// Whether any of the workloads or resources runs Patroni.
pub fn has_nodes(sources: &Sources) -> bool {
    !launch::all(&sources.workloads).is_empty() || sources.resources.iter().any(operators::is_known)
}

/// Whether a file is mounted in a container, or copied into one, and so is read there.
pub(crate) fn holds(sources: &Sources, file: &str) -> bool {
    let found = process::find(&sources.workloads, |process| {
        let disk = &process.invocation.disk;
        let mut lines = disk.paths().filter_map(|path| disk.read(path)?.lines.first());
        lines.any(|line| Path::new(&*line.place.file) == Path::new(file)).then_some(())
    });
    !found.is_empty()
}

/// Every cluster of the containers. `beside` is what the other files say.
pub(crate) fn read(sources: &Sources, beside: &Documents) -> Result<Vec<Cluster>, Error> {
    let mut groups: IndexMap<_, Vec<Node>> = IndexMap::new();
    for launch in launch::all(&sources.workloads) {
        let node = Node::read(launch, &beside.nodes)?;
        groups.entry(node.cluster_key()).or_default().push(node);
    }
    let resources: Vec<_> = sources.resources.iter().filter(|it| operators::is_known(it)).collect();
    let is_only = groups.len() + resources.len() == 1;
    if let Some(live) = beside.live.as_ref().filter(|_| !is_only) {
        let message = "these settings name no cluster, and the containers start several; give the files of one";
        return Err(Error::at(&live.place, message));
    }
    let started = groups.values().map(|nodes| cluster_of(nodes, sources, beside, is_only));
    started
        .chain(resources.iter().map(|it| operators::read(it, &sources.resources, beside)))
        .collect()
}

fn cluster_of(
    nodes: &[Node],
    sources: &Sources,
    beside: &Documents,
    is_only: bool,
) -> Result<Cluster, Error> {
    let processes: Vec<_> = nodes.iter().map(|node| node.launch.process).collect();
    let is_own = |name: &str| processes.iter().any(|it| it.workload.name == name);
    let mut notes = beside.notes.clone();
    notes.extend(sources.notes_on_reading(is_own, launch::suggests_node));
    notes.extend(nodes.iter().flat_map(|node| node.notes.clone()));
    let machines = Machines::new(&processes, &mut notes);
    let placed = |node: &Node| NodeDocuments {
        host: Some(machines.of(&node.launch.process)),
        ..node.documents.clone()
    };
    let mut balancers = haproxy::configs(&sources.workloads, &beside.balancers, &mut notes);
    balancers.retain(|config| {
        let mut words = config.lines.iter().flat_map(|line| line.text.split([' ', '\t', ':']));
        is_only || words.any(|word| processes.iter().any(|it| it.is_at(&word.to_lowercase())))
    });
    let first = processes[0];
    let mut cluster = Cluster::of(&Documents {
        nodes: nodes.iter().map(placed).collect(),
        has_all_nodes: true,
        balancers,
        version: beside.version.or(spilo::version(&first.container.image)),
        notes,
        ..beside.clone()
    })?;
    if let [Some(scope), Some(group), _] = nodes[0].cluster_key() {
        cluster.scope = Some(printable(&format!("{scope}-{group}")));
    }
    cluster.supervisor = lifecycle::supervisor(nodes, &mut cluster.notes);

    let all = etcd::all(&sources.workloads);
    let is_etcd = cluster.store.kind.value.is_etcd();
    let members = is_etcd.then(|| {
        etcd::members(&all, &cluster.store.members, &processes, &machines, &mut cluster.notes)
    });
    let is_store_here = matches!(&members, Some(Some(members)) if members.len() <= all.len());
    if let Some(members) = members.flatten() {
        (cluster.store.members, cluster.unknown.store_members) = (members, false);
    }
    match first.workload.platform {
        platform::Platform::Compose => {
            cluster.platform = Platform::Compose;
            // A project with one node is run on each machine, unless it has the whole store too.
            if cluster.nodes.len() == 1 && !is_store_here {
                cluster.set_node_count(USUAL_COUNT);
                cluster.unknown.nodes = true;
            }
        }
        platform::Platform::Kubernetes => cluster.platform = Platform::Kubernetes,
    }
    for idle in
        sources.workloads.iter().filter(|it| it.count == 0 && launch::suggests_node(&it.name))
    {
        let line = source_line(&idle.place, &idle.name);
        cluster.notes.push(Note::warning(&line, "it is scaled to 0, so it is left out"));
    }
    Ok(cluster)
}
