//! Whole trials on real servers.

use std::fs;
use std::time::Duration;

use serde_json::Value;

use crate::{Bench, FAILSIM, Ran, left_out, server_for, signal, take_turn};

/// A failover, and a client that stays behind and loses what it writes.
const SCENARIO: &str = "
duration = '8s'
detector.down_after = '2s'
elector = { kind = 'sentinel', failover_timeout = '10s' }
standby.full_sync_delay = '0s'
clients = [{ kind = 'following' }, { kind = 'pinned', host = 'host-1' }]
faults = [{ kind = 'pause', target = 'primary', at = '1s', lasts = '5s' }]
";

/// A trial mostly waits, so these go side by side however few threads the harness has.
#[test]
fn real_drills() {
    let Some(server) = server_for("drills on real servers") else { return };
    let _turn = take_turn();
    std::thread::scope(|scope| {
        scope.spawn(real_servers_agree_with_the_model);
        scope.spawn(a_partition_has_the_columns_of_run);
        scope.spawn(|| servers_that_are_set_up_otherwise_disagree(server));
        scope.spawn(|| only_timing_and_replication_settings_reach_a_server(server));
        scope.spawn(links_delay_and_lose_packets);
        scope.spawn(a_primary_shuts_down_and_loads_what_it_saved);
        scope.spawn(a_starved_trial_is_left_out);
    });
}

fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("mine.toml", SCENARIO);
    bench
}

/// Plays again if a busy machine starves too many trials.
pub(crate) fn patiently(bench: &Bench, line: &str) -> Ran {
    let attempt = |_| {
        let _ = fs::remove_dir_all(bench.path("logs"));
        Some(bench.drill(line)).filter(|ran| !ran.err.contains("too many trials were starved"))
    };
    (0..5).find_map(attempt).expect("this machine starves every drill")
}

fn real_servers_agree_with_the_model() {
    let bench = bench();
    let ran = patiently(&bench, "mine.toml --trials 4 --format json --keep logs");
    assert_eq!(ran.status, Some(0), "{}{}", ran.out, ran.err);
    let json: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((&json["format_version"], &json["verdict"]), (&1.into(), &"agree".into()));
    let measured = &json["measured"]["metrics"];
    assert_eq!(measured["false_failovers"]["worst"], 1.0);
    assert!(measured["pinned.lost_writes"]["worst"].as_f64().unwrap() > 150.0, "{measured}");
    assert!(measured["messages"]["mean"].is_null());
    let log = fs::read_to_string(bench.path("logs/seed-1/watcher-1.log")).unwrap();
    assert!(log.contains("+monitor master drill node-1"), "{log}");
}

fn a_partition_has_the_columns_of_run() {
    let bench = bench();
    let line = "mine.toml --set faults.0.kind=partition --set faults.0.target=host-1 --format csv";
    let ran = patiently(&bench, &format!("{line} --trials 1"));
    if ran.err.contains("network namespace") {
        return left_out("a real partition", ran.err.trim());
    }
    assert!(ran.status == Some(0) && ran.err.contains("No verdict"), "{}", ran.err);
    let run = Ran::of(bench.command(FAILSIM).arg("run").args(line.split(' ')).spawn().unwrap());
    assert_eq!(ran.out.lines().next(), run.out.lines().next());
    let [names, cells] = [0, 1].map(|row| ran.out.lines().nth(row).unwrap().split(','));
    let cell = |name| names.clone().zip(cells.clone()).find(|cell| cell.0 == name).unwrap().1;
    // The last write may still be on its way when the trial ends.
    assert!(cell("unavailable").parse::<f64>().unwrap() < 150.0, "{}", ran.out);
    assert_eq!(cell("memory_bytes"), "");
    assert!(cell("following.longest_outage").parse::<f64>().unwrap() > 2000.0, "{}", ran.out);
}

/// The mean of a figure in the JSON of a drill.
pub(crate) fn measured(json: &Value, metric: &str) -> f64 {
    json["measured"]["metrics"][metric]["mean"].as_f64().unwrap_or_else(|| panic!("{json}"))
}

fn links_delay_and_lose_packets() {
    let bench = Bench::new();
    let scenario = "
        duration = '8s'
        elector = 'sentinel'
        network.latency = '20ms'
        standby.full_sync_delay = '0s'
        clients = [
            { name = 'far', host = 'host-8', timeout = '9s' },
            { name = 'near', host = 'host-1', timeout = '9s' },
            { name = 'lossy', host = 'host-9', timeout = '9s' },
        ]
        faults = [{ kind = 'lossy', from = 'host-9', to = 'host-1', at = '1s', loss = 0.3 }]";
    bench.write("links.toml", scenario);
    let ran = patiently(&bench, "links.toml --trials 1 --format json");
    if ran.err.contains("network namespace") {
        return left_out("real delay and loss", ran.err.trim());
    }
    let json = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err));
    let [far, near] = ["far", "near"].map(|name| measured(&json, &format!("{name}.write_latency")));
    assert!((40.0..100.0).contains(&far) && near < 30.0, "{far} and {near}");
    // TCP sends a lost write again after its timeout, so the client waits and loses nothing.
    assert!(measured(&json, "lossy.longest_outage") > 200.0, "{json}");
    assert_eq!(measured(&json, "lost_writes"), 0.0);
}

