//! Stop hooks, grace periods, passing disks and roles at a start, against figures that can be worked
//! out by hand.

use std::ops::Range;

use failsim as _;
use failsim_core::{Document, Event, Journal, Life, Node, Outcome, Process, Scenario, Time};

/// Sentinel with one write a millisecond, and so little data that loads and copies take no time.
const BASE: &str = "
    duration = '120s'
    network.latency = '100us'
    detector.down_after = '5s'
    elector = { kind = 'sentinel', failover_timeout = '60s' }
    clients = [{ kind = 'reconnecting', writes_per_second = 1000 }]
";
const CRASH: &str = "{ kind = 'crash', target = 'node-1', at = '5s', lasts = '2s' }";
const REPLACE: &str = "{ kind = 'shutdown', target = 'primary-host', at = '5s', lasts = '2s' }";
const DRAIN: &str = "{ kind = 'shutdown', target = 'primary-host', at = '5s' }";
const ROLL: &str = "{ kind = 'rolling-restart', at = '5s', lasts = '2s' }";
const PAUSING_HOOK: &str = "supervisor.stop_hook = { pause_writes = '22s', timeout = '20s' }";

struct Run(Outcome, Journal);

fn scenario(faults: &str, keys: &[&str]) -> Result<Scenario, String> {
    let text = format!("{BASE}\nfaults = [{faults}]\n{}", keys.join("\n"));
    Scenario::new(&Document::parse("test", &text).unwrap()).map_err(|error| error.to_string())
}

fn runs(faults: &str, keys: &[&str]) -> Vec<Run> {
    let mut simulator = scenario(faults, keys).unwrap().simulator();
    let run = |seed| {
        let unwatched = simulator.run(seed).clone();
        let (outcome, journal) = simulator.trace(seed);
        assert_eq!(outcome.write_totals, unwatched.write_totals);
        Run(outcome, journal)
    };
    (0..20).map(run).collect()
}

impl Run {
    fn failovers(&self) -> u64 {
        self.0.real_failovers + self.0.false_failovers
    }

    fn lost(&self) -> u64 {
        self.0.write_totals.unwrap().lost()
    }

    /// When `node-1` first ends, in seconds.
    fn exit(&self) -> f64 {
        let first = Process::Node(Node::default());
        let is_exit = |event: &Event| matches!(*event, Event::Became { process, life: Life::Crashed } if process == first);
        self.1.iter().find(|(_, event)| is_exit(event)).unwrap().0.in_units_of(Time::secs(1))
    }

    fn outage(&self) -> f64 {
        self.0.outage.unwrap_or(Time::ZERO).in_units_of(Time::secs(1))
    }
}

#[track_caller]
fn expect(seconds: f64, range: Range<f64>) {
    assert!(range.contains(&seconds), "{seconds} is not in {range:?}");
}

#[test]
fn a_hook_that_holds_writes_saves_the_wait_for_suspicion_and_loses_nothing() {
    for run in runs(DRAIN, &[]) {
        assert!(run.outage() > 5.0);
    }
    for run in runs(DRAIN, &[PAUSING_HOOK]) {
        assert_eq!((run.failovers(), run.lost()), (1, 0));
        expect(run.outage(), 1.0..3.5);
    }
}

#[test]
fn a_hook_that_awaits_the_demotion_loses_what_is_written_until_then() {
    for run in runs(DRAIN, &["supervisor.stop_hook.until = 'demotion'"]) {
        // A Sentinel leaves a second primary alone for four hellos of 2 s.
        expect(run.exit() - 5.0, 8.0..23.0);
        expect(run.lost() as f64 / 1000.0, 8.0..run.exit() - 5.0);
    }
}

#[test]
fn a_hook_that_waits_in_vain_ends_at_its_timeout_or_with_the_grace_period() {
    let no_heir = "cluster.priorities = [100, 0, 0]";
    for run in runs(DRAIN, &[PAUSING_HOOK, no_heir]) {
        expect(run.exit(), 25.0..26.2);
    }
    let slow_save = "cluster.save_time = '1min'";
    for run in runs(DRAIN, &[PAUSING_HOOK, no_heir, slow_save, "supervisor.grace_period = '8s'"]) {
        assert_eq!(run.exit(), 5.0 + 8.0 + 2.0);
    }
}

#[test]
fn only_the_primary_runs_the_hook() {
    for run in runs(ROLL, &[PAUSING_HOOK, "supervisor.follows = 'primary'"]) {
        let hooks = run.1.iter().filter(|(_, event)| matches!(event, Event::Supervised { .. }));
        assert_eq!((hooks.count(), run.failovers()), (1, 1));
        assert!(run.0.idle_faults.is_empty());
    }
}

#[test]
fn a_save_that_outlasts_the_grace_period_is_lost() {
    let keys = |grace| {
        [
            "cluster = { persistence = 'snapshot', snapshot_interval = '1year', save_time = '2s' }",
            grace,
        ]
    };
    let quick = REPLACE.replace("'2s'", "'100ms'");
    for run in runs(&quick, &keys("supervisor.grace_period = '1500ms'")) {
        assert_eq!(run.exit(), 6.5);
        assert!((5000..5101).contains(&run.lost()), "{}", run.lost());
    }
    for run in runs(&quick, &keys("supervisor.grace_period = '4s'")) {
        assert_eq!(run.lost(), 0);
    }
}

#[test]
fn a_disk_lasts_as_long_as_its_storage() {
    for (storage, fault, is_wiped) in [
        ("lasting", REPLACE, false),
        ("until-shutdown", CRASH, false),
        ("until-shutdown", REPLACE, true),
        ("until-exit", CRASH, true),
    ] {
        for run in runs(fault, &[&format!("supervisor.storage = '{storage}'")]) {
            assert_eq!(run.lost() >= 5000, is_wiped, "{storage}: {}", run.lost());
        }
    }
}

#[test]
fn a_hook_makes_a_passing_disk_harmless() {
    let keys =
        [PAUSING_HOOK, "supervisor.storage = 'until-shutdown'", "supervisor.follows = 'primary'"];
    for run in runs(REPLACE, &keys) {
        assert_eq!((run.failovers(), run.lost()), (1, 0));
    }
}

#[test]
fn a_crash_is_for_good_if_nothing_restarts_the_process() {
    let permanent = runs("{ kind = 'crash', target = 'node-1', at = '5s' }", &[]);
    for (run, same) in runs(CRASH, &["supervisor.restarts = false"]).iter().zip(permanent) {
        assert_eq!((run.failovers(), run.outage()), (1, same.outage()));
    }
}

#[test]
fn the_supervisor_gives_a_role_where_the_fault_gives_none() {
    let own = |node| CRASH.replace('}', &format!(", follows = '{node}' }}"));
    let key = "supervisor.follows = 'node-2'";
    for (run, same) in runs(CRASH, &[key]).iter().zip(runs(&own("node-2"), &[])) {
        assert_eq!((run.failovers(), run.outage()), (same.failovers(), same.outage()));
        assert!(run.outage() > 20.0);
    }
    assert!(runs(&own("node-1"), &[key]).iter().all(|run| run.outage() < 3.0));
    let error = scenario(CRASH, &["supervisor.follows = 'node-9'"]).err().unwrap();
    assert!(error.contains("supervisor.follows"), "{error}");
}
