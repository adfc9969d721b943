use failsim_conformance::scenario;
use failsim_core::{Outcome, Time};

failsim_conformance::suite!("lease");

/// The primary's host is cut off at 5 s with a client, and a failover follows within half a second.
const CUT_OFF: &str = "
    duration = '30s'
    network.latency = '1ms'
    detector = { down_after = '300ms' }
    elector = { kind = 'lease', lease = '4s', max_drift = 0.1 }
    clients = [{ kind = 'following' }, { kind = 'pinned', host = 'host-1' }]
    faults = [{ kind = 'partition', target = 'host-1', at = '5s', lasts = '15s' }]
";

fn runs(settings: &[(&str, &str)]) -> Vec<Outcome> {
    let mut simulator = scenario(CUT_OFF, settings).simulator();
    (0..100).map(|seed| simulator.run(seed).clone()).collect()
}

/// The old primary's clock is slow by this much, and those of the other hosts as much too fast.
fn with_drift(drift: f64) -> Vec<Outcome> {
    let clocks = format!(
        "[{{ host = 'host-1', drift = -{drift} }}, {{ host = 'host-2', drift = {drift} }}, {{ host = 'host-3', drift = {drift} }}]"
    );
    runs(&[("clocks", &clocks)])
}

#[test]
fn the_new_primary_waits_out_the_old_lease() {
    // The last grant came up to 1 s before the cut, and is followed by a wait of 4 s * 1.1 / 0.9.
    for outcome in runs(&[]) {
        assert_eq!((outcome.false_failovers, outcome.two_primaries), (1, Time::ZERO));
        assert!(
            (Time::millis(3880)..Time::millis(4920)).contains(&outcome.outage.unwrap()),
            "{outcome:?}"
        );
    }
}

#[test]
fn it_is_safe_up_to_the_stated_drift_and_not_beyond() {
    assert!(with_drift(0.1).iter().all(|outcome| outcome.two_primaries == Time::ZERO));
    // At 20%, the lease really lasts 5 s and the wait 4.07 s, both from the same last grant.
    for outcome in with_drift(0.2) {
        assert!(
            (Time::millis(900)..Time::millis(930)).contains(&outcome.two_primaries),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_primary_that_wakes_from_a_pause_acknowledges_nothing() {
    let pause = [("faults.0.kind", "pause"), ("faults.0.target", "primary")];
    for outcome in runs(&pause) {
        assert_eq!((outcome.two_primaries, outcome.write_totals.unwrap().split), (Time::ZERO, 0));
    }
}

#[test]
fn without_a_majority_of_watchers_a_healthy_primary_stops() {
    let death = "[{ kind = 'crash', target = ['watcher-2', 'watcher-3'], at = '5s' }]";
    for outcome in runs(&[("faults", death)]) {
        assert!(
            (Time::secs(21)..=Time::millis(22_010)).contains(&outcome.unavailable),
            "{outcome:?}"
        );
        assert!(outcome.obstacle.unwrap().starts_with("the lease"));
    }
}

#[test]
fn no_lease_runs_out_in_skipped_time() {
    let late = [("duration", "1year"), ("faults.0.at", "300days")];
    assert!(
        runs(&late)
            .iter()
            .all(|outcome| outcome.false_failovers == 1 && outcome.unavailable < Time::secs(2))
    );
}

#[test]
fn no_skip_hides_a_lease_that_cannot_be_kept() {
    // Every grant has ended before it arrives, so only the first lease counts.
    let late = [("faults", "[]"), ("network.latency", "100ms"), ("elector.lease", "150ms")];
    assert!(runs(&late).iter().all(|outcome| outcome.unavailable == Time::millis(29_850)));
    // Two watchers renew every 10 s, for 4 s.
    let slow = "[{ host = 'host-2', drift = -0.9 }, { host = 'host-3', drift = -0.9 }]";
    let outcomes = runs(&[("faults", "[]"), ("clocks", slow)]);
    assert!(outcomes.iter().all(|outcome| outcome.unavailable > Time::secs(2)));
}

#[test]
fn a_disk_that_is_slower_than_the_timeouts_only_delays_the_election() {
    let outcomes = runs(&[("disk.sync_time", "3s"), ("faults.0.lasts", "1h"), ("duration", "90s")]);
    assert!(outcomes.iter().all(|outcome| outcome.false_failovers == 1));
}

#[test]
fn an_expired_right_does_not_cancel_an_operators_order() {
    let faults = "[{ kind = 'crash', target = ['node-2', 'node-3'], at = '4s', lasts = '10s' },
        { kind = 'pause', target = 'node-1', at = '5s', lasts = '1s' },
        { kind = 'manual-failover', target = 'watcher-2', at = '20s' }]";
    assert!(runs(&[("faults", faults)]).iter().all(|outcome| outcome.false_failovers == 1));
}

#[test]
fn watchers_that_suspect_one_after_another_seldom_split_their_votes() {
    let crash = "[{ kind = 'crash', target = 'primary', at = '5s' }]";
    let settings =
        [("faults", crash), ("detector.down_after", "5s"), ("elector.promotion_timeout", "15s")];
    let is_prompt = |outcome: &&Outcome| outcome.outage.is_some_and(|time| time < Time::secs(10));
    assert!(runs(&settings).iter().filter(is_prompt).count() >= 95);
}
