//! Skipping quiet time and waits must not change what runs cost.

use failsim as _;
use failsim_core::{Document, Outcome, Scenario, Time};

const RUNS: u64 = 300;

/// Faults at fixed times are the hard case: only the skip can give the timers a random phase.
const TEXT: &str = "
    duration = '13min'
    detector.down_after = '2s'
    clients = [{ kind = 'following' }, { kind = 'reconnecting', host = 'host-1' }]
    faults = [
        { kind = 'pause', target = 'primary', at = '20s', lasts = '2400ms' },
        { kind = 'partition', target = 'primary-host', at = '11min', lasts = '2500ms' },
        { kind = 'crash', target = 'primary', at = '12min' },
    ]
";

/// A watcher that restarts probes in step with its restart from then on, and so with the crash.
const IN_STEP: &str = "
    duration = '700s'
    detector.down_after = '2s'
    cluster.watchers = 1
    faults = [
        { kind = 'crash', target = 'watcher-1', at = '1s', lasts = '4s' },
        { kind = 'crash', target = 'primary', at = '690300ms' },
    ]
";

fn outcomes(mut document: Document, skips: bool) -> Vec<Outcome> {
    document.set("skip_quiet_time", &skips.to_string(), "test").unwrap();
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    let first_seed = if skips { 0 } else { RUNS };
    (first_seed..first_seed + RUNS).map(|seed| simulator.run(seed).clone()).collect()
}

/// The Kolmogorov-Smirnov distance between two samples of one size.
fn distance(a: &[i64], b: &[i64]) -> f64 {
    let below = |sample: &[i64], limit| sample.iter().filter(|&&value| value <= limit).count();
    let gaps = a.iter().chain(b).map(|&limit| below(a, limit).abs_diff(below(b, limit)));
    gaps.max().unwrap() as f64 / a.len() as f64
}

/// Returns whether anything was skipped.
fn assert_alike(name: &str, document: &Document) -> bool {
    let figures: [fn(&Outcome) -> i64; 5] = [
        |run| run.real_failovers as i64,
        |run| run.false_failovers as i64,
        |run| run.outage.unwrap_or(Time::NEVER).as_micros(),
        |run| run.unavailable.as_micros(),
        |run| run.write_totals.map_or(-1, |totals| totals.lost() as i64),
    ];
    let both = [true, false].map(|skips| outcomes(document.clone(), skips));
    // Two samples of one distribution are further apart than this once in ten thousand times.
    let limit = 2.23 * (2.0 / RUNS as f64).sqrt();
    for (index, figure) in figures.iter().enumerate() {
        let [a, b] = both.each_ref().map(|runs| runs.iter().map(figure).collect::<Vec<_>>());
        assert!(distance(&a, &b) < limit, "{name}, figure {index}: {}", distance(&a, &b));
    }
    // That distance cannot see a rare outcome, so those are counted.
    let rare: [fn(&&Outcome) -> bool; 2] = [|run| !run.recovered, |run| run.false_failovers > 0];
    for is_it in rare {
        let [a, b] = both.each_ref().map(|runs| runs.iter().filter(is_it).count() as f64);
        assert!((a - b).abs() <= 3.5 * (a + b).sqrt(), "{name}: {a} runs against {b}");
    }
    let [skipped, played] = both.map(|runs| runs.iter().map(|run| run.messages).sum::<u64>());
    skipped < played * 9 / 10
}

fn compare(text: &str, electors: &[&str]) {
    let is_skipped = |elector: &&&str| {
        let mut document = Document::parse("test", text).unwrap();
        let latency = (!text.contains("latency")).then_some(("network.latency", "100us"));
        for (key, value) in [("elector", **elector)].into_iter().chain(latency) {
            document.set(key, value, key).unwrap();
        }
        assert_alike(elector, &document)
    };
    // Only an elector that talks in quiet time shows a skip in its messages.
    let can_tell = electors.iter().any(|name| ["sentinel", "raft"].contains(name));
    assert!(electors.iter().filter(is_skipped).count() > 0 || !can_tell, "nothing was skipped");
}

#[test]
fn every_short_built_in_scenario_costs_the_same() {
    for builtin in failsim_scenarios::all().filter(|one| one.name != "textbook") {
        let document = builtin.document();
        if Scenario::new(&document).unwrap().duration <= Time::secs(600) {
            assert_alike(builtin.name, &document);
        }
    }
}

