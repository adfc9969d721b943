//! How a platform stops and restarts the nodes, and where their settings are written.

use failsim_core::Time;
use failsim_platform::{self as platform, Resource, Storage};
use failsim_shell::Disk;
use failsim_system::{SourceLine, Sources};

use super::bitnami::Variables;
use super::launch::Source;
use super::places::line_at;
use super::server::Server;
use super::wiring::Group;
use super::{commands, image, operators};
use crate::directive::Directive;
use crate::distinct::distinct;
use crate::hosting::{Form, Home, Hosting, Platform, StopHook};
use crate::node_file;
use crate::printable::printable;
use crate::sourced::Sourced;

pub(super) fn hosting(group: &Group, sources: &Sources) -> Hosting {
    let servers = || group.nodes.iter().chain(&group.sentinels);
    let Some(first) = servers().next() else { return Hosting::default() };
    let platform = match first.workload.platform {
        _ if operators::form(first.workload, first.is_sentinel).is_some() => Platform::Operator,
        platform::Platform::Compose => Platform::Compose,
        platform::Platform::Kubernetes => Platform::Kubernetes,
    };
    let homes =
        servers().map(|server| (server.config.file.clone(), home(server, &sources.resources)));
    let hosting = Hosting {
        platform,
        homes: homes.collect(),
        is_chart: sources.is_chart,
        ..Hosting::default()
    };
    let Some(primary) = group.nodes.first() else { return hosting };
    let storage = group.nodes.iter().map(|node| storage(node)).min_by_key(|storage| storage.value);
    let left_dead = group.nodes.iter().find(|node| !node.workload.restarts);
    let grace_period = Time::secs(1).scaled(primary.workload.grace_period.as_secs_f64());
    Hosting {
        storage: storage.unwrap_or(hosting.storage.clone()),
        restarts: Sourced::at(left_dead.is_none(), &left_dead.unwrap_or(primary).line()),
        grace_period: Some(Sourced::at(grace_period.min(Time::LIMIT), &primary.line())),
        start_delay: start_delay(&group.nodes),
        stop_hook: stop_hook(primary, &group.sentinels),
        asks_for_primary: asks_for_primary(primary),
        ..hosting
    }
}

fn home(server: &Server, resources: &[Resource]) -> Home {
    let Server { workload, launch, container, .. } = server;
    let form =
        operators::form(workload, server.is_sentinel).unwrap_or_else(|| match launch.source {
            Source::Variables(_) if image::is_valkey(&container.image) => Form::Variables("VALKEY"),
            Source::Variables(_) => Form::Variables("REDIS"),
            _ => main_file(server, resources).map_or(Form::Flags, Form::File),
        });
    let can_rewrite = !matches!(launch.source, Source::None) && !server.has_read_only_file();
    let (kind, name) = (printable(&workload.kind), printable(&workload.name));
    Home { kind, name, line: server.line(), form, can_rewrite }
}

/// The file that has most of a server's settings, and else most of its lines, unless its flags would
/// override a line there.
fn main_file(server: &Server, resources: &[Resource]) -> Option<String> {
    let is_flag = |one: &&Directive| {
        let mut flags = server.launch.flags.lines.iter();
        flags.any(|flag| {
            flag.place.line == one.line.number && printable(&flag.place.file) == one.line.file
        })
    };
    let (flags, lines): (Vec<_>, Vec<_>) = server.config.directives.iter().partition(is_flag);
    let owners: Vec<_> = lines.iter().map(|one| owner(&one.line, server, resources)).collect();
    let share = |owner: &&String| {
        let own = lines.iter().zip(&owners).filter(|(_, other)| other == owner);
        (own.clone().filter(|(one, _)| node_file::changes_figures(one)).count(), own.count())
    };
    let few = distinct(owners.iter());
    few.into_iter()
        .max_by_key(share)
        .cloned()
        .filter(|_| !flags.iter().any(|one| node_file::is_tuning(one)))
}

