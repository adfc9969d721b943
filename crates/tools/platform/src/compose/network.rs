//! The names, addresses and ports at which a service is reached.

use std::collections::{BTreeMap, BTreeSet};

use super::project::Project;
use crate::yaml::Node;

/// The most ports of one range that are listed.
const MAX_RANGE: usize = 64;

/// The names that lead to each service of a project.
pub(super) struct Network<'a> {
    pub(super) project: &'a Project,
    names: BTreeMap<&'a str, BTreeSet<String>>,
}

impl<'a> Network<'a> {
    pub(super) fn new(project: &'a Project, services: &[(&'a str, &'a Node)]) -> Self {
        let own = |&(name, service): &(&'a str, &Node)| (name, own_names(project, name, service));
        let mut names: BTreeMap<_, _> = services.iter().map(own).collect();
        let owners: BTreeMap<String, &str> = (names.iter())
            .flat_map(|(&service, names)| names.iter().map(move |name| (name.clone(), service)))
            .collect();
        for (_, service) in services {
            let links = service.strings("links").chain(service.strings("external_links"));
            let hosts = service.entries("extra_hosts");
            let hosts = hosts.filter_map(|(alias, address)| Some((address.str("")?, alias)));
            for (target, alias) in links.filter_map(|link| link.split_once(':')).chain(hosts) {
                let owner = owners.get(&target.to_lowercase());
                if let Some(names) = owner.and_then(|owner| names.get_mut(owner)) {
                    names.insert(alias.to_lowercase());
                }
            }
        }
        Network { project, names }
    }

    /// The service whose network a service uses, which is usually itself.
    pub(super) fn owner(&self, name: &'a str, service: &'a Node) -> (&'a str, &'a Node) {
        let other = mode(service).split_once(':').map(|(_, other)| other);
        let named = |other: &str| {
            let mut all = self.project.model.entries("services");
            all.find(|(name, service)| {
                *name == other || service.str("container_name") == Some(other)
            })
        };
        other.and_then(named).unwrap_or((name, service))
    }

    /// The addresses of one container of a service, numbered from 1.
    pub(super) fn addresses(&self, name: &str, number: usize) -> Vec<String> {
        let project = &self.project.name;
        let numbered = ['-', '_'].map(|joint| format!("{project}{joint}{name}{joint}{number}"));
        let shared = self.names.get(name).into_iter().flatten().cloned();
        shared.chain(numbered.map(|name| name.to_lowercase())).collect()
    }
}

fn own_names(project: &Project, name: &str, service: &Node) -> BTreeSet<String> {
    let mut names = vec![name];
    names.extend(["container_name", "hostname"].iter().filter_map(|key| service.str(key)));
    for (_, network) in service.entries("networks") {
        let keys = ["aliases", "ipv4_address", "ipv6_address"];
        names.extend(keys.iter().flat_map(|key| network.strings(key)));
    }
    let mut names: Vec<_> = names.into_iter().map(str::to_owned).collect();
    // These are a swarm's.
    names.extend([format!("tasks.{name}"), format!("{}_{name}", project.name)]);
    let full = service.str("hostname").zip(service.str("domainname"));
    names.extend(full.map(|(host, domain)| format!("{host}.{domain}")));
    names.iter().map(|name| name.to_lowercase()).collect()
}

/// Version 1 calls it `net`.
fn mode(service: &Node) -> &str {
    service.str("network_mode").or(service.str("net")).unwrap_or_default()
}

pub(super) fn has_host_network(service: &Node) -> bool {
    mode(service) == "host" || service.entries("networks").any(|(name, _)| name == "host")
}

/// The fixed TCP ports of one container, by its index. A range that leads to one port is shared out
/// among the containers.
pub(super) fn published_ports(service: &Node, index: usize) -> Vec<(u16, u16)> {
    let pairs = |port: &Node| {
        let (published, target, protocol) = match port.str("") {
            Some(text) => {
                let (ports, protocol) = text.split_once('/').unwrap_or((text, "tcp"));
                let mut parts = ports.rsplit(':');
                let target = parts.next()?;
                (parts.next()?, target, protocol)
            }
            None => {
                (port.str("published")?, port.str("target")?, port.str("protocol").unwrap_or("tcp"))
            }
        };
        let (published, target) = (range(published)?, range(target)?);
        let skipped = if published.len() > target.len() { index } else { 0 };
        (protocol == "tcp").then(|| published.skip(skipped).zip(target).take(MAX_RANGE))
    };
    service.list("ports").iter().filter_map(pairs).flatten().collect()
}

fn range(text: &str) -> Option<std::ops::RangeInclusive<u16>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
}
