//! The rules that no measured case or incident shows.

use failsim_core::Time;

use crate::{PINNED, assert_all, assert_blocked, failovers, lost, outage, play};

const CRASH: &str = "kind = 'crash', target = 'primary', at = '20s'";
const SLOW_START: &str = "cluster.load_time=100s";

#[test]
fn a_primary_that_cannot_start_is_replaced_within_a_loop() {
    assert_all(&play(&[CRASH], &[]), 0.5..12.0, 1);
    assert_all(&play(&[CRASH], &["standby=cold", "standby.load_time=5s"]), 5.5..17.0, 1);
    assert!(play(&[CRASH], &[]).iter().all(|run| run.real_failovers == 1));
}

#[test]
fn a_slow_start_is_waited_for_until_the_start_timeout() {
    let crash = format!("{CRASH}, lasts = '1ms'");
    assert_all(&play(&[&crash], &[SLOW_START]), 100.0..111.0, 0);
    assert_all(&play(&[&crash], &[SLOW_START, "elector.primary_start_timeout=30s"]), 30.0..42.0, 1);
}

#[test]
fn only_a_start_after_a_crash_needs_recovery_and_none_reads_the_data() {
    let strict = [
        "cluster.replicas=1",
        "elector.synchronous_mode=true",
        "elector.synchronous_mode_strict=true",
    ];
    let switchover = ["kind = 'manual-failover', at = '20s'"];
    assert_all(&play(&switchover, &[&strict[..], &[SLOW_START]].concat()), 1.0..20.0, 1);
    let large = ["cluster.load_time=[]", "cluster.data_size=100GB"];
    assert_all(&play(&[&format!("{CRASH}, lasts = '1ms'")], &large), 0.0..12.0, 0);
}

/// Most of a loop this short is spent in calls to the store, so many crashes fall inside one.
#[test]
fn a_primary_that_dies_during_a_loop_keeps_its_synchronous_standby_listed() {
    for mode in ["true", "quorum"] {
        let mode = format!("elector.synchronous_mode={mode}");
        let runs = play(&[CRASH], &[&mode, "elector.loop_wait=1s", "network.latency=100ms"]);
        assert!(runs.iter().all(|run| run.recovered && lost(run) == 0), "{mode}");
    }
}

#[test]
fn a_paused_cluster_serves_without_its_store() {
    let away = "kind = 'partition', target = 'host-4', at = '20s', lasts = '120s'";
    assert_all(&play(&[away], &["elector.pause=true"]), 0.0..0.5, 0);
}

#[test]
fn failsafe_mode_keeps_a_primary_that_is_still_recovering() {
    let crash = format!("{CRASH}, lasts = '1ms'");
    let away = "kind = 'partition', target = 'host-4', at = '35s', lasts = '200s'";
    assert_all(
        &play(&[&crash, away], &[SLOW_START, "elector.failsafe_mode=true"]),
        100.0..111.0,
        0,
    );
}

#[test]
fn an_orderly_stop_hands_over_without_waiting_for_the_lease() {
    let drain =
        play(&["kind = 'shutdown', target = 'primary-host', at = '20s', lasts = '30s'"], &[]);
    assert_all(&drain, 1.0..2.0, 1);
    let upgrade = "kind = 'rolling-restart', at = '20s', lasts = '10s'";
    // A new primary of a quorum waits for the old one's standbys, which the last to restart has yet to rejoin.
    for (mode, longest) in [("false", 2.0), ("true", 2.0), ("quorum", 13.0)] {
        let runs = play(&[upgrade], &[&format!("elector.synchronous_mode={mode}")]);
        assert_all(&runs, 1.0..longest, 1);
        assert!(runs.iter().all(|run| lost(run) == 0 && run.idle_faults.is_empty()));
    }
}

#[test]
fn tags_and_pause_decide_who_may_be_promoted() {
    assert_blocked(&play(&[CRASH], &["cluster.priorities=[100, 0, 0]"]), "nofailover");
    assert_blocked(&play(&[CRASH], &["elector.pause=true"]), "pause");
    let second = "kind = 'crash', target = 'node-3', at = '100s'";
    let count = |priorities: &str| failovers(&play(&[CRASH, second], &[priorities])[0]);
    assert_eq!(
        [count("cluster.priorities=[9, 1, 2]"), count("cluster.priorities=[9, 2, 1]")],
        [1, 2]
    );
}

#[test]
fn a_diverged_primary_rejoins_only_by_a_rewind_or_a_new_copy() {
    let faults = [
        "kind = 'crash', target = 'watcher-1', at = '20s', lasts = '60s'",
        "kind = 'power-off', target = 'host-2', at = '200s'",
    ];
    let base = ["cluster.replicas=1", "elector.check_timeline=true", PINNED];
    let with = |setting| play(&faults, &[&base[..], &[setting]].concat());
    assert!(with("elector.use_pg_rewind=false").iter().all(|run| !run.recovered));
    assert_all(&with("elector.use_pg_rewind=true"), 20.0..34.0, 2);
    assert_all(&with("elector.remove_data_directory_on_diverged_timelines=true"), 20.0..34.0, 2);
}

#[test]
fn strict_synchronous_modes_lose_no_write_under_random_faults() {
    let series = |kind, target| {
        format!(
            "kind = '{kind}', target = '{target}', every = '90s', lasts = '1s..60s', until = '8min'"
        )
    };
    let faults = [
        series("power-off", "any-host"),
        series("partition", "any-host"),
        series("pause", "any-watcher"),
        series("crash", "any-node"),
    ];
    for mode in ["true", "quorum"] {
        let mode = format!("elector.synchronous_mode={mode}");
        let settings = [
            &*mode,
            "elector.synchronous_mode_strict=true",
            "elector.use_pg_rewind=true",
            "duration=15min",
            PINNED,
        ];
        let runs = play(&faults.each_ref().map(String::as_str), &settings);
        assert!(runs.iter().map(failovers).sum::<u64>() > 20);
        for run in runs {
            assert!(run.recovered && lost(&run) == 0, "{mode}: {run:?}");
        }
    }
}

