//! Tells which containers run Patroni.

use failsim_platform::{Image, Workload};
use failsim_shell::Word;

use super::process::{self, ENDINGS, Process, base_name};

/// With one of these, Patroni does something else and exits.
const OTHER_TASKS: [&str; 6] = [
    "--version",
    "--help",
    "-h",
    "--validate-config",
    "--generate-config",
    "--generate-sample-config",
];
/// Variables that a node needs, and `patronictl` or a proxy does not.
const NODE_VARIABLES: [&str; 4] = [
    "PATRONI_NAME",
    "PATRONI_CONFIGURATION",
    "PATRONI_POSTGRESQL_DATA_DIR",
    "PATRONI_POSTGRESQL_LISTEN",
];
/// Words in the names of what stands beside Patroni, and may share its variables or its image.
const NEIGHBOURS: [&str; 13] = [
    "backup",
    "barman",
    "bouncer",
    "consul",
    "ctl",
    "etcd",
    "exporter",
    "operator",
    "pgadmin",
    "pgbackrest",
    "pgpool",
    "proxy",
    "zookeeper",
];

/// The start of one Patroni.
#[derive(Clone, Copy)]
pub(super) struct Launch<'a> {
    pub(super) process: Process<'a>,
    pub(super) way: Way,
    /// The file or directory that it is given.
    pub(super) path: Option<&'a Word>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// The files show its command.
    Seen,
    /// Spilo's script starts it.
    Spilo,
    /// Something in the image is taken to start it.
    Hidden,
}

pub(super) fn all(workloads: &[Workload]) -> Vec<Launch<'_>> {
    let mut launches = process::find(workloads, seen);
    let others = process::find(workloads, unseen);
    // Beside a Patroni, any other container is a helper.
    for other in others {
        if !launches.iter().any(|it| std::ptr::eq(it.process.instance, other.process.instance)) {
            launches.push(other);
        }
    }
    launches
}

/// Whether a name is like a node's, and unlike those of the tools that often stand beside one.
pub(super) fn suggests_node(name: &str) -> bool {
    name.to_lowercase().contains("patroni") && !is_neighbour(name)
}

/// Whether an image may hold Patroni, and is none whose start is known.
pub fn is_home_made(image: &Image) -> bool {
    suggests_node(image.name())
}

fn is_neighbour(name: &str) -> bool {
    NEIGHBOURS.iter().any(|word| name.to_lowercase().contains(word))
}

fn seen(process: Process) -> Option<Launch> {
    let arguments = process.arguments_of(&["patroni", "patroni.py"])?;
    if arguments.iter().any(|word| OTHER_TASKS.contains(&word.text.as_str())) {
        return None;
    }
    let path = arguments.iter().find(|word| !word.text.starts_with('-'));
    Some(Launch { process, way: Way::Seen, path })
}

fn unseen(process: Process) -> Option<Launch> {
    let (image, words) = (process.container.image.name(), &process.invocation.arguments);
    if is_neighbour(image) || is_neighbour(&process.container.name) {
        return None;
    }
    let is_spilo = image.starts_with("spilo") || process.variable("SPILO_CONFIGURATION").is_some();
    if is_spilo && words.first().is_none_or(|first| base_name(first) == "launch.sh") {
        return Some(Launch { process, way: Way::Spilo, path: None });
    }
    // The official image starts PostgreSQL alone, whatever its variables.
    let is_plain = ["postgres", "postgresql", "postgis"].contains(&image)
        && words
            .first()
            .is_none_or(|first| !process.is_opaque() || base_name(first) == "docker-entrypoint.sh");
    let is_hinted = suggests_node(image)
        || NODE_VARIABLES.iter().any(|it| process.variable(it).is_some())
        || process.is_opaque() && process.likely_file().is_some();
    let path = words.iter().find(|word| ENDINGS.iter().any(|it| word.text.ends_with(it)));
    (is_hinted && !is_plain && (process.is_the_images() || process.is_opaque())).then_some(Launch {
        process,
        way: Way::Hidden,
        path,
    })
}
