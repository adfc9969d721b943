//! What `audit` passes, and what it does not.

use serde_json::Value;

use crate::audit::fault;
use crate::failsim;

const SENTINEL: &str = "sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 2000\n\
    sentinel failover-timeout shop 6000\n";
const REPLICA: &str = "replicaof 192.0.2.1 6379\n";
const KILL: &str = "--faults kill --max-outage 10min";

/// The exit status and the JSON of an audit of these files, which are named `1`, `2` and so on.
fn gate(texts: &[&str], flags: &str) -> (i32, Value) {
    let names: Vec<_> = (1..=texts.len()).map(|number| number.to_string()).collect();
    let files: Vec<_> =
        names.iter().zip(texts).map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
    let ran =
        failsim(&format!("audit {} --runs 10 --format json {flags}", names.join(" ")), &files);
    (ran.status, serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err)))
}

/// The same for three Sentinels and three nodes with these further lines.
fn gate_of_six(sentinel: &str, node: &str, flags: &str) -> (i32, Value) {
    let (sentinel, primary) = (format!("{SENTINEL}{sentinel}"), format!("appendonly yes\n{node}"));
    let replica = format!("{REPLICA}{primary}");
    gate(&[&sentinel, &sentinel, &sentinel, &primary, &replica, &replica], flags)
}

#[test]
fn a_blocked_failover_is_played_and_its_line_is_named() {
    for (sentinel, node, line) in [
        ("", "user default on nopass ~* +@all", "4:2"),
        ("", "masterauth pw", "4:2"),
        ("", "rename-command PING ''", "4:2"),
        ("", "user default on nopass ~* &* +@all -slaveof", "4:2"),
        ("bind 127.0.0.1", "", "1:4"),
    ] {
        let (status, audit) = gate_of_six(sentinel, node, KILL);
        assert_eq!(
            (status, &fault(&audit, "kill")["never_recovers_share"]),
            (1, &1.0.into()),
            "{sentinel}{node}"
        );
        assert!(
            audit["findings"][0]["evidence"][0].as_str().unwrap().starts_with(line),
            "{}",
            audit["findings"][0]
        );
        assert_eq!(audit["plan"]["faults_after"][0]["never_recovers_share"], 0.0);
    }
}

#[test]
fn a_hardened_deployment_and_host_names_pass() {
    let node = "requirepass pw\nmasterauth pw\nprotected-mode yes\nrename-command FLUSHALL ''";
    assert_eq!(gate_of_six("sentinel auth-pass shop pw\nrequirepass other", node, KILL).0, 0);

    let named = SENTINEL.replace("192.0.2.1", "cache") + "sentinel resolve-hostnames yes";
    let (status, audit) = gate(&[&named], KILL);
    assert!(status == 0 && audit["findings"].to_string().contains("host names"));
}

#[test]
fn one_sentinel_that_is_shut_out_shows_when_either_other_is_lost() {
    let (right, node) =
        (format!("{SENTINEL}sentinel auth-pass shop pw"), "requirepass pw\nmasterauth pw");
    let (_, audit) = gate(&[SENTINEL, &right, &right, node], "--replicas 2");
    assert_eq!(fault(&audit, "kill")["never_recovers_share"], 0.0);
    let loss = fault(&audit, "sentinel-loss");
    assert_eq!(loss["never_recovers_share"], 1.0);
    assert!(loss["worst_with"].as_str().unwrap().contains("Sentinel 2 lost"), "{loss}");
}

#[test]
fn what_was_not_judged_fails_any_limit_and_only_a_limit() {
    for (sentinel, node) in [
        ("sentinel failover-timeout shop 9000s", ""),
        ("sentinel known-replica shop cache 6379", ""),
        ("", "aclfile missing.acl"),
    ] {
        let (status, audit) =
            gate_of_six(sentinel, node, "--faults replica-loss --max-lost-writes 1000000");
        assert!(
            status == 1
                && audit["broken_limits"][0]["how"].as_str().unwrap().starts_with("not judged")
        );
        assert_eq!(gate_of_six(sentinel, node, "").0, 0);
    }
}

