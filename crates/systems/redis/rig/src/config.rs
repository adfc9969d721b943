//! The config files of the servers. Only numbers and choices come from the scenario, never text.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use failsim_cluster::Persistence;
use failsim_core::{Node, Process, Time};
use failsim_drill::Testbed;
use failsim_redis_config::mapping::{QUORUM, directives_of};
use failsim_standbys::Hot;

/// What the Sentinels call the primary.
pub(crate) const MASTER: &str = "drill";

/// Gets a server's folder ready for a start, and returns its command line.
pub(crate) fn prepare(
    testbed: &Testbed,
    server: Process,
    primary: Node,
    folder: &Path,
) -> io::Result<Vec<OsString>> {
    let file = folder.join("server.conf");
    // A restarted server keeps the file that it has rewritten, and so its role or its epoch.
    if !file.exists() {
        fs::write(&file, text(testbed, server, primary))?;
    }
    if let Process::Node(node) = server
        && testbed.plan().nodes[node].persistence == Persistence::None
    {
        // A full copy leaves a snapshot behind, even where none is wanted.
        let _ = fs::remove_file(folder.join("dump.rdb"));
    }
    let mut command_line = vec![testbed.program.clone().into(), file.into()];
    command_line.extend(matches!(server, Process::Watcher(_)).then(|| "--sentinel".into()));
    Ok(command_line)
}

/// The file of a server that starts for the first time, knowing only `primary`.
fn text(testbed: &Testbed, server: Process, primary: Node) -> String {
    let addresses = &testbed.addresses;
    let (address, port, password) = (addresses.of(server), addresses.port, &addresses.password);
    let primary_at = format!("{} {port}", addresses.of(primary));
    let mut lines = vec![
        format!("bind {address}"),
        format!("bind-source-addr {address}"),
        format!("port {port}"),
        format!("requirepass {password}"),
    ];
    for (mapping, value) in directives_of(&testbed.scenario, server) {
        let directive = mapping.directive;
        lines.push(if directive == QUORUM.directive {
            format!("{directive} {MASTER} {primary_at} {value}")
        } else if mapping.is_for_sentinels() {
            format!("{directive} {MASTER} {value}")
        } else {
            format!("{directive} {value}")
        });
    }
    if let Process::Node(node) = server {
        let settings = &testbed.plan().nodes[node];
        let syncs_always =
            settings.persistence == Persistence::Log && settings.save_interval == Time::ZERO;
        lines.push(format!("appendfsync {}", if syncs_always { "always" } else { "everysec" }));
        // The rig calls for snapshots itself, so that they fall at a random phase.
        lines.push("save \"\"".into());
        let saves = testbed.plan().saves_at_shutdown(settings);
        lines.push(format!("shutdown-on-sigterm {}", if saves { "save" } else { "nosave" }));
        let hot = &testbed.scenario.options::<Hot>()[0];
        let (hard, soft) = (hot.buffer_limit.0, hot.soft_buffer_limit.0);
        let seconds = hot.soft_buffer_time.in_units_of(Time::secs(1));
        lines.push(format!("client-output-buffer-limit replica {hard} {soft} {seconds}"));
        lines.push(format!("masterauth {password}"));
        lines.extend((node != primary).then(|| format!("replicaof {primary_at}")));
    } else {
        lines.push(format!("sentinel auth-pass {MASTER} {password}"));
    }
    lines.join("\n") + "\n"
}
