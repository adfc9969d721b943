//! What cannot be seen of the servers in containers.

use failsim_platform::{Mount, Workload};
use failsim_system::{Note, Severity};

use super::image::{self, Maker};
use super::launch::Source;
use super::network::{address, name_in};
use super::places::line_at;
use super::server::Server;
use super::wiring::Group;

/// What may make a server start otherwise than it was read.
pub(super) fn of(server: &Server) -> Vec<Note> {
    let mut notes = Vec::new();
    for gap in &server.container.start.gaps {
        let message = format!("{}, so the settings may differ from what was read", gap.reason);
        notes.push(Note::at(Some(&gap.place), Severity::Unjudged, &message));
    }
    let line = line_at(&server.container.place, &server.container.name);
    let is_config =
        |mount: &&Mount| mount.path.contains("mounted-etc") || mount.path.ends_with(".conf");
    let is_bitnamis = matches!(server.launch.source, Source::Variables(_));
    for mount in
        server.container.mounts.iter().filter(|it| it.is_missing && is_bitnamis).filter(is_config)
    {
        let message = "what is mounted here was not found, so its settings were not read";
        notes.push(Note::at(Some(&mount.place), Severity::Unjudged, message));
    }
    if server.launch.has_other_file {
        let message = "its script chooses among config files in a way that cannot be worked out, so \
                           a replica's is taken";
        notes.push(Note::warning(&line, message));
    }
    if server.is_sentinel && server.has_read_only_file() {
        let message = "Sentinel will not start, since its config file is read-only; copy the file \
                           to a volume that can be written to";
        notes.push(Note::unjudged(&line, message));
    }
    if server.launch.maker == Some(Maker::Lookalike)
        && server.launch.invocation.arguments.is_empty()
    {
        let message = "this image is taken for a copy of the official one, with no settings of its \
                           own; audit the running cluster to be sure";
        notes.push(Note::unjudged(&line, message));
    }
    notes
}

/// The processes that no container starts, and that are played all the same.
pub(super) fn missing(
    group: &Group,
    workloads: &[&Workload],
    is_server: impl Fn(&str) -> bool,
) -> Vec<Note> {
    let lacks_primary = !group.has_primary && !group.nodes.is_empty();
    let is_monitored = |workload: &&&Workload| {
        let has_name =
            |line| workload.instances.iter().any(|it| name_in(it, &address(line)).is_some());
        group.monitor.is_some_and(has_name)
    };
    let monitored = Vec::from_iter(workloads.iter().filter(is_monitored));
    let note = match monitored.first() {
        Some(Workload { name, place, .. }) if !monitored.iter().any(|it| is_server(&it.name)) => {
            let message = "the Sentinels monitor this, but it starts no primary; check its image and its command";
            Some(Note::unjudged(&line_at(place, name), message))
        }
        _ => {
            let message = "no container here is the primary, so it is taken to run elsewhere";
            lacks_primary.then(|| Note::at(None, Severity::Warning, message))
        }
    };
    let mut notes = Vec::from_iter(note);
    // The image of a workload without any instance is not known.
    let lacks_any = !notes.is_empty() || group.nodes.len() < 2;
    for Workload { name, place, count_place, .. } in workloads.iter().filter(|it| it.count == 0) {
        if lacks_any || image::suggests_server(name) {
            let message = "it is scaled to 0, so it is left out; if it is a server, give it its \
                           real count";
            notes.push(Note::warning(
                &line_at(count_place.as_ref().unwrap_or(place), name),
                message,
            ));
        }
    }
    notes
}
