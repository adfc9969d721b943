//! The year of `audit` and `tune`, against closed forms, and `--availability` as a limit.

use serde_json::Value;

use crate::{failsim, json, output};

const EVENTS: [&str; 5] = ["crashes", "stalls", "partitions", "drains", "upgrades"];
const YEAR: f64 = 365.25 * 86_400.0;
/// Quick to play, and with little for the plan to try.
const QUICK: &str = "--set detector.down_after=2s --set elector.failover_timeout=6s \
    --set cluster.persistence=log --client following --sentinels 3";

/// These flags, and a rate of zero for each event that they do not name.
fn only(flags: &str) -> String {
    let others = EVENTS.iter().filter(|event| !flags.contains(&format!("--{event}-per-year")));
    others.fold(flags.into(), |all, event| format!("{all} --{event}-per-year 0"))
}

/// The exit status and the JSON of a quick audit.
fn audit(flags: &str) -> (i32, Value) {
    let runs = if flags.contains("--runs") { "" } else { "--runs 20" };
    let ran = failsim(&format!("audit {QUICK} {runs} --format json {}", only(flags)), &[]);
    (ran.status, serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err)))
}

fn year(flags: &str) -> Value {
    audit(flags).1["year"].clone()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    let value = found.get("value").unwrap_or(found).as_f64();
    assert!(
        value.is_some_and(|value| (value - expected).abs() <= tolerance),
        "{found}: {expected}"
    );
}

/// Stalls that are too short for a failover cost their own lengths, and their number is Poisson.
#[test]
fn short_stalls_cost_their_rate_times_their_length() {
    let year =
        year("--stalls-per-year 3 --stall-lengths 1s --availability 99.999989% --max-runs 20");
    assert_near(&year["downtime_s"], 3.0, 0.01);
    assert_near(&year["availability"], 1.0 - 3.0 / YEAR, 1e-9);
    // The target allows 3.47 s, so a year misses it with four stalls or more.
    assert_near(&year["target"]["missed_share"], 1.0 - 13.0 * (-3f64).exp(), 0.02);
    assert_near(&year["downtime_p90_s"], 5.0, 0.01);
}

#[test]
fn the_interval_holds_the_mean_of_a_long_tail() {
    let sigma = 20f64.ln() / 2.326_348;
    let mean = 100.0 * (sigma * sigma / 2.0).exp();
    let scenario: &[u8] = b"detector = { kind = 'timeout', down_after = '20s' }";
    let line = only("--stalls-per-year 1000 --stall-lengths 'lognormal(100ms, 2s)' --runs 25");
    let interval = |repeat: u64| {
        let line = format!("tune s.toml --vary detector.down_after=20s {line} --seed {repeat}000");
        let found = &json(&line, &[("s.toml", scenario)])["settings"][0]["per_year"]["downtime_s"];
        let [low, high] = ["low", "high"].map(|end| found[end].as_f64().unwrap());
        low..high
    };
    let intervals: Vec<_> = (1..=20).map(interval).collect();
    let holding = intervals.iter().filter(|one| one.contains(&mean)).count();
    let narrow = intervals.iter().filter(|one| one.end < 2.0 * mean).count();
    assert!(holding >= 17 && narrow >= 10, "{intervals:?}");
}

#[test]
fn audit_and_tune_agree_at_any_thread_count() {
    let flags = format!("{QUICK} --node-zones a,b,c --seed 7");
    let audited = json(&format!("audit {flags} --runs 20 --threads 1"), &[]);
    let tuned = json(&format!("tune {flags} --runs 10 --vary elector.quorum=2 --threads 3"), &[]);
    for figure in ["downtime_s", "availability"] {
        assert!(audited["year"][figure].is_object());
        assert_eq!(audited["year"][figure], tuned["settings"][0]["per_year"][figure]);
    }
    let events = audited["year"]["events"].as_array().unwrap().iter();
    let sum = events.map(|event| event["downtime_s"]["value"].as_f64().unwrap()).sum();
    assert_near(&audited["year"]["downtime_s"], sum, 1e-6);
}

#[test]
fn a_replica_counts_only_if_writes_depend_on_it() {
    let crashes = |flags| {
        let year = year(&format!("--crashes-per-year 1 --crash-lengths 100s --replicas 2 {flags}"));
        year["events"][0].clone()
    };
    let spare = crashes("--set write_guard.min_replicas=1");
    assert_near(&spare["counted_per_year"], 1.0, 1e-9);
    assert_near(&spare["downtime_s"], 8.0, 7.0);
    // Writes stop while any of the three nodes is away, and until it has had a full copy.
    let needed = crashes("--set write_guard.min_replicas=2");
    assert_near(&needed["counted_per_year"], 3.0, 1e-9);
    assert_near(&needed["downtime_s"], 315.0, 15.0);
}

#[test]
fn a_zone_costs_its_whole_absence_where_no_failover_follows() {
    let rate = "--zone-losses-per-year 3 --zone-loss-length 1h";
    // Zone a has the majority, and the primary for two thirds of the year.
    // Its audit is slow, and `tune` plays the same year.
    let flags = only(&format!("{rate} --node-zones a,a,b --vary elector.quorum=2"));
    let tuned = json(&format!("tune {QUICK} --runs 10 {flags}"), &[]);
    assert_near(&tuned["settings"][0]["per_year"]["downtime_s"], 7200.0, 10.0);
    assert_near(&year(&format!("{rate} --node-zones a,b,c"))["downtime_s"], 9.0, 3.0);
    assert_near(&year(rate)["downtime_s"], 10_800.0, 1e-6);
    assert!(year("")["remarks"][0].as_str().unwrap().contains("left out"));
}

