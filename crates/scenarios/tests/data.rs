//! Loads, shutdowns, buffers and planned failovers, against figures that can be worked out by hand.

use std::ops::Range;

use failsim as _;
use failsim_core::{Document, Event, IdleFault, Journal, Node, Outcome, Scenario, Time};

/// Sentinel with one write a millisecond, and data that takes 4 s to load and 10 s to copy or save.
const BASE: &str = "
    duration = '200s'
    cluster = { data_size = '1GB', persistence = 'snapshot' }
    network.latency = '100us'
    detector.down_after = '30s'
    elector = { kind = 'sentinel', failover_timeout = '60s' }
    standby.full_sync_delay = 0
    clients = [{ kind = 'reconnecting', writes_per_second = 1000 }]
";
const RESTART: &str = "{ kind = 'crash', target = 'node-1', at = '5s', lasts = '1s' }";
const SHUTDOWN: &str = "{ kind = 'shutdown', target = 'node-1', at = '5s', lasts = '1s' }";
const HASTY: (&str, &str) = ("detector.down_after", "2s");

struct Run(Outcome, Journal);

fn runs(faults: &[&str], settings: &[(&str, &str)]) -> Vec<Run> {
    let text = format!("{BASE}\nfaults = [{}]", faults.join(","));
    let mut document = Document::parse("test", &text).unwrap();
    settings.iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    (0..20)
        .map(|seed| simulator.trace(seed))
        .map(|(outcome, journal)| Run(outcome, journal))
        .collect()
}

impl Run {
    fn count(&self, is_it: fn(&Event) -> bool) -> usize {
        self.1.iter().filter(|(_, event)| is_it(event)).count()
    }

    fn full_copies(&self) -> usize {
        self.count(|event| matches!(event, Event::Synced { is_full: true, .. }))
    }

    fn failovers(&self) -> u64 {
        self.0.real_failovers + self.0.false_failovers
    }

    fn lost(&self) -> u64 {
        self.0.write_totals.unwrap().lost()
    }

    #[track_caller]
    fn expect_outage(&self, seconds: Range<f64>) {
        let outage = self.0.outage.unwrap().in_units_of(Time::secs(1));
        assert!(seconds.contains(&outage), "{outage} is not in {seconds:?}");
    }
}

#[test]
fn a_primary_that_loads_is_never_failed_over_unless_the_reboot_timer_is_set() {
    let large = [HASTY, ("cluster.data_size", "25GB")];
    for run in runs(&[RESTART], &large) {
        assert_eq!(run.failovers(), 0);
        run.expect_outage(101.0..101.1);
    }
    for run in runs(&[RESTART], &[large[0], large[1], ("elector.reboot_down_after", "3s")]) {
        assert_eq!(run.failovers(), 1);
    }
}

#[test]
fn a_node_without_data_has_nothing_to_load_or_copy() {
    for run in runs(&[RESTART], &[("cluster.persistence", "none"), ("duration", "8s")]) {
        run.expect_outage(1.0..1.1);
        assert_eq!(run.full_copies(), 2);
    }
}

#[test]
fn a_shutdown_waits_for_confirmations_saves_loses_nothing_and_lets_replicas_resume() {
    for run in runs(&[SHUTDOWN], &[]) {
        run.expect_outage(15.0..16.2);
        assert_eq!((run.failovers(), run.lost(), run.full_copies()), (0, 0, 0));
    }
    let unsaved = [("cluster.save_on_shutdown", "false"), ("cluster.snapshot_interval", "1year")];
    for run in runs(&[SHUTDOWN], &unsaved) {
        run.expect_outage(5.0..6.2);
        assert!((5000..5101).contains(&run.lost()));
    }
    for run in runs(&[SHUTDOWN], &[("cluster.persistence", "log")]) {
        run.expect_outage(5.0..6.2);
        assert_eq!((run.lost(), run.full_copies()), (0, 2));
    }
}

#[test]
fn a_replica_that_cannot_confirm_costs_the_whole_shutdown_timeout() {
    for (kind, wait) in [("pause", 7.0..7.1), ("power-off", 7.0..7.1), ("crash", 0.0..1.2)] {
        let fault = format!("{{ kind = '{kind}', target = 'node-3', at = '4s' }}");
        for run in runs(&[SHUTDOWN, &fault], &[("cluster.shutdown_timeout", "7s")]) {
            run.expect_outage(wait.start + 15.0..wait.end + 15.0);
        }
    }
}

#[test]
fn a_kill_during_the_save_leaves_the_old_snapshot() {
    let kill = "{ kind = 'crash', target = 'node-1', at = '10s', lasts = '1s' }";
    for run in runs(&[SHUTDOWN, kill], &[("cluster.snapshot_interval", "1year")]) {
        assert!((5000..5101).contains(&run.lost()), "{}", run.lost());
    }
}

