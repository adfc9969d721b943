//! The hosts and zones on which a platform puts the servers.

use std::collections::BTreeMap;

use failsim_platform::Spread;
use failsim_system::{Guess, Note, SourceLine};

use super::server::Server;
use super::wiring::Group;
use crate::deployment::{Doubts, RedisDeployment};
use crate::printable::printable;
use crate::zones::Zones;

/// How many zones a cluster is taken to have, where pods are spread over zones.
const ZONES: [&str; 3] = ["a", "b", "c"];

/// Gives every server of the group its host, and its zone if the files tell of any.
pub(super) fn place(deployment: &mut RedisDeployment, group: &Group) {
    let servers: Vec<_> = group.nodes.iter().chain(&group.sentinels).copied().collect();
    let are_apart = are_projects_apart(&servers);
    let hosts = number_hosts(&servers, group.nodes.len(), are_apart);
    let host_of = |file: &Option<String>| {
        let index = servers.iter().position(|server| Some(&server.config.file) == file.as_ref());
        index.map(|index| hosts[index])
    };
    // A process that is only assumed runs elsewhere.
    let mut elsewhere = hosts.iter().max().map_or(1, |last| last + 1)..;
    let has_both = !group.nodes.is_empty() && !group.sentinels.is_empty();
    for node in deployment.nodes.iter_mut().filter(|_| !group.nodes.is_empty()) {
        node.host = host_of(&node.file).or_else(|| elsewhere.next()).unwrap_or_default();
    }
    for sentinel in deployment.sentinels.iter_mut().filter(|_| !group.sentinels.is_empty()) {
        sentinel.host = host_of(&sentinel.file).or_else(|| elsewhere.next()).unwrap_or_default();
    }
    deployment.sentinels.sort_by_key(|sentinel| sentinel.host);
    if !has_both {
        return;
    }
    deployment.doubts = Doubts {
        address: group.unproven.as_ref().map(|monitor| monitor.line.clone()),
        hosts: loosely_spread(&servers, &hosts),
    };
    place_in_zones(deployment, &servers, &hosts);
    if are_apart {
        let message = "the Compose projects take the same ports, so each is taken to have its own \
                       machine; --node-hosts and --sentinel-hosts say otherwise";
        deployment.notes.push(Note::general(message));
    } else if servers.iter().all(|server| server.workload.is_on_one_machine()) {
        let message = "Compose starts all containers on one machine; if they run on several, give \
                       --node-hosts and --sentinel-hosts";
        deployment.notes.push(Note::general(message));
    }
}

/// Whether two Compose projects need the same port of their host, and so cannot share one.
fn are_projects_apart(servers: &[&Server]) -> bool {
    let mut holders = BTreeMap::new();
    servers.iter().filter(|server| server.workload.is_on_one_machine()).any(|server| {
        let scope = &server.workload.scope;
        host_ports(server).any(|port| *holders.entry(port).or_insert(scope) != scope)
    })
}

fn host_ports(server: &Server) -> impl Iterator<Item = u16> {
    let usual = if server.is_sentinel { 26379 } else { 6379 };
    let own = server.config.last("port").map_or(Some(usual), |it| it.arguments[0].parse().ok());
    let own = own.filter(|&port| port != 0 && server.instance.has_host_network);
    server.instance.published_ports.iter().map(|&(outer, _)| outer).chain(own)
}

/// The host of each server, from 1. Each pod of the first `nodes` servers has its own, and a
/// Sentinel's pod is taken to share the next of those.
fn number_hosts(servers: &[&Server], nodes: usize, are_projects_apart: bool) -> Vec<usize> {
    let mut hosts: Vec<usize> = Vec::new();
    for (index, server) in servers.iter().enumerate() {
        let shares = |other: &&Server| {
            let (own, others) = (&server.workload.host, &other.workload.host);
            server.is_beside(other)
                || own.is_some() && own == others
                || server.workload.is_on_one_machine()
                    && other.workload.is_on_one_machine()
                    && (!are_projects_apart || server.is_near(other))
        };
        let is_free = |&node: &usize| {
            let (own, others) = (server.workload, servers[node].workload);
            let may_meet = own.host.is_none() && own.zone == others.zone;
            may_meet && !hosts[nodes..].contains(&hosts[node])
        };
        let beside = (0..nodes).filter(|_| index >= nodes).find(is_free);
        let shared = servers[..index].iter().position(shares).or(beside);
        let new = hosts.iter().max().map_or(1, |last| last + 1);
        hosts.push(shared.map_or(new, |other| hosts[other]));
    }
    hosts
}

