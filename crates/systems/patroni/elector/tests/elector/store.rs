//! What etcd's elections and restarts do to Patroni.

use crate::{assert_all, failovers, outage, play};

const THREE: &str = "cluster.store_hosts=['host-4', 'host-5', 'host-6']";
const POWER_OFF: &str = "kind = 'power-off', target = 'host-1', at = '20s'";

#[test]
fn a_member_that_was_cut_off_restarts_the_leases_unless_there_is_pre_vote() {
    let faults = [POWER_OFF, "kind = 'partition', target = 'host-6', at = '25s', lasts = '10s'"];
    assert_all(&play(&faults, &[THREE, "elector.store_pre_vote=true"]), 22.0..33.0, 1);
    // It is back after 15 s. Then come an election, `ttl` and a second, and the race.
    assert_all(&play(&faults, &[THREE]), 48.0..60.0, 1);
}

#[test]
fn a_member_that_was_only_down_forces_no_election() {
    let faults = [POWER_OFF, "kind = 'power-off', target = 'host-6', at = '25s', lasts = '10s'"];
    assert_all(&play(&faults, &[THREE]), 22.0..33.0, 1);
}

#[test]
fn losing_any_one_of_three_members_goes_unnoticed() {
    for kind in ["crash", "power-off", "pause"] {
        for member in ["store-1", "store-2"] {
            let fault = format!("kind = '{kind}', target = '{member}', at = '20s', lasts = '40s'");
            assert_all(&play(&[&fault], &[THREE]), 0.0..0.1, 0);
        }
    }
}

/// A host that is reset closes no connection, and a watch only listens.
#[test]
fn a_watch_is_made_anew_after_a_brief_loss_of_power() {
    let faults = [
        "kind = 'power-off', target = 'host-4', at = '20s', lasts = '100ms'",
        "kind = 'power-off', target = 'host-1', at = '100s'",
    ];
    assert_all(&play(&faults, &[]), 22.0..33.0, 1);
}

#[test]
fn a_store_that_restarts_keeps_the_leader_and_one_that_wakes_may_not() {
    let count = |kind| {
        let fault = format!("kind = '{kind}', target = 'store-1', at = '20s', lasts = '60s'");
        let runs = play(&[&fault], &[]);
        assert!(runs.iter().all(|run| run.recovered && outage(run) > 30.0));
        runs.iter().map(failovers).sum::<u64>()
    };
    assert_eq!(count("crash"), 0);
    assert!(count("pause") > 10);
}