#[test]
fn a_quorum_of_standbys_outlives_the_loss_of_one() {
    let fault = ["kind = 'power-off', target = 'sync-host', at = '20s'"];
    assert_all(&play(&fault, &["elector.synchronous_mode=quorum"]), 0.0..0.1, 0);
    assert_all(&play(&fault, &["elector.synchronous_mode=true"]), 30.0..41.0, 0);
}

#[test]
fn timers_that_do_not_fit_are_adjusted_unless_patroni_is_old() {
    let fault = ["kind = 'power-off', target = 'host-1', at = '20s'"];
    let short = ["elector.ttl=8s", "elector.loop_wait=2s", "elector.retry_timeout=3s"];
    assert_all(&play(&fault, &short), 20.0..23.0, 1);
    assert_all(
        &play(&fault, &[&short[..], &["elector.adjusts_timers=false"]].concat()),
        8.0..11.0,
        1,
    );
}

#[test]
fn a_fault_after_skipped_time_costs_what_it_does_at_the_start() {
    let mean = |first: &str, second: &str| {
        let faults = [
            &*format!("kind = 'pause', target = 'watcher-3', at = '{first}', lasts = '1s'"),
            &*format!("kind = 'power-off', target = 'host-1', at = '{second}'"),
        ];
        let runs = play(&faults, &["duration=30h", "elector.watchdog=true"]);
        assert_all(&runs, 22.0..33.0, 1);
        runs.iter().map(|run| run.unavailable.in_units_of(Time::secs(1))).sum::<f64>()
            / runs.len() as f64
    };
    // The outage is uniform over 10 s, so such a difference has a deviation of 0.65 s.
    assert!((mean("1s", "100s") - mean("1h", "25h")).abs() < 2.0);
}

const SILENT_STANDBY: &str = "kind = 'power-off', target = 'host-3', at = '19s'";

/// The shutdown waits a minute for the silent standby, and PostgreSQL answers no query meanwhile.
#[test]
fn a_primary_that_is_shutting_down_does_not_stop_the_race() {
    let cut = "kind = 'partition', sides = [['host-1'], ['host-4']], at = '20s'";
    // From giving up, 8 to 18 s after the first renewal that fails, until 2 s after the lease has run out.
    assert_all(&play(&[SILENT_STANDBY, cut], &[]), 4.0..15.0, 1);
}

/// The standbys stop streaming behind the cut, and TCP next tries some 52 s after that began.
#[test]
fn a_shutdown_waits_for_standbys_that_have_left_unheard() {
    let cut = "kind = 'partition', target = 'host-1', at = '20s', lasts = '35s'";
    for run in play(&[cut], &["cluster.priorities=[1, 0, 0]"]) {
        assert!(run.recovered && (52.0..62.0).contains(&outage(&run)), "{run:?}");
    }
}

#[test]
fn a_handover_does_not_wait_for_a_silent_standby() {
    // Each round of calls that includes the silent one costs 2 s.
    let switchover = "kind = 'manual-failover', at = '20s'";
    assert_all(&play(&[SILENT_STANDBY, switchover], &[]), 1.0..2.0, 1);
    let stop = "kind = 'shutdown', target = 'watcher-1', at = '20s'";
    assert_all(&play(&[SILENT_STANDBY, stop], &[]), 5.0..6.0, 1);
}

#[test]
fn a_switchover_whose_release_fails_is_made_again() {
    let faults = [
        "kind = 'manual-failover', at = '20s'",
        "kind = 'crash', target = 'store-1', at = '20.8s', lasts = '3s'",
    ];
    assert_all(&play(&faults, &[]), 3.0..20.0, 1);
}

#[test]
fn a_synchronous_standby_has_every_commit_whatever_the_lag() {
    let fault = ["kind = 'power-off', target = 'host-1', at = '20s'"];
    let with = |mode| play(&fault, &["standby.lag=500ms", mode]);
    assert!(with("elector.synchronous_mode=false").iter().all(|run| lost(run) >= 50));
    assert!(with("elector.synchronous_mode=true").iter().all(|run| lost(run) == 0));
}

#[test]
fn a_lease_that_is_running_out_is_not_skipped() {
    let fault = ["kind = 'power-off', target = 'sync-host', at = '20s'"];
    let settings = [
        "elector.synchronous_mode=true",
        "elector.ttl=10min",
        "standby.link_timeout=1h",
        "duration=5h",
    ];
    assert_all(&play(&fault, &settings), 590.0..611.0, 0);
}

#[test]
fn the_time_that_is_skipped_before_the_first_fault_changes_nothing() {
    let off = |target| format!("kind = 'power-off', target = {target}, at = '1h'");
    // The leader has published a position within the last loop, and the standbys are 20 s behind that.
    let lagging = ["duration=2h", "standby.lag=30s", "cluster.write_size=1KiB"];
    assert_blocked(&play(&[&off("'host-1'")], &lagging), "maximum_lag_on_failover");
    // The synchronous standby has every commit on its disk.
    let faults = [off("'host-1'"), off("'host-2', lasts = '1s'")];
    let synchronous = ["duration=2h", "elector.synchronous_mode=true", "network.latency=20ms"];
    let runs = play(&faults.each_ref().map(String::as_str), &synchronous);
    assert!(runs.iter().all(|run| failovers(run) == 1 && lost(run) == 0));
}
