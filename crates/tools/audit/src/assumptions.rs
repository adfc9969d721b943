//! What no config file says.

use bytesize::ByteSize;
use failsim_core::{Override, Time, plain_key};
use failsim_redis_config::{Deployment, Node, Persistence, assumed};

use crate::subject::Subject;

/// The facts that an audit has to assume. Each has a flag of the same name.
#[derive(Clone, Debug)]
pub struct Assumptions {
    /// How fast the application writes.
    pub writes_per_second: f64,
    /// The kind of client that the application is.
    pub client: String,
    /// The one-way latency between hosts, as a scenario writes it.
    pub latency: String,
    /// How long a killed server takes to come back.
    pub restart_time: Time,
    /// The size of the data, which sets the time of a full copy.
    pub data_size: ByteSize,
    /// How many Sentinels there are, in place of what the files say.
    pub sentinels: Option<usize>,
    /// How many of them are dead but still known.
    pub sentinels_down: usize,
    /// How many replicas there are, in place of what the files say.
    pub replicas: Option<usize>,
    /// The number of each Sentinel's host, in place of what the files say. The primary's is 1.
    pub sentinel_hosts: Vec<usize>,
    /// The number of each node's host, in place of what the files say.
    pub node_hosts: Vec<usize>,
    /// The number of the one node to play as the primary. The files' own is 1.
    pub primary: Option<usize>,
    /// Whether NAT and flags make all addresses and roles fit, and protected mode is off where no line sets it.
    pub is_reachable: bool,
    /// Changes to any key of the imported scenario.
    pub settings: Vec<Override>,
}

impl Default for Assumptions {
    fn default() -> Self {
        Assumptions {
            writes_per_second: assumed::WRITES_PER_SECOND.into(),
            client: assumed::CLIENT.into(),
            latency: assumed::LATENCY.into(),
            restart_time: Time::secs(2),
            data_size: assumed::DATA_SIZE.parse().expect("it is a size"),
            sentinels: None,
            sentinels_down: 0,
            replicas: None,
            sentinel_hosts: Vec::new(),
            node_hosts: Vec::new(),
            primary: None,
            is_reachable: false,
            settings: Vec::new(),
        }
    }
}

/// One assumption as it is shown.
pub(crate) struct Assumed {
    pub(crate) what: &'static str,
    pub(crate) value: String,
    pub(crate) flag: &'static str,
}

impl Assumptions {
    /// The words of a command line that give these in place of the defaults.
    pub fn flags(&self) -> Vec<String> {
        let values = |of: &Assumptions| {
            let count = |count: Option<usize>| count.map(|n| n.to_string()).unwrap_or_default();
            [
                ("--writes-per-second", of.writes_per_second.to_string()),
                ("--client", of.client.clone()),
                ("--latency", of.latency.clone()),
                ("--restart-time", of.restart_time.to_string()),
                ("--data-size", of.data_size.0.to_string()),
                ("--sentinels", count(of.sentinels)),
                ("--sentinels-down", of.sentinels_down.to_string()),
                ("--sentinel-hosts", with_commas(&of.sentinel_hosts)),
                ("--replicas", count(of.replicas)),
                ("--node-hosts", with_commas(&of.node_hosts)),
                ("--primary", count(of.primary)),
            ]
        };
        let defaults = values(&Assumptions::default());
        let changed = values(self).into_iter().filter(|flag| !defaults.contains(flag));
        let settings = self.settings.iter().map(|s| ("--set", format!("{}={}", s.key, s.value)));
        let words = changed.chain(settings).flat_map(|(flag, value)| [flag.into(), value]);
        words.chain(self.is_reachable.then(|| "--reachable".into())).collect()
    }

    /// Whether a `--set` reaches this key, or anything under it.
    pub(crate) fn sets(&self, key: &str) -> bool {
        self.settings.iter().any(|setting| overlaps(setting, key))
    }

    /// Drops each `--set` of this very key, which advice has now given another value.
    pub(crate) fn unset(&mut self, key: &str) {
        self.settings.retain(|setting| !plain_key(&setting.key).starts_with(key));
    }

