//! The cluster of real nodes against figures that can be worked out by hand.

use failsim as _;
use failsim_core::{Document, Event, Node, Outcome, Scenario, Time, WriteTotals};

/// One write a millisecond, no latency, and a failover 1.0 to 1.01 s after the primary falls silent.
const BASE: &str = "
    duration = '20s'
    network.latency = 0
    detector = { down_after = '1s', probe_interval = '10ms' }
    elector.election_time = 0
    standby.full_sync_delay = 0
    clients = [{ kind = 'following', writes_per_second = 1000, refresh = '1ms' }]
";
const CRASH: &str = "{ kind = 'crash', target = 'primary', at = '5s' }";
const CUT_OFF: &str = "{ kind = 'partition', target = 'host-1', at = '5s', lasts = '6s' }";
const BESIDE_PRIMARY: (&str, &str) =
    ("clients.1", "{ kind = 'pinned', host = 'host-1', writes_per_second = 1000 }");

fn scenario(faults: &[&str], settings: &[(&str, &str)]) -> Scenario {
    let text = format!("{BASE}\nfaults = [{}]", faults.join(","));
    let mut document = Document::parse("test", &text).unwrap();
    settings.iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    Scenario::new(&document).unwrap()
}

fn runs(faults: &[&str], settings: &[(&str, &str)]) -> Vec<(Outcome, WriteTotals)> {
    let mut simulator = scenario(faults, settings).simulator();
    let outcomes = (0..200).map(|seed| simulator.run(seed).clone());
    outcomes.map(|outcome| (outcome.clone(), outcome.write_totals.unwrap_or_default())).collect()
}

fn millis(time: Time) -> i64 {
    time.as_micros() / 1000
}

#[test]
fn a_crash_costs_the_detection_time_and_the_lag() {
    for (outcome, totals) in runs(&[CRASH], &[("standby.lag", "70ms")]) {
        assert!((1000..=1011).contains(&millis(outcome.unavailable)));
        // From one write to the next, which adds up to the time between two at each end.
        assert!((0..=1).contains(&millis(outcome.outage.unwrap() - outcome.unavailable)));
        assert_eq!((outcome.real_failovers, totals.lost(), totals.crash_lost), (1, 70, 70));
    }
}

#[test]
fn losses_scale_with_the_write_rate_and_nothing_else_does() {
    let at_rate =
        |rate| runs(&[CRASH], &[("standby.lag", "1s"), ("clients.0.writes_per_second", rate)]);
    for ((slow, few), (fast, many)) in at_rate("10").into_iter().zip(at_rate("1e6")) {
        assert_eq!((few.lost(), many.lost(), slow.unavailable), (10, 1_000_000, fast.unavailable));
    }
}

#[test]
fn a_cold_standby_adds_its_load_time_and_loses_half_an_interval_on_average() {
    let cold = ("standby", "{ kind = 'cold', snapshot_interval = '4s', load_time = '3s' }");
    let runs = runs(&[CRASH], &[cold]);
    for (outcome, totals) in &runs {
        assert!((4000..=4011).contains(&millis(outcome.unavailable)) && totals.lost() <= 4000);
    }
    // Four standard errors of a uniform loss over 200 runs are 327 writes.
    assert!((runs.iter().map(|(_, totals)| totals.lost()).sum::<u64>() / 200).abs_diff(2000) < 327);
}

#[test]
fn a_deposed_primary_acknowledges_until_it_is_demoted() {
    let mut simulator = scenario(&[CUT_OFF], &[BESIDE_PRIMARY]).simulator();
    for seed in 0..50 {
        let (outcome, journal) = simulator.trace(seed);
        let when =
            |is_it: fn(&Event) -> bool| millis(journal.iter().find(|(_, e)| is_it(e)).unwrap().0);
        let promoted = when(|event| matches!(event, Event::Promoted { .. }));
        let demoted = when(|event| matches!(event, Event::Demoted { .. }));
        let totals = outcome.write_totals.unwrap();
        assert!((11_000..=12_000).contains(&demoted));
        assert!((totals.split as i64 - (demoted - promoted)).abs() <= 1);
        assert!((totals.unreplicated as i64 - (promoted - 5_000)).abs() <= 1);
        assert_eq!(outcome.clients[1].lost_writes, Some(totals.lost()));
        assert_eq!((outcome.false_failovers, totals.crash_lost), (1, 0));
    }
}

