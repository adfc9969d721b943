use ::failsim as _;
use failsim_catalogue::{Cluster, Fault, FaultSimulator};
use failsim_core::{Document, Scenario, Time};
use serde_json::Value;

use crate::{failsim, json, output};

const SENTINEL: &str = "sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 2000\n\
                        sentinel failover-timeout shop 6000\nsentinel auth-pass shop hunter2\n";

fn audit(sentinel: &str, node: &str, flags: &str) -> Value {
    let files = [("a.conf", sentinel.as_bytes()), ("b.conf", node.as_bytes())];
    let audit = json(format!("audit a.conf b.conf --runs 30 {flags}").trim(), &files);
    assert!(!audit.to_string().contains("hunter2"));
    audit
}

pub(crate) fn fault<'a>(audit: &'a Value, name: &str) -> &'a Value {
    audit["faults"].as_array().unwrap().iter().find(|fault| fault["name"] == name).unwrap()
}

#[test]
fn an_imported_file_runs() {
    let scenario = output("import any-name", &[("any-name", SENTINEL.as_bytes())]);
    assert!(!scenario.contains("hunter2"));
    let outage =
        &json("run s.toml --runs 50", &[("s.toml", scenario.as_bytes())])["metrics"]["outage"];
    assert!((3000.0..3400.0).contains(&outage["median"].as_f64().unwrap()));
}

#[test]
fn an_audit_names_the_blocking_rule_and_measures_its_cure() {
    let plain = "port 6379\n";
    let cases = [
        (
            SENTINEL.into(),
            "rename-command CONFIG hunter2\n",
            "",
            "kill",
            "renamed",
            "rename-command shop CONFIG",
        ),
        (
            SENTINEL.replace("6379 2", "6379 3"),
            plain,
            "--sentinels 3",
            "sentinel-loss",
            "quorum",
            "192.0.2.1 6379 2",
        ),
        (
            SENTINEL.replace("6379 2", "6379 1"),
            plain,
            "--sentinels 2",
            "silent-host",
            "majority",
            "192.0.2.1 6379 2",
        ),
        (
            SENTINEL.into(),
            plain,
            "--sentinel-hosts 1,1,2",
            "silent-host",
            "quorum",
            "3 Sentinels on 3 hosts",
        ),
        (
            SENTINEL.into(),
            "min-replicas-to-write 2\n",
            "",
            "replica-loss",
            "write guard",
            "min-replicas-to-write 1",
        ),
        (SENTINEL.into(), "replica-priority 0\n", "", "kill", "priority 0", "replica-priority 100"),
        (
            SENTINEL.into(),
            "requirepass other\nmasterauth other\n",
            "",
            "kill",
            "password",
            "auth-pass shop <password on b.conf:1>",
        ),
    ];
    for (sentinel, node, flags, name, rule, cure) in cases {
        let audit = audit(&sentinel, node, flags);
        let (blocked, worst) = (fault(&audit, name), &audit["findings"][0]);
        assert!(blocked["blocked_by"].as_str().is_some_and(|by| by.contains(rule)), "{blocked}");
        assert!(format!("{}{}", worst["change"], worst["lines"]).contains(cure), "{worst}");
        let gain = &worst["gains"][0];
        assert_eq!(
            (&gain["figure"], &gain["before"], &gain["after"]),
            (&"never_recovers_share".into(), &1.0.into(), &0.0.into())
        );
    }
}

#[test]
fn an_audit_follows_the_files_and_the_assumptions() {
    let lost = |node, flags| {
        fault(&audit(SENTINEL, node, flags), "partition")["lost_writes_median"].as_f64().unwrap()
    };
    // The cut lasts 32 s, and the old primary is demoted 10 s or a little more after it.
    assert!((420.0..450.0).contains(&lost("port 1\n", "--writes-per-second 10")));
    assert!(
        (2000.0..4000.0).contains(&lost("min-replicas-to-write 1\nmin-replicas-max-lag 2\n", ""))
    );
}

