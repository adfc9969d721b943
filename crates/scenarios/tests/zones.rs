//! Zones, against what counting majorities and adding latencies say.

use failsim as _;
use failsim_core::{Document, Event, Outcome, Scenario, ScenarioError, Time};

fn read(text: &str) -> Result<Scenario, ScenarioError> {
    Scenario::new(&Document::parse("test", text).unwrap())
}

fn run(text: &str, seed: u64) -> Outcome {
    read(text).unwrap().simulator().run(seed).clone()
}

const THREE_ZONES: &str = "zones = [
    { name = 'a', hosts = 'host-1' }, { name = 'b', hosts = 'host-2' }, { name = 'c', hosts = 'host-3' },
]";

/// Every way to put up to five watchers in three zones that have a node each.
#[test]
fn the_primarys_zone_can_be_lost_exactly_if_a_majority_stands_elsewhere() {
    for code in 1..6 * 6 * 6 {
        let counts = [code % 6, code / 6 % 6, code / 36];
        let watchers: usize = counts.iter().sum();
        if watchers > 5 {
            continue;
        }
        let hosts = (1..).zip(counts).flat_map(|(host, count)| vec![format!("host-{host}"); count]);
        let hosts: Vec<_> = hosts.collect();
        for (elector, kind) in [("sentinel", "power-off"), ("raft", "partition")] {
            let text = format!(
                "{THREE_ZONES}\nelector = '{elector}'\nduration = '15min'
                cluster = {{ watchers = {watchers}, watcher_hosts = {hosts:?} }}
                faults = [{{ kind = '{kind}', target = 'primary-zone', at = '5s' }}]"
            );
            let has_majority = (watchers - counts[0]) * 2 > watchers;
            let outcome = run(&text, 1);
            let failovers = outcome.real_failovers + outcome.false_failovers;
            assert_eq!(failovers > 0, has_majority, "{elector} with {counts:?}");
        }
    }
}

#[test]
fn a_zone_is_its_hosts_in_faults_links_and_clocks() {
    let text = |east: &str, clocks: &str| {
        format!(
            "zones = [{{ name = 'East', hosts = ['host-1', 'host-2'] }}, {{ name = 'west', hosts = 'host-3' }}]
            elector = 'raft'
            clocks = [{clocks}]
            network.links = [{{ from = {east}, to = 'west', latency = '5ms..9ms' }}]
            faults = [
                {{ kind = 'partition', sides = [{east}, ['others']], at = '5s', lasts = '9s' }},
                {{ kind = 'crash', target = {east}, at = '30s', lasts = '9s' }},
            ]"
        )
    };
    let by_zone = text("['east']", "{ host = 'east', drift = 0.1 }");
    let clocks = "{ host = 'host-1', drift = 0.1 }, { host = 'host-2', drift = 0.1 }";
    let by_hosts = text("['host-1', 'host-2']", clocks);
    for seed in 0..10 {
        assert!(run(&by_zone, seed).outage > Some(Time::secs(8)));
        assert_eq!(run(&by_zone, seed), run(&by_hosts, seed));
    }
}

#[test]
fn latency_holds_inside_a_zone_and_zone_latency_everywhere_else() {
    let rest = "elector = 'raft'\nfaults = [{ kind = 'crash', target = 'primary', at = '5s' }]
        clients = [{ name = 'inside', host = 'app' }, { name = 'outside' }]";
    let zoned = format!(
        "{rest}\nnetwork = {{ latency = '1ms..2ms', zone_latency = '20ms..40ms' }}
        zones = [{{ name = 'a', hosts = ['host-1', 'host-2'] }}, {{ name = 'b', hosts = ['host-3', 'app'] }}]"
    );
    let linked = format!(
        "{rest}\nnetwork.latency = '1ms..2ms'
        network.links = [{{ sides = [['host-1', 'host-2'], ['host-3', 'app'], ['outside']], latency = '20ms..40ms' }}]"
    );
    for seed in 0..10 {
        assert_eq!(run(&zoned, seed), run(&linked, seed));
        assert_ne!(run(&zoned, seed), run(&format!("{rest}\nnetwork.latency = '1ms..2ms'"), seed));
    }
}

#[test]
fn primary_zone_follows_a_failover() {
    let text = format!(
        "{THREE_ZONES}\nfaults = [
            {{ kind = 'power-off', target = 'primary-zone', at = '5s', lasts = '15s' }},
            {{ kind = 'power-off', target = 'primary-zone', at = '35s' }},
        ]"
    );
    let (_, journal) = read(&text).unwrap().simulator().milestones(1);
    let promotions = journal.iter().filter(|(_, event)| matches!(event, Event::Promoted { .. }));
    assert_eq!(promotions.count(), 2);
}

/// The zones differ in size, so drawing a host would give another share.
#[test]
fn any_zone_draws_each_zone_equally_often() {
    let text =
        "zones = [{ name = 'a', hosts = 'host-1' }, { name = 'b', hosts = ['host-2', 'host-3'] }]
        faults = [{ kind = 'power-off', target = 'any-zone', at = '5s' }]";
    let mut simulator = read(text).unwrap().simulator();
    let failovers: u64 =
        (0..1000).map(|seed| u64::from(simulator.run(seed).real_failovers > 0)).sum();
    assert!((450..550).contains(&failovers), "{failovers}");
}

#[test]
fn bad_zones_are_refused_with_the_reason() {
    let all = "hosts = ['host-1', 'host-2', 'host-3']";
    let zones = |entries: &str| format!("zones = [{}]", entries.replace("ALL", all));
    for (text, reason) in [
        (
            zones("{ name = 'a', ALL }, { name = 'b', hosts = 'HOST-2' }"),
            "zones.1.hosts: host-2 stands in the zone `a` too",
        ),
        (zones("{ name = 'a', hosts = 'host-9' }"), "zones.0.hosts: unknown host `host-9`"),
        (zones("{ name = 'Host-1', ALL }"), "`host-1` names a host too"),
        (zones("{ name = 'node-2', ALL }"), "`node-2` names a process too"),
        (zones("{ name = 'a', ALL }, { name = 'A', hosts = [] }"), "names another zone too"),
        (zones("{ name = 'any-zone', ALL }"), "has a meaning of its own"),
        (zones("{ name = 'a', hosts = [] }"), "name at least one host"),
        (
            zones("{ name = 'a', hosts = 'host-1' }"),
            "host-2 carries watcher-2 and stands in no zone",
        ),
        ("network.zone_latency = '1ms'".into(), "there are no zones"),
        (
            "faults = [{ kind = 'crash', target = 'any-zone', at = '1s' }]".into(),
            "there are no zones",
        ),
    ] {
        let error = read(&text).err().expect(&text);
        assert!(error.message.contains(reason), "{text}: {}", error.message);
    }
}
