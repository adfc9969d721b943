//! What a drill refuses before anything starts.

use crate::{Bench, FAILSIM, Ran, left_out};

/// Passes for a server until it is started.
const IMPOSTOR: &str = "echo Redis server v=7.0.0 sha=0";

pub(crate) fn assert_refused(ran: &Ran, words: &[&str]) {
    assert_eq!((ran.status, ran.out.as_str()), (Some(2), ""), "{}", ran.err);
    words.iter().for_each(|word| assert!(ran.err.contains(word), "no {word} in {}", ran.err));
}

#[test]
fn all_that_cannot_be_played_is_named_with_its_remedy() {
    let bench = Bench::new();
    for (line, words) in [
        ("crash", &["--elector patroni or sentinel", "--set standby.lag=0s"][..]),
        ("flaky", &["network.duplication"]),
        ("textbook", &["no real nodes"]),
        ("slow-clock", &["--reconciler discard", "- clocks:", "- workload:"]),
        ("year", &["duration"]),
        ("tilt --set cluster.data_size=1GB --set cluster.replicas=4", &["data_size=800MB or less"]),
        ("tilt --detector phi-accrual --standby cold", &["--detector timeout", "--standby hot"]),
        ("tilt --set network.latency=2s", &["clients.0.timeout: must be at least 20s"]),
        (
            "tilt --set cluster.load_time=9s --set cluster.save_speed=1MB",
            &["real load", "real save"],
        ),
        ("tilt --set standby.soft_buffer_time=1.5s", &["whole seconds"]),
        ("tilt --set elector.locked_out=[false,true,false]", &["elector.locked_out"]),
        ("tilt --set cluster.can_follow=false", &["cluster.can_follow"]),
        ("tilt --set cluster.database=ideal", &["--set cluster.database=redis"]),
        ("tilt --set cluster.sync_speed=1MB", &["cluster.sync_speed"]),
        ("tilt --set write_guard.max_lag=1.5s", &["write_guard.max_lag", "whole seconds"]),
        ("tilt --set cluster.watchers=40", &["at most 32"]),
        ("tilt --set clients.0.writes_per_second=1e6", &["at most 10000"]),
        ("tilt --set faults.0.every=10ms --set faults.0.lasts=1ms", &["at most 1000 times"]),
        ("two-hosts --set faults.0.lasts=5s", &["faults.0: a `power-off`"]),
        ("--data-size 2GB", &["cluster.data_size=1000MB or less"]),
        ("--client ioredis", &["clients.0.kind", "cannot act as a library"]),
        ("tilt --set clients.0.timeout=none", &["clients.0.timeout"]),
        ("tilt --trials 0", &["1..=1000"]),
        ("tilt --server /bin/true", &["is no Redis or Valkey server"]),
    ] {
        assert_refused(&bench.drill(line), words);
    }
}

#[test]
fn without_a_server_it_says_how_to_install_one() {
    let bench = Bench::new();
    let drill =
        bench.command(FAILSIM).args(["drill", "tilt"]).env("PATH", bench.path("tmp")).spawn();
    assert_refused(&Ran::of(drill.unwrap()), &["apt install redis-server", "--server"]);
}

#[test]
fn trials_side_by_side_may_hold_only_so_much_data() {
    let bench = Bench::new();
    bench.wrap(IMPOSTOR, "true");
    let ran = bench.drill("tilt --server ./server --set cluster.data_size=500MB --jobs 3");
    assert_refused(&ran, &["use --jobs 2 or less"]);
}

#[test]
fn earlier_logs_are_never_replaced() {
    let bench = Bench::new();
    bench.wrap(IMPOSTOR, "true");
    assert_refused(&bench.drill("tilt --server ./server --keep ."), &["not empty"]);
}

#[test]
fn a_server_that_ends_by_itself_stops_the_drill_with_its_last_words() {
    let bench = Bench::new();
    bench.wrap(IMPOSTOR, "echo out of luck; exit 1");
    let ran = bench.drill("tilt --server ./server --trials 100 --output result");
    assert_refused(&ran, &["node-1 ended by itself, saying: out of luck"]);
    assert!(!bench.path("result").exists());
}

/// A user without a mapping in its own user namespace may make no further namespace.
#[test]
fn where_there_is_no_namespace_only_dropped_packets_are_refused() {
    let bench = Bench::new();
    bench.wrap(IMPOSTOR, "echo started; exit 1");
    let confined = |line: &[&str]| bench.command("unshare").arg("--user").args(line).spawn();
    if !confined(&["true"]).is_ok_and(|child| Ran::of(child).status == Some(0)) {
        return left_out("a drill with no namespace", "`unshare --user` fails here");
    }
    let drill =
        |name| Ran::of(confined(&[FAILSIM, "drill", name, "--server", "./server"]).unwrap());
    assert_refused(&drill("split-brain"), &["faults.0, a `partition`,", "network namespace"]);
    bench.write("far.toml", "elector = 'sentinel'\nnetwork.latency = '5ms'");
    assert_refused(&drill("far.toml"), &["delays or loses packets", "network namespace"]);
    assert_refused(&drill("tilt"), &["saying: started"]);
}
