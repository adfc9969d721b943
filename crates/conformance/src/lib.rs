//! The tests that every elector should pass. One line in its crate adds them all:
//!
//! ```text
//! #[cfg(test)]
//! failsim_conformance::suite!("my-elector");
//! ```

use std::collections::BTreeMap;

use failsim_core::{
    Assumption, Document, Event, Family, Journal, Promise, Registration, Scenario, Time,
};
use failsim_detectors as _;
use failsim_standbys as _;

/// Defines a test for each function of this crate, for the elector of this name.
#[macro_export]
macro_rules! suite {
    ($elector:literal) => {
        $crate::suite!($elector:
            describes_itself
            leaves_a_healthy_primary_alone
            replaces_a_crashed_primary
            outlives_any_one_watcher
            supersedes_a_winner_that_dies
            replays_a_seed_exactly
            keeps_its_promises_under_random_faults
        );
    };
    ($elector:literal: $($test:ident)*) => {
        mod conformance {$(
            #[test]
            fn $test() {
                $crate::$test($elector);
            }
        )*}
    };
}

const SEEDS: std::ops::Range<u64> = 0..40;
const CRASH: &str = "{ kind = 'crash', target = 'primary', at = '5s' }";

/// The scenario in `text`, with these keys changed.
///
/// # Panics
/// If it is not valid.
pub fn scenario(text: &str, settings: &[(&str, &str)]) -> Scenario {
    let checked = Document::parse("test", text).and_then(|mut document| {
        settings.iter().try_for_each(|(key, value)| document.set(key, value, key))?;
        Scenario::new(&document)
    });
    checked.unwrap_or_else(|error| panic!("{error}"))
}

/// Long enough for an elector that retries only after minutes.
fn cluster(elector: &str, faults: &[&str], settings: &[(&str, &str)]) -> Scenario {
    let text = format!(
        "duration = '15min'\nelector = '{elector}'\nfaults = [{}]\n\
         detector.down_after = '3s'\nnetwork.latency = '100us..2ms'",
        faults.join(", ")
    );
    scenario(&text, settings)
}

fn registration(elector: &str) -> &'static Registration {
    Family::Elector.find(elector).unwrap_or_else(|problem| panic!("{problem}"))
}

/// It is registered once, with a summary and a description of each option.
pub fn describes_itself(elector: &str) {
    assert!(!registration(elector).about.summary.is_empty());
    for option in registration(elector).options() {
        assert!(!option.doc.is_empty(), "the option `{}` needs a doc comment", option.name);
    }
}

/// With no faults there is no failover.
pub fn leaves_a_healthy_primary_alone(elector: &str) {
    let mut simulator = cluster(elector, &[], &[("duration", "60s")]).simulator();
    for seed in SEEDS {
        let outcome = simulator.run(seed);
        assert_eq!((outcome.false_failovers, outcome.unavailable), (0, Time::ZERO), "seed {seed}");
    }
}

fn assert_recovers(scenario: &Scenario, seeds: impl Iterator<Item = u64>, case: &str) {
    let mut simulator = scenario.simulator();
    for seed in seeds {
        let outcome = simulator.run(seed);
        assert!(
            outcome.recovered && outcome.real_failovers > 0,
            "{case}, seed {seed}: {outcome:?}"
        );
    }
}

/// It fails over with one, three or five watchers, and with either standby.
pub fn replaces_a_crashed_primary(elector: &str) {
    for (watchers, standby) in [("1", "hot"), ("3", "hot"), ("3", "cold"), ("5", "hot")] {
        let settings = [("cluster.watchers", watchers), ("standby", standby)];
        let case = format!("{watchers} watchers, {standby}");
        assert_recovers(&cluster(elector, &[CRASH], &settings), SEEDS.take(5), &case);
    }
}

/// Any one of three watchers may be dead.
pub fn outlives_any_one_watcher(elector: &str) {
    for watcher in ["watcher-1", "watcher-2", "watcher-3"] {
        let death = format!("{{ kind = 'crash', target = '{watcher}', at = '1s' }}");
        assert_recovers(&cluster(elector, &[&death, CRASH], &[]), SEEDS.take(5), watcher);
    }
}

/// A winner that dies before it can promote does not block the failover for good.
pub fn supersedes_a_winner_that_dies(elector: &str) {
    let mut simulator = cluster(elector, &[CRASH], &[]).simulator();
    for seed in SEEDS.take(5) {
        let first_win = simulator.trace(seed).1.into_iter().find_map(|(at, event)| match event {
            Event::Won { watcher, .. } => Some((at + Time::micros(1), watcher)),
            _ => None,
        });
        let (at, winner) = first_win.expect("someone wins");
        let death = format!("{{ kind = 'crash', target = '{winner}', at = '{at}' }}");
        assert_recovers(&cluster(elector, &[CRASH, &death], &[]), seed..=seed, &death);
    }
}

/// A run depends on its seed alone: not on the runs before it, nor on being traced.
pub fn replays_a_seed_exactly(elector: &str) {
    let scenario = stormy(elector);
    let mut used = scenario.simulator();
    for seed in SEEDS.take(5) {
        let untraced = used.run(seed).clone();
        let fresh = scenario.simulator().trace(seed);
        assert_eq!(untraced, fresh.0);
        assert_eq!(used.trace(seed), fresh);
    }
}

/// Random faults of every kind that the elector's assumptions allow, and then calm.
fn stormy(elector: &str) -> Scenario {
    let series =
        |kind, rest| format!("{{ kind = '{kind}', every = '15s', until = '90s', {rest} }}");
    let mut faults = vec![series("crash", "target = 'primary', lasts = '2s..15s'")];
    let assumes = registration(elector).about.assumes;
    if assumes.is_empty() {
        faults.push(series("crash", "target = 'any-watcher', lasts = '1ms..5s'"));
        faults.push(series("partition", "target = 'any-host', lasts = '1s..8s'"));
    }
    if !assumes.contains(&Assumption::ReliableLinks) {
        faults.push(series("lossy", "target = 'any-host', loss = 0.5, lasts = '10s'"));
    }
    if !assumes.contains(&Assumption::BoundedDelay) {
        faults.push(series("pause", "target = 'any-watcher', lasts = '1ms..5s'"));
        faults.push(series("slow", "target = 'any-host', latency = '1ms..1s', lasts = '10s'"));
    }
    cluster(elector, &faults.iter().map(String::as_str).collect::<Vec<_>>(), &[])
}

/// Its promises hold and the books balance, in runs that do fail over.
pub fn keeps_its_promises_under_random_faults(elector: &str) {
    let promises = registration(elector).about.promises;
    let (mut simulator, mut failovers) = (stormy(elector).simulator(), 0);
    for seed in SEEDS {
        let (outcome, journal) = simulator.trace(seed);
        failovers += outcome.real_failovers;
        if promises.contains(&Promise::Agreement) {
            assert_one_winner_per_epoch(&journal, seed);
        }
        assert!(outcome.recovered || !promises.contains(&Promise::Recovery), "seed {seed}");
        if let Some(fate) = outcome.fate {
            assert_eq!(fate.kept + fate.lost(), outcome.acknowledged_writes, "seed {seed}");
        }
    }
    assert!(failovers > 0, "no run failed over, so nothing was tested");
}

fn assert_one_winner_per_epoch(journal: &Journal, seed: u64) {
    let mut winners = BTreeMap::new();
    for (_, event) in journal {
        if let Event::Won { watcher, epoch } = event {
            let first = *winners.entry(epoch).or_insert(watcher);
            assert_eq!(first, watcher, "seed {seed}: epoch {epoch} has two winners");
        }
    }
}
