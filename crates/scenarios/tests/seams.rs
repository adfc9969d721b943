//! The rules that standbys and databases give the cluster, against figures worked out by hand.

use failsim as _;
use failsim_check::{Check, Property, small_cluster};
use failsim_core::{
    About, Context, Document, FailoverStep, Outcome, Problem, Protocol, Registration, Scenario,
    Setup, Strategy, Target, Time, Watcher,
};

/// One write a millisecond, no latency, and no failover.
const BASE: &str = "
    duration = '30s'
    network.latency = 0
    detector.down_after = '1h'
    clients = [{ kind = 'pinned', host = 'host-1', writes_per_second = 1000 }]
";

fn runs(keys: &str) -> Vec<Outcome> {
    let document = Document::parse("test", &format!("{BASE}{keys}")).unwrap();
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    (0..200).map(|seed| simulator.run(seed).clone()).collect()
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct NoOptions {}

const PATIENCE: Time = Time::secs(2);
const SEMI_SYNC: &str = "standby = { kind = 'semi-sync', timeout = '2s' }
";
const REPLICAS_DIE: &str = "{ kind = 'crash', target = ['node-2', 'node-3'], at = '5s' }";

#[test]
fn semi_sync_waits_for_its_timeout_and_then_goes_on_alone() {
    for outcome in runs(&format!("{SEMI_SYNC}faults = [{REPLICAS_DIE}]")) {
        assert_eq!((outcome.unavailable, outcome.recovered), (PATIENCE, true));
    }
}

#[test]
fn recovery_is_owed_if_the_standby_would_acknowledge_after_a_wait() {
    let could_recover =
        |keys: &str| runs(&format!("{keys}faults = [{REPLICAS_DIE}]"))[0].could_recover;
    assert!(could_recover(SEMI_SYNC));
    assert!(!could_recover("standby = 'quorum'\n"));
}

#[test]
fn semi_sync_waits_again_once_a_replica_has_caught_up() {
    let twice = "{ kind = 'crash', target = ['node-2', 'node-3'], at = '5s', lasts = '5s' },
                 { kind = 'crash', target = ['node-2', 'node-3'], at = '20s' }";
    assert!(
        runs(&format!("{SEMI_SYNC}faults = [{twice}]"))
            .iter()
            .all(|run| run.unavailable == PATIENCE * 2)
    );
}

#[test]
fn semi_sync_loses_only_what_it_acknowledged_after_its_timeout() {
    let lost = |cut_for: &str| {
        let faults = format!(
            "faults = [{{ kind = 'partition', target = 'host-1', at = '5s' }},
                       {{ kind = 'crash', target = 'primary', at = '{cut_for}' }},
                       {{ kind = 'manual-failover', target = 'watcher-2', at = '15s' }}]"
        );
        Vec::from_iter(
            runs(&format!("{SEMI_SYNC}{faults}"))
                .iter()
                .map(|run| run.write_totals.unwrap().lost()),
        )
    };
    assert_eq!((lost("6500ms"), lost("10s")), (vec![0; 200], vec![3000; 200]));
}

#[test]
fn a_restart_erases_what_a_standby_kept() {
    let restart = "{ kind = 'crash', target = 'primary', at = '10s', lasts = '1s' }";
    for outcome in runs(&format!("{SEMI_SYNC}faults = [{REPLICAS_DIE}, {restart}]")) {
        assert_eq!(outcome.unavailable, PATIENCE + Time::secs(1) + PATIENCE);
    }
}

/// For how many milliseconds a primary goes on acknowledging writes once it is cut off: the least,
/// the mean and the most.
fn guard_delays(database: &str, max_lag: &str) -> [i64; 3] {
    let keys = format!(
        "cluster.database = '{database}'
         write_guard = {{ min_replicas = 1, max_lag = '{max_lag}' }}
         faults = [{{ kind = 'partition', target = 'host-1', at = '5s' }}]"
    );
    let delay = |outcome: &Outcome| (Time::secs(25) - outcome.unavailable).as_micros() / 1000;
    let delays: Vec<_> = runs(&keys).iter().map(delay).collect();
    let mean = delays.iter().sum::<i64>() / delays.len() as i64;
    [*delays.iter().min().unwrap(), mean, *delays.iter().max().unwrap()]
}

#[test]
fn the_ideal_database_guards_to_the_millisecond() {
    assert_eq!(guard_delays("ideal", "10ms"), [10; 3]);
    assert_eq!(guard_delays("ideal", "999ms"), [999; 3]);
}

#[test]
fn under_the_rules_of_redis_no_part_of_max_lag_is_dropped() {
    let [short, long] = ["10ms", "999ms"].map(|max_lag| guard_delays("redis", max_lag)[1]);
    assert!((850..=1100).contains(&(long - short)), "{short} ms and {long} ms");
}

#[test]
fn only_redis_forgets_its_history_in_a_restart_from_a_log() {
    // The one replica is needed for every write, so writes wait until it has caught up.
    let outages = |database: &str| {
        let keys = format!(
            "cluster = {{ database = '{database}', replicas = 1, load_time = 0 }}
             write_guard.min_replicas = 1
             faults = [{{ kind = 'crash', target = 'node-2', at = '5s', lasts = '1s' }}]"
        );
        runs(&keys).into_iter().map(|outcome| outcome.unavailable)
    };
    assert!(outages("ideal").all(|outage| outage == Time::secs(1)));
    // A full copy first waits 5 s, counted from the start of the present second.
    assert!(outages("redis").all(|outage| (Time::secs(5)..Time::secs(8)).contains(&outage)));
}

/// Never stands, and says that the replicas are to blame.
#[derive(Clone)]
struct BlamesReplicas;

impl Strategy for BlamesReplicas {
    const ABOUT: About = About::new("blames-replicas", "Elects nobody");
    type Options = NoOptions;

    fn new(_: NoOptions, _: &Setup) -> Result<Self, Problem> {
        Ok(BlamesReplicas)
    }
}

impl Protocol for BlamesReplicas {
    type Message = ();

    fn on_message(&mut self, _: Watcher, (): (), _: &mut Context<()>) {}

    fn on_suspicion(&mut self, _: Target, _: bool, cx: &mut Context<()>) {
        cx.block_at(FailoverStep::Promotion, "no replica is good enough");
    }
}

#[test]
fn an_elector_cannot_excuse_itself_from_recovery() {
    let given = vec![const { &Registration::protocol::<BlamesReplicas>() }];
    let findings = Check { given, ..Check::new(small_cluster()) }.search(|_| {}).unwrap();
    let breach = findings.shrink().unwrap().counterexample.unwrap().breach;
    assert_eq!(breach.property, Property::Recovery);
    assert!(breach.detail.ends_with("no replica is good enough"), "{}", breach.detail);
}

#[test]
fn semi_sync_starts_settled() {
    let unavailable = |keys: &str| runs(keys)[0].unavailable;
    assert_eq!(unavailable("standby = { kind = 'semi-sync', replicas = 3 }"), Time::ZERO);
    let at_once = REPLICAS_DIE.replace("5s", "0s");
    assert_eq!(unavailable(&format!("{SEMI_SYNC}faults = [{at_once}]")), PATIENCE);
}
