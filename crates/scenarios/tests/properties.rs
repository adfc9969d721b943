//! What must hold for every scenario and every strategy.

use failsim as _;
use failsim_core::{Document, Event, Family, Scenario};
use failsim_scenarios::GENERAL;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn names(family: Family) -> Vec<&'static str> {
    family.strategies().iter().map(|strategy| strategy.about.name).collect()
}

#[test]
fn every_builtin_is_valid_and_described() {
    for builtin in failsim_scenarios::all() {
        assert!(!Scenario::new(&builtin.document()).unwrap().description.is_empty());
    }
}

#[test]
fn every_elector_and_standby_meets_the_very_same_faults() {
    for builtin in &GENERAL[1..] {
        let mut schedules = Vec::new();
        for (elector, standby) in
            names(Family::Elector).iter().zip(names(Family::Standby).iter().cycle())
        {
            let mut document = builtin.document();
            document.set("elector", elector, "").unwrap();
            document.set("standby", standby, "").unwrap();
            let mut journal = Scenario::new(&document).unwrap().simulator().trace(5).1;
            journal
                .retain(|(_, e)| matches!(e, Event::FaultBegan { .. } | Event::FaultEnded { .. }));
            schedules.push(journal);
        }
        assert!(!schedules[0].is_empty() && schedules.iter().all(|other| *other == schedules[0]));
    }
}

fn fault() -> impl Strategy<Value = String> {
    let kind = select(vec![
        "kind = 'crash'",
        "kind = 'power-off'",
        "kind = 'shutdown'",
        "kind = 'pause'",
        "kind = 'partition'",
        "kind = 'slow', latency = '0..2s'",
        "kind = 'lossy', loss = 0.6",
    ]);
    let target = select(vec!["primary", "primary-host", "any-node", "any-watcher", "any-host"]);
    let when = select(vec![
        "at = 0",
        "at = '0..40s'",
        "at = '9s', lasts = '1us..30s'",
        "every = '6s', lasts = '1ms..9s'",
    ]);
    prop_oneof![
        8 => (kind, target, when).prop_map(|(kind, target, when)| format!("{{ {kind}, target = '{target}', {when} }}")),
        1 => Just("{ kind = 'cut', from = 'any-host', to = 'any-host', every = '5s', lasts = '8s' }".into()),
        2 => select(vec!["", ", pause_writes = '4s'", ", coordinated = true"])
            .prop_map(|how| format!("{{ kind = 'manual-failover', every = '15s'{how} }}")),
        2 => select(vec!["", ", follows = 'primary'", ", follows = 'node-1'", ", new_address = true"])
            .prop_map(|how| format!("{{ kind = 'rolling-restart', at = '0..9s', lasts = '1ms..4s'{how} }}")),
        1 => Just("{ kind = 'reset', every = '15s' }".into()),
        1 => Just("{ kind = 'join', target = 'host-2', at = '0..30s' }".into()),
    ]
}

prop_compose! {
    fn library()(
        timeout in select(vec!["none", "2s", "30ms"]),
        lookup in select(vec!["lookup = 'none', listens = 'all'", "listens = 'one'", "lookup = 'health'"]),
        linger in select(vec!["none", "0s", "2s"]),
        in_flight in select(vec!["1", "7", "unlimited"]),
        resend in select(vec!["nothing", "unsent", "all"]),
        backoff in select(vec!["0s", "300ms"]),
    ) -> String {
        format!(
            "{{ kind = 'library', timeout = '{timeout}', {lookup}, linger = '{linger}', \
             in_flight = '{in_flight}', resend = '{resend}', backoff.first = '{backoff}' }}"
        )
    }
}

prop_compose! {
    fn scenario_text()(
        strategies in Family::ALL.map(|family| select(names(family))),
        (replicas, watchers) in (1..5, 1..6),
        persistence in select(vec!["none", "snapshot", "log"]),
        latency in select(vec!["0", "1ms", "0..80ms", "lognormal(1ms, 300ms)"]),
        (loss, guard) in (select(vec![0.0, 0.05]), 0..2),
        rate in select(vec![0.3, 100.0, 1e7]),
        size in select(vec!["1MB", "400MB"]),
        library in library(),
        behind in select(vec![9, 90]),
        faults in prop::collection::vec(fault(), 0..6),
    ) -> String {
        let [detector, elector, standby, reconciler] = strategies;
        let supervises = Family::Elector.find(elector).unwrap().about.supervises;
        let watchers = if supervises { i32::max(watchers, replicas + 1) } else { watchers };
        format!(
            "duration = '50s'\ndetector = '{detector}'\nelector = '{elector}'\nstandby = '{standby}'
             reconciler = '{reconciler}'
             workload = {{ keys = 30, deletes = 0.3 }}
             clocks = [{{ host = 'host-2', behind = '{behind}s' }}]
             cluster = {{ replicas = {replicas}, watchers = {watchers}, persistence = '{persistence}', snapshot_interval = '7s', data_size = '{size}' }}
             network = {{ latency = '{latency}', loss = {loss}, duplication = {loss} }}
             write_guard = {{ min_replicas = {guard}, max_lag = '2s' }}
             clients = [{{ writes_per_second = {rate} }}, {{ kind = 'pinned', host = 'host-1' }}, {{ kind = 'reconnecting' }}, {library},
                 {{ kind = 'balanced', check_interval = '700ms' }}, {{ kind = 'host-list' }}]
             faults = [{}]",
            faults.join(", ")
        )
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Kept writes are counted from the survivor's history, and lost ones from the clients' side.
    #[test]
    fn the_books_balance(text in scenario_text(), seed: u64) {
        let scenario = Scenario::new(&Document::parse("random", &text).unwrap()).unwrap();
        let mut simulator = scenario.simulator();
        simulator.run(!seed);
        let outcome = simulator.run(seed).clone();
        prop_assert_eq!(&outcome, &scenario.simulator().trace(seed).0);
        prop_assert!(outcome.unavailable <= scenario.duration);
        prop_assert_eq!(outcome.recovered, outcome.obstacle.is_none());
        if let Some(totals) = outcome.write_totals {
            prop_assert_eq!(totals.kept + totals.lost(), outcome.acknowledged_writes);
            let by_client = outcome.clients.iter().filter_map(|client| client.lost_writes);
            prop_assert_eq!(by_client.sum::<u64>(), totals.lost());
        }
    }

    #[test]
    fn no_loss_is_blamed_on_what_did_not_happen(text in scenario_text(), seed: u64) {
        let scenario = Scenario::new(&Document::parse("random", &text).unwrap()).unwrap();
        let (outcome, journal) = scenario.simulator().milestones(seed);
        let totals = outcome.write_totals.unwrap_or_default();
        let has_promoted = journal.iter().any(|(_, event)| matches!(event, Event::Promoted { .. }));
        prop_assert!(has_promoted || totals.unreplicated + totals.split == 0);
        let stops = ["crash", "power-off", "shutdown", "rolling-restart"];
        prop_assert!(stops.iter().any(|kind| text.contains(kind)) || totals.wiped == 0);
        prop_assert!(text.contains("lww-wall") || totals.reconciled.undone == 0);
    }
}