#[test]
fn the_write_guard_stops_a_lone_primary_within_a_second_before_and_two_after_its_lag() {
    let guard = ("write_guard", "{ min_replicas = 1, max_lag = '2s' }");
    let lost: Vec<_> =
        runs(&[CUT_OFF], &[BESIDE_PRIMARY, guard]).iter().map(|(_, f)| f.lost()).collect();
    let (least, most) = (*lost.iter().min().unwrap(), *lost.iter().max().unwrap());
    assert!((1000..1500).contains(&least) && (3500..=4000).contains(&most), "{least} to {most}");
}

#[test]
fn a_quick_restart_keeps_what_the_disk_had_and_the_replicas_copy_that() {
    let losses = |kind: &str, persistence| {
        let restart =
            format!("{{ kind = '{kind}', target = 'node-1', at = '5s', lasts = '300ms' }}");
        let disk = [("cluster.persistence", persistence), ("cluster.snapshot_interval", "2s")];
        // The later crash shows that the replicas have followed the restarted primary.
        let runs = runs(&[&restart, "{ kind = 'crash', target = 'node-1', at = '10s' }"], &disk);
        assert!(runs.iter().all(|(_, totals)| totals.lost() == totals.wiped));
        assert!(runs.iter().all(|(_, totals)| totals.emptied == (persistence == "none")));
        runs.iter().map(|(_, totals)| totals.wiped).max().unwrap()
    };
    assert_eq!(losses("crash", "none"), 5000);
    assert!((1900..=2000).contains(&losses("crash", "snapshot")));
    assert_eq!(losses("crash", "log"), 0);
    assert!((950..=1000).contains(&losses("power-off", "log")));
}

#[test]
fn a_replica_resumes_within_its_backlog_and_needs_a_full_copy_beyond_it() {
    // The only replica misses 200 kB, and the guard refuses writes until it is back.
    let away = "{ kind = 'crash', target = 'node-2', at = '5s', lasts = '2s' }";
    let stale = [
        ("cluster.replicas", "1"),
        ("cluster.persistence", "snapshot"),
        ("cluster.snapshot_interval", "0"),
        ("cluster.data_size", "300MB"),
        ("standby.lag", "2s"),
        ("write_guard.min_replicas", "1"),
    ];
    // It is down for 2 s, and loads for 1.2 s. A copy takes 3 s, and counts from before its own load.
    for (backlog, unavailable) in [("201kB", 3200), ("199kB", 6200)] {
        let settings = [&stale[..], &[("standby.backlog", backlog)]].concat();
        assert_eq!(millis(runs(&[away], &settings)[0].0.unavailable), unavailable);
    }
}

#[test]
fn a_paused_replica_keeps_what_fits_in_the_sockets() {
    let pause = "{ kind = 'pause', target = 'node-2', at = '3s', lasts = '5s' }";
    // The two sockets hold 4,224 KiB of the 2,000 writes before the crash.
    for (write_size, lost) in [("2KiB", 0), ("4KiB", 2000 - 1056)] {
        let settings = [("cluster.replicas", "1"), ("cluster.write_size", write_size)];
        assert_eq!(runs(&[pause, CRASH], &settings)[0].1.lost(), lost);
    }
}

#[test]
fn priority_beats_freshness_and_zero_is_never_promoted() {
    let behind = "{ kind = 'partition', sides = [['node-1'], ['node-3']], at = '3s' }";
    for (priorities, lost) in [("[9, 9, 9]", 0), ("[9, 9, 1]", 2000), ("[9, 0, 9]", 2000)] {
        assert_eq!(runs(&[behind, CRASH], &[("cluster.priorities", priorities)])[0].1.lost(), lost);
    }
    let (outcome, _) = &runs(&[CRASH], &[("cluster.priorities", "[9, 0, 0]")])[0];
    assert_eq!((outcome.recovered, outcome.write_totals, outcome.outage), (false, None, None));
}

