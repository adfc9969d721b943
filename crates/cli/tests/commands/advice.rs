//! The plan that `audit` prints. `tests/real` carries such plans out.

use serde_json::Value;

use crate::audit::fault;
use crate::{failsim, json, output};

fn audit(down_after: u32, node: &str, flags: &str) -> Value {
    let sentinel = format!(
        "sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop {down_after}"
    );
    json(
        &format!("audit s n --runs 40 {flags}"),
        &[("s", sentinel.as_bytes()), ("n", node.as_bytes())],
    )
}

fn changes(audit: &Value) -> Vec<&str> {
    audit["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|finding| finding["change"].as_str())
        .collect()
}

#[test]
fn what_is_to_be_copied_holds_no_file_name_and_no_edit_of_a_running_sentinel() {
    let page = output("audit --runs 20", &[]);
    let (steps, lines) =
        page.split_once("The steps").unwrap().1.split_once("The lines for the files").unwrap();
    let code = |text: &str| {
        text.lines()
            .filter_map(|line| line.strip_prefix("      "))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    assert!(code(steps).contains(&"SENTINEL SET mymaster down-after-milliseconds 5000".into()));
    assert!(code(lines).contains(&"appendonly yes".into()));
    assert!(code(steps).iter().chain(&code(lines)).all(|line| !line.contains(".conf")));

    let at = |text| steps.find(text).unwrap();
    assert!(
        at("CONFIG SET appendonly yes") < at("aof_rewrite_in_progress")
            && at("aof_rewrite_in_progress") < at("CONFIG REWRITE")
    );
    assert!(at("master_link_status") < at("min-replicas-to-write"));
}

#[test]
fn the_plan_keeps_its_promise_and_then_has_nothing_to_add() {
    let before = audit(30_000, "hz 10", "--sentinels 3");
    let lines = before["findings"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|finding| finding["lines"].as_array().unwrap());
    let node: Vec<_> =
        lines.filter_map(Value::as_str).filter(|line| !line.starts_with("sentinel")).collect();
    let after = audit(5000, &node.join("\n"), "--sentinels 3 --restart-time 10s");
    for (place, name) in
        [(0, "kill"), (1, "silent-host"), (7, "empty-restart"), (10, "manual-failover")]
    {
        for figure in ["outage_median_ms", "lost_writes_median", "emptied_share"] {
            assert_eq!(
                before["plan"]["faults_after"][place][figure],
                fault(&after, name)[figure],
                "{name}"
            );
        }
    }
    assert_eq!(changes(&after), [""; 0]);
}

#[test]
fn two_changes_that_help_only_together_are_both_advised() {
    let audit =
        audit(5000, "appendonly yes\nreplica-priority 0", "--sentinels 3 --set elector.quorum=4");
    for change in ["quorum 2", "replica-priority 100"] {
        assert!(changes(&audit).contains(&change), "{:?}", changes(&audit));
    }
    assert_eq!(audit["plan"]["faults_after"][0]["never_recovers_share"], 0.0);
}

#[test]
fn a_hasty_down_after_shows_its_chain_of_failovers_and_is_raised_first() {
    let audit = audit(200, "hz 10", "");
    assert!(fault(&audit, "kill")["false_failovers_mean"].as_f64().unwrap() > 2.0);
    assert_eq!(changes(&audit)[0], "down-after 5s");
}

#[test]
fn when_nothing_helps_it_says_what_was_tried() {
    let files: [(&str, &[u8]); 2] = [
        (
            "s",
            b"sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 5000",
        ),
        ("n", b"appendonly yes\nmin-replicas-to-write 1"),
    ];
    let page = output("audit s n --runs 20 --restart-time 10min", &files);
    assert!(page.contains("Nothing that was tried helps: failover-timeout 60s"), "{page}");
}

#[test]
fn another_strategy_is_refused_with_the_reason() {
    for setting in ["elector=raft", "detector=phi-accrual", "cluster.database=ideal"] {
        let ran = failsim(&format!("audit --set {setting}"), &[]);
        assert!(
            ran.status == 2 && ran.err.contains("judges Sentinel") && ran.err.contains(setting),
            "{}",
            ran.err
        );
    }
}

#[test]
fn import_assumes_what_the_audit_does() {
    let files: [(&str, &[u8]); 1] = [("n", b"min-replicas-to-write 1")];
    let audit = json("audit n --runs 20", &files);
    let scenario = output("import n", &files);
    let line = "run s.toml --runs 20 --set faults.0.kind=manual-failover --set faults.0.target=";
    let run = json(line, &[("s.toml", scenario.as_bytes())]);
    let imported = run["metrics"]["reconnecting.longest_outage"]["median"].as_f64().unwrap();
    let audited = fault(&audit, "manual-failover")["outage_median_ms"].as_f64().unwrap();
    assert!((imported / audited - 1.0).abs() < 0.05, "{imported} against {audited}");
}
