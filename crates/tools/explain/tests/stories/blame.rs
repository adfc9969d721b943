//! A rule is blamed only while it holds, and only if a failover waits for it.

use failsim_core::Time;
use failsim_explain::{Detail, Story};

use crate::story;

const SENTINEL: [(&str, &str); 3] =
    [("elector", "sentinel"), ("detector.down_after", "5s"), ("elector.failover_timeout", "20s")];
const CRASH: &str = "{ kind = 'crash', target = 'node-1', at = '10s' }";

fn with(faults: &[&str], settings: &[(&str, &str)]) -> Story {
    let faults = format!("[{}]", faults.join(", "));
    let settings = [settings, &[("faults", &faults), ("duration", "200s")]].concat();
    story("crash", &settings, Detail::Milestones)
}

/// The rule of the longest outage, and the whole seconds for which it held.
fn blamed(story: &Story) -> Option<(&'static str, i64)> {
    let outage = story.outages().iter().max_by_key(|outage| outage.length()).unwrap();
    Some((outage.rule?, outage.held_for.in_units_of(Time::secs(1)) as i64))
}

#[test]
fn a_majority_that_is_lost_after_the_promotion_holds_nothing_up() {
    let lost = "{ kind = 'crash', target = ['watcher-2', 'watcher-3'], at = '17s' }";
    for elector in ["majority", "paxos", "raft"] {
        let story = with(&[CRASH, lost], &[("elector", elector), ("standby", "cold")]);
        assert_eq!(blamed(&story), None, "{elector}");
    }
}

#[test]
fn a_rule_is_blamed_for_as_long_as_it_held() {
    let away = "{ kind = 'crash', target = ['watcher-2', 'watcher-3'], at = '1s', lasts = '29s' }";
    for elector in ["majority", "paxos", "raft"] {
        let settings = [("elector", elector), ("standby", "cold"), ("detector.down_after", "1s")];
        let (rule, seconds) = blamed(&with(&[CRASH, away], &settings)).unwrap();
        assert!(rule.contains("majority") && (17..=21).contains(&seconds), "{elector}: {seconds}");
    }
}

#[test]
fn no_rule_is_blamed_while_the_cluster_needs_no_failover() {
    let cut_off = "{ kind = 'partition', target = 'host-3', at = '10s', lasts = '60s' }";
    for elector in ["majority", "paxos", "raft", "sentinel"] {
        let settings =
            [("elector", elector), ("detector.down_after", "2s"), ("clients.0.host", "host-3")];
        assert_eq!(blamed(&with(&[cut_off], &settings)), None, "{elector}");
    }
}

#[test]
fn one_sentinel_in_tilt_holds_nothing_up() {
    let stall = "{ kind = 'pause', target = 'watcher-3', at = '5s', lasts = '3s' }";
    assert_eq!(blamed(&with(&[CRASH, stall], &SENTINEL)), None);
}

#[test]
fn a_wait_for_the_write_guard_is_not_put_down_to_the_quorum() {
    let guard = [("write_guard.min_replicas", "1"), ("cluster.data_size", "9GB")];
    let order = "{ kind = 'manual-failover', at = '3s' }";
    let story = with(&[order], &[&SENTINEL[..2], &guard].concat());
    assert!(story.outcome().unavailable > Time::secs(60));
    assert_eq!(blamed(&story), None);
}

#[test]
fn once_replicas_are_back_only_the_wait_for_the_next_try_holds() {
    let away = "{ kind = 'pause', target = ['node-2', 'node-3'], at = '2s', lasts = '20s' }";
    let (rule, seconds) = blamed(&with(&[CRASH, away], &SENTINEL)).unwrap();
    assert!(rule.contains("next try waits") && (30..=36).contains(&seconds), "{rule}: {seconds}");
}

#[test]
fn a_rule_that_was_withdrawn_does_not_explain_a_later_outage() {
    let stall = "{ kind = 'pause', target = ['watcher-1', 'watcher-2'], at = '1s', lasts = '3s' }";
    let last_moment = "{ kind = 'crash', target = 'node-1', at = '198s' }";
    let rule = with(&[stall, last_moment], &SENTINEL).outcome().obstacle.unwrap();
    assert!(rule.starts_with("no client can reach"), "{rule}");
}

#[test]
fn the_rule_of_the_sentinel_that_got_furthest_is_the_obstacle() {
    let faults = [
        "{ kind = 'partition', target = 'watcher-3', at = '1s' }",
        "{ kind = 'crash', target = ['node-1', 'node-2', 'node-3'], at = '10s' }",
    ];
    let story = with(&faults, &SENTINEL);
    assert_eq!(story.outcome().obstacle, Some("no good replica: none answers"));
}

#[test]
fn elections_that_fail_are_not_counted_as_detection() {
    let away = "{ kind = 'crash', target = ['watcher-2', 'watcher-3'], at = '10s', lasts = '20s' }";
    for elector in ["lease", "paxos"] {
        let story = with(&[CRASH, away], &[("elector", elector), ("detector.down_after", "1s")]);
        let [detection, election, ..] = story.outages().iter().find_map(|o| o.stages).unwrap();
        assert!(detection < Time::secs(3), "{elector}: {detection}");
        assert!(election > Time::secs(18), "{elector}: {election}");
    }
}
