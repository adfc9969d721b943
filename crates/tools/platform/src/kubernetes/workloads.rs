//! Turns an object that starts pods into a workload.

use std::collections::BTreeSet;
use std::time::Duration;

use failsim_shell::{Environment, Word};

use super::environment::Fields;
use super::names::{Names, fixed_addresses, published_ports, service_ports};
use super::objects::Object;
use super::pod::Pod;
use super::stores::Stores;
use crate::context::Context;
use crate::error::Error;
use crate::spread::{HOST_LABELS, Labels, Spread, ZONE_LABELS};
use crate::workload::{Container, Instance, Platform, Workload};
use crate::yaml::Node;

pub(super) fn workload<'a>(
    object: &'a Object,
    stores: &'a Stores<'a>,
    names: &Names,
    context: &mut Context,
) -> Result<Workload, Error> {
    let place = &object.node.place;
    let template = Template::of(object)?;
    let spec = template.spec;
    let count_field = object.node.at("spec.replicas");
    let count = context.count(count_field)?;
    let (mut over_hosts, over_zones) = Spread::of_labelled(&spec.json(), &template.labels());
    if object.kind == "DaemonSet" {
        context.warn(place, "A DaemonSet has a pod on every node, and 1 is assumed.");
        over_hosts = Spread::Required;
    }
    let make = |index, context: &mut Context| {
        let mut instance = template.instance(index, names, Vec::new());
        context.spend(object.node.size() + instance.size() + 16 * names.len(), place)?;
        let has_links = spec.flag("enableServiceLinks") != Some(false);
        let mut environment = if has_links { names.links(object) } else { Environment::new() };
        let hostname = Word { text: template.hostname(index), place: place.clone() };
        environment.insert("HOSTNAME".into(), hostname);
        let pod =
            Pod { workload: object, spec, fields: template.fields(index), environment, stores };
        instance.containers = pod.containers(context)?;
        Ok(instance)
    };
    let copy = |index, first: &Instance| template.instance(index, names, first.containers.clone());
    let seconds =
        spec.str("terminationGracePeriodSeconds").and_then(|text| text.parse::<u32>().ok());
    Ok(Workload {
        platform: Platform::Kubernetes,
        kind: object.kind.clone(),
        name: object.name.clone(),
        scope: object.namespace.clone(),
        place: place.clone(),
        count_place: count_field.map(|field| field.place.clone()),
        count,
        instances: context.instances(count, place, make, copy)?,
        over_hosts,
        over_zones,
        host: spec.str("nodeName").map(str::to_owned).or_else(|| tied_to(spec, HOST_LABELS)),
        zone: tied_to(spec, ZONE_LABELS),
        restarts: spec.str("restartPolicy") != Some("Never"),
        grace_period: Duration::from_secs(seconds.unwrap_or(30).into()),
    })
}

/// Keeps the containers of a Job as chores. One without any, such as a patch, runs nothing.
pub(super) fn run_job<'a>(
    job: &'a Object,
    stores: &'a Stores<'a>,
    names: &Names,
    context: &mut Context,
) -> Result<(), Error> {
    if Template::of(job).is_ok() {
        let pods = workload(job, stores, names, context)?.instances;
        context.chores.extend(pods.into_iter().flat_map(|pod| pod.containers));
    }
    Ok(())
}

/// The one value that a pod's node must have for one of some labels.
fn tied_to(spec: &Node, labels: &[&str]) -> Option<String> {
    let selected = labels.iter().find_map(|label| spec.get("nodeSelector")?.get(label)?.str(""));
    let required = || {
        let affinity =
            spec.at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution")?;
        let [term] = affinity.list("nodeSelectorTerms") else { return None };
        term.list("matchExpressions").iter().find_map(|expression| {
            let applies =
                labels.contains(&expression.str("key")?) && expression.str("operator")? == "In";
            let [value] = expression.list("values") else { return None };
            value.str("").filter(|_| applies)
        })
    };
    selected.or_else(required).map(str::to_owned)
}

/// What the pods of a workload are made from. Its methods take a pod's index.
struct Template<'a> {
    object: &'a Object,
    node: &'a Node,
    spec: &'a Node,
}