fn a_primary_shuts_down_and_loads_what_it_saved() {
    let bench = Bench::new();
    let scenario = "
        duration = '10s'
        elector = 'sentinel'
        cluster = { persistence = 'snapshot', data_size = '20MB', replicas = 1 }
        standby = { full_sync_delay = '0s' }
        faults = [{ kind = 'shutdown', target = 'primary', at = '1s', lasts = '1s' }]";
    bench.write("stop.toml", scenario);
    let ran = patiently(&bench, "stop.toml --trials 1 --format json --keep logs");
    let json = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err));
    assert_eq!((measured(&json, "lost_writes"), measured(&json, "real_failovers")), (0.0, 0.0));
    for key in ["cluster.load_time", "cluster.save_time", "cluster.sync_speed", "disk.sync_time"] {
        assert!(json["measured_settings"].to_string().contains(key), "{json}");
    }
    let log = fs::read_to_string(bench.path("logs/seed-1/timeline.log")).unwrap();
    let last = |words: &str| -> f64 {
        let line = log.lines().rfind(|line| line.contains(words)).expect(words);
        line.split_whitespace().next().unwrap().parse().unwrap()
    };
    let down = last("node-1 is running") - last("ready to exit");
    assert!((0.9..1.4).contains(&down), "{log}");
    assert!(last("keys loaded: 10000") > 2.0 && last("Successful partial resync") > 2.0, "{log}");
}

fn servers_that_are_set_up_otherwise_disagree(server: &str) {
    let bench = bench();
    bench.wrap(server, "sed -i 's/milliseconds drill 2000/milliseconds drill 9000/' \"$1\"");
    let ran = patiently(
        &bench,
        "mine.toml --trials 5 --server ./server --set faults.0.kind=crash --set faults.0.lasts=",
    );
    assert_eq!(ran.status, Some(1), "{}{}", ran.out, ran.err);
    assert!(
        ran.out.contains("DIFFERS") && ran.out.contains("- outage: no value in"),
        "{}",
        ran.out
    );
    assert!(ran.out.lines().all(|line| line.len() <= 100), "{}", ran.out);
}

fn only_timing_and_replication_settings_reach_a_server(server: &str) {
    let bench = Bench::new();
    let theirs = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = theirs.local_addr().unwrap().port();
    let sentinel = format!(
        "sentinel monitor orders 127.0.0.1 {port} 2\nsentinel auth-pass orders hunter2\n\
         sentinel down-after-milliseconds orders 2345\nsentinel notification-script orders /srv/page\n"
    );
    let node = format!(
        "port {port}\nrequirepass hunter2\nmasterauth hunter2\ndir /srv/data\n\
         loadmodule /srv/module.so\nrepl-timeout 47\nrepl-diskless-sync-delay 0\n\
         shutdown-timeout 7\nclient-output-buffer-limit replica 12345678 2345678 9\n"
    );
    bench.write("sentinel.conf", &sentinel);
    bench.write("redis.conf", &node);
    bench.wrap(server, &format!("cat \"$1\" >> '{}'", bench.path("seen").display()));
    let drill = bench.start("sentinel.conf redis.conf --trials 1 --server ./server");
    let seen = crate::eventually("a Sentinel", || {
        fs::read_to_string(bench.path("seen")).ok().filter(|seen| seen.contains("monitor"))
    });
    signal("TERM", drill.id());
    let all = seen + &Ran::of(drill).err;
    assert!(all.contains("down-after-milliseconds drill 2345") && all.contains("repl-timeout 47"));
    assert!(all.contains("shutdown-timeout 7") && all.contains("replica 12345678 2345678 9"));
    ["hunter2", "/srv/", "127.0.0.1", "orders"]
        .iter()
        .for_each(|word| assert!(!all.contains(word), "{all}"));
    theirs.set_nonblocking(true).unwrap();
    assert!(theirs.accept().is_err());
}

fn a_starved_trial_is_left_out() {
    let bench = bench();
    let drill = bench.start("mine.toml --trials 1 --format csv");
    let victim = bench.server("watcher-1");
    while bench.processes().iter().any(|&(id, _)| id == victim) {
        for name in ["STOP", "CONT"] {
            signal(name, victim);
            std::thread::sleep(Duration::from_millis(400));
        }
    }
    let ran = Ran::of(drill);
    assert!(ran.status == Some(2) && ran.err.contains("seed 1, was starved"), "{}", ran.err);
    assert_eq!(ran.out.lines().count(), 1, "{}", ran.out);
}
