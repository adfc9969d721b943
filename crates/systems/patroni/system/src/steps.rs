//! The steps that change a running cluster.

use failsim_patroni_config::{Cluster, Origin, Platform, Route, StoreKind, Version};
use failsim_system::SettingValue::{self, Switch, Word};
use failsim_system::{Action, Edit, Expected, Instruction, Procedure, Step, TimeUnit};

/// A setting by its name in the elector's options, with its new value.
type Assignment = (&'static str, SettingValue);

/// What Zalando's operator keeps in step with `spec.patroni`.
const ZALANDO_FIELDS: [&str; 7] = [
    "ttl",
    "loop_wait",
    "retry_timeout",
    "maximum_lag_on_failover",
    "failsafe_mode",
    "synchronous_mode",
    "synchronous_mode_strict",
];

fn step(place: &str, actions: Vec<Action>) -> Step {
    Step { place: place.into(), processes: Vec::new(), actions }
}

fn procedure(place: &str, actions: Vec<Action>, prices: Vec<&'static str>) -> Procedure {
    Procedure { steps: vec![step(place, actions)], prices, ..Procedure::default() }
}

fn other(text: impl Into<String>, lines: impl IntoIterator<Item = String>) -> Action {
    Action::Other(Instruction::new(text, lines))
}

fn await_list(shows: &[(&'static str, &'static str)]) -> Procedure {
    let shows = shows.iter().map(|&(field, value)| (field, Expected::Is(value))).collect();
    procedure(
        "any node",
        vec![Action::Await { command: "patronictl list".into(), shows }],
        Vec::new(),
    )
}

/// A member that is away would miss a change, and `failsafe_mode` needs them all.
pub(crate) fn await_health() -> Procedure {
    await_list(&[("one Role", "Leader"), ("every State", "running or streaming")])
}

/// Gives `cluster`, which has these values already, the steps that set them.
pub(crate) fn settings(cluster: &Cluster, values: &[Assignment], changes_ttl: bool) -> Procedure {
    let is_in_resource = |(name, _): &Assignment| match cluster.platform {
        Platform::Zalando => ZALANDO_FIELDS.contains(name),
        platform => platform == Platform::Crunchy,
    };
    let (in_resource, in_store): (Vec<_>, Vec<_>) =
        values.iter().copied().partition(is_in_resource);
    let mut all = Procedure::default();
    if !in_store.is_empty() {
        all.extend(edit_config(cluster, &in_store, changes_ttl));
    }
    if !in_resource.is_empty() {
        all.extend(edit_resource(cluster, &in_resource));
    }
    for value in values {
        match value {
            ("synchronous_mode", Switch(true)) => {
                all.extend(await_list(&[("a Role", "Sync Standby")]))
            }
            ("synchronous_mode", Word(_)) => {
                all.extend(await_list(&[("a Role", "Quorum Standby")]))
            }
            _ => {}
        }
        all.prices.extend(price(cluster, *value));
    }
    all
}

fn price(cluster: &Cluster, value: Assignment) -> Option<&'static str> {
    Some(match value {
        ("failsafe_mode", Switch(true)) => {
            "failsafe_mode helps only while the leader can call the REST API of every member."
        }
        ("use_pg_rewind", Switch(true)) => {
            "pg_rewind needs wal_log_hints or data checksums, and discards what only the former primary had."
        }
        ("synchronous_mode", Switch(true) | Word(_)) => {
            "In synchronous mode, every commit also waits for a standby's disk."
        }
        ("loop_wait", _) if cluster.platform == Platform::Crunchy => {
            "The operator restarts PostgreSQL when the lease or the period changes."
        }
        ("loop_wait", _) => "Each loop writes to the store, so loop_wait sets its load.",
        _ => return None,
    })
}

/// The path of a setting in Patroni's dynamic configuration, and its value there.
fn entry(cluster: &Cluster, (name, value): Assignment) -> (&'static str, String) {
    let path = match name {
        "use_pg_rewind" => "postgresql.use_pg_rewind",
        "primary_start_timeout" if !Version::FAILSAFE.is_in(cluster.version) => {
            "master_start_timeout"
        }
        name => name,
    };
    match value {
        SettingValue::Time(time) => (path, TimeUnit::Seconds.count(time).to_string()),
        other => (path, other.to_string()),
    }
}

