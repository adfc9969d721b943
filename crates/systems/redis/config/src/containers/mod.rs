//! Finds the servers that Compose files, manifests and operators start, and puts them together.

mod bitnami;
mod blind_spots;
mod census;
mod commands;
mod hosts;
mod image;
mod launch;
mod lifecycle;
mod network;
mod operators;
mod places;
mod script;
mod server;
mod spares;
mod wiring;

use failsim_platform::{Container, Workload};
use failsim_system::{Note, Severity, Sources};

pub use self::image::is_home_made;
use self::server::Server;
use self::spares::Spares;
use self::wiring::{Group, Wiring};
use crate::deployment::RedisDeployment;
use crate::error::Error;
use crate::hosting::Platform;
use crate::masters;
use crate::version::Version;

/// Whether any of the workloads or resources is a Redis or Valkey server's.
pub fn has_servers(sources: &Sources) -> bool {
    let instances = sources.workloads.iter().flat_map(|workload| workload.instances.first());
    let mut containers = instances.flat_map(|instance| &instance.containers);
    containers.any(starts_server) || sources.resources.iter().any(operators::is_known)
}

fn starts_server(container: &Container) -> bool {
    launch::all(container).iter().any(|launch| !launch.is_doubtful(&container.image))
}

/// Every master of the containers, or only the `chosen` one.
pub(crate) fn read(
    sources: &Sources,
    chosen: Option<&str>,
    version: Option<Version>,
) -> Result<Vec<RedisDeployment>, Error> {
    let mut notes = sources.notes.clone();
    let managed = operators::workloads(&sources.resources, &mut notes)?;
    let workloads: Vec<&Workload> = sources.workloads.iter().chain(&managed).collect();
    let mut spares = Spares::new(sources);
    let mut servers = census::find(&workloads, &mut spares, &sources.variables)?;
    servers.iter_mut().for_each(|server| server.config.version = version.or(server.config.version));
    let loose = spares.for_missing_kinds(&servers, &mut notes)?;
    if !servers.iter().any(|server| server.is_sentinel) && !loose.has_sentinels() {
        image::refuse_unknown_sentinel(&workloads)?;
        if !servers.is_empty() {
            return Err(Error::NoSentinel);
        }
    }
    if servers.is_empty() && loose.0.is_empty() {
        return Err(Error::NoServer);
    }
    let is_server = |name: &str| servers.iter().any(|server| server.workload.name == name);
    notes.extend(sources.notes_on_reading(is_server, image::suggests_server));
    let with_nodes: Vec<_> =
        servers.iter().filter(|one| !one.is_sentinel).map(|one| one.instance).collect();
    notes.extend(image::unread_servers(&workloads, &with_nodes, starts_server));
    notes.extend(commands::changes_at_run_time(sources));
    if servers.is_empty() {
        let mut all = RedisDeployment::assemble(loose.0, chosen, version, notes)?;
        // A ConfigMap is for a pod, though its workload was not given.
        for one in all.iter_mut().filter(|_| !sources.resources.is_empty()) {
            (one.hosting.platform, one.hosting.is_chart) = (Platform::Kubernetes, sources.is_chart);
        }
        return Ok(all);
    }

    if loose.has_sentinels() {
        let message = "no container here starts a Sentinel, so those of the config files are only \
                       taken to run; audit the running cluster to be sure";
        notes.push(Note::at(None, Severity::Unjudged, message));
    }
    let helper = commands::sets_roles(sources);
    let wiring = Wiring::new(&servers, &loose.0, helper.is_some());
    notes.extend(helper);
    let read_one = |name: String| {
        let group = wiring.group(&name);
        let missing = blind_spots::missing(&group, &workloads, is_server);
        let notes = [notes.clone(), group.notes.clone(), missing].concat();
        let mut deployment =
            RedisDeployment::assemble(group.configs(), Some(&name), version, notes)?.remove(0);
        deployment.take_counts(&group);
        hosts::place(&mut deployment, &group);
        deployment.hosting = lifecycle::hosting(&group, sources);
        if let Some(hook) = deployment.hosting.stop_hook.as_ref().filter(|hook| hook.is_cut_short) {
            let message = "this stop hook asks the Sentinel in its own pod, which is told to stop at the \
                           same moment, so it is played as having no effect";
            deployment.notes.push(Note::warning(&hook.line, message));
        }
        deployment.sort_notes();
        Ok(deployment)
    };
    masters::choose(&wiring.masters(), chosen)?.into_iter().map(read_one).collect()
}

impl RedisDeployment {
    /// Drops the processes that were only assumed, since the platform starts no others.
    fn take_counts(&mut self, group: &Group) {
        self.assume_reachable();
        if let Some(first) = group.sentinels.first() {
            self.sentinels.retain(|one| one.file.is_some() || !one.listed_at.is_empty());
            self.unknown.peers = false;
            if self.sentinels.len() < self.sentinels[0].quorum.value as usize {
                let message = "fewer Sentinels are started here than their quorum; if more run, as \
                               with --scale or on other machines, give their number with --sentinels";
                self.notes.push(Note::warning(&first.line(), message));
            }
        }
        if group.has_primary {
            self.nodes.retain(|node| node.file.is_some());
            (self.unknown.replicas, self.unknown.credentials) = (false, false);
        }
        for sentinel in &mut self.sentinels {
            let is_it = |server: &&Server| sentinel.file.as_ref() == Some(&server.config.file);
            sentinel.security.is_cut_off |= group.astray.iter().any(is_it);
        }
    }
}
