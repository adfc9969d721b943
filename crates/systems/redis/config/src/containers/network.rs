//! Follows the addresses in `monitor` and `replicaof` lines to the containers that they lead to.

use std::cmp::Reverse;

use failsim_platform::{Instance, Platform};

use super::server::Server;
use crate::directive::Directive;
use crate::sourced::Address;
use crate::template;

/// The address in a `monitor` or `replicaof` line. Port 0 is any.
pub(super) fn address(directive: &Directive) -> Address {
    let words = &directive.arguments[usize::from(directive.is_sentinel_option())..];
    // A name that a script has looked up is still known, as in `${getent.db-0.1}`.
    let looked_up =
        words[0].strip_prefix("${").and_then(|it| it.split_once('.')?.1.rsplit_once('.'));
    let host = looked_up.map_or(&*words[0], |(name, _)| name);
    Address::new(host.trim_end_matches('.'), words[1].parse().unwrap_or(0))
}

/// The longest of an instance's names that fits. It may go on with a namespace or a domain that the
/// files do not give.
pub(super) fn name_in<'a>(instance: &'a Instance, address: &Address) -> Option<&'a String> {
    let fits = |name: &&String| {
        let rest = address.host.strip_prefix(name.as_str());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.') && address.ip().is_none())
    };
    instance.addresses.iter().filter(fits).max_by_key(|name| name.len())
}

/// How an address leads to a node, the least telling way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Way {
    /// By a port on its host, if the address is that host's at all.
    Port,
    /// By loopback, from a neighbour that uses the host's network.
    Host,
    /// By loopback, from its own pod or container.
    Beside,
    Name {
        length: usize,
        is_near: bool,
    },
}

/// A data node, and its place in a chain of replicas.
pub(super) struct Node<'a> {
    pub(super) server: &'a Server<'a>,
    /// The address in its `replicaof` line.
    pub(super) followed: Option<Address>,
    /// The other node that it follows.
    source: Option<usize>,
    /// The node at the start of its chain, which may be itself.
    pub(super) head: usize,
    /// Whether it can be a primary. One that follows an unknown address cannot.
    pub(super) can_lead: bool,
}

impl Node<'_> {
    fn listens_on(&self, port: u16) -> bool {
        let config = &self.server.config;
        let stated = |name| config.last(name).map(|it| it.arguments[0].parse().unwrap_or(port));
        port == 0 || stated("port").unwrap_or(6379) == port || stated("tls-port") == Some(port)
    }

    fn is_behind(&self, pairs: &[(u16, u16)], port: u16) -> bool {
        pairs.iter().any(|&(outer, inner)| outer == port && self.listens_on(inner))
    }

    fn is_published_on(&self, port: u16) -> bool {
        let Instance { published_ports, has_host_network, .. } = self.server.instance;
        self.is_behind(published_ports, port) || *has_host_network && self.listens_on(port)
    }

    fn way_from(&self, caller: Option<&Server>, address: &Address) -> Option<Way> {
        let (server, port) = (self.server, address.port);
        let is_near = caller.is_none_or(|caller| caller.is_near(server));
        match caller.filter(|_| address.is_local()) {
            Some(caller) if caller.shares_loopback(server) => {
                self.listens_on(port).then_some(Way::Beside)
            }
            Some(caller) => (caller.instance.has_host_network && self.is_published_on(port))
                .then_some(if is_near { Way::Host } else { Way::Port }),
            None if template::variable(&address.host).is_some() => None,
            None => {
                // Compose projects can share a network, but a bare name never leaves its namespace.
                let is_seen = |name: &&String| {
                    is_near || name.contains('.') || server.workload.platform == Platform::Compose
                };
                let is_open = |_: &&String| {
                    self.listens_on(port) || self.is_behind(&server.instance.service_ports, port)
                };
                let name = name_in(server.instance, address).filter(is_seen).filter(is_open);
                let by_name = name.map(|name| Way::Name { length: name.len(), is_near });
                by_name.or_else(|| self.is_published_on(port).then_some(Way::Port))
            }
        }
    }
}

/// The nodes, and how they lead to one another.
pub(super) struct Network<'a>(pub(super) Vec<Node<'a>>);

impl<'a> Network<'a> {
    pub(super) fn new(servers: impl Iterator<Item = &'a Server<'a>>) -> Self {
        let node = |(index, server): (usize, &'a Server<'a>)| {
            let followed = server.config.last("replicaof").map(address);
            let followed = followed.filter(|address| address.host != "no");
            let can_lead = server.has_open_role || followed.is_none();
            Node { server, followed, source: None, head: index, can_lead }
        };
        let mut network = Network(servers.enumerate().map(node).collect());
        let targets: Vec<_> = network.0.iter().map(|node| network.target(node)).collect();
        for (index, node) in network.0.iter_mut().enumerate() {
            let source = |&index: &usize| targets[index].filter(|&target| target != index);
            let chain = std::iter::successors(Some(index), source);
            node.source = source(&index);
            node.head = chain.take(targets.len()).last().unwrap_or(index);
            node.can_lead |= targets[index] == Some(index);
        }
        network
    }

    /// The node that one follows, or else the first of those that share its script.
    fn target(&self, Node { server, followed, .. }: &Node) -> Option<usize> {
        let reached = followed.as_ref().and_then(|address| self.reach(Some(server), address));
        let first_sibling = || self.0.iter().position(|other| other.server.is_sibling(server));
        reached.map(|(index, _)| index).or_else(|| first_sibling().filter(|_| server.has_open_role))
    }

    /// The node that `caller` reaches at an address. A name that leads to several means the primary.
    pub(super) fn reach(&self, caller: Option<&Server>, address: &Address) -> Option<(usize, Way)> {
        let rank = |(index, node): (usize, &Node)| {
            let may_lead = node.server.has_open_role || node.followed.is_none();
            Some((node.way_from(caller, address)?, may_lead, Reverse(index)))
        };
        let (way, _, Reverse(index)) = self.0.iter().enumerate().filter_map(rank).max()?;
        Some((index, way))
    }

    /// Whether a node is surely the replica of a replica.
    pub(super) fn is_chained(&self, node: &Node) -> bool {
        let is_replica = |source: usize| source != node.head && !self.0[source].can_lead;
        !node.can_lead && node.source.is_some_and(is_replica)
    }

    /// The likeliest primary for an address that leads nowhere: one with a Sentinel beside it or
    /// near it, or else with the most replicas.
    pub(super) fn likeliest(&self, taken: &[usize], sentinels: &[&Server]) -> Option<usize> {
        let is_free = |&index: &usize| {
            self.0[index].head == index && self.0[index].can_lead && !taken.contains(&index)
        };
        let rank = |&index: &usize| {
            let server = self.0[index].server;
            let is_beside = sentinels.iter().any(|one| one.is_beside(server));
            let is_near = sentinels.iter().any(|one| one.is_near(server));
            let size = self.0.iter().filter(|other| other.head == index).count();
            (is_beside, is_near, size, Reverse(index))
        };
        (0..self.0.len()).filter(is_free).max_by_key(rank)
    }
}
