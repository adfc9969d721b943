//! Numbers the hosts, and puts processes with the same IP address or host name on the same one.

use crate::node::NodeConfig;
use crate::sentinel::SentinelConfig;
use crate::sourced::Address;

/// Sets every `host`, and sorts the Sentinels by theirs, so that watcher k tends to be on host k.
///
/// A process with no known address follows the known ones: Sentinels share the nodes' hosts unless
/// they are only seen elsewhere.
pub(crate) fn place(nodes: &mut [NodeConfig], sentinels: &mut [SentinelConfig]) {
    let mut hosts = Hosts::default();
    for node in nodes.iter_mut() {
        node.host = hosts.number(name(&node.address));
    }
    let node_hosts = hosts.0.len();

    let beside_a_node =
        |s: &SentinelConfig| name(&s.address).is_some_and(|n| hosts.find(n).is_some());
    let is_colocated = sentinels.iter().any(beside_a_node);
    let (known, unknown): (Vec<_>, Vec<_>) =
        sentinels.iter_mut().partition(|s| s.address.is_some());
    let mut taken = Vec::new();
    for sentinel in known {
        if is_colocated {
            hosts.name_a_nameless(name(&sentinel.address));
        }
        sentinel.host = hosts.number(name(&sentinel.address));
        taken.push(sentinel.host);
    }

    let are_apart = taken.iter().any(|&host| host > node_hosts) && !is_colocated;
    for sentinel in unknown {
        let free = (1..=node_hosts).find(|host| !are_apart && !taken.contains(host));
        let only = (hosts.0.len() == 1).then_some(1);
        sentinel.host = free.or(only).unwrap_or_else(|| hosts.number(None));
        taken.push(sentinel.host);
    }
    sentinels.sort_by_key(|sentinel| sentinel.host);
}

fn name(address: &Option<Address>) -> Option<&str> {
    address.as_ref().map(|address| if address.is_local() { "localhost" } else { &address.host })
}

/// The hosts in order of their numbers, each with its name if that is known.
#[derive(Default)]
struct Hosts(Vec<Option<String>>);

impl Hosts {
    fn find(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|host| host.as_deref() == Some(name)).map(|index| index + 1)
    }

    /// The number of the host with this name, or else of a new host.
    fn number(&mut self, name: Option<&str>) -> usize {
        name.and_then(|name| self.find(name)).unwrap_or_else(|| {
            self.0.push(name.map(str::to_owned));
            self.0.len()
        })
    }

    /// Takes a new name to be that of the first host whose name is not known.
    fn name_a_nameless(&mut self, name: Option<&str>) {
        if name.is_some_and(|name| self.find(name).is_none())
            && let Some(host) = self.0.iter_mut().find(|host| host.is_none())
        {
            *host = name.map(str::to_owned);
        }
    }
}