#[test]
fn a_copy_ends_only_if_the_writes_during_it_and_its_load_fit_the_buffer() {
    let join = "{ kind = 'join', target = 'node-2', at = '5s' }";
    let overflows = |run: &Run| run.count(|event| matches!(event, Event::Overflowed { .. }));
    // 14 s of 100 kB each.
    for run in runs(&[join], &[("standby.buffer_limit", "1450kB")]) {
        assert_eq!((run.full_copies(), overflows(&run)), (1, 0));
    }
    let soft = [("standby.soft_buffer_limit", "500kB"), ("standby.soft_buffer_time", "3s")];
    for run in runs(&[join], &soft) {
        assert_eq!((run.full_copies(), overflows(&run)), (0, 195 / 8));
    }
    for run in runs(&[join], &[("standby.buffer_limit", "1350kB")]) {
        assert_eq!((run.full_copies(), overflows(&run)), (0, 195 / 14));
    }
}

#[test]
fn what_was_sent_arrives_unless_it_is_still_in_a_kernel_that_loses_power() {
    for kind in ["crash", "power-off"] {
        let stop = format!("{{ kind = '{kind}', target = 'node-1', at = '20s' }}");
        assert!(runs(&[&stop], &[("network.latency", "40ms")]).iter().all(|run| run.lost() == 0));
        let pause = "{ kind = 'pause', target = 'node-2', at = '10s', lasts = '11s' }";
        // 128 KiB have reached the replica's own kernel.
        let expected = if kind == "crash" { 0 } else { 10_000 - 1311 };
        for run in runs(&[&stop, pause], &[("cluster.replicas", "1")]) {
            assert!(run.lost().abs_diff(expected) <= 1, "{kind}: {}", run.lost());
        }
    }
}

#[test]
fn a_rolling_restart_takes_one_host_at_a_time_and_the_primary_last() {
    for run in runs(
        &["{ kind = 'rolling-restart', at = '5s', lasts = '1s' }"],
        &[("standby.backlog", "10MB")],
    ) {
        let steps = run.1.iter().filter_map(|(_, event)| match *event {
            Event::Stopping { process: failsim_core::Process::Node(node) } => Some(("stops", node)),
            Event::Synced { node, .. } => Some(("syncs", node)),
            _ => None,
        });
        let expected = [("stops", 2), ("syncs", 2), ("stops", 1), ("syncs", 1), ("stops", 0)];
        assert_eq!(
            steps.take(5).collect::<Vec<_>>(),
            expected.map(|(step, node)| (step, Node(node)))
        );
        assert_eq!((run.lost(), run.full_copies()), (0, 0));
    }
}

#[test]
fn a_replica_is_found_at_a_new_address_and_a_primary_is_not() {
    let moves = |node| {
        format!(
            "{{ kind = 'crash', target = '{node}', at = '5s', lasts = '1s', new_address = true }}"
        )
    };
    let kill = "{ kind = 'crash', target = 'node-1', at = '100s' }";
    for run in runs(&[&moves("node-2"), kill], &[("cluster.replicas", "1")]) {
        assert!(run.failovers() == 1 && run.0.recovered);
    }
    for run in runs(&[&moves("node-1")], &[]) {
        assert_eq!(
            (run.failovers(), run.count(|event| matches!(event, Event::Demoted { .. }))),
            (1, 0)
        );
    }
}

#[test]
fn a_planned_failover_loses_nothing_if_the_primary_holds_its_writes() {
    let order = |how| format!("{{ kind = 'manual-failover', at = '5s'{how} }}");
    assert!(runs(&[&order("")], &[]).iter().all(|run| run.lost() > 10_000));
    for run in runs(&[&order(", pause_writes = '5s'")], &[]) {
        assert_eq!((run.failovers(), run.lost()), (1, 0));
    }
    for elector in ["sentinel", "paxos"] {
        for run in runs(
            &[&order(", coordinated = true")],
            &[("elector", elector), ("clients.0.timeout", "1h")],
        ) {
            assert_eq!((run.failovers(), run.lost(), run.full_copies()), (1, 0, 0));
            assert_eq!(run.0.two_primaries, Time::ZERO);
            run.expect_outage(0.0..2.5);
        }
    }
}

#[test]
fn a_pause_holds_a_save_up() {
    let pause = "{ kind = 'pause', target = 'node-1', at = '8s', lasts = '9s' }";
    runs(&[SHUTDOWN, pause], &[]).iter().for_each(|run| run.expect_outage(24.0..25.2));
}

