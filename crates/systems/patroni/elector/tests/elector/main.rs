//! The model against public incidents, and against closed forms of its rules.

mod clients;
mod incidents;
mod rules;
mod store;

use failsim_core::{Outcome, Time};
use failsim_elector_patroni as _;

const RUNS: u64 = 40;

/// Stock Patroni with one member of etcd on a host of its own. The client's checks add next to nothing.
const BASE: &str = "duration = '5min'
elector = 'patroni'
network.latency = '100us'
cluster = { store_hosts = ['host-4'], load_time = '300ms' }
clients = [{ kind = 'balanced', host = 'host-9', check_interval = '50ms', check_timeout = '1s', rise = 1, fall = 1 }]";

/// A second client, which stays with the first primary.
const PINNED: &str = "clients.1={ kind = 'pinned', host = 'host-1' }";

/// Plays some faults, each the inside of a TOML table, under settings of the form `KEY=VALUE`.
fn play(faults: &[&str], settings: &[&str]) -> Vec<Outcome> {
    let faults = format!("[{{ {} }}]", faults.join(" }, { "));
    let settings = settings.iter().map(|setting| setting.split_once('=').unwrap());
    let settings: Vec<_> = settings.chain([("faults", &*faults)]).collect();
    let mut simulator = failsim_conformance::scenario(BASE, &settings).simulator();
    (1..=RUNS).map(|seed| simulator.run(seed).clone()).collect()
}

fn failovers(run: &Outcome) -> u64 {
    run.real_failovers + run.false_failovers
}

fn outage(run: &Outcome) -> f64 {
    run.clients[0].longest_outage.in_units_of(Time::secs(1))
}

fn lost(run: &Outcome) -> u64 {
    run.clients.iter().map(|client| client.lost_writes.unwrap()).sum()
}

/// Asserts that every run recovers after an outage of so many seconds, with so many failovers.
#[track_caller]
fn assert_all(runs: &[Outcome], seconds: std::ops::Range<f64>, count: u64) {
    for run in runs {
        assert!(
            run.recovered && seconds.contains(&outage(run)) && failovers(run) == count,
            "{run:?}"
        );
    }
}

/// Asserts that no run recovers, and that this rule is blamed.
#[track_caller]
fn assert_blocked(runs: &[Outcome], rule: &str) {
    for run in runs {
        assert!(!run.recovered && run.obstacle.is_some_and(|it| it.contains(rule)), "{run:?}");
    }
}