#[test]
fn an_outage_that_never_ends_has_no_figure_until_a_repair_has_a_time() {
    // The replicas that are promoted can never meet their guard.
    let flags = "--crashes-per-year 2 --primary 1 --set write_guard.min_replicas=[0,3,3] \
                 --faults replica-loss --availability 99%";
    let (status, endless) = audit(flags);
    assert!(status == 1 && endless["year"]["downtime_s"].is_null(), "{}", endless["year"]);
    let how = endless["broken_limits"][0]["how"].as_str().unwrap();
    assert!(how.contains("One cause: ") && how.contains("--repair-time"), "{how}");
    let (status, repaired) = audit(&format!("{flags} --repair-time 30min"));
    assert_eq!(status, 0, "{}", repaired["broken_limits"]);
    assert_near(&repaired["year"]["downtime_s"], 3600.0, 1e-6);
    assert_eq!(audit(&format!("{}.99% --repair-time 30min", flags.trim_end_matches('%'))).0, 1);
}

#[test]
fn a_loss_of_all_data_meets_no_availability_until_a_restore_has_a_time() {
    let flags = "--crashes-per-year 2 --crash-lengths 1s --set cluster.persistence=none \
                 --availability 99%";
    assert_eq!(audit(flags).0, 1);
    let (status, restored) = audit(&format!("{flags} --restore-time 10min"));
    assert_eq!(status, 0, "{}", restored["broken_limits"]);
    assert_near(&restored["year"]["downtime_s"], 1202.0, 1.0);

    let tune = format!("tune {QUICK} --runs 5 --vary elector.quorum=2 {}", only(flags));
    let ran = failsim(&tune, &[]);
    assert!(ran.status == 1 && ran.out.contains("--restore-time"), "{}", ran.out);
    assert_eq!(failsim(&format!("{tune} --restore-time 0s"), &[]).status, 0);
}

#[test]
fn a_delay_of_restarts_holds_a_short_crash_down() {
    let flags = "--crashes-per-year 2 --crash-lengths 1s --set cluster.persistence=none";
    let (_, audit) = audit(flags);
    assert_near(&audit["year"]["emptied"], 2.0, 1e-9);
    assert_near(&audit["plan"]["year_after"]["emptied"], 0.0, 0.0);
}

/// The mean is 3155.76 s, which is just what four nines allow.
#[test]
fn the_verdict_is_the_same_on_any_seed_or_else_too_close_to_call() {
    let verdict = |flags: &str| {
        let stalls = "--stalls-per-year 6311.52 --stall-lengths 1ms..999ms";
        let (status, audit) = audit(&format!("{stalls} {flags}"));
        (status, audit["broken_limits"].to_string())
    };
    for seed in [1, 1_000_000] {
        assert_eq!(verdict(&format!("--availability 99.9895 --seed {seed}")), (0, "[]".into()));
        let (status, how) = verdict(&format!("--availability 0.999905 --seed {seed}"));
        assert!(status == 1 && how.contains("misses 99.9905%"), "{how}");
    }
    let (status, how) = verdict("--availability 99.99% --max-runs 2000");
    assert!(status == 1 && how.contains("too close to call"), "{how}");
}

#[test]
fn a_guess_or_a_cluster_that_cannot_fail_over_meets_no_availability() {
    let broken = |node: &str, flags: &str| {
        let flags = only(&format!("--crashes-per-year 4 --availability 99.9995% {flags}"));
        let line = format!("audit a.conf {QUICK} --runs 10 --format json {flags}");
        let ran = failsim(&line, &[("a.conf", node.as_bytes())]);
        let broken = serde_json::from_str::<Value>(&ran.out).unwrap()["broken_limits"].to_string();
        assert_eq!(ran.status, i32::from(broken != "[]"));
        broken
    };
    let guard = "min-replicas-to-write 1";
    let guessed = broken(guard, "");
    assert!(guessed.contains("misses 99.9995%") && guessed.contains("--replicas"), "{guessed}");
    assert_eq!(broken(guard, "--replicas 2"), "[]");
    assert!(broken("aclfile missing.acl", "").contains("not judged"));
    assert!(broken("rename-command CONFIG ''", "").contains("never recovers"));
}

#[test]
fn tune_finds_the_setting_that_meets_an_availability() {
    let flags = only("--crashes-per-year 100 --availability 99.995%");
    let advice =
        &json(&format!("tune --runs 5 --vary detector.down_after=5s,20s {flags}"), &[])["advice"];
    assert_eq!(advice["changes"]["detector.down_after"], "5s");
}

#[test]
fn every_format_tells_of_the_year_and_bad_flags_are_named() {
    for format in ["", "--format markdown"] {
        let page = output(&format!("audit {QUICK} --runs 4 {format}"), &[]);
        assert!(page.contains("95% interval") && page.contains("after the changes"), "{page}");
    }
    for flag in ["--availability 100%", "--drain-lengths soon", "--upgrades-per-year=-1"] {
        let ran = failsim(&format!("audit {flag}"), &[]);
        let name = flag.split([' ', '=']).next().unwrap();
        assert!(ran.status == 2 && ran.err.contains(name), "{}", ran.err);
    }
}

#[test]
fn a_year_on_one_machine_says_what_it_leaves_out() {
    let line = "audit --runs 2 --node-hosts 1,1,1 --set supervisor.restarts=false --format json";
    let all: serde_json::Value = serde_json::from_str(&crate::output(line, &[])).unwrap();
    let remarks = all["year"]["remarks"].to_string();
    assert!(
        remarks.contains("share one host") && remarks.contains("Nothing restarts"),
        "{remarks}"
    );
}