fn edit_config(cluster: &Cluster, values: &[Assignment], changes_ttl: bool) -> Procedure {
    let entries: Vec<_> = values.iter().map(|&value| entry(cluster, value)).collect();
    let flags: String = entries.iter().map(|(path, value)| format!(" -s {path}={value}")).collect();
    let mut commands = vec![format!("patronictl edit-config --force{flags}")];
    // With etcd, the leader moves its key to a new lease. These stores free the key with the old
    // session, so no standby may race for it meanwhile.
    let has_sessions = matches!(
        cluster.store.kind.value,
        StoreKind::Consul | StoreKind::ZooKeeper | StoreKind::Exhibitor
    );
    let is_paused = changes_ttl && has_sessions && !cluster.settings.pause.value;
    if is_paused {
        commands.insert(0, "patronictl pause --wait".into());
        commands.push("patronictl resume --wait".into());
    }
    let mut all =
        procedure("any node", commands.into_iter().map(Action::Run).collect(), Vec::new());
    let seeds = cluster.nodes.iter().filter_map(|node| node.file.clone());
    for file in seeds.filter(|_| cluster.origin == Origin::Bootstrap) {
        for (path, value) in &entries {
            let lines = Instruction::new("set these under bootstrap.dcs", yaml([(*path, value)]));
            all.edit(file.clone(), Edit::Other(lines, Some(path)));
        }
    }
    all
}

/// An operator would undo `patronictl edit-config`.
fn edit_resource(cluster: &Cluster, values: &[Assignment]) -> Procedure {
    let field = |&value: &Assignment| {
        let (path, value) = entry(cluster, value);
        let field = match (cluster.platform, path) {
            (Platform::Crunchy, "ttl") => "leaderLeaseDurationSeconds".into(),
            (Platform::Crunchy, "loop_wait") => "syncPeriodSeconds".into(),
            (Platform::Crunchy, path) => format!("dynamicConfiguration.{path}"),
            (_, path) => path.into(),
        };
        (format!("spec.patroni.{field}"), value)
    };
    let fields: Vec<_> = values.iter().map(field).collect();
    let lines = yaml(fields.iter().map(|(path, value)| (path.as_str(), value)));
    let action = other("merge this into it, and apply it", lines);
    procedure(
        "the cluster's resource",
        vec![action],
        vec!["The edits of the resource have not been tried under a real operator."],
    )
}

/// Nested mappings from dotted paths. Paths that begin alike must be neighbours.
fn yaml<'a>(entries: impl IntoIterator<Item = (&'a str, &'a String)>) -> Vec<String> {
    let (mut lines, mut open) = (Vec::new(), Vec::new());
    for (path, value) in entries {
        let keys: Vec<_> = path.split('.').collect();
        let shared = keys.iter().zip(&open).take_while(|(a, b)| a == b).count();
        for (depth, key) in keys.iter().enumerate().skip(shared) {
            let value = if depth + 1 == keys.len() { value.as_str() } else { "" };
            lines.push(format!("{}{key}: {value}", "  ".repeat(depth)).trim_end().to_owned());
        }
        open = keys;
    }
    lines
}

/// The last of an option on a `server` line wins, also over `default-server`.
pub(crate) fn haproxy(route: &Route, options: &str) -> Procedure {
    let text = format!(
        "add this to the end of each server line of {} ({})",
        route.name,
        route.line.place()
    );
    let actions = vec![
        other(text, [options.into()]),
        other("check the file", ["haproxy -c -f <haproxy.cfg>".into()]),
        other("reload HAProxy with its service manager", []),
    ];
    procedure(
        "each HAProxy",
        actions,
        vec!["Connections that were open before HAProxy's reload keep the old rules."],
    )
}

/// Patroni opens the device when it next becomes the leader.
pub(crate) fn watchdog(is_any_off: bool) -> Procedure {
    let commands = ["modprobe softdog", "chown <the user that runs Patroni> /dev/watchdog"];
    let mut actions =
        vec![other("as root, run these now and at every boot", commands.map(String::from))];
    if is_any_off {
        actions.push(other(
            "set this in patroni.yml, and reload Patroni",
            ["watchdog:".into(), "  mode: automatic".into()],
        ));
    }
    let prices = vec![
        "A watchdog resets the whole host. The leader may not use it until the next switchover, \
         and its steps have not been tried on a real device.",
    ];
    procedure("each node's host", actions, prices)
}

/// A learner has no vote, so etcd keeps its majority while the new member starts.
pub(crate) fn store_members(missing: usize, has_zones: bool) -> Procedure {
    let hosts = if missing == 1 { "one new host" } else { "each of two new hosts" };
    let zone = if has_zones { ", in a zone that has the fewest members" } else { "" };
    let etcdctl = |words: &str| format!("etcdctl --endpoints=<a member's URL> member {words}");
    let actions = vec![
        Action::Await {
            command: etcdctl("add <name> --learner --peer-urls=<its peer URL>"),
            shows: Vec::new(),
        },
        other("start etcd there, with the variables that this has printed", []),
        Action::Await { command: etcdctl("promote <the ID that was printed>"), shows: Vec::new() },
    ];
    procedure(
        &format!("{hosts} for etcd{zone}"),
        actions,
        vec!["Add the new members to the etcd hosts in each patroni.yml, for its next start."],
    )
}