    pub(crate) fn reshape(&self, deployment: &mut Deployment) {
        let placed = Some(self.sentinel_hosts.len()).filter(|&count| count > 0);
        self.sentinels.or(placed).into_iter().for_each(|count| deployment.resize_sentinels(count));
        let replicas = self.replicas.or(self.node_hosts.len().checked_sub(1));
        replicas.into_iter().for_each(|count| deployment.resize_replicas(count));
        deployment.dead_sentinels = self.sentinels_down.min(deployment.sentinels.len());
        if self.is_reachable {
            deployment.assume_reachable();
        }
        for (sentinel, &host) in deployment.sentinels.iter_mut().zip(&self.sentinel_hosts) {
            sentinel.host = host;
        }
        for (node, &host) in deployment.nodes.iter_mut().zip(&self.node_hosts) {
            node.host = host;
        }
    }

    pub(crate) fn overrides(&self, deployment: &Deployment) -> Vec<Override> {
        let rate = self.writes_per_second;
        // At a rate that fires no `save` rule, no snapshot is ever taken.
        let saves = deployment.snapshot_interval(rate).map_or(Time::LIMIT, |interval| {
            Time::secs(1).scaled(interval.as_secs_f64()).min(Time::LIMIT)
        });
        let flags = [
            ("clients.0.writes_per_second", rate.to_string(), "--writes-per-second"),
            ("clients.0.kind", self.client.clone(), "--client"),
            ("network.latency", self.latency.clone(), "--latency"),
            ("cluster.data_size", self.data_size.0.to_string(), "--data-size"),
            ("cluster.watchers_down", self.sentinels_down.to_string(), "--sentinels-down"),
            ("clients.0.name", "application".into(), "the audit"),
        ];
        let loads_snapshot = |node: &Node| node.persistence().value == Persistence::Snapshot;
        let saves = (deployment.nodes.iter().any(loads_snapshot))
            .then(|| ("cluster.snapshot_interval", saves.to_string(), "--writes-per-second"));
        let flags = flags.into_iter().chain(saves);
        let flags =
            flags.map(|(key, value, flag)| Override { key: key.into(), value, flag: flag.into() });
        flags.chain(self.settings.iter().cloned()).collect()
    }

    pub(crate) fn describe(&self, subject: &Subject) -> Vec<Assumed> {
        let (Deployment { unknown, sentinels, .. }, cluster) =
            (&subject.deployment, &subject.cluster);
        let assumed = |what, value: String, flag| Assumed { what, value, flag };
        let client = match subject.texts("clients.0.kind").concat().as_str() {
            "following" => "moves as soon as a Sentinel names a new primary",
            "pinned" => "moves only when refused as a replica",
            _ => "asks Sentinel only when its connection breaks",
        };
        let hosts = |key, count: usize| match subject.texts(key) {
            stated if stated.is_empty() => with_commas(&(1..=count).collect::<Vec<_>>()),
            stated => stated.join(",").replace("host-", ""),
        };
        let size =
            cluster.document().get("cluster.data_size").unwrap_or(self.data_size).display().si();
        let (peers, dead) = (cluster.watchers(), subject.number("cluster.watchers_down"));
        let mut all = vec![
            assumed(
                "write rate",
                format!("{} a second", cluster.write_rate()),
                "--writes-per-second",
            ),
            assumed("client", client.into(), "--client"),
            assumed(
                "hosts of Sentinels",
                hosts("cluster.watcher_hosts", peers),
                "--sentinel-hosts",
            ),
            assumed(
                "hosts of nodes",
                hosts("cluster.node_hosts", cluster.replicas() + 1),
                "--node-hosts",
            ),
            assumed(
                "latency",
                format!("{} one way", subject.texts("network.latency").join(", ")),
                "--latency",
            ),
            assumed("restart time", cluster.restart_time.to_string(), "--restart-time"),
            assumed("data size", size.to_string(), "--data-size"),
        ];
        if unknown.peers || self.sentinels.is_some() || !self.sentinel_hosts.is_empty() {
            all.push(assumed("Sentinels", peers.to_string(), "--sentinels"));
        }
        if sentinels.iter().any(|sentinel| sentinel.file.is_none() && sentinel.address.is_some())
            || dead > 0
        {
            all.push(assumed(
                "dead Sentinels",
                format!("{dead} of the {peers} known"),
                "--sentinels-down",
            ));
        }
        if unknown.replicas || self.replicas.is_some() {
            all.push(assumed("replicas", cluster.replicas().to_string(), "--replicas"));
        }
        all
    }
}

fn overlaps(setting: &Override, key: &str) -> bool {
    let own = plain_key(&setting.key);
    own.starts_with(key) || key.starts_with(&own)
}

fn with_commas(hosts: &[usize]) -> String {
    hosts.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}
