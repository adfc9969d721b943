//! The names and ports at which Services make pods known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use failsim_shell::{Environment, Word};

use super::objects::Object;
use crate::spread::Labels;
use crate::yaml::Node;

/// The most Services that pods get variables for.
const MAX_LINKS: usize = 100;
/// The most namespaces and domains that are taken from the text for one Service.
const MAX_MENTIONS: usize = 8;

pub(super) struct Names<'a> {
    services: Vec<&'a Object>,
    /// The namespace and cluster domain with which the text names each Service. A manifest need not
    /// state either, since they are settled when it is applied.
    mentions: BTreeMap<&'a str, BTreeSet<(&'a str, &'a str)>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(objects: &'a [Object], files: &[(&Path, &'a str)]) -> Self {
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.';
        let mut mentions = BTreeMap::<_, BTreeSet<_>>::new();
        for word in files.iter().flat_map(|(_, text)| text.split(is_separator)) {
            let Some((start, domain)) = word.split_once(".svc") else { continue };
            let mut labels = start.rsplit('.');
            if let (Some(namespace), Some(service)) = (labels.next(), labels.next()) {
                let known = mentions.entry(service).or_default();
                if known.len() < MAX_MENTIONS {
                    known.insert((namespace, domain.trim_matches('.')));
                }
            }
        }
        let services = objects.iter().filter(|object| object.kind == "Service").collect();
        Names { services, mentions }
    }

    /// The Services that lead to a pod of a workload.
    pub(super) fn services(&self, workload: &Object, labels: &Labels) -> Vec<&'a Object> {
        let selects = |service: &&Object| {
            let mut wanted = service.node.entries("spec.selector").peekable();
            service.is_near(workload)
                && wanted.peek().is_some()
                && wanted.all(|(key, value)| labels.get(key).map(String::as_str) == value.str(""))
        };
        self.services.iter().copied().filter(selects).collect()
    }

    /// The number of Services that each pod is held against.
    pub(super) fn len(&self) -> usize {
        self.services.len()
    }

    /// Every form of a Service's name, from the shortest to the full one.
    pub(super) fn forms(&self, service: &str, namespace: Option<&str>) -> BTreeSet<String> {
        let mentions = self.mentions.get(service).into_iter().flatten().copied();
        let mentions =
            mentions.filter(|(mentioned, _)| namespace.is_none_or(|own| own == *mentioned));
        let mut forms = BTreeSet::from([service.to_owned()]);
        for (namespace, domain) in mentions.chain([(namespace.unwrap_or("default"), "")]) {
            let short = format!("{service}.{namespace}");
            let domains = [domain, "cluster.local"].into_iter().filter(|domain| !domain.is_empty());
            forms.extend(domains.map(|domain| format!("{short}.svc.{domain}")));
            forms.extend([format!("{short}.svc"), short]);
        }
        forms
    }

    /// The variables in which a pod finds each Service. The name stands for its address.
    pub(super) fn links(&self, workload: &Object) -> Environment {
        let near = self.services.iter().filter(|service| service.is_near(workload));
        let mut all = Environment::new();
        for service in near
            .filter(|service| service.node.str("spec.clusterIP") != Some("None"))
            .take(MAX_LINKS)
        {
            let upper = |name: &str| name.to_uppercase().replace('-', "_");
            let prefix = upper(&service.name) + "_SERVICE";
            let name = Word { text: service.name.clone(), place: service.node.place.clone() };
            all.insert(format!("{prefix}_HOST"), name);
            for port in service.node.list("spec.ports") {
                let Some(number) = port.word("port") else { continue };
                all.extend(
                    port.str("name")
                        .map(|name| (format!("{prefix}_PORT_{}", upper(name)), number.clone())),
                );
                all.entry(format!("{prefix}_PORT")).or_insert(number);
            }
        }
        all
    }
}

/// The addresses that a Service is given outright.
pub(super) fn fixed_addresses(service: &Object) -> impl Iterator<Item = &str> {
    let keys = ["spec.clusterIP", "spec.externalIPs", "spec.loadBalancerIP"];
    let addresses = keys.into_iter().flat_map(|key| service.node.strings(key));
    addresses.filter(|address| !["", "None"].contains(address))
}

/// The ports of a pod that its host and its Services' node ports lead to.
pub(super) fn published_ports(spec: &Node, services: &[&Object]) -> Vec<(u16, u16)> {
    let on_host = |port| Some((number(port, "hostPort")?, number(port, "containerPort")?));
    own_ports(spec).filter_map(on_host).chain(forwarded(spec, services, "nodePort")).collect()
}

/// The ports of a pod that its Services' own ports lead to. A headless one forwards nothing.
pub(super) fn service_ports(spec: &Node, services: &[&Object]) -> Vec<(u16, u16)> {
    let has_address = |service: &&Object| service.node.str("spec.clusterIP") != Some("None");
    forwarded(spec, &services.iter().copied().filter(has_address).collect::<Vec<_>>(), "port")
}

/// The Services' ports under a `key`, each with its target.
fn forwarded(spec: &Node, services: &[&Object], key: &str) -> Vec<(u16, u16)> {
    let named: BTreeMap<_, _> = own_ports(spec)
        .filter_map(|port| Some((port.str("name")?, number(port, "containerPort")?)))
        .collect();
    let pair = |port: &Node| {
        let target = port.str("targetPort").or(port.str("port"))?;
        Some((number(port, key)?, target.parse().ok().or(named.get(target).copied())?))
    };
    services.iter().flat_map(|service| service.node.list("spec.ports")).filter_map(pair).collect()
}

fn own_ports(spec: &Node) -> impl Iterator<Item = &Node> {
    spec.list("containers").iter().flat_map(|container| container.list("ports"))
}

fn number(port: &Node, key: &str) -> Option<u16> {
    port.str(key)?.parse().ok()
}