#[test]
fn a_guessed_count_fails_a_limit_until_it_is_settled() {
    let limit = "--faults silent-host --max-outage 10min";
    let (status, audit) = gate(&[SENTINEL], limit);
    assert!(status == 1 && audit["guesses"][0].as_str().unwrap().contains("--sentinels"));
    assert_eq!(gate(&[SENTINEL], &format!("{limit} --sentinels 3")).0, 0);
    assert_eq!(gate(&[SENTINEL; 3], limit).0, 0);

    let guarded = [SENTINEL, "min-replicas-to-write 1"];
    assert_eq!(gate(&guarded, KILL).0, 1);
    assert_eq!(gate(&guarded, &format!("{KILL} --replicas 2")).0, 0);
}

#[test]
fn every_distinct_node_is_played_as_the_primary() {
    let hosts = "--sentinel-hosts 1,2,2 --node-hosts 1,2 --faults silent-host --max-outage 10min";
    let (status, audit) = gate(&[SENTINEL], hosts);
    assert_eq!(
        (status, &fault(&audit, "silent-host")["worst_with"]),
        (1, &"node 2 as primary".into())
    );
    assert!(audit["explain"].as_str().unwrap().contains("--primary 2"));
    assert_eq!(gate(&[SENTINEL], &format!("{hosts} --primary 1")).0, 0);

    // Nodes that are alike are played once, and one that is never promoted not at all.
    let cases =
        |flags| fault(&gate(&[SENTINEL], flags).1, "kill")["cases"].as_array().unwrap().len();
    assert_eq!(cases("--replicas 2 --sentinels 3"), 1);
    assert_eq!(cases("--set cluster.priorities=[100,0,50]"), 2);
}

/// Over a slow link about one vote in a hundred splits, and a primary that is back by then wipes all.
#[test]
fn a_rare_wipe_shows_draws_a_finding_and_fails_the_gate_on_every_seed() {
    for seed in [1, 100_001, 200_001] {
        let flags =
            "--latency 8ms..12ms --restart-time 7s --faults empty-restart --max-lost-writes 100000";
        let (status, audit) = gate_of_six("", "", &format!("{flags} --seed {seed}"));
        let share = fault(&audit, "empty-restart")["emptied_share"].as_f64().unwrap();
        assert!(status == 1 && (0.002..0.03).contains(&share), "{share}");
        assert_eq!(audit["findings"][0]["gains"][0]["figure"], "emptied_share");
    }
}

#[test]
fn a_verdict_that_stays_open_is_too_close_to_call() {
    let (_, audit) = gate_of_six("", "", "--faults kill --max-outage 1min");
    let kill = fault(&audit, "kill");
    assert!(kill["runs"].as_u64().unwrap() >= 2000);
    let at_the_p99 =
        format!("--faults kill --max-outage {}ms --max-runs 2000", kill["outage_p99_ms"]);
    let (status, audit) = gate_of_six("", "", &at_the_p99);
    assert!(status == 1 && audit["broken_limits"].to_string().contains("too close to call"));
}

#[test]
fn the_conclusion_tells_a_broken_limit_from_an_open_one_and_names_the_worst_of_all_faults() {
    let report = |flags: &str| {
        let line = format!("audit --runs 4 --set detector.down_after=2s --faults kill {flags}");
        failsim(&line, &[]).out
    };
    let (broken, open) = (report("--max-outage 1s"), report("--max-outage 3.4s --max-runs 2000"));
    assert!(broken.contains("The limits are not met for kill"), "{broken}");
    assert!(broken.contains("The worst fault (empty-restart"), "{broken}");
    assert!(open.contains("The limits cannot be said to hold for kill"), "{open}");
}

#[test]
fn a_short_list_of_hosts_drops_no_sentinel() {
    let files = ["1", "2", "3"].map(|name| (name, SENTINEL.as_bytes()));
    assert_eq!(failsim("audit 1 2 3 --sentinel-hosts 1,2", &files).status, 2);
}

#[test]
fn the_run_to_explain_is_one_that_broke_the_limit() {
    let (status, audit) =
        gate(&[SENTINEL; 3], "--faults kill,restart --max-outage 3s --restart-time 1s");
    assert!(
        status == 1 && audit["explain"].as_str().unwrap().contains("--fault kill"),
        "{}",
        audit["explain"]
    );
}
