//! The files and command lines of Patroni and etcd.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use failsim_core::{Id, Process, Set, Store, Time, Watcher};
use failsim_drill::Testbed;
use failsim_elector_patroni::{Options, SynchronousMode};
use failsim_standbys::Hot;
use serde_json::{Value, json};

use crate::programs;
use crate::sql::SUPERUSER;

const PEER_PORT: u16 = 2380;
/// Variables that begin so would overrule the files, and could name real servers.
const OVERRULING: [&str; 3] = ["PATRONI", "ETCD", "PG"];
/// A client that gives up on a commit leaves its connection behind until a standby confirms that.
const MAX_CONNECTIONS: u32 = 200;

/// Returns the command line.
pub(crate) fn prepare(
    testbed: &Testbed,
    server: Process,
    folder: &Path,
) -> io::Result<Vec<OsString>> {
    let mut words = clean_environment();
    match server {
        Process::Store(store) => words.extend(etcd(testbed, store).map(OsString::from)),
        Process::Watcher(watcher) => {
            // JSON is YAML too.
            let file = folder.join("patroni.yml");
            fs::write(&file, patroni(testbed, watcher)?.to_string())?;
            words.extend([testbed.program.clone().into(), file.into()]);
        }
        Process::Node(_) | Process::Client(_) => unreachable!("only Patroni starts a node"),
    }
    Ok(words)
}

/// PostgreSQL exits at once if other users may enter its folder.
pub(crate) fn set_startable(folder: &Path, is_startable: bool) -> io::Result<()> {
    #[cfg(unix)]
    if folder.exists() {
        let mode = if is_startable { 0o700 } else { 0o701 };
        fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    }
    Ok(())
}

/// The start of a command line that hides those variables, and any proxy.
fn clean_environment() -> Vec<OsString> {
    let is_unwanted = |name: &OsString| {
        let name = name.to_string_lossy().to_uppercase();
        name.ends_with("_PROXY") || OVERRULING.iter().any(|start| name.starts_with(start))
    };
    let unwanted = env::vars_os().map(|(name, _)| name).filter(is_unwanted);
    ["env".into()].into_iter().chain(unwanted.flat_map(|name| ["-u".into(), name])).collect()
}

fn stores(testbed: &Testbed) -> impl Iterator<Item = Store> {
    Set::first(testbed.scenario.layout().census().stores).iter()
}

fn address(testbed: &Testbed, server: impl Into<Process>) -> String {
    format!("{}:{}", testbed.addresses.of(server), testbed.addresses.port)
}

fn etcd(testbed: &Testbed, store: Store) -> impl Iterator<Item = String> {
    let peer = |store: Store| format!("http://{}:{PEER_PORT}", testbed.addresses.of(store));
    let members: Vec<_> = stores(testbed).map(|it| format!("{it}={}", peer(it))).collect();
    let client = format!("http://{}", address(testbed, store));
    [
        "etcd".into(),
        format!("--name={store}"),
        "--data-dir=data".into(),
        format!("--listen-client-urls={client}"),
        format!("--advertise-client-urls={client}"),
        format!("--listen-peer-urls={}", peer(store)),
        format!("--initial-advertise-peer-urls={}", peer(store)),
        format!("--initial-cluster={}", members.join(",")),
        format!("--pre-vote={}", testbed.scenario.options::<Options>()[0].store_pre_vote),
    ]
    .into_iter()
}