/// The first two pods of one kind that the scheduler is free to put on one host.
fn loosely_spread(servers: &[&Server], hosts: &[usize]) -> Option<([usize; 2], SourceLine)> {
    let is_loose = |server: &Server| {
        let is_free =
            server.workload.over_hosts != Spread::Required && server.workload.host.is_none();
        is_free && !server.workload.is_on_one_machine()
    };
    [true, false].into_iter().find_map(|is_sentinel| {
        let mut alike = servers.iter().zip(hosts).filter(|(one, _)| one.is_sentinel == is_sentinel);
        let (_, &first) = alike.next()?;
        let (server, &second) = alike.find(|&(one, &host)| host != first && is_loose(one))?;
        Some(([first, second], server.line()))
    })
}

/// Pods that are spread take the zones in turn. Where only some have a zone, none is played.
fn place_in_zones(deployment: &mut RedisDeployment, servers: &[&Server], hosts: &[usize]) {
    let mut zones = deployment.zones.clone();
    for (index, (server, &host)) in servers.iter().zip(hosts).enumerate() {
        let turn =
            servers[..index].iter().filter(|other| other.is_sentinel == server.is_sentinel).count();
        let spread =
            (server.workload.over_zones != Spread::None).then_some(ZONES[turn % ZONES.len()]);
        if let Some(zone) =
            server.workload.zone.as_deref().or(spread).filter(|_| zones.of(host).is_none())
        {
            zones.put(host, &printable(&zone.to_lowercase()));
        }
    }
    if zones.names().is_empty() {
        return;
    }
    let is_whole = deployment.members().all(|member| zones.of(deployment.host(member)).is_some());
    let is_spread = servers.iter().any(|server| server.workload.over_zones != Spread::None);
    let message = match (is_whole, is_spread) {
        (false, _) => "only some pods are tied to zones or spread over them, so no zone is played",
        (true, true) => {
            "the pods are spread over zones, of which the cluster is taken to have three"
        }
        (true, false) => "the pods stand in the zones that they are tied to",
    };
    deployment
        .notes
        .push(Note::general(format!("{message}; --node-zones and --sentinel-zones say otherwise")));
    if is_whole {
        deployment.zones = zones;
    }
}

impl RedisDeployment {
    /// Drops what was assumed of a platform's hosts and zones, since flags are about to give them.
    pub fn forget_placement(&mut self) {
        self.doubts.hosts = None;
        self.zones = Zones::default();
    }

    pub(crate) fn unproven_address(&self) -> Option<Guess<Self>> {
        let line = self.doubts.address.as_ref()?;
        let mut alternative = self.clone();
        alternative.nodes[0].security.is_cut_off = true;
        Some(Guess {
            assumed: format!(
                "No container is known to have the address in {line}, so it is taken for the primary's."
            ),
            otherwise: "if it leads elsewhere".into(),
            settled_by: "the primary's name on that line, or --reachable",
            alternative,
        })
    }

    pub(crate) fn shared_host(&self) -> Option<Guess<Self>> {
        let ([kept, moved], line) = self.doubts.hosts.as_ref()?;
        let mut alternative = self.clone();
        let nodes = alternative.nodes.iter_mut().map(|node| &mut node.host);
        let hosts =
            nodes.chain(alternative.sentinels.iter_mut().map(|sentinel| &mut sentinel.host));
        hosts.filter(|host| *host == moved).for_each(|host| *host = *kept);
        Some(Guess {
            assumed: format!(
                "No required rule keeps the pods of {line} apart, so each is only taken to have its own host."
            ),
            otherwise: "if two share a host".into(),
            settled_by: "a required podAntiAffinity, or --node-hosts",
            alternative,
        })
    }
}