#[test]
fn a_replica_that_comes_during_a_copy_waits_for_the_next() {
    let join = |node, at| format!("{{ kind = 'join', target = '{node}', at = '{at}' }}");
    for (database, second_online) in [("redis", 25), ("ideal", 18)] {
        for run in
            runs(&[&join("node-2", "1s"), &join("node-3", "4s")], &[("cluster.database", database)])
        {
            let last = run.1.iter().rfind(|(_, event)| matches!(event, Event::Synced { .. }));
            assert_eq!(last.unwrap().0.floor(Time::secs(1)), Time::secs(second_online));
        }
    }
}

#[test]
fn a_rolling_restart_that_is_held_up_says_so() {
    let rolling = "{ kind = 'rolling-restart', at = '5s', lasts = '1s' }";
    for run in runs(&[rolling], &[("standby.buffer_limit", "1100kB")]) {
        assert_eq!(run.0.idle_faults[0].reason, IdleFault::UNFINISHED);
    }
}

/// 2 MB a second are written for 30 s, over a link that carries about 0.12.
const CONGESTED: [(&str, &str); 3] = [
    ("network.latency", "20ms"),
    ("clients.0.writes_per_second", "20000"),
    ("cluster.priorities", "[100, 0, 100]"),
];

fn lossy(from: &str, to: &str, loss: f64) -> String {
    format!(
        "{{ kind = 'lossy', from = '{from}', to = '{to}', loss = {loss}, at = '20s', lasts = '30s' }}"
    )
}

#[test]
fn a_replica_behind_a_lossy_link_falls_behind_unless_it_is_waited_for() {
    let off = |at| format!("{{ kind = 'power-off', target = ['node-1', 'node-2'], at = '{at}' }}");
    let direct = lossy("node-1", "node-3", 0.05);
    let follows =
        "{ kind = 'crash', target = 'node-3', at = '1s', lasts = '1ms', follows = 'node-2' }";
    let chain = [
        follows,
        &lossy("node-2", "node-3", 0.05),
        &lossy("node-1", "node-2", 1e-6),
        &off("49999ms"),
    ];
    for (faults, standby) in [
        (&[direct.as_str(), &off("49999ms")][..], "hot"),
        (&[direct.as_str(), &off("50001ms")], "hot"),
        (&[direct.as_str(), &off("49999ms")], "semi-sync"),
        (&chain, "hot"),
    ] {
        for run in runs(faults, &[&CONGESTED[..], &[("standby", standby)]].concat()) {
            assert!((520_000..600_000).contains(&run.lost()), "{faults:?}: {}", run.lost());
        }
    }
    assert!(runs(&[&direct, &off("51s")], &CONGESTED).iter().all(|run| run.lost() == 0));
    let only_replica =
        [("cluster.replicas", "1"), ("cluster.priorities", "[1, 1]"), ("standby", "quorum")];
    for run in runs(&[&lossy("node-1", "node-2", 0.05)], &[&CONGESTED[..], &only_replica].concat())
    {
        run.expect_outage(30.0..30.1);
    }
}

/// Each of the two nodes is told to hand over to the other, and no time passes in between.
#[test]
fn two_handovers_at_once_come_to_an_end() {
    let text = "duration = '50s'
        elector = 'lease'
        detector = 'phi-accrual'
        standby = 'semi-sync'
        cluster = { replicas = 3, watchers = 1 }
        network.latency = '0'
        faults = [
            { kind = 'manual-failover', every = '15s', coordinated = true },
            { kind = 'manual-failover', every = '15s', coordinated = true },
        ]";
    let document = Document::parse("two handovers", text).unwrap();
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    assert!((1..=300).all(|seed| simulator.run(seed).false_failovers < 50));
}

#[test]
fn a_run_that_ends_during_a_save_leaves_nothing_to_the_next() {
    let text = "duration = '50s'
        elector = 'bully'
        detector = 'missed-probes'
        standby = 'quorum'
        cluster = { replicas = 4, watchers = 5, persistence = 'snapshot', data_size = '400MB' }
        network.latency = '0..80ms'
        clients = [{ kind = 'pinned', host = 'host-1' }, { kind = 'reconnecting' }]
        faults = [
            { kind = 'manual-failover', every = '15s', coordinated = true },
            { kind = 'rolling-restart', at = '0..9s', lasts = '1ms..4s' },
        ]";
    let scenario = Scenario::new(&Document::parse("a restart", text).unwrap()).unwrap();
    let mut reused = scenario.simulator();
    for seed in 1..=120 {
        assert_eq!(reused.run(seed), scenario.simulator().run(seed));
    }
}