fn patroni(testbed: &Testbed, watcher: Watcher) -> io::Result<Value> {
    let (node, postgres) = (watcher.node(), programs::postgres());
    let bin_dir = postgres.as_deref().and_then(Path::parent).ok_or(io::ErrorKind::NotFound)?;
    let (rest, sql) = (address(testbed, watcher), address(testbed, node));
    let user = json!({ "username": SUPERUSER });
    Ok(json!({
        "scope": "drill",
        "name": node.to_string(),
        "restapi": { "listen": rest, "connect_address": rest },
        "etcd3": { "hosts": stores(testbed).map(|it| address(testbed, it)).collect::<Vec<_>>() },
        "bootstrap": {
            "dcs": dynamic_settings(testbed),
            "initdb": ["no-sync", "data-checksums", { "wal-segsize": "1" }],
            // Under `postgresql`, it would cost each launch beside a primary a reload and a second.
            "pg_hba": ["host all all all trust", "host replication all all trust"],
        },
        "postgresql": {
            "listen": sql,
            "connect_address": sql,
            "bin_dir": bin_dir.to_string_lossy(),
            "data_dir": testbed.folder(node).to_string_lossy(),
            "pgpass": testbed.folder(watcher).join("pgpass").to_string_lossy(),
            "authentication": { "superuser": user, "replication": user },
            "basebackup": ["no-sync", { "checkpoint": "fast" }],
        },
        // A real device would reset this machine.
        "watchdog": { "mode": "off" },
        "tags": tags(testbed, watcher),
    }))
}

/// All but `pause`, under which no cluster would form.
fn dynamic_settings(testbed: &Testbed) -> Value {
    let options = testbed.scenario.options::<Options>()[0];
    let timers = options.effective_timers();
    let seconds = |time: Time| time.in_units_of(Time::secs(1)) as u64;
    let link_timeout = testbed.scenario.options::<Hot>()[0].link_timeout;
    let link_timeout = link_timeout.in_units_of(Time::millis(1)).clamp(1.0, i32::MAX.into()) as u64;
    json!({
        "ttl": seconds(timers.ttl),
        "loop_wait": seconds(timers.loop_wait),
        "retry_timeout": seconds(timers.retry_timeout),
        "primary_start_timeout": seconds(options.primary_start_timeout),
        "primary_stop_timeout": seconds(options.primary_stop_timeout),
        "maximum_lag_on_failover": options.maximum_lag_on_failover.0,
        "synchronous_mode": match options.synchronous_mode {
            SynchronousMode::Quorum => json!("quorum"),
            mode => json!(mode == SynchronousMode::On),
        },
        "synchronous_mode_strict": options.synchronous_mode_strict,
        "synchronous_node_count": options.synchronous_node_count,
        "failsafe_mode": options.failsafe_mode,
        "check_timeline": options.check_timeline,
        "postgresql": {
            "use_pg_rewind": options.use_pg_rewind,
            "remove_data_directory_on_diverged_timelines":
                options.remove_data_directory_on_diverged_timelines,
            "parameters": {
                "max_connections": MAX_CONNECTIONS,
                "max_wal_senders": 2 * testbed.plan().nodes.len() + 10,
                "max_replication_slots": testbed.plan().nodes.len() + 10,
                "wal_sender_timeout": link_timeout,
                "wal_receiver_timeout": link_timeout,
                "shared_buffers": "16MB",
                // These two keep it from leaving files outside its folder.
                "unix_socket_directories": "",
                "dynamic_shared_memory_type": "mmap",
                // No fault of a drill takes back what was written.
                "fsync": "off",
                "log_min_error_statement": "panic",
            },
        },
    })
}

/// Whether some node that may be promoted is preferred to another.
pub(crate) fn has_priorities(testbed: &Testbed) -> bool {
    let mut priorities = testbed.plan().nodes.iter().map(|node| node.priority).filter(|&it| it > 0);
    let first = priorities.next();
    priorities.any(|other| Some(other) != first)
}

fn tags(testbed: &Testbed, watcher: Watcher) -> Value {
    let nosync = testbed.scenario.options::<Options>()[watcher.index()].nosync;
    let nodes = &testbed.plan().nodes;
    match nodes[watcher.node()].priority {
        0 => json!({ "nosync": nosync, "nofailover": true }),
        // Patroni prefers the higher number, and a scenario the lower.
        own => {
            let rank = nodes.iter().filter(|node| node.priority >= own).count();
            json!({ "nosync": nosync, "failover_priority": rank })
        }
    }
}
