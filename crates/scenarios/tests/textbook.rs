//! The textbook against the lesson's own program.

use std::collections::BTreeMap;

use failsim as _;
use failsim_core::{Outcome, Scenario, Time};
use failsim_scenarios::TEXTBOOK;

fn scenario<'a>(settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Scenario {
    let mut document = TEXTBOOK.document();
    settings.into_iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    Scenario::new(&document).unwrap()
}

fn columns(outcome: &Outcome) -> [(&'static str, Option<u64>); 9] {
    let (totals, rounds) =
        (outcome.write_totals.unwrap(), |time: Time| time.as_micros() as u64 / 1_000_000);
    [
        ("real_failovers", Some(outcome.real_failovers)),
        ("false_failovers", Some(outcome.false_failovers)),
        ("outage", outcome.outage.map(rounds)),
        ("unavailable", Some(rounds(outcome.unavailable))),
        ("lost_writes", Some(totals.lost())),
        ("unreplicated_writes", Some(totals.unreplicated)),
        ("split_writes", Some(totals.split)),
        ("crash_lost_writes", Some(totals.crash_lost)),
        ("memory_bytes", Some(outcome.memory_bytes)),
    ]
}

/// The fixture holds random settings with the results that the lesson's program gave for them.
#[test]
fn gives_the_lessons_results() {
    let mut cases = csv::Reader::from_reader(&include_bytes!("fixtures/textbook.csv")[..]);
    let cases: Vec<BTreeMap<String, String>> = cases.deserialize().map(Result::unwrap).collect();
    assert_eq!(cases.len(), 300);
    for case in cases {
        let is_setting = |key: &str| key.contains('.') || key == "duration" || key == "standby";
        let settings = case.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let mut simulator = scenario(settings.filter(|(key, _)| is_setting(key))).simulator();
        let seed = case["seed"].parse().unwrap();
        // A watched run leaves no blind spell out, and must come to the same.
        assert_eq!(&simulator.milestones(seed).0, simulator.run(seed), "{case:?}");
        for (column, value) in columns(simulator.run(seed)) {
            assert_eq!(value, case[column].parse().ok(), "{column} of {case:?}");
        }
    }
}

#[test]
fn means_over_many_seeds_are_the_lessons() {
    for (watchers, expected) in [("1", 11.4), ("2", 5.2), ("3", 6.5), ("5", 5.0), ("7", 4.6)] {
        let mut simulator = scenario([("cluster.watchers", watchers)]).simulator();
        let total: u64 = (1..=20_000).map(|seed| simulator.run(seed).false_failovers).sum();
        assert!((total as f64 / 20_000.0 - expected).abs() < 0.06, "{watchers} watchers: {total}");
    }
}

#[test]
fn a_failover_that_has_begun_completes_under_every_elector() {
    for elector in ["majority", "bully", "paxos"] {
        let mut simulator = scenario([("elector", elector)]).simulator();
        assert!((0..2_000).all(|seed| simulator.run(seed).recovered), "{elector}");
    }
}

/// The lesson's program never fails over in the first case, and crashes in the second.
#[test]
fn outage_is_misses_plus_election_beyond_the_lessons_limits() {
    let calm = [("textbook.pause_probability", "0"), ("textbook.blind_probability", "0")];
    for (setting, rounds) in [(("elector.election_time", "0"), 3), (("cluster.watchers", "51"), 5)]
    {
        let mut simulator = scenario(calm.into_iter().chain([setting])).simulator();
        assert_eq!(simulator.run(1).outage, Some(Time::secs(rounds)));
    }
}

/// The lesson's run has 1,080 split writes, at 40 a round.
#[test]
fn counts_the_rounds_in_which_a_deposed_primary_wrote() {
    let scenario = scenario([]);
    assert_eq!(scenario.simulator().run(scenario.seed).two_primaries, Time::secs(27));
}

/// A deposed primary goes on for three rounds, and has no replica to confirm its writes.
#[test]
fn a_deposed_primary_writes_only_once_it_has_stopped_waiting_for_a_replica() {
    let split_rounds = |timeout| {
        let scenario = scenario([("standby", "semi-sync"), ("standby.timeout", timeout)]);
        scenario.simulator().run(scenario.seed).two_primaries
    };
    assert_eq!(split_rounds("0"), Time::secs(27));
    assert_eq!(split_rounds("2"), Time::secs(9));
    assert_eq!(split_rounds("10"), Time::ZERO);
}