/// What its owner calls the file that a line is part of.
fn owner(line: &SourceLine, server: &Server, resources: &[Resource]) -> String {
    for Resource { kind, name, files, .. } in resources {
        for (key, text) in files {
            let (Some(first), Some(last)) = (text.lines.first(), text.lines.last()) else {
                continue;
            };
            if printable(&first.place.file) == line.file
                && (first.place.line..=last.place.line).contains(&line.number)
            {
                return printable(&format!("{key} in {kind} {name}"));
            }
        }
    }
    match line.file == server.line().file {
        true => printable(&format!(
            "the config that {} {} writes",
            server.workload.kind, server.workload.name
        )),
        false => line.file.clone(),
    }
}

/// Without a volume, a pod's container starts afresh, and one of Compose keeps its files.
fn storage(node: &Server) -> Sourced<Storage> {
    let directory = Disk::resolve("/", &node.config.directory.to_string_lossy());
    match (node.container.mount_of(&directory), node.workload.platform) {
        (Some(mount), _) => Sourced::at(mount.storage, &line_at(&mount.place, "the data's volume")),
        (None, platform::Platform::Compose) => Sourced::at(Storage::Lasting, &node.line()),
        (None, platform::Platform::Kubernetes) => Sourced::at(Storage::Container, &node.line()),
    }
}

/// The shortest time for which any node's script is sure to sleep before it starts the server.
fn start_delay(nodes: &[&Server]) -> Time {
    let delay =
        |node: &&Server| Time::secs(1).scaled(node.launch.invocation.seconds_waited.min(1e6));
    nodes.iter().map(delay).min().unwrap_or(Time::ZERO)
}

fn asks_for_primary(node: &Server) -> Option<SourceLine> {
    let by_variable = Variables::new(node.container, node.launch.invocation).sentinel_to_ask();
    let by_variable = by_variable.filter(|_| matches!(node.launch.source, Source::Variables(_)));
    let by_script = node.config.last("replicaof").map(|role| role.line.clone());
    let by_variable = by_variable.map(|host| line_at(&host.place, "the Sentinel to ask"));
    by_variable.or_else(|| node.has_open_role.then(|| by_script.unwrap_or_else(|| node.line())))
}

fn stop_hook(node: &Server, sentinels: &[&Server]) -> Option<StopHook> {
    let beside: Vec<_> = sentinels.iter().filter(|sentinel| sentinel.is_beside(node)).collect();
    let fails_over = |one| commands::find(one, &["sentinel", "failover"]);
    let mut hooks = node.instance.containers.iter().map(|container| &container.before_stop);
    let (hook, index) = hooks.find_map(|hook| {
        Some((hook, hook.invocations.iter().position(|it| fails_over(it).is_some())?))
    })?;
    let (before, after) = hook.invocations.split_at(index);
    let (request, _) = fails_over(&after[0])?;
    let pause_writes = before.iter().find_map(|one| {
        let (pause, arguments) = commands::find(one, &["client", "pause"])?;
        let time = Time::millis(arguments.first()?.text.parse::<i32>().ok()?.max(0).into());
        Some(Sourced::at(time, &line_at(&pause.place, "CLIENT PAUSE")))
    });
    let asks_role =
        |one| commands::find(one, &["info"]).or(commands::find(one, &["role"])).is_some();
    // Whatever follows the request is taken to wait for its effect.
    let timeout = after[1..].is_empty().then(|| Time::secs(1).scaled(hook.seconds_slept.min(1e6)));
    let host = commands::find(&after[0], &["-h"]).and_then(|(_, rest)| rest.first());
    let is_local = host.is_none_or(|host| ["localhost", "127.0.0.1"].contains(&host.text.as_str()));
    Some(StopHook {
        line: line_at(&request.place, "SENTINEL FAILOVER"),
        pause_writes,
        awaits_demotion: timeout.is_some() || after[1..].iter().any(asks_role),
        timeout,
        is_cut_short: is_local
            && beside.iter().any(|one| one.container.before_stop.invocations.is_empty()),
    })
}
