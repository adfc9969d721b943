//! Ten public reports. docs/reference/patroni.md links each, and says what happened.

use failsim_core::Time;

use crate::{PINNED, assert_all, assert_blocked, failovers, lost, outage, play};

const FAILSAFE: &str = "elector.failsafe_mode=true";
const POWER_OFF: &str = "kind = 'power-off', target = 'host-1', at = '20s'";

#[test]
fn writes_stop_while_the_store_is_away_unless_failsafe_mode_is_on() {
    let away = ["kind = 'power-off', target = 'store-1', at = '20s', lasts = '60s'"];
    for run in play(&away, &[]) {
        // Giving up takes a loop's wait and up to twice `retry_timeout`; so may finding the store back.
        assert!(
            run.recovered && (30.0..70.0).contains(&outage(&run)) && lost(&run) == 0,
            "{run:?}"
        );
    }
    assert_all(&play(&away, &[FAILSAFE]), 0.0..0.5, 0);
}

#[test]
fn a_longer_retry_timeout_rides_out_a_blip_and_pays_when_the_host_dies() {
    let blip =
        ["kind = 'partition', sides = [['watcher-1'], ['store-1']], at = '20s', lasts = '25s'"];
    let patient = ["elector.ttl=90s", "elector.retry_timeout=40s"];
    assert!(play(&blip, &[]).iter().all(|run| outage(run) > 0.3));
    assert_all(&play(&blip, &patient), 0.0..0.1, 0);
    assert_all(&play(&[POWER_OFF], &[]), 22.0..33.0, 1);
    assert_all(&play(&[POWER_OFF], &patient), 82.0..93.0, 1);
}

#[test]
fn a_store_without_its_majority_stops_a_healthy_primary() {
    for (hosts, down) in [
        ("['host-1', 'host-2', 'host-3', 'host-4']", "['host-3', 'host-4']"),
        ("['host-1', 'host-2']", "'host-2'"),
    ] {
        let fault = format!("kind = 'power-off', target = {down}, at = '20s'");
        assert_blocked(&play(&[&fault], &[&format!("cluster.store_hosts={hosts}")]), "the store");
    }
}

#[test]
fn failsafe_mode_needs_every_member() {
    let cut = |side| format!("kind = 'partition', sides = [{side}, ['others']], at = '20s'");
    let leader_alone = "kind = 'partition', sides = [['host-1'], ['host-4']], at = '20s'";
    assert_all(&play(&[leader_alone], &[FAILSAFE]), 0.0..0.1, 0);
    let with_a_replica = play(&[&cut("['host-3', 'host-4']")], &[FAILSAFE]);
    assert!(with_a_replica.iter().all(|run| !run.recovered), "{with_a_replica:?}");
}

#[test]
fn standbys_that_lag_too_far_do_not_stand() {
    // 16 MiB are written in the 40 s in which they receive nothing.
    let faults = [
        "kind = 'partition', sides = [['node-1'], ['node-2', 'node-3']], at = '10s', lasts = '41s'",
        "kind = 'power-off', target = 'host-1', at = '50s'",
    ];
    let size = "cluster.write_size=4KiB";
    assert_blocked(&play(&faults, &[size]), "maximum_lag_on_failover");
    assert_all(&play(&faults, &[size, "elector.maximum_lag_on_failover=32MiB"]), 22.0..33.0, 1);
}

#[test]
fn a_crash_loop_never_fails_over_unless_the_start_timeout_is_zero() {
    let crashes: Vec<_> = (1..10)
        .map(|n| format!("kind = 'crash', target = 'node-1', at = '{}s', lasts = '1ms'", n * 25))
        .collect();
    let crashes: Vec<_> = crashes.iter().map(String::as_str).collect();
    assert_all(&play(&crashes, &[]), 0.3..11.0, 0);
    assert_all(&play(&crashes, &["elector.primary_start_timeout=0s"]), 0.1..11.0, 1);
}

#[test]
fn strict_mode_holds_commits_while_no_standby_is_up() {
    let fault = ["kind = 'crash', target = ['node-2', 'node-3'], at = '20s', lasts = '100s'"];
    let synchronous = "elector.synchronous_mode=true";
    let strict = play(&fault, &[synchronous, "elector.synchronous_mode_strict=true"]);
    assert_all(&strict, 100.0..112.0, 0);
    assert!(strict.iter().all(|run| lost(run) == 0));
    assert_all(&play(&fault, &[synchronous]), 0.0..10.5, 0);
}

#[test]
fn a_stale_former_primary_leads_again_unless_timelines_are_checked() {
    let faults = [
        "kind = 'power-off', target = 'host-1', at = '20s', lasts = '100s'",
        "kind = 'power-off', target = 'host-2', at = '110s'",
    ];
    let two = ["cluster.replicas=1", "elector.use_pg_rewind=true"];
    for run in play(&faults, &two) {
        assert!(failovers(&run) == 2 && lost(&run) > 5000, "{run:?}");
    }
    assert_blocked(
        &play(&faults, &[two[0], two[1], "elector.check_timeline=true"]),
        "check_timeline",
    );
    assert_blocked(&play(&faults, &[two[0], two[1], "cluster.write_size=1KiB"]), "maximum_lag");
}

/// The reported loop stalled with its REST API alive. A fault can only pause the whole process.
#[test]
fn a_stalled_patroni_leaves_its_primary_writing_unless_a_watchdog_fires() {
    let stall = ["kind = 'pause', target = 'watcher-1', at = '20s', lasts = '120s'"];
    for run in play(&stall, &[PINNED]) {
        assert!(failovers(&run) == 1 && lost(&run) > 7000, "{run:?}");
    }
    for run in play(&stall, &[PINNED, "elector.watchdog=true"]) {
        assert!(
            failovers(&run) == 1 && run.two_primaries == Time::ZERO && lost(&run) <= 1,
            "{run:?}"
        );
    }
}

#[test]
fn an_open_connection_hangs_unless_the_balancer_closes_it() {
    let cable =
        ["kind = 'partition', sides = [['host-1'], ['others']], at = '20s', lasts = '200s'"];
    let patient = "clients.0.timeout=none";
    let hung = play(&cable, &[patient, "clients.0.closes_sessions=false", "duration=10min"]);
    assert_all(&hung, 200.0..330.0, 1);
    assert_all(&play(&cable, &[patient]), 22.0..33.0, 1);
}