#[test]
fn a_misread_down_after_is_the_first_finding() {
    let audit = audit(&SENTINEL.replace("2000", "500e1"), "port 1\n", "");
    assert!(audit["findings"][0]["lines"][0].as_str().unwrap().ends_with("shop 5000"));
}

#[test]
fn only_a_broken_limit_gives_status_1() {
    let status = |flags| {
        failsim(&format!("audit a --runs 20 {flags}"), &[("a", SENTINEL.as_bytes())]).status
    };
    assert_eq!(status("--sentinels 1"), 0);
    assert_eq!(status("--max-outage 1min --faults kill,stall --sentinels 3"), 0);
    assert_eq!(status("--max-outage 2s --faults kill"), 1);
    assert_eq!(status("--max-lost-writes 10 --faults kill,replica-loss"), 0);
    assert_eq!(status("--max-lost-writes 1000000 --faults empty-restart --restart-time 1s"), 1);
    assert_eq!(status("--max-lost-writes 10 --faults kill --sentinels-down 2"), 1);
}

#[test]
fn a_flag_that_could_have_no_effect_is_refused() {
    for line in [
        "audit --replicas 0 --faults replica-loss --max-outage 1ms",
        "audit --set faults.0.at=1s",
        "audit --sentinels 3 --sentinel-hosts 1,2",
        "audit --primary 4",
        "tune crash --writes-per-second 5",
        "list crash --format json",
    ] {
        assert_eq!(failsim(line, &[]).status, 2, "{line}");
    }
}

#[test]
fn nodes_that_share_a_host_fall_with_it() {
    let story = output("explain --fault silent-host --node-hosts 1,1,1", &[]);
    assert!(story.contains("Writes never resumed") && story.contains("no good replica"), "{story}");
}

#[test]
fn a_restart_with_a_log_needs_no_run_up() {
    let story = json("explain redis.conf --fault restart", &[("redis.conf", b"appendonly yes")]);
    assert_eq!(story["outages"][0]["from"], 3000.0);
}

#[test]
fn a_rule_is_blamed_only_while_it_stands() {
    let rule =
        |flags: &str| json(&format!("explain {flags}"), &[])["outages"][0]["held_up_by"].clone();
    let none_left = rule("--fault partition --node-hosts 1,1,1 --set detector.down_after=5s");
    assert!(none_left.as_str().unwrap().starts_with("no good replica"), "{none_left}");
    let guarded = "--fault restart --set detector.down_after=2s --set write_guard.min_replicas=1";
    assert!(rule(guarded).is_null());
}

#[test]
fn a_run_that_ends_in_a_chance_failover_has_still_recovered() {
    let hasty = SENTINEL.replace("2000", "100").replace("6000", "1000");
    let files = [("a.conf", hasty.as_bytes()), ("b.conf", b"appendonly yes\n")];
    let text = output("import a.conf b.conf --latency 40ms..120ms", &files);
    // A whole audit of it is slow, since no time can be skipped.
    let document = Document::parse("hasty", &text).unwrap();
    let cluster = Cluster::of_scenario(document, Time::secs(2)).unwrap();
    let restart = Fault::standard(&cluster).into_iter().find(|one| one.name == "restart").unwrap();
    let restart = restart.scenario(&cluster, cluster.base()).unwrap();
    let mut plain = Scenario::new(&restart.document).unwrap().simulator();
    let seed = (0..1000).find(|&seed| !plain.run(seed).recovered).unwrap();
    let run = FaultSimulator::new(&restart).unwrap().run(seed);
    assert!(run.recovered && run.length == restart.duration);
}

#[test]
fn a_node_that_only_a_flag_adds_is_the_primary_on_its_own_host() {
    // Both Sentinels outlive host 4, but not host 1.
    let never_recovers = |primary| {
        let line = format!(
            "audit --runs 10 --sentinels 2 --set cluster.replicas=3 --set cluster.priorities= --primary {primary}"
        );
        fault(&json(&line, &[]), "silent-host")["never_recovers_share"].as_f64()
    };
    assert_eq!([1, 2, 4].map(never_recovers), [Some(1.0), Some(1.0), Some(0.0)]);
}
