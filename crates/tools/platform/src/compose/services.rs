//! Turns a project's services into workloads.

use std::collections::BTreeMap;

use failsim_shell::{Disk, Word};
use indexmap::IndexMap;

use super::build::{environment, images};
use super::network::{Network, has_host_network, published_ports};
use super::project::{Project, is_whole};
use super::{command, placement, volumes};
use crate::context::Context;
use crate::error::Error;
use crate::host::Host;
use crate::launch::{Launch, Leftovers};
use crate::workload::{Container, Instance, Platform, Workload};
use crate::yaml::Node;

const MAX_SERVICES: usize = 1_000;

/// One workload for each service that starts.
pub(super) fn workloads(
    project: &Project,
    host: &mut Host,
    context: &mut Context,
) -> Result<Vec<Workload>, Error> {
    let services = project.active_services(context);
    if let Some((_, service)) = services.get(MAX_SERVICES) {
        let message = format!("over {MAX_SERVICES} services; give only those of the database");
        return Err(Error::at(&service.place, message));
    }
    let (services, partial): (Vec<_>, Vec<_>) =
        services.into_iter().partition(|(_, it)| is_whole(it));
    for (name, service) in partial {
        let message = format!(
            "the service `{name}` has neither `image` nor `build`; if this file changes another, give \
             that one too"
        );
        if services.is_empty() {
            return Err(Error::at(&service.place, message));
        }
        context.workload = Some(name.to_owned());
        context.warn(&service.place, message);
    }
    let ordered = in_start_order(&services);
    let network = Network::new(project, &services);
    let mut images = images(project, &ordered, host, context)?;
    // What each service has left in its volumes, which one that waits for it finds there.
    let mut written = BTreeMap::<&str, Leftovers>::new();
    let mut workloads = BTreeMap::new();
    for (name, service) in ordered {
        context.workload = Some(name.to_owned());
        let mut launch = images.remove(name).unwrap_or_default();
        configure(&mut launch, service, context)?;
        volumes::mount_all(&mut launch, service, project, host, context)?;
        for (other, _) in service.entries("depends_on") {
            written.get(other).map_or(Ok(()), |leftovers| launch.inherit(leftovers, context))?;
        }
        let shared = written.entry(name).or_default();
        workloads.insert(name, workload((name, service), &launch, &network, shared, context)?);
    }
    context.workload = None;
    Ok(services.iter().filter_map(|(name, _)| workloads.remove(name)).collect())
}

/// Each service after those that it depends on.
fn in_start_order<'a>(services: &[(&'a str, &'a Node)]) -> Vec<(&'a str, &'a Node)> {
    let mut waiting: IndexMap<_, _> = services.iter().copied().collect();
    let (mut ordered, mut open) = (Vec::new(), Vec::new());
    while let Some(service) = open.pop().or_else(|| waiting.shift_remove_index(0)) {
        let mut needs = service.1.entries("depends_on");
        match needs.find_map(|(name, _)| waiting.shift_remove_entry(name)) {
            Some(needed) => open.extend([service, needed]),
            None => ordered.push(service),
        }
    }
    ordered
}

/// Lays a service's settings over those of its image.
fn configure(launch: &mut Launch, service: &Node, context: &mut Context) -> Result<(), Error> {
    launch.machine.environment.extend(environment(service, "env_file")?);
    launch.machine.environment.extend(environment(service, "environment")?);
    if let Some(directory) = service.str("working_dir") {
        launch.machine.directory = Disk::resolve("/", directory);
    }
    if let Some(entrypoint) = service.get("entrypoint") {
        launch.entrypoint = Some(command::words(entrypoint, context)?);
        launch.command.clear();
    }
    if let Some(words) = service.get("command") {
        launch.command = command::words(words, context)?;
    }
    command::check_unset(service, launch, context);
    let mut hooks = |key| -> Result<_, Error> {
        let commands = service.list(key).iter().filter_map(|hook| hook.get("command"));
        commands.map(|words| command::words(words, context)).collect()
    };
    launch.after_start = hooks("post_start")?;
    launch.before_stop = hooks("pre_stop")?;
    Ok(())
}

fn workload<'a>(
    (name, service): (&'a str, &'a Node),
    launch: &Launch,
    network: &Network<'a>,
    shared: &mut Leftovers,
    context: &mut Context,
) -> Result<Workload, Error> {
    let place = &service.place;
    let count_field = service.get("scale").or(service.at("deploy.replicas"));
    let count = context.count(count_field)?;
    if service.str("deploy.mode") == Some("global") {
        context.warn(place, "This service runs on every node of a swarm, and 1 is assumed.");
    }
    let (owner_name, owner) = network.owner(name, service);
    let instance = |index: usize, containers: Vec<Container>| {
        let name = match service.str("container_name") {
            _ if count > 1 => format!("{name}-{}", index + 1),
            own => own.unwrap_or(name).to_owned(),
        };
        let mut addresses = network.addresses(owner_name, index + 1);
        // It stands for the container's ID, which is its host name, and which Docker resolves.
        if !addresses.contains(&name.to_lowercase()) {
            addresses.push(name.to_lowercase());
        }
        let published_ports = published_ports(owner, index);
        let has_host_network = has_host_network(owner);
        let service_ports = Vec::new();
        let network_of = Some(format!("{}/{owner_name}/{index}", network.project.name));
        Instance {
            name,
            addresses,
            published_ports,
            service_ports,
            has_host_network,
            network_of,
            containers,
        }
    };
    let make = |index, context: &mut Context| {
        let mut instance = instance(index, Vec::new());
        context.spend(launch.size() + instance.size(), place)?;
        let mut launch = launch.clone();
        let own_name = Word { text: instance.name.clone(), place: place.clone() };
        let hostname = owner.word("hostname").unwrap_or(own_name);
        launch.machine.environment.entry("HOSTNAME".into()).or_insert(hostname);
        instance.containers.push(launch.start(name, place, context)?);
        if index == 0 {
            shared.files.extend(launch.shared_files(context)?);
            shared.gaps.clone_from(&instance.containers[0].start.gaps);
        }
        Ok(instance)
    };
    let copy = |index, first: &Instance| instance(index, first.containers.clone());
    let (over_hosts, over_zones) = placement::spread(service);
    Ok(Workload {
        platform: Platform::Compose,
        kind: "service".into(),
        name: name.to_owned(),
        scope: Some(network.project.folder.display().to_string()),
        place: place.clone(),
        count_place: count_field.map(|field| field.place.clone()),
        count,
        instances: context.instances(count, place, make, copy)?,
        over_hosts,
        over_zones,
        host: placement::host(service),
        zone: placement::zone(service),
        restarts: placement::restarts(service),
        grace_period: placement::grace_period(service)?,
    })
}
