use serde_json::Value;

use crate::{failsim, json};

const SENTINEL: (&str, &[u8]) = (
    "s.conf",
    b"sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 5000\n",
);
const GUARDED: (&str, &[u8]) = ("a.conf", b"appendonly yes\nmin-replicas-to-write 1\n");
const ONLY_CRASHES: &str = "--stalls-per-year 0 --partitions-per-year 0 --drains-per-year 0 \
    --upgrades-per-year 0 --runs 10";

fn present(tuned: &Value) -> &Value {
    &tuned["settings"][0]["per_year"]
}

#[test]
fn counts_a_rare_long_stall_at_its_true_weight() {
    let stalls = format!("{}20s\n", "100ms\n".repeat(999));
    let line = "tune --runs 2 --vary elector.quorum=2 --crashes-per-year 0 --partitions-per-year 0 --stalls-csv s.csv --stalls-per-year 1000 --drains-per-year 0 --upgrades-per-year 0";
    let outage = &json(line, &[("s.csv", stalls.as_bytes())])["settings"][0]["per_year"]["outage_s"]
        ["value"];
    assert_eq!(outage.as_f64().map(f64::round), Some(120.0));
}

/// With stalls alone, all of 4 s, a down-after above that never fails over and waits them out.
#[test]
fn recommends_what_meets_the_limits_or_says_that_nothing_does() {
    let files: [(&str, &[u8]); 2] = [
        (
            "s.conf",
            b"sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 1000\n",
        ),
        ("stalls.csv", b"stall_ms\n4000\n"),
    ];
    let line = "tune s.conf --runs 5 --crashes-per-year 0 --partitions-per-year 0 --stalls-csv stalls.csv \
                --stalls-per-year 10 --max-false-failovers 0.5 --drains-per-year 0 --upgrades-per-year 0";
    let tuned = json(line, &files);
    assert_eq!(
        tuned["settings"][0]["per_year"]["false_failovers"]["value"].as_f64().map(f64::floor),
        Some(10.0)
    );
    assert_eq!(
        tuned["advice"]["lines"],
        serde_json::json!(["sentinel down-after-milliseconds shop 5000"])
    );
    assert_eq!(
        tuned["advice"]["per_year_on_fresh_seeds"]["outage_s"]["value"].as_f64().map(f64::round),
        Some(40.0)
    );
    let impossible = failsim(&format!("{line} --max-outage 5s"), &files);
    assert!(impossible.status == 1 && impossible.out.contains("No setting meets the limits"));
}

#[test]
fn a_guard_on_one_node_is_neither_dropped_in_silence_nor_left_untried() {
    let files = [SENTINEL, GUARDED, ("b.conf", b"appendonly yes\nreplicaof 192.0.2.1 6379\n")];
    let tuned = json("tune s.conf a.conf b.conf --runs 1 --stalls-per-year 0", &files);
    let changes = tuned["settings"].as_array().unwrap().iter().map(|setting| &setting["changes"]);
    let changes: Vec<_> = changes.collect();
    assert!(changes.contains(&&serde_json::json!({ "write_guard.min_replicas": "0" })));
    assert!(changes.contains(&&serde_json::json!({ "detector.down_after": "1s" })));
}

#[test]
fn a_wipe_breaks_any_limit_on_lost_writes() {
    let files = [SENTINEL, ("a.conf", b"save \"\"\n")];
    let line = format!(
        "tune s.conf a.conf {ONLY_CRASHES} --crash-lengths 2s --vary detector.down_after=5s"
    );
    let tuned = json(&line, &files);
    assert!(present(&tuned)["emptied"]["value"] == 4.0 && present(&tuned)["lost_writes"].is_null());
    let ran = failsim(&format!("{line} --max-lost-writes 1e15"), &files);
    assert!(ran.status == 1 && ran.out.contains("all, 4 times"), "{}", ran.out);
}

#[test]
fn an_outage_counts_until_it_ends() {
    let line = |replicas| {
        format!(
            "tune s.conf a.conf {ONLY_CRASHES} --crashes-per-year 1 --crash-lengths 60s --replicas {replicas} \
             --data-size 50GB --vary detector.down_after=5s"
        )
    };
    // The guard holds writes until the old primary is back, has loaded for 200 s, and has copied for 500 s.
    // The replica crashes as often, and holds them as long.
    let tuned = json(&line(1), &[SENTINEL, GUARDED]);
    let outage = present(&tuned)["outage_s"]["value"].as_f64().unwrap();
    assert!(
        (1520.0..1580.0).contains(&outage) && present(&tuned)["never_recovered"]["value"] == 0.0,
        "{tuned}"
    );
    let ran = failsim(&format!("{} --max-outage 1year", line(0)), &[SENTINEL, GUARDED]);
    assert!(ran.status == 1 && ran.out.contains("endless"), "{}", ran.out);
}

#[test]
fn a_near_twin_of_the_present_setting_is_found_if_only_it_meets_the_limits() {
    let tuned =
        json(&format!("tune {ONLY_CRASHES} --vary detector.down_after=29s --max-outage 122s"), &[]);
    assert_eq!(tuned["advice"]["changes"]["detector.down_after"], "29s");
}

