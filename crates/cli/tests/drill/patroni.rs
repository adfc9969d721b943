//! Drills of Patroni, whose servers start processes of their own.

use std::fs;
use std::process::{Child, Command};

use serde_json::Value;

use crate::real::{measured, patiently};
use crate::refusals::assert_refused;
use crate::{Bench, FAILSIM, REQUIRED, Ran, eventually, left_out, signal, take_turn};

/// The handover takes about 2 s, and the rest is for a busy machine. No PostgreSQL starts after time
/// 0, since a slow launch would starve the trial.
const SCENARIO: &str = "
duration = '15s'
elector = { kind = 'patroni', loop_wait = '2s' }
cluster = { replicas = 1, store_hosts = ['host-3'] }
clients = [{ kind = 'balanced', check_interval = '500ms', rise = 1 }, { kind = 'host-list' }]
faults = [{ kind = 'shutdown', target = 'host-1', at = '2s' }]
";

fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("mine.toml", SCENARIO);
    bench
}

#[test]
fn real_drills() {
    let test = "drills on real Patroni";
    let starts = |name| Command::new(name).arg("--version").output().is_ok();
    if !starts("patroni") || !starts("etcd") {
        assert!(std::env::var_os(REQUIRED).is_none(), "{REQUIRED} is set, and there is no Patroni");
        return left_out(test, "patroni or etcd is not on PATH");
    }
    let (bench, _turn) = (bench(), take_turn());
    let ran = patiently(&bench, "mine.toml --trials 1 --format json --keep logs");
    let lacks_postgres = ran.err.contains("needs the PostgreSQL server");
    if ran.err.contains("private namespaces")
        || lacks_postgres && std::env::var_os(REQUIRED).is_none()
    {
        return left_out(test, ran.err.trim());
    }
    both_clients_follow_a_handover(&bench, &ran);
    postgres_outlives_neither_a_killed_drill_nor_a_killed_helper();
}

fn both_clients_follow_a_handover(bench: &Bench, ran: &Ran) {
    assert_eq!(ran.status, Some(0), "{}{}", ran.out, ran.err);
    let json: Value = serde_json::from_str(&ran.out).unwrap();
    let log = fs::read_to_string(bench.path("logs/seed-1/timeline.log")).unwrap();
    let figures = ["false_failovers", "real_failovers", "lost_writes"];
    assert_eq!(figures.map(|name| measured(&json, name)), [1.0, 0.0, 0.0], "{log}");
    for client in ["balanced", "host-list"] {
        // Patroni waits a second between the shutdown and giving up the key.
        assert!(measured(&json, &format!("{client}.longest_outage")) > 1000.0, "{log}");
        assert!(log.contains(&format!("{client} moves to node-2")), "{log}");
    }
}

/// A drill whose PostgreSQL has started, in a session of its own.
fn under_way() -> (Bench, Child) {
    let bench = bench();
    let drill = bench.start("mine.toml --trials 1");
    bench.server("watcher-2");
    signal("STOP", bench.server("node-1"));
    (bench, drill)
}

fn postgres_outlives_neither_a_killed_drill_nor_a_killed_helper() {
    let (bench, mut drill) = under_way();
    signal("KILL", format!("-{}", drill.id()));
    drill.wait().unwrap();
    eventually("the helpers", || bench.is_clear().then_some(()));

    let (bench, drill) = under_way();
    let is_helper = |&(id, ref folder): &(u32, _)| id != drill.id() && *folder == bench.path("");
    bench.processes().into_iter().filter(is_helper).for_each(|(id, _)| signal("KILL", id));
    assert_eq!(Ran::of(drill).status, Some(2));
    eventually("the servers", || bench.is_clear().then_some(()));
}

#[test]
fn all_that_cannot_be_played_is_named_with_its_remedy() {
    let bench = bench();
    for (setting, words) in [
        ("elector.watchdog=true", "would reset this machine"),
        ("elector.loop_wait=1.5s", "whole seconds"),
        ("elector.ttl=['30s','40s']", "only `nosync`"),
        ("elector.adjusts_timers=false --set elector.ttl=5s", "adjusts_timers=true"),
        ("cluster.priorities=[0,1]", "give node-1 more than 0"),
        ("cluster.persistence=none", "persistence=log"),
    ] {
        assert_refused(&bench.drill(&format!("mine.toml --set {setting}")), &[words]);
    }
}

#[test]
fn a_missing_program_is_named_with_how_to_install_it() {
    let bench = bench();
    bench.script("echo patroni 4.1.6");
    for (flags, lack) in
        [(&[][..], "no patroni on PATH"), (&["--server", "./server"], "needs etcd")]
    {
        let mut command = bench.command(FAILSIM);
        command.args(["drill", "mine.toml"]).args(flags).env("PATH", bench.path("tmp"));
        let ran = Ran::of(command.spawn().unwrap());
        assert_refused(&ran, &[lack, "apt install etcd-server postgresql", "pip install"]);
    }
}