/// The next try of a stalled connection finds the node dead, which ends its long back-off.
#[test]
fn a_retry_that_would_be_refused_is_not_put_off() {
    let text = "duration = '2min'
        detector.down_after = '26s'
        faults = [
            { kind = 'partition', target = 'primary', at = '5s', lasts = '8500ms' },
            { kind = 'crash', target = 'primary', at = '6s', lasts = '23500ms' },
        ]";
    compare(text, &["sentinel"]);
}

/// Probes that were lost just before a stall make its silence longer.
#[test]
fn probes_may_have_been_lost_before_a_fault() {
    let text = "duration = '100s'
        detector.down_after = '30s'
        cluster = { watchers = 1, watcher_hosts = 'host-9' }
        network.links = [{ sides = [['watcher-1'], ['node-1']], loss = 0.2 }]
        faults = [{ kind = 'pause', target = 'primary', at = '60s', lasts = '28500ms' }]";
    compare(text, &["majority"]);
}

#[test]
fn each_watcher_keeps_the_phase_of_its_own_heartbeat() {
    let text = "duration = '1min'
        detector.down_after = '1s'
        elector = { kind = 'raft', heartbeat = ['100ms', '700ms', '700ms'], first_leader = 2, election_timeout_min = '2s', election_timeout_max = '2010ms' }
        faults = [
            { kind = 'pause', target = 'watcher-2', at = '1s', lasts = '900ms' },
            { kind = 'crash', target = ['watcher-2', 'node-1'], at = '40s' },
        ]";
    compare(text, &["raft"]);
}

#[test]
fn the_distributions_stay_the_same() {
    compare(TEXT, &["sentinel", "paxos"]);
}

#[test]
fn timers_that_never_drift_stay_in_step_with_the_calendar() {
    compare(IN_STEP, &["majority", "bully", "paxos", "sentinel"]);
    compare(&format!("detector.probe_interval = '700ms'{IN_STEP}"), &["majority"]);
}

/// A leader that wakes beats in step with its waking, and its followers time out from the last beat.
#[test]
fn so_does_an_electors_heartbeat() {
    let text = "duration = '700s'
        detector.down_after = '2s'
        elector = { kind = 'raft', heartbeat = '700ms', election_timeout_min = '2s', election_timeout_max = '2010ms' }
        faults = [
            { kind = 'pause', target = 'watcher-1', at = '1s', lasts = '900ms' },
            { kind = 'crash', target = ['watcher-1', 'node-1'], at = '690s' },
        ]";
    compare(text, &["raft"]);
}

/// The age of a Sentinel's last INFO decides how soon it sees the promotion.
#[test]
fn a_timer_that_drifts_slowly_stays_nearly_in_step() {
    let text = "duration = '720s'
        detector.down_after = '3s'
        faults = [
            { kind = 'crash', target = 'watcher-2', at = '20s', lasts = '10s' },
            { kind = 'crash', target = 'primary', at = '700s' },
        ]";
    compare(text, &["sentinel"]);
}

const ELECTORS: [&str; 6] = ["sentinel", "majority", "bully", "paxos", "multi-paxos", "raft"];

/// The second fault is barely long enough, so whether it fails over shows the phase of the probes.
#[test]
fn a_skipped_wait_leaves_the_timers_where_they_would_be() {
    for loss in ["0", "0.002"] {
        let text = format!(
            "duration = '60s'
            detector.down_after = '4s'
            network = {{ latency = '1ms', loss = {loss} }}
            faults = [
                {{ kind = 'power-off', target = 'primary', at = '5s' }},
                {{ kind = 'pause', target = 'primary', at = '34500ms', lasts = '4500ms' }},
            ]"
        );
        compare(&text, &ELECTORS);
    }
}

#[test]
fn a_wait_for_the_next_attempt_is_skipped_without_changing_it() {
    let text = "duration = '200s'
        detector.down_after = '3s'
        elector = { kind = 'sentinel', failover_timeout = '60s', quorum = 1 }
        faults = [
            { kind = 'crash', target = ['watcher-2', 'watcher-3'], at = '1s', lasts = '70s' },
            { kind = 'crash', target = 'primary', at = '15s' },
        ]";
    compare(text, &["sentinel"]);
}

