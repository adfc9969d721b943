//! What a platform starts.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use failsim_shell::{Place, Trace, Word};

use crate::spread::Spread;

/// The most instances of one workload that are each worked out.
pub const MAX_INSTANCES: usize = 64;

/// The values that the user gave to template variables, by name.
pub type Variables = BTreeMap<String, String>;

/// What starts the containers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// Docker Compose.
    Compose,
    /// Kubernetes.
    Kubernetes,
}

/// A Compose service, or a StatefulSet, Deployment, ReplicaSet, ReplicationController or Pod.
#[derive(Clone)]
pub struct Workload {
    /// What starts it.
    pub platform: Platform,
    /// `service`, or its Kubernetes `kind`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its namespace, or the folder of its Compose project. Without one it goes with any.
    pub scope: Option<String>,
    /// Where it begins.
    pub place: Place,
    /// The line that gives the number of instances, if one does.
    pub count_place: Option<Place>,
    /// The number of instances.
    pub count: usize,
    /// Each copy of it that runs. Past [`MAX_INSTANCES`] there is just one more than that, and all
    /// have the containers of the first.
    pub instances: Vec<Instance>,
    /// What keeps its instances on different hosts.
    pub over_hosts: Spread,
    /// What keeps them in different zones.
    pub over_zones: Spread,
    /// The host that it is tied to, if any.
    pub host: Option<String>,
    /// The zone that it is tied to, if any.
    pub zone: Option<String>,
    /// Whether a container that has died is started again.
    pub restarts: bool,
    /// How long it may take to stop before it is killed.
    pub grace_period: Duration,
}

impl Workload {
    /// Whether it runs on the one machine of its Compose project, since no swarm places it.
    pub fn is_on_one_machine(&self) -> bool {
        self.platform == Platform::Compose && self.over_hosts == Spread::None && self.host.is_none()
    }
}

/// A pod, or one container of a Compose service.
#[derive(Clone)]
pub struct Instance {
    /// Its name, such as `store-0`.
    pub name: String,
    /// Every host name and fixed address at which others can reach it, in lower case. That of a
    /// service may lead to other instances too.
    pub addresses: Vec<String>,
    /// Each port that is published on its host, with the container's port that it leads to.
    pub published_ports: Vec<(u16, u16)>,
    /// Each port of a Service that selects it, with the container's port that it leads to.
    pub service_ports: Vec<(u16, u16)>,
    /// Whether it uses its host's network, so that loopback leads to others that do.
    pub has_host_network: bool,
    /// Under Compose, the container whose network it uses, which is usually itself. Loopback leads to
    /// all that use the same.
    pub network_of: Option<String>,
    /// Its containers, without those that only prepare it.
    pub containers: Vec<Container>,
}

impl Instance {
    /// Roughly the bytes that a copy takes.
    pub(crate) fn size(&self) -> usize {
        let traces = self.containers.iter().flat_map(|own| [&own.start, &own.before_stop]);
        let calls = traces.flat_map(|trace| &trace.invocations);
        let words = calls.flat_map(|call| call.environment.values().chain(&call.arguments));
        let mounts: usize = self.containers.iter().map(|own| own.mounts.len() + 1).sum();
        let addresses: usize = self.addresses.iter().map(|address| address.len() + 32).sum();
        let ports = self.published_ports.len() + self.service_ports.len();
        words_size(words) + 128 * mounts + addresses + 4 * ports
    }
}

/// Roughly the bytes that a copy of some words takes.
pub(crate) fn words_size<'a>(words: impl Iterator<Item = &'a Word>) -> usize {
    words.map(|word| word.text.len() + 128).sum()
}

/// One container.
#[derive(Clone)]
pub struct Container {
    /// Its name.
    pub name: String,
    /// Where it begins.
    pub place: Place,
    /// Its image, or the one that its Dockerfile starts from.
    pub image: Image,
    /// Whether the image's own entry point is replaced.
    pub has_own_entrypoint: bool,
    /// What it starts. Under the image's own entry point, the first word may be a mere argument, and
    /// an invocation without any word stands for the image's own command. Unless the files name
    /// a working directory, it is followed from `/`, though the image may have another.
    pub start: Trace,
    /// What it runs before it is told to stop.
    pub before_stop: Trace,
    /// Its volumes.
    pub mounts: Vec<Mount>,
}

impl Container {
    /// The volume that holds the file at an absolute path.
    pub fn mount_of(&self, path: &str) -> Option<&Mount> {
        let holding = self.mounts.iter().filter(|mount| Path::new(path).starts_with(&mount.path));
        holding.max_by_key(|mount| mount.path.len())
    }
}

/// The name of an image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// All before the tag, in lower case.
    pub repository: String,
    /// Its tag, if it has one.
    pub tag: Option<String>,
}

impl Image {
    /// Splits a reference such as `host:5000/store:7@sha256:00`. The digest is dropped.
    pub fn new(reference: &str) -> Image {
        let name = reference.trim().split('@').next().unwrap_or_default();
        let (repository, tag) = match name.rsplit_once(':') {
            Some((repository, tag)) if !tag.contains('/') => (repository, Some(tag.to_owned())),
            _ => (name, None),
        };
        // A placeholder's name is the user's to give, so it keeps its case.
        let is_open = repository.contains("${");
        let repository = if is_open { repository.to_owned() } else { repository.to_lowercase() };
        Image { repository, tag }
    }

    /// The last part of its repository.
    pub fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }
}

/// A volume in a container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    /// Its absolute path there.
    pub path: String,
    /// How long its files last.
    pub storage: Storage,
    /// Whether it should hold files that were not found, such as those of an absent ConfigMap.
    pub is_missing: bool,
    /// Where it is declared.
    pub place: Place,
}

/// How long the files of a volume last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    /// It cannot be written to.
    ReadOnly,
    /// Until the container stops.
    Container,
    /// Until its pod is replaced.
    Pod,
    /// For good.
    Lasting,
}