#[test]
fn each_kind_of_client_moves_at_its_own_time() {
    let clients = ("clients", "[{ kind = 'reconnecting', timeout = '4s' }, { kind = 'pinned' }]");
    for (kind, moves_at) in [("crash", 6_000..6_200), ("power-off", 9_000..9_020)] {
        let fault = format!("{{ kind = '{kind}', target = 'node-1', at = '5s' }}");
        for (outcome, _) in runs(&[&fault], &[clients]) {
            assert!(
                moves_at.contains(&millis(outcome.clients[0].first_write_on_new_primary.unwrap()))
            );
            assert_eq!(outcome.clients[1].first_write_on_new_primary, None);
            assert!((15_000..=15_010).contains(&millis(outcome.clients[1].longest_outage)));
        }
    }
}

#[test]
fn a_connection_resumes_at_its_next_retransmission() {
    // Tries come about 0.21, 0.42, 0.84, 1.67 and 3.34 s after the cut.
    let cut = "{ kind = 'cut', from = 'node-1', to = 'following', at = '5s', lasts = '1700ms' }";
    for (outcome, _) in runs(&[cut], &[("clients.0.timeout", "1min")]) {
        assert!((3320..=3360).contains(&millis(outcome.unavailable)));
    }
}

#[test]
fn probes_are_lost_as_often_as_the_link_says() {
    // A probe or its answer is lost with chance 0.36, and two in a row start a suspicion.
    let settings = [
        ("network.loss", "0.2"),
        ("cluster.watchers_down", "1"),
        ("cluster.priorities", "[1, 0, 0]"),
        ("detector.down_after", "15ms"),
        ("duration", "200s"),
    ];
    let journal = scenario(&[], &settings).simulator().trace(1).1;
    let suspicions =
        journal.iter().filter(|(_, e)| matches!(e, Event::Suspicion { suspected: true, .. }));
    // The first watcher shares the primary's host, so only the second one's 20,000 probes count.
    let expected = 20_000.0 * 0.64 * 0.36 * 0.36;
    assert!((suspicions.count() as f64 / expected - 1.0).abs() < 0.08);
}

#[test]
fn faults_at_a_rate_come_at_that_rate() {
    let series =
        "{ kind = 'pause', target = 'node-3', every = '100ms', lasts = '1ms', at = '10s' }";
    let mut simulator = scenario(&[series], &[]).simulator();
    let journals = (0..50).flat_map(|seed| simulator.trace(seed).1);
    let count = journals.filter(|(_, event)| matches!(event, Event::FaultBegan { .. })).count();
    assert!(count.abs_diff(5000) < 283, "{count} is over four standard deviations from 5,000");
}

#[test]
fn overlapping_faults_hold_until_the_last_one_ends() {
    let stall = |at, lasts| {
        format!("{{ kind = 'pause', target = 'node-1', at = '{at}ms', lasts = '{lasts}ms' }}")
    };
    let faults = [stall(5000, 300), stall(5100, 600), stall(5200, 100), stall(5600, 100)];
    for (outcome, _) in runs(&faults.each_ref().map(String::as_str), &[]) {
        assert!((700..=701).contains(&millis(outcome.clients[0].longest_outage)), "{outcome:?}");
    }
}

#[test]
fn naming_a_process_again_adds_no_link() {
    let cut = |near: &str, far: &str| {
        let fault = format!("{{ kind = 'partition', sides = [[{near}], [{far}]], at = '1s' }}");
        let mut script = failsim_cluster::Script::of(&scenario(&[&fault], &[]), 1).unwrap();
        script.apply(Time::secs(1), Node(0));
        let nodes = [0, 1, 2].map(|index| Node(index).into());
        nodes.map(|from| nodes.map(|to| script.is_cut(from, to)))
    };
    let expected = [[false, true, false], [true, false, false], [false; 3]];
    assert_eq!(cut("'node-1'", "'node-2'"), expected);
    assert_eq!(cut(&"'node-1',".repeat(50_000), &"'node-2',".repeat(50_000)), expected);
}