#[test]
fn a_time_that_no_config_line_can_state_is_refused() {
    for axis in [
        "write_guard.max_lag=500ms,2s",
        "write_guard={max_lag='500ms'}",
        "Write-Guard.max-lag=500ms",
    ] {
        let ran = failsim(&format!("tune --vary \"{axis}\""), &[]);
        assert!(ran.status == 2 && ran.err.contains("whole seconds") && ran.err.contains("500ms"));
    }
}

#[test]
fn a_setting_that_takes_no_write_is_not_recommended_for_losing_none() {
    let tuned =
        json("tune --runs 5 --vary write_guard.min_replicas=1,3 --max-lost-writes 1e5", &[]);
    assert_eq!(tuned["advice"]["meets_limits"], true);
    assert_ne!(tuned["advice"]["changes"]["write_guard.min_replicas"], "3");
}

#[test]
fn one_endless_outage_does_not_cut_the_others_short() {
    // Either replica is as likely to be promoted, and only one can ever meet its guard.
    let scenario = b"elector = 'sentinel'\ncluster.data_size = '40GB'\nstandby.backlog = '1kB'
        write_guard.min_replicas = [0, 2, 3]";
    let line = "tune s.toml --runs 100 --stalls-per-year 0 --partitions-per-year 0 --drains-per-year 0 --upgrades-per-year 0 --vary detector.down_after=3s";
    let tuned = json(line, &[("s.toml", scenario)]);
    let bound = |end: &str| present(&tuned)["never_recovered"][end].as_f64().unwrap();
    assert!((1.0..2.0).contains(&bound("low")) && (2.0..3.5).contains(&bound("high")), "{tuned}");
}

#[test]
fn the_stated_error_is_the_spread_between_seeds() {
    let line = "tune crash --vary detector.down_after=20s --crashes-per-year 0 --stalls-per-year 0 --runs 50 --drains-per-year 0 --upgrades-per-year 0";
    let estimates: Vec<_> = (0..60)
        .map(|repeat| {
            let tuned = json(&format!("{line} --seed {}", repeat * 1000), &[]);
            let figure = &tuned["settings"][1]["per_year"]["false_failovers"];
            ["value", "high"].map(|key| figure[key].as_f64().unwrap())
        })
        .collect();
    let mean = |of: &dyn Fn(&[f64; 2]) -> f64| estimates.iter().map(of).sum::<f64>() / 60.0;
    let centre = mean(&|[value, _]| *value);
    let spread = mean(&|[value, _]| (value - centre).powi(2)).sqrt();
    // Student's factor for 50 runs is 2.01.
    let stated = mean(&|[value, high]| (high - value) / 2.01);
    assert!((spread / stated - 1.0).abs() < 0.2, "{spread} against {stated}");
}

#[test]
fn a_setting_is_not_recommended_if_it_fails_a_fault_that_the_present_one_survives() {
    for line in [
        "tune --replicas 1 --runs 5 --vary write_guard.min_replicas=0,1 --max-lost-writes 10000",
        "tune crash --runs 5 --vary write_guard.min_replicas=0,2,3 --max-lost-writes 10",
    ] {
        let ran = failsim(&format!("{line} --format json"), &[]);
        let tuned: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(
            (ran.status, &tuned["advice"]["changes"]),
            (1, &serde_json::json!({})),
            "{line}"
        );
        assert_eq!(tuned["settings"][1]["never_recovers_from"], "kill");
    }
}

#[test]
fn limits_that_are_met_bring_no_change_and_others_show_their_price() {
    let line = "tune s.conf a.conf --replicas 2 --data-size 12GB --writes-per-second 40000 --runs 10 \
                --stalls-per-year 0 --drains-per-year 0 --upgrades-per-year 0 --vary write_guard.min_replicas=0,1";
    let tuned = |limit| {
        json(&format!("{line} --max-outage {limit}"), &[SENTINEL, GUARDED])["advice"].clone()
    };
    let met = tuned("1day");
    assert_eq!((&met["changes"], &met["meets_limits"]), (&serde_json::json!({}), &true.into()));
    let bought = tuned("60s");
    assert_eq!(bought["changes"]["write_guard.min_replicas"], "0");
    assert_eq!(bought["prices"], serde_json::json!(["lost_writes"]));
}

#[test]
fn files_that_cannot_be_judged_meet_no_limit() {
    let line = format!(
        "tune s.conf a.conf {ONLY_CRASHES} --vary detector.down_after=5s --max-outage 1day"
    );
    let ran = failsim(&line, &[SENTINEL, ("a.conf", b"aclfile missing.acl")]);
    assert!(ran.status == 1 && ran.out.contains("Not judged"), "{}", ran.out);
}

#[test]
fn a_guess_that_decides_or_a_cluster_that_cannot_fail_over_meets_no_limit() {
    let status = |node: &str, flags| {
        let line = format!(
            "tune s.conf a.conf --runs 10 --stalls-per-year 0 --drains-per-year 0 --upgrades-per-year 0 --vary write_guard.min_replicas=0,1 {flags}"
        );
        failsim(&line, &[SENTINEL, ("a.conf", node.as_bytes())]).status
    };
    assert_eq!(status("appendonly yes", "--max-lost-writes 40000"), 1);
    assert_eq!(status("appendonly yes", "--max-lost-writes 40000 --replicas 2"), 0);
    assert_eq!(status("rename-command CONFIG ''", "--max-outage 1day"), 1);
}
