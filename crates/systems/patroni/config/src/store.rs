//! The store that holds the leader key.

use failsim_system::Sourced;
use indexmap::IndexSet;

use crate::address;
use crate::reader::{Reader, source_line};
use crate::yaml::{Data, Yaml};

/// A kind of store. Patroni takes the first that has a section, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreKind {
    /// Consul.
    Consul,
    /// etcd through its old interface.
    Etcd,
    /// etcd, which is the one that is modelled.
    Etcd3,
    /// ZooKeeper, found through Exhibitor.
    Exhibitor,
    /// The Kubernetes API server.
    Kubernetes,
    /// Patroni's own Raft.
    Raft,
    /// ZooKeeper.
    ZooKeeper,
}

impl StoreKind {
    const ALL: [StoreKind; 7] = [
        Self::Consul,
        Self::Etcd,
        Self::Etcd3,
        Self::Exhibitor,
        Self::Kubernetes,
        Self::Raft,
        Self::ZooKeeper,
    ];

    /// The name of its section.
    pub fn key(self) -> &'static str {
        match self {
            Self::Consul => "consul",
            Self::Etcd => "etcd",
            Self::Etcd3 => "etcd3",
            Self::Exhibitor => "exhibitor",
            Self::Kubernetes => "kubernetes",
            Self::Raft => "raft",
            Self::ZooKeeper => "zookeeper",
        }
    }

    /// What a sentence calls it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Consul => "Consul",
            Self::Etcd | Self::Etcd3 => "etcd",
            Self::Exhibitor | Self::ZooKeeper => "ZooKeeper",
            Self::Kubernetes => "the Kubernetes API server",
            Self::Raft => "Patroni's own Raft",
        }
    }

    /// Whether it is etcd. Any other is played as an etcd of one member on a host of its own.
    pub fn is_etcd(self) -> bool {
        matches!(self, Self::Etcd | Self::Etcd3)
    }
}

/// The store of a cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    /// Its kind.
    pub kind: Sourced<StoreKind>,
    /// The machine of each member that is known or listed. One of `None` has a machine to itself.
    /// If there are no members, each node's machine is taken to have one, up to three.
    pub members: Vec<Option<String>>,
}

impl Default for Store {
    fn default() -> Self {
        Store { kind: Sourced::stock(StoreKind::Etcd3), members: Vec::new() }
    }
}

impl Store {
    /// The store that the nodes' configurations name, with every address that any of them lists.
    pub(crate) fn read(configs: &[&Yaml], reader: &mut Reader) -> Store {
        let mut store = Store::default();
        let mut addresses = IndexSet::new();
        for config in configs {
            let section = |kind: StoreKind| {
                let section = config.at(kind.key()).filter(|it| !matches!(it.data, Data::Null))?;
                Some((kind, section, source_line(&section.place, &format!("{}:", kind.key()))))
            };
            let mut sections = StoreKind::ALL.into_iter().filter_map(section);
            let Some((kind, section, line)) = sections.next() else { continue };
            for (_, _, other) in sections {
                reader.warn(&other, format!("this is ignored: Patroni takes {}, the first by name whose library is installed", kind.key()));
            }
            match &store.kind.line {
                None => store.kind = Sourced::at(kind, &line),
                Some(first) if store.kind.value != kind => {
                    reader.unjudged(&line, format!("the nodes use different stores, so each can have its own leader: see {first}"));
                    continue;
                }
                Some(_) => {}
            }
            if let Some(checks) =
                section.at("checks").filter(|it| kind == StoreKind::Consul && it.data.is_truthy())
            {
                let message = "if one of these checks fails, the leader key is freed at once. That is not simulated";
                reader.unjudged(&source_line(&checks.place, "checks: ..."), message);
            }
            addresses.extend(listed(section));
        }
        // One local address is each node's own member, or its proxy.
        if addresses.len() != 1 || address::machine(&addresses[0]).is_some() {
            store.members = addresses.iter().map(|address| address::machine(address)).collect();
        }
        store
    }
}

/// The addresses of members, in the order of `get_etcd_client`. Proxies and SRV records hide them.
fn listed(section: &Yaml) -> Vec<String> {
    let uses_proxies =
        section.at("use_proxies").is_some_and(|it| it.data.parse_bool() == Some(true));
    let value = ["url", "hosts", "host"].into_iter().find_map(|key| section.at(key));
    let texts = match value.filter(|_| !uses_proxies && section.at("proxy").is_none()) {
        Some(Yaml { data: Data::List(items), .. }) => {
            items.iter().filter_map(|it| it.data.text()).collect()
        }
        Some(value) => Vec::from_iter(value.data.text()),
        None => Vec::new(),
    };
    // A variable holds a list in YAML's own form.
    let bare = |text: &str| {
        let text = text.trim().trim_start_matches("- ").trim_matches(['"', '\'']);
        let text = text.rsplit('@').next().unwrap_or_default();
        text.rsplit("://")
            .next()
            .unwrap_or_default()
            .trim_end_matches('/')
            .trim_end_matches(":2379")
            .to_lowercase()
    };
    let items = texts.iter().flat_map(|text| {
        let text = text.trim();
        text.strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'))
            .unwrap_or(text)
            .split([',', '\n'])
    });
    items.map(bare).filter(|address| !address.is_empty()).collect()
}