#[test]
fn a_long_list_of_short_lengths_keeps_its_mean() {
    let lengths = "'2ms',".repeat(10_000);
    let series = |every| {
        format!(
            "faults = [{{ kind = 'pause', target = 'primary', every = '{every}', until = '1s', lasts = [{lengths}] }}]"
        )
    };
    let read = |every| Scenario::new(&Document::parse("test", &series(every)).unwrap());
    assert!(read("1s").is_ok());
    assert!(read("10us").is_err_and(|error| error.message.contains("about 200 faults in force")));
}

#[test]
fn says_which_faults_had_no_effect() {
    let faults = [
        "{ kind = 'crash', target = 'node-3', at = '1s' }",
        "{ kind = 'pause', target = 'node-3', at = '2s', lasts = '1s' }",
        "{ kind = 'cut', from = 'node-1', to = 'node-3', at = '2s' }",
        "{ kind = 'lossy', target = 'host-2', loss = 0, at = '2s' }",
        "{ kind = 'crash', target = 'node-2', at = '21s' }",
    ];
    let idle: Vec<_> =
        runs(&faults, &[])[0].0.idle_faults.iter().map(|fault| fault.index).collect();
    assert_eq!(idle, [1, 2, 3, 4]);
}

#[test]
fn a_full_copy_is_on_disk_and_waits_for_a_stalled_source() {
    let settings = [
        ("cluster.replicas", "1"),
        ("cluster.persistence", "snapshot"),
        ("cluster.snapshot_interval", "1year"),
        ("cluster.data_size", "200MB"),
    ];
    let join = "{ kind = 'join', target = 'node-2', at = '1s' }";
    let stall = "{ kind = 'pause', target = 'node-1', at = '2s', lasts = '500ms' }";
    let both_die = [CRASH, "{ kind = 'crash', target = 'node-2', at = '5s', lasts = '100ms' }"];
    // The copy has the data of its start, at 1 s. Of the 4 s that follow, the stall had no writes.
    assert_eq!(runs(&[&[join, stall], &both_die[..]].concat(), &settings)[0].1.lost(), 3500);
}

#[test]
fn the_write_guard_ages_while_the_primary_is_paused() {
    let pause = "{ kind = 'pause', target = 'node-1', at = '5s', lasts = '5s' }";
    let guard = ("write_guard", "{ min_replicas = 1, max_lag = '2s' }");
    assert!(
        runs(&[CUT_OFF, pause], &[BESIDE_PRIMARY, guard])
            .iter()
            .all(|(_, totals)| totals.lost() == 0)
    );
}

#[test]
fn a_primary_drops_a_replica_that_is_paused_for_too_long() {
    let pause = "{ kind = 'pause', target = 'node-2', at = '1s', lasts = '9s' }";
    let unavailable = |timeout| {
        let settings = [
            ("cluster.replicas", "1"),
            ("write_guard", "{ min_replicas = 1, max_lag = '4s' }"),
            ("cluster.data_size", "500MB"),
            ("cluster.write_size", "4kB"),
            ("standby.backlog", "1kB"),
            ("standby.link_timeout", timeout),
        ];
        millis(runs(&[pause], &settings)[0].0.unavailable)
    };
    assert!((4000..=5000).contains(&(unavailable("8s") - unavailable("10s"))));
}

#[test]
fn a_write_quorum_trades_latency_and_availability_for_every_write() {
    let play = |standby, faults: &[&str]| {
        runs(faults, &[("standby", standby), ("network.latency", "5ms"), BESIDE_PRIMARY]).remove(0)
    };
    let latency = |standby| play(standby, &[]).0.clients[0].write_latency;
    assert_eq!([latency("hot"), latency("quorum")], [10, 20].map(|ms| Some(Time::millis(ms))));
    let ((hot, hot_fate), (quorum, quorum_fate)) =
        (play("hot", &[CUT_OFF]), play("quorum", &[CUT_OFF]));
    assert!(hot_fate.lost() > 6000 && hot.two_primaries > Time::secs(4));
    assert_eq!(
        (quorum.false_failovers, quorum_fate.lost(), quorum.two_primaries),
        (1, 0, Time::ZERO)
    );
    let replicas_die = ["{ kind = 'crash', target = ['node-2', 'node-3'], at = '5s' }"];
    assert_eq!(
        [play("hot", &replicas_die).0.recovered, play("quorum", &replicas_die).0.recovered],
        [true, false]
    );
}

