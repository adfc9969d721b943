//! Drains, rolling restarts and large data in the audit, against the times that the rates give.

use serde_json::Value;

use crate::audit::fault;
use crate::{failsim, json, output};

const SENTINEL: &[u8] = b"sentinel monitor shop 192.0.2.1 6379 2
    sentinel down-after-milliseconds shop 5000\nsentinel failover-timeout shop 10000\n";

fn ask(command: &str, node: &str) -> String {
    let node = format!("port 6379\nprotected-mode no\n{node}\n");
    let line = format!("{command} s.conf r.conf --sentinels 3 --replicas 2");
    output(&line, &[("s.conf", SENTINEL), ("r.conf", node.as_bytes())])
}

fn audit(flags: &str, node: &str) -> Value {
    serde_json::from_str(&ask(&format!("audit --runs 20 --format json {flags}"), node)).unwrap()
}

/// In seconds.
fn outage(fault: &Value) -> f64 {
    fault["outage_median_ms"].as_f64().unwrap() / 1000.0
}

#[test]
fn a_large_primary_that_restarts_loads_and_is_not_failed_over() {
    let flags = "--data-size 10GB --load-speed 500MB/s --client following";
    let node = "appendonly yes\nsave \"\"";
    let audit = audit(flags, node);
    for name in ["restart", "rolling-restart"] {
        assert_eq!(fault(&audit, name)["failover_share"], 0.0);
        let expected = 2.0 + 10_000.0 / 500.0;
        assert!((expected..expected + 1.5).contains(&outage(fault(&audit, name))), "{name}");
        // No delay after a crash shortens a planned restart, so this is the reboot period's doing.
        let mut after = audit["plan"]["faults_after"].as_array().unwrap().iter();
        let after = after.find(|fault| fault["name"] == name).unwrap();
        assert!(after["failover_share"] == 1.0 && outage(after) < 20.0, "{after}");
    }
    let steps = audit["plan"]["steps"].to_string();
    assert!(steps.contains("SENTINEL SET shop master-reboot-down-after-period 5000"), "{steps}");
    let page = ask(&format!("audit --runs 4 {flags}"), node);
    let page = Vec::from_iter(page.split_whitespace()).join(" ");
    assert!(page.contains("In restart and rolling-restart, the primary comes back and loads"));
    assert!(page.contains("load 20 s at 500MB/s given --load-speed"), "{page}");
}

/// LOADING does not break a connection, so this client writes to the old primary once it has loaded.
#[test]
fn the_reboot_period_costs_a_client_that_stays_some_writes() {
    let flags = "--data-size 10GB --load-speed 500MB --set elector.reboot_down_after=5s";
    let audit = audit(flags, "appendonly yes");
    let restart = fault(&audit, "restart");
    assert!(restart["failover_share"] == 1.0 && outage(restart) >= 22.0, "{restart}");
    assert!(restart["lost_writes_p99"].as_f64() > Some(0.0), "{restart}");
}

/// Each of these takes longer than the hour for which a run is otherwise played on.
#[test]
fn no_load_save_or_copy_is_too_long_to_recover_from() {
    let flags = "--data-size 2000GB --writes-per-second 1 --primary 1";
    let audit = audit(flags, "min-replicas-to-write 1");
    for fault in audit["faults"].as_array().unwrap() {
        assert!(fault["never_recovers_share"] == 0.0 && fault["stuck_share"] == 0.0, "{fault}");
    }
    // The guard waits for a copy after the load.
    let expected = 2.0 + 2e6 / 250.0 + 2e6 / 100.0;
    assert!((expected..expected + 10.0).contains(&outage(fault(&audit, "restart"))));
    // The primary is silent while it saves.
    assert!((5.0..10.0).contains(&outage(fault(&audit, "drain"))));
    assert_eq!(fault(&audit, "drain")["lost_writes_p99"], 0.0);
}

#[test]
fn a_rolling_restart_without_persistence_wipes_the_data_whatever_the_delay_after_a_crash() {
    let emptied = |flags| {
        let audit = audit(flags, "save \"\"");
        ["restart", "rolling-restart"].map(|name| fault(&audit, name)["emptied_share"].as_f64())
    };
    assert_eq!(emptied("--restart-time 1min"), [Some(0.0), Some(1.0)]);
    assert_eq!(emptied("--rolling-restart-time 1min"), [Some(1.0), Some(0.0)]);
}

#[test]
fn a_rolling_restart_that_waits_in_vain_is_reported() {
    // 100 kB a second for the 10 s of a copy are more than the buffer takes.
    let node = "save \"\"\nclient-output-buffer-limit replica 500kb 0 0";
    let stuck = |flags| fault(&audit(flags, node), "rolling-restart")["stuck_share"].clone();
    assert_eq!(stuck("--data-size 1GB"), 1.0);
    let gate = "audit r.conf --runs 10 --data-size 1GB --faults rolling-restart --max-outage 1h";
    let ran = failsim(gate, &[("r.conf", node.as_bytes())]);
    assert!(ran.status == 1 && ran.out.contains("rolling-restart: gets stuck"), "{}", ran.out);
    assert_eq!(stuck("--data-size 1GB --sync-speed 10GB --load-speed 10GB"), 0.0);
}

#[test]
fn the_advice_on_a_buffer_lowers_no_hard_limit() {
    for (hard, advised) in [("500kb", "4mb"), ("8gb", "8192mb"), ("0", "0mb")] {
        let node = format!("client-output-buffer-limit replica {hard} 100kb 1");
        let plan = audit("--data-size 1GB", &node)["plan"].to_string();
        assert!(plan.contains(&format!("replica {advised} 0 0")), "{hard}: {plan}");
    }
}

#[test]
fn every_command_takes_the_speeds() {
    let speeds = "--load-speed 1GB --save-speed 2MB --sync-speed 3kB";
    let scenario =
        serde_json::json!(ask(&format!("import {speeds}"), "").parse::<toml::Table>().unwrap());
    let keys = ["load_speed", "save_speed", "sync_speed"];
    assert_eq!(keys.map(|key| scenario["cluster"][key].clone()), ["1GB", "2MB", "3kB"]);
    let line = "tune --runs 2 --vary detector.down_after=5s --save-speed 50MB";
    assert!(json(line, &[])["assumptions"].to_string().contains("save: 2 s at 50MB/s"));
    for (line, reason) in [
        ("explain --load-speed 0", "--load-speed"),
        ("audit --save-speed fast", "such as 200MB"),
        ("explain crash --sync-speed 1GB", "--sync-speed is for config files"),
        ("import s.conf --rolling-restart-time 9s", "--rolling-restart-time shapes"),
    ] {
        let ran = failsim(line, &[("s.conf", SENTINEL)]);
        assert!(ran.status == 2 && ran.err.contains(reason), "{line}: {}", ran.err);
    }
}