#[test]
fn watchers_that_return_during_a_partition_act_as_they_would() {
    let text = "duration = '3min'
        detector.down_after = '8s'
        network.latency = '2ms..30ms'
        faults = [
            { kind = 'crash', target = ['watcher-2', 'watcher-3'], at = '1s', lasts = '70s' },
            { kind = 'partition', target = 'primary-host', at = '15s', lasts = '100s' },
        ]";
    compare(text, &ELECTORS);
}

#[test]
fn the_length_of_a_wait_costs_no_messages() {
    for (elector, loss) in [("sentinel", 0.0), ("sentinel", 0.002), ("paxos", 0.0)] {
        let messages = |down_after: &str| {
            let text = format!(
                "duration = '1day'\nelector = '{elector}'\ndetector.down_after = '{down_after}'
                network.loss = {loss}\nfaults = [{{ kind = 'crash', target = 'primary', at = '5s' }}]"
            );
            let scenario = Scenario::new(&Document::parse("test", &text).unwrap()).unwrap();
            let mut simulator = scenario.simulator();
            (0..20).map(|seed| simulator.run(seed).messages).sum::<u64>()
        };
        assert!(messages("10h") < messages("30s") * 3 / 2, "{elector} with a loss of {loss}");
    }
}

#[test]
fn only_the_last_hour_of_a_long_partition_is_played() {
    let [shorter, longer] = [3, 30].map(|hours| {
        let text = format!(
            "duration = '40h'\nelector = 'sentinel'\ndetector.down_after = '{hours}h'
            faults = [{{ kind = 'partition', target = 'primary-host', at = '5s', lasts = '{}s' }}]",
            hours * 3600 + 30
        );
        let scenario = Scenario::new(&Document::parse("long", &text).unwrap()).unwrap();
        let run = scenario.simulator().run(1).clone();
        let beyond = run.clients[0].longest_outage - Time::secs(hours * 3600);
        assert!((Time::ZERO..Time::secs(4)).contains(&beyond), "{beyond}");
        run.messages
    });
    assert!(longer < shorter * 3 / 2, "{shorter} and {longer}");
}

#[test]
fn a_detector_that_learns_has_learnt_before_time_is_skipped() {
    let text = "duration = '1year'\ndetector = 'phi-accrual'\nelector.election_time = 0
        faults = [{ kind = 'crash', target = 'primary', at = '100days' }]";
    let mut simulator = Scenario::new(&Document::parse("test", text).unwrap()).unwrap().simulator();
    // Steady answers make it suspect 4,523 ms after the last, which came up to 1 s before the crash.
    for seed in 0..20 {
        let outage = simulator.run(seed).outage.unwrap();
        assert!((Time::millis(3523)..Time::millis(4640)).contains(&outage), "{outage}");
    }
}

#[test]
fn quiet_time_is_skipped_unless_chance_could_matter() {
    let messages = |network: &str| {
        let text = format!("duration = '1h'\nelector = 'sentinel'\nnetwork = {{ {network} }}");
        Scenario::new(&Document::parse("test", &text).unwrap()).unwrap().simulator().run(1).messages
    };
    assert!(messages("latency = '1ms..9ms'") < 1_000);
    assert!(messages("loss = 0.001") < 1_000);
    assert!(messages("loss = 0.2") > 20_000);
    assert!(messages("latency = 'lognormal(1ms, 100ms)'") > 20_000);
}

#[test]
fn a_failover_that_stays_blocked_is_skipped_and_goes_ahead_once_it_can() {
    for elector in ["majority", "sentinel", "paxos", "raft", "bully"] {
        let text = format!(
            "duration = '100years'\nelector = '{elector}'\ndetector.down_after = '2s'\nfaults = [
                {{ kind = 'crash', target = ['watcher-2', 'watcher-3', 'node-2', 'node-3'], at = '1s', lasts = '50years' }},
                {{ kind = 'crash', target = 'primary', at = '1min' }}]"
        );
        let scenario = Scenario::new(&Document::parse("test", &text).unwrap()).unwrap();
        let outcome = scenario.simulator().run(1).clone();
        assert!(outcome.messages < 1_000_000, "{elector}");
        // Sentinel never promotes a replica that has not been in step since it restarted.
        let late = outcome.outage.map(|outage| outage - Time::YEAR * 50 + Time::secs(59));
        assert!(
            late.map_or(elector == "sentinel", |late| late < scenario.recovery_bound()),
            "{elector}: {late:?}"
        );
    }
}
