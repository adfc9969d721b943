//! The tests that every elector should pass. One line in its crate adds them all:
//!
//! ```text
//! #[cfg(test)]
//! failsim_conformance::suite!("my-elector");
//! ```

mod bugs;
mod exhaustive;

use failsim_check::{Check, DEFAULT_SCHEDULES, FaultChoice, Findings, small_cluster};
use failsim_cluster as _;
use failsim_core::{Document, Event, Family, Registration, Scenario, Time};
use failsim_detectors as _;
use failsim_reconcilers as _;
use failsim_redis_database as _;
use failsim_report::Markup;
use failsim_standbys as _;

pub use bugs::{Bug, assert_caught, caught_at, check_with};
pub use exhaustive::{Bounds, Explorable, Exploration, explore, is_safe_within};
pub use failsim_check::Property;

/// Defines a test for each check of the suite, for the elector of this name.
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
const QUICK_SCHEDULES: u64 = 500;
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
    let series = |kind| {
        format!("{{ kind = '{kind}', target = 'any-host', every = '9s', lasts = '1s..9s' }}")
    };
    let faults = ["crash", "pause", "partition"].map(series);
    let scenario = cluster(elector, &faults.each_ref().map(String::as_str), &[("duration", "90s")]);
    let mut used = scenario.simulator();
    for seed in SEEDS.take(5) {
        let untraced = used.run(seed).clone();
        let fresh = scenario.simulator().trace(seed);
        assert_eq!(untraced, fresh.0);
        assert_eq!(used.trace(seed), fresh);
    }
}

/// A quick `failsim check`: its promises and invariants hold under every fault that its assumptions allow.
pub fn keeps_its_promises_under_random_faults(elector: &str) {
    assert_holds(elector, &[]);
}

/// The same with these keys changed.
pub fn assert_holds(elector: &str, settings: &[(&str, &str)]) {
    let about = registration(elector).about;
    let is_promised = |property: &Property| {
        property.promises().iter().any(|promise| about.promises.contains(promise))
    };
    let is_allowed =
        |kind: &FaultChoice| !about.assumes.iter().any(|&assumption| kind.breaks(assumption));
    let mut document = small_cluster();
    for (key, value) in [("elector", elector)].iter().chain(settings) {
        document.set(key, value, key).unwrap_or_else(|error| panic!("{error}"));
    }
    let scenario = Scenario::new(&document).unwrap_or_else(|error| panic!("{error}"));
    let search = |schedules| {
        let mut check = Check::new(document.clone());
        check.properties = Property::ALL.into_iter().filter(is_promised).collect();
        check.properties.extend(Property::invariants(&scenario));
        check.kinds = FaultChoice::ALL.into_iter().filter(is_allowed).collect();
        check.max_drift = check.max_drift.min(scenario.drift_bound());
        check.seeds.count = schedules;
        check.search(|_| {}).and_then(Findings::shrink).unwrap_or_else(|error| panic!("{error}"))
    };
    // What must sometimes happen may be too rare for a quick search.
    let findings = Some(search(QUICK_SCHEDULES))
        .filter(|findings| findings.unreached().is_empty())
        .unwrap_or_else(|| search(DEFAULT_SCHEDULES));
    let file = findings.counterexample.as_ref().map(|example| example.document.to_toml());
    let story = findings.page("case.toml").render(Markup::Text);
    assert!(findings.holds(), "{story}\ncase.toml:\n{}", file.unwrap_or_default());
}
