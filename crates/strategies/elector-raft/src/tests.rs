use failsim_conformance::{Bounds, Bug, is_safe_within, scenario};
use failsim_core::{Event, Sandbox, Strategy};

use super::*;
use crate::planted::QuorumTooSmall;

failsim_conformance::suite!("raft");

/// When the first leader emerged in each run, in ms, and whether that was in the first term.
fn first_elections(settings: &str, runs: u64) -> Vec<(f64, bool)> {
    let text = format!(
        "detector.down_after = '1h'\nelector.kind = 'raft'\nelector.first_leader = 0\n{settings}"
    );
    let mut simulator = scenario(&text, &[]).simulator();
    let first = |seed| {
        let journal = simulator.milestones(seed).1;
        let is_step =
            |event: &Event, step| matches!(event, Event::Step { name, .. } if *name == step);
        let elected = journal
            .iter()
            .find(|(_, event)| is_step(event, "leader"))
            .map_or(Time::secs(9), |(at, _)| *at);
        // With timeouts from 1 s, nobody starts a second term before 2 s, nor ends a first one after.
        let began = journal.iter().find(|(_, event)| is_step(event, "new term")).unwrap().0;
        (elected.in_units_of(Time::millis(1)), elected - began < Time::secs(1))
    };
    (0..runs).map(first).collect()
}

/// The figures are those of chapter 9 of Diego Ongaro's dissertation (CC BY), and of its formula.
#[test]
fn splits_votes_as_often_as_the_formula_says() {
    let runs = 5000;
    for (watchers, live, latency, expected) in [
        (3, 2, 100, 0.19),
        (5, 5, 200, 0.05792),
        (5, 4, 100, 0.0523),
        (5, 4, 200, 0.1808),
        (5, 3, 50, 0.14263),
        (9, 5, 100, 0.40951),
    ] {
        let settings = format!(
            "duration = '2500ms'\nelector.election_timeout_min = '1s'\nnetwork.latency = '{latency}ms'\n\
             cluster = {{ watchers = {watchers}, watchers_down = {} }}",
            watchers - live
        );
        let splits = first_elections(&settings, runs)
            .iter()
            .filter(|(_, in_first_term)| !in_first_term)
            .count();
        let error = f64::sqrt(expected * (1.0 - expected) / runs as f64);
        assert!(
            (splits as f64 / runs as f64 - expected).abs() < 4.0 * error,
            "{live} of {watchers}: {splits}"
        );
    }
}

#[test]
fn elects_as_fast_as_on_the_published_wide_area_network() {
    for (down, mean, median) in [(0, 430.0, 410.0), (1, 469.0, 423.0), (2, 632.0, 469.0)] {
        let settings = format!(
            "duration = '5s'\nelector.election_timeout_min = '300ms'\nnetwork.latency = '30ms..40ms'\n\
             cluster = {{ watchers = 5, watchers_down = {down} }}"
        );
        let mut times: Vec<_> =
            first_elections(&settings, 10_000).into_iter().map(|(at, _)| at).collect();
        times.sort_by(f64::total_cmp);
        for (found, published) in
            [(times.iter().sum::<f64>() / 10_000.0, mean), (times[5000], median)]
        {
            assert!(
                (found / published - 1.0).abs() < 0.03,
                "{down} down: {found} against {published}"
            );
        }
    }
}

#[test]
fn check_quorum_frees_the_followers_of_a_leader_that_cannot_hear() {
    let text = "elector = 'raft'\nfaults = [{ kind = 'cut', from = 'others', to = 'watcher-1', at = '1s' }, \
                { kind = 'crash', target = 'node-1', at = '5s' }]";
    for (check_quorum, recovers) in [("false", false), ("true", true)] {
        assert_eq!(
            scenario(text, &[("elector.check_quorum", check_quorum)]).simulator().run(1).recovered,
            recovers
        );
    }
}

#[test]
fn keeps_its_promises_with_both_options() {
    failsim_conformance::assert_holds(
        "raft",
        &[("elector.pre_vote", "true"), ("elector.check_quorum", "true")],
    );
}

/// Leaves out messages of past terms, and answers that nobody waits for.
fn matters(_: Watcher, raft: &Raft, message: &Message) -> bool {
    match *message {
        Message::RequestVote { term, .. } | Message::Append { term, .. } => term >= raft.term,
        Message::Vote { term, .. } => {
            term == raft.term && matches!(raft.role, Role::Candidate { .. })
        }
        Message::Appended { term, .. } => term == raft.term && matches!(raft.role, Role::Leader(_)),
    }
}

/// The first watcher leads. Both others stand, or one does while the leader sends a heartbeat.
#[test]
fn a_model_checker_finds_no_second_winner_unless_the_quorum_is_too_small() {
    let mut raft = Raft::new(Default::default(), &Sandbox::<Message>::new(3).setup()).unwrap();
    let duel = Bounds { timeouts: [0, 1, 1], suspicions: [0; 3], restarts: [1; 3] };
    let takeover = Bounds { timeouts: [1, 1, 0], suspicions: [0; 3], restarts: [1; 3] };
    assert!([duel, takeover].iter().all(|&bounds| is_safe_within(raft.clone(), bounds, matters)));
    QuorumTooSmall::after_start(&mut raft);
    assert!(!is_safe_within(raft, duel, matters));
}
