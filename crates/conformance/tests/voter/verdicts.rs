//! What the check says of panics, of chance, of saved files, and through stateright.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use failsim_check::{Check, Error, FaultChoice, Findings, Property, Replay};
use failsim_conformance::{Bounds, Bug, Exploration, caught_at, check_with, explore};
use failsim_core::{Document, Sandbox, Scenario, Strategy, Time, Watcher};
use failsim_report::Markup;

use crate::voter::{Context, Message, Options, Voter};

fn search<B: Bug<Voter>>() -> Findings {
    check_with::<Voter, B>().search(|_| {}).and_then(Findings::shrink).unwrap()
}

fn text(findings: &Findings) -> String {
    let page = findings.page("case.toml").render(Markup::Text);
    page.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Replays a counterexample as it would be read from its file.
fn replay<B: Bug<Voter>>(findings: &Findings, runs: u64) -> Replay {
    let example = findings.counterexample.as_ref().unwrap();
    let document = Document::parse("case.toml", &example.document.to_toml()).unwrap();
    let properties = vec![example.breach.property];
    let mut check =
        Check { document, properties, may_vary_cluster: false, ..check_with::<Voter, B>() };
    check.seeds.first =
        Scenario::with(&check.document, &check_with::<Voter, Sound>().given).unwrap().seed;
    check.seeds.count = runs;
    check.replay().unwrap()
}

struct Sound;

impl Bug<Voter> for Sound {}

struct PanicsAtAnOldVote;

impl Bug<Voter> for PanicsAtAnOldVote {
    fn on_message(voter: &mut Voter, from: Watcher, message: Message, cx: &mut Context) {
        assert!(!matches!(message, Message::Vote(epoch) if epoch < voter.epoch), "an old vote");
        Sound::on_message(voter, from, message, cx);
    }
}

#[test]
fn a_panic_is_a_counterexample_with_its_message_and_place() {
    let findings = search::<PanicsAtAnOldVote>();
    let example = findings.counterexample.as_ref().unwrap();
    let detail = &example.breach.detail;
    assert!(!findings.holds() && example.breach.property == Property::NoPanic);
    assert!(detail.contains("verdicts.rs:") && detail.ends_with("an old vote"), "{detail}");
    assert!(
        example.faults() <= 3 && text(&findings).contains("reads Vote ("),
        "{}",
        text(&findings)
    );
    assert!(matches!(replay::<PanicsAtAnOldVote>(&findings, 1), Replay::Broken { held: 0, .. }));
}

struct PanicsAmongFour;

impl Bug<Voter> for PanicsAmongFour {
    fn after_start(voter: &mut Voter) {
        assert!(voter.quorum < 3);
    }
}

#[test]
fn so_is_a_panic_while_the_strategy_is_made() {
    let findings = search::<PanicsAmongFour>();
    assert!(text(&findings).contains("to 0, with watchers: 4"), "{}", text(&findings));
    let replayed = replay::<PanicsAmongFour>(&findings, 1).to_string();
    assert!(replayed.starts_with("Broken: no-panic") && replayed.contains("quorum < 3"));
}

struct PanicsAmongThree;

impl Bug<Voter> for PanicsAmongThree {
    fn after_start(voter: &mut Voter) {
        assert!(voter.quorum != 2);
    }
}

#[test]
fn a_panic_in_the_cluster_that_was_given_needs_no_search() {
    let found = check_with::<Voter, PanicsAmongThree>().search(|_| {});
    assert!(matches!(found, Err(Error::Broken(breach)) if breach.detail.ends_with("quorum != 2")));
}

/// Counts its timers across runs, and in some of them forgets its vote.
struct KeepsAStatic;

impl Bug<Voter> for KeepsAStatic {
    fn on_timer(voter: &mut Voter, cx: &mut Context) {
        static RUNG: AtomicU64 = AtomicU64::new(0);
        Sound::on_timer(voter, cx);
        if RUNG.fetch_add(1, Ordering::Relaxed).is_multiple_of(7) {
            voter.epoch = 0;
            cx.set_timer(Time::millis(5));
        }
    }
}

#[test]
fn a_strategy_that_is_not_deterministic_is_told_so_and_has_no_counterexample() {
    let findings = search::<KeepsAStatic>();
    assert!(!findings.holds() && findings.counterexample.is_none());
    assert!(findings.divergence.as_ref().unwrap().at > Some(Time::ZERO));
    assert!(text(&findings).contains("not deterministic"), "{}", text(&findings));
}

struct ForgetsItsVote<const EXTRA_DRAWS: usize>;

impl<const EXTRA_DRAWS: usize> Bug<Voter> for ForgetsItsVote<EXTRA_DRAWS> {
    fn after_restart(voter: &mut Voter) {
        voter.epoch = 0;
    }

    fn on_timer(voter: &mut Voter, cx: &mut Context) {
        (0..EXTRA_DRAWS).for_each(|_| _ = cx.rng().bits());
        Sound::on_timer(voter, cx);
    }
}

#[test]
fn a_counterexample_outlasts_a_change_of_random_draws_but_not_a_fix() {
    let findings = search::<ForgetsItsVote<0>>();
    assert!(matches!(replay::<ForgetsItsVote<0>>(&findings, 1), Replay::Broken { held: 0, .. }));
    assert!(matches!(replay::<ForgetsItsVote<3>>(&findings, 5000), Replay::Broken { .. }));
    let fixed = replay::<Sound>(&findings, 500).to_string();
    assert!(fixed.starts_with("Held. Nothing broke in 500 runs"), "{fixed}");
}

/// Takes a second vote of one watcher for that of another.
pub(crate) struct CountsADuplicate;

impl Bug<Voter> for CountsADuplicate {
    fn on_message(voter: &mut Voter, from: Watcher, message: Message, cx: &mut Context) {
        let is_repeat = matches!(message, Message::Vote(_)) && voter.votes.contains(from);
        let unheard = (cx.watchers() - voter.votes).iter().next().filter(|_| is_repeat);
        Sound::on_message(voter, unheard.unwrap_or(from), message, cx);
    }
}

#[test]
fn the_story_shows_a_duplicate_as_the_networks_doing() {
    let told = text(&search::<CountsADuplicate>());
    assert!(told.contains("reads the network's duplicate of Vote ("), "{told}");
}

/// Sends each vote twice itself, and counts both.
struct VotesTwice;

impl Bug<Voter> for VotesTwice {
    fn on_message(voter: &mut Voter, from: Watcher, message: Message, cx: &mut Context) {
        let before = voter.epoch;
        CountsADuplicate::on_message(voter, from, message, cx);
        if voter.epoch > before {
            cx.send(from, Message::Vote(voter.epoch));
        }
    }
}

#[test]
fn a_strategys_own_double_send_is_not_the_networks_doing() {
    let mut check = check_with::<Voter, VotesTwice>();
    check.kinds = vec![FaultChoice::Pause, FaultChoice::Partition, FaultChoice::Cut];
    check.document.set("network.duplication", "0.000001", "the test").unwrap();
    let told = text(&check.search(|_| {}).unwrap().shrink().unwrap());
    assert!(told.contains("reads Vote (") && !told.contains("duplicate"), "{told}");
}

#[test]
fn stateright_tells_safe_from_unsafe_from_nobody_won() {
    let voter = <Voter>::new(Options {}, &Sandbox::<Message>::new(3).setup()).unwrap();
    let explored = |quorum, timeouts| {
        let mut voter = voter.clone();
        voter.quorum = quorum;
        let bounds = Bounds { timeouts, suspicions: [0; 3], restarts: [1; 3] };
        explore(std::array::from_fn(|_| voter.clone()), bounds, |_, _, _| true)
    };
    assert!(matches!(explored(2, [1, 1, 0]), Exploration::Safe { states: 100.., .. }));
    assert_eq!(explored(2, [0; 3]), Exploration::NobodyWon);
    let Exploration::Unsafe { trace, .. } = explored(1, [1, 1, 0]) else { panic!("it is unsafe") };
    let wins = trace.iter().filter(|step| step.ends_with("and wins epoch 1")).count();
    assert!(trace.len() <= 6 && wins == 2, "{trace:#?}");
}

struct QuorumOffBy<const MORE: usize>;

impl<const MORE: usize> Bug<Voter<true>> for QuorumOffBy<MORE> {
    fn after_start(voter: &mut Voter<true>) {
        voter.quorum += MORE;
    }
}

#[test]
fn what_must_sometimes_happen_and_never_does_fails_the_check() {
    let mut check = check_with::<Voter<true>, QuorumOffBy<0>>();
    check.seeds.count = 50;
    let findings = check.search(|_| {}).unwrap();
    assert!(!findings.holds() && findings.unreached() == ["epoch-1000"]);
    assert!(text(&findings).starts_with("Never reached in 50 schedules: epoch-1000"));
}

#[test]
fn a_planted_bug_and_stateright_meet_the_protocols_own_invariants() {
    let broken = Property::Always("quorum-is-a-majority");
    assert_eq!(caught_at::<Voter<true>, QuorumOffBy<1>>(&[]), Some((1, broken)));
    let mut voter = Voter::<true>::new(Options {}, &Sandbox::<Message>::new(3).setup()).unwrap();
    let explored = |voter: &Voter<true>| {
        let bounds = Bounds { timeouts: [1, 0, 0], suspicions: [0; 3], restarts: [0; 3] };
        explore(std::array::from_fn(|_| voter.clone()), bounds, |_, _, _| true).to_string()
    };
    assert!(explored(&voter).ends_with("states. None reaches epoch-1000."));
    voter.quorum += 1;
    assert!(explored(&voter).starts_with("Unsafe: quorum-is-a-majority"));
}

#[test]
fn the_steered_search_does_not_depend_on_the_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let threads = NonZeroUsize::new(threads).unwrap();
        let mut check = Check { threads, ..check_with::<Voter, Sound>() };
        check.seeds.count = 600;
        check.search(|_| {}).unwrap().json("")
    });
    assert!(one == three && one["holds"] == true, "{one}, {three}");
}