impl<'a> Template<'a> {
    fn of(object: &'a Object) -> Result<Self, Error> {
        let node = object.node.at(match object.kind.as_str() {
            "Pod" => "",
            "CronJob" => "spec.jobTemplate.spec.template",
            _ => "spec.template",
        });
        let spec = node.and_then(|node| node.get("spec"));
        match node.zip(spec).filter(|(_, spec)| spec.list("containers").iter().any(Node::is_map)) {
            Some((node, spec)) => Ok(Template { object, node, spec }),
            None => {
                let remedy = "check its indentation, or if it is a patch, render it with kustomize";
                let message = format!("this {} has no containers; {remedy}", object.kind);
                Err(Error::at(&object.node.place, message))
            }
        }
    }

    fn ordinal(&self, index: usize) -> Option<usize> {
        let start = self.object.node.str("spec.ordinals.start").and_then(|text| text.parse().ok());
        (self.object.kind == "StatefulSet").then(|| start.unwrap_or(0_u32) as usize + index)
    }

    /// Where Kubernetes would end a name at random, this ends in nothing like an ordinal.
    fn name(&self, index: usize) -> String {
        let name = &self.object.name;
        match self.ordinal(index) {
            Some(ordinal) => format!("{name}-{ordinal}"),
            None if self.object.kind == "Pod" => name.clone(),
            None => format!("{name}-pod{}", index + 1),
        }
    }

    fn hostname(&self, index: usize) -> String {
        let own = self.spec.str("hostname").filter(|_| self.ordinal(index).is_none());
        own.map_or_else(|| self.name(index), str::to_owned)
    }

    fn labels(&self) -> Labels {
        let labels = self.node.entries("metadata.labels");
        labels.map(|(key, value)| (key.into(), value.str("").unwrap_or_default().into())).collect()
    }

    fn labels_of(&self, index: usize) -> Labels {
        let mut labels = self.labels();
        if let Some(ordinal) = self.ordinal(index) {
            labels.insert("statefulset.kubernetes.io/pod-name".into(), self.name(index));
            labels.insert("apps.kubernetes.io/pod-index".into(), ordinal.to_string());
        }
        labels
    }

    fn fields(&self, index: usize) -> Fields {
        let labels = self.labels_of(index).into_iter();
        let mut fields: Fields =
            labels.map(|(key, value)| (format!("metadata.labels/{key}"), value)).collect();
        for (key, value) in self.node.entries("metadata.annotations") {
            fields
                .insert(format!("metadata.annotations/{key}"), value.str("").unwrap_or("").into());
        }
        for path in ["spec.nodeName", "spec.serviceAccountName", "status.podIP", "status.hostIP"] {
            fields.extend(self.node.str(path).map(|value| (path.to_owned(), value.to_owned())));
        }
        let namespace = self.object.namespace.as_deref().unwrap_or("default");
        fields.insert("metadata.namespace".into(), namespace.to_owned());
        fields.insert("metadata.name".into(), self.name(index));
        fields
    }

    fn instance(&self, index: usize, names: &Names, containers: Vec<Container>) -> Instance {
        let namespace = self.object.namespace.as_deref();
        let services = names.services(self.object, &self.labels_of(index));
        let mut addresses = BTreeSet::new();
        for service in &services {
            addresses
                .extend(names.forms(&service.name, service.namespace.as_deref().or(namespace)));
            addresses.extend(fixed_addresses(service).map(str::to_owned));
        }
        let domain = self.object.node.str("spec.serviceName").or(self.spec.str("subdomain"));
        let forms = domain.into_iter().flat_map(|domain| names.forms(domain, namespace));
        addresses.extend(forms.map(|form| format!("{}.{form}", self.hostname(index))));
        addresses.extend(self.node.str("status.podIP").map(str::to_owned));
        Instance {
            name: self.name(index),
            addresses: addresses.iter().map(|address| address.to_lowercase()).collect(),
            published_ports: published_ports(self.spec, &services),
            service_ports: service_ports(self.spec, &services),
            has_host_network: self.spec.flag("hostNetwork") == Some(true),
            network_of: None,
            containers,
        }
    }
}