#[test]
fn a_client_returns_from_a_primary_that_only_a_dead_watcher_named() {
    let faults = [
        "{ kind = 'partition', sides = [['watcher-1'], ['watcher-2', 'watcher-3', 'node-1', 'node-3']], at = 0 }",
        "{ kind = 'partition', sides = [['node-2'], ['watcher-2', 'watcher-3']], at = 0 }",
        "{ kind = 'manual-failover', target = 'watcher-1', at = '1s' }",
        "{ kind = 'crash', target = 'host-2', at = '5s' }",
        "{ kind = 'crash', target = 'watcher-1', at = '5s' }",
    ];
    for (outcome, totals) in runs(&faults, &[]) {
        assert!(outcome.false_failovers == 1 && outcome.recovered);
        // It wrote to node-2 from 1.1 s, an answer timeout after the order, until 5 s.
        assert!(totals.split.abs_diff(3900) < 5 && totals.unreplicated == 0, "{totals:?}");
    }
}

#[test]
fn a_primary_that_was_cut_off_does_not_speak_for_its_dead_successor() {
    let faults = [
        "{ kind = 'partition', target = 'host-1', at = '5s' }",
        "{ kind = 'crash', target = 'host-2', at = '10s' }",
    ];
    for (outcome, _) in runs(&faults, &[]) {
        assert_eq!(outcome.write_totals, None, "node-3 still has what node-2 acknowledged");
        assert_eq!(outcome.obstacle, Some("no majority of watchers can reach one another"));
    }
}

#[test]
fn a_rule_from_a_healed_partition_is_not_blamed_for_a_later_outage() {
    let faults = [
        "{ kind = 'partition', target = 'watcher-2', at = '1s', lasts = '5s' }",
        "{ kind = 'cut', from = 'following', to = 'node-1', at = '15s' }",
    ];
    for elector in ["majority", "paxos", "raft", "sentinel"] {
        let settings = [("cluster.watchers", "2"), ("elector", elector)];
        let rule = scenario(&faults, &settings).simulator().run(1).obstacle.unwrap();
        assert!(rule.starts_with("no client can reach a primary"), "{elector}: {rule}");
    }
}

#[test]
fn every_one_of_several_empty_restarts_wipes() {
    let restart =
        |at| format!("{{ kind = 'crash', target = 'primary', at = '{at}s', lasts = '100ms' }}");
    let faults = [4, 8, 12].map(restart);
    for (_, totals) in
        runs(&faults.each_ref().map(String::as_str), &[("cluster.persistence", "none")])
    {
        assert!(totals.wiped.abs_diff(11_800) < 5 && totals.wiped == totals.lost(), "{totals:?}");
    }
}

#[test]
fn a_cold_standby_loads_anew_after_a_crash_and_later_after_a_pause() {
    let cold = [("standby", "cold"), ("standby.load_time", "6s")];
    // It is promoted at 6 s, and stopped from 8 s to 8.5 s.
    for (kind, ready) in [("crash", 14_500), ("pause", 12_500)] {
        let stop = format!("{{ kind = '{kind}', target = 'primary', at = '8s', lasts = '500ms' }}");
        for (outcome, _) in runs(&[CRASH, &stop], &cold) {
            assert_eq!(outcome.real_failovers, 1);
            assert!(millis(outcome.unavailable).abs_diff(ready - 5000) <= 11, "{outcome:?}");
        }
    }
}

/// Even if each of 51 watchers stands and each request draws a broadcast, the cost is cubic.
#[test]
fn no_elector_drowns_a_large_cluster_in_messages() {
    for elector in failsim_core::Family::Elector.strategies() {
        let mut document = failsim_scenarios::find("crash").unwrap().document();
        for (key, value) in [("elector", elector.about.name), ("cluster.watchers", "51")] {
            document.set(key, value, key).unwrap();
        }
        let outcome = Scenario::new(&document).unwrap().simulator().run(1).clone();
        assert!(outcome.recovered && outcome.messages < 4 * 51u64.pow(3), "{outcome:?}");
    }
}
