//! What a drill changes in a scenario.

use failsim_core::{Document, Time};
use failsim_drill::{AssumedValues, Drill, Error};
use {failsim_reconcilers as _, failsim_redis_database as _, failsim_redis_rig as _};

const KILL: &str = "
duration = '1h'
elector = 'sentinel'
detector.down_after = '5s'
faults = [{ kind = 'crash', target = 'primary', at = '3s' }]
";

fn drill(settings: &[(&str, &str)], assumed: AssumedValues) -> Result<Drill, Error> {
    let mut document = Document::parse("a test", KILL).unwrap();
    settings.iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    Drill::new(document, assumed)
}

#[test]
fn only_what_was_assumed_is_cut_down_and_each_change_is_told() {
    let big = [("cluster.data_size", "2GB")];
    let refusal = drill(&big, AssumedValues::default()).err().unwrap().to_string();
    assert!(refusal.contains("- duration") && refusal.contains("- cluster.data_size"));
    let fitted = drill(&big, AssumedValues { data_size: true, duration: true }).unwrap();
    assert!((Time::secs(24)..=Time::secs(30)).contains(&fitted.scenario().duration));
    let keys: Vec<_> =
        fitted.changes().iter().filter_map(|change| change.split(' ').next()).collect();
    assert_eq!(keys, ["cluster.data_size", "network.latency", "duration"]);
}

#[test]
fn stated_links_are_played_and_an_assumed_latency_is_not() {
    let latency = |settings: &[(&str, &str)]| {
        let settings = [&[("duration", "20s")], settings].concat();
        let fitted = drill(&settings, AssumedValues::default()).unwrap();
        (fitted.scenario().network_settings.latency.high().to_string(), fitted.changes().len())
    };
    assert_eq!(latency(&[("network.latency", "5ms..9ms")]), ("9ms".into(), 0));
    assert_eq!(latency(&[("network.latency", "300us")]), ("50us".into(), 1));
    assert_eq!(latency(&[("network.loss", "0.01")]), ("50us".into(), 1));
    assert_eq!(latency(&[("network", "{ latency = '300us', loss = 0.01 }")]), ("300us".into(), 0));
}

#[test]
fn a_shortened_trial_still_waits_for_a_late_recovery() {
    let stall = "{ kind = 'pause', target = ['watcher-2', 'watcher-3'], at = '1s', lasts = '3s' }";
    let fitted =
        drill(&[("faults.1", stall)], AssumedValues { duration: true, ..AssumedValues::default() });
    let tilt_ends = Time::secs(34);
    assert!(fitted.unwrap().scenario().duration > tilt_ends + Time::secs(15));
}

#[test]
fn a_trial_that_ends_before_its_fault_is_refused() {
    let refusal = drill(&[("duration", "2s")], AssumedValues::default()).err().unwrap().to_string();
    assert!(refusal.starts_with("faults.0 would have no effect"), "{refusal}");
}
