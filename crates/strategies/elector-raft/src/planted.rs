//! Bugs planted in Raft, which the usual search must find.

use failsim_conformance::{Bug, check_with};
use failsim_core::{Protocol, Target, Watcher};

use crate::state::{Context, Entry, Message, Raft, Term};

failsim_conformance::planted!(Raft:
    ForgetsItsVote by Agreement,
    ForgetsItsLog by Agreement,
    IgnoresFreshness by Agreement,
    QuorumTooSmall by Agreement,
    CountsAnOldVote by Agreement,
    FollowsADeposedLeader by Agreement;
    slow ForgetsItsTerm by Agreement,
    ClearsItsVoteOnAHeartbeat by Agreement,
    TakesAnyAnswerForACopy by Agreement
);

/// Agreement alone misses it.
#[test]
fn an_invariant_catches_a_candidate_that_does_not_record_its_vote() {
    failsim_conformance::assert_caught::<Raft, DoesNotRecordItsOwnVote>();
}

struct Sound;

impl Bug<Raft> for Sound {}

/// With a lease every heartbeat adds an entry, so a leader that is cut off has a long and stale log.
#[test]
#[expect(clippy::print_stdout)]
fn a_vote_for_a_log_that_is_only_as_long_is_caught() {
    let [buggy, mut sound] =
        [check_with::<Raft, ComparesLogsByLength>(), check_with::<Raft, Sound>()].map(
            |mut check| {
                check.document.set("elector.lease", "2s", "the test").unwrap();
                check
            },
        );
    let found = buggy.search(|_| {}).unwrap();
    println!("ComparesLogsByLength: {} in {}", found.breach().unwrap(), found.schedules);
    sound.seeds.count = found.schedules;
    assert_eq!(sound.search(|_| {}).unwrap().breach(), None);
}

struct ForgetsItsVote;

impl Bug<Raft> for ForgetsItsVote {
    fn after_restart(raft: &mut Raft) {
        raft.vote = None;
    }
}

struct ForgetsItsLog;

impl Bug<Raft> for ForgetsItsLog {
    fn after_restart(raft: &mut Raft) {
        raft.last = Entry::default();
    }
}

struct IgnoresFreshness;

impl Bug<Raft> for IgnoresFreshness {
    fn misread(message: &mut Message) {
        if let Message::RequestVote { last, .. } = message {
            last.term = Term::MAX;
        }
    }
}

pub(crate) struct QuorumTooSmall;

impl Bug<Raft> for QuorumTooSmall {
    fn after_start(raft: &mut Raft) {
        raft.rules.quorum -= 1;
    }
}

struct CountsAnOldVote;

impl Bug<Raft> for CountsAnOldVote {
    fn on_message(raft: &mut Raft, from: Watcher, mut message: Message, cx: &mut Context) {
        if let Message::Vote { term, .. } = &mut message {
            *term = raft.term.max(*term);
        }
        raft.on_message(from, message, cx);
    }
}

/// A follower takes the entries of a leader whose term is over, and tells it so.
struct FollowsADeposedLeader;

impl Bug<Raft> for FollowsADeposedLeader {
    fn on_message(raft: &mut Raft, from: Watcher, message: Message, cx: &mut Context) {
        match message {
            Message::Append { term, last } if term < raft.term => {
                raft.last = raft.last.max(last);
                let suspects = cx.suspects(Target::Primary).then(|| cx.view());
                cx.send(from, Message::Appended { term, last: raft.last, suspects });
            }
            _ => raft.on_message(from, message, cx),
        }
    }
}

struct ComparesLogsByLength;

impl Bug<Raft> for ComparesLogsByLength {
    fn on_message(raft: &mut Raft, from: Watcher, mut message: Message, cx: &mut Context) {
        if let Message::RequestVote { last, .. } = &mut message {
            *last = Entry { index: last.index, ..raft.last };
        }
        raft.on_message(from, message, cx);
    }
}

// The rest were written after the search was tuned.

struct ForgetsItsTerm;

impl Bug<Raft> for ForgetsItsTerm {
    fn after_restart(raft: &mut Raft) {
        raft.term = raft.last.term;
    }
}

struct ClearsItsVoteOnAHeartbeat;

impl Bug<Raft> for ClearsItsVoteOnAHeartbeat {
    fn on_message(raft: &mut Raft, from: Watcher, message: Message, cx: &mut Context) {
        raft.on_message(from, message, cx);
        if matches!(message, Message::Append { term, .. } if term == raft.term) {
            raft.vote = None;
        }
    }
}

struct TakesAnyAnswerForACopy;

impl Bug<Raft> for TakesAnyAnswerForACopy {
    fn on_message(raft: &mut Raft, from: Watcher, mut message: Message, cx: &mut Context) {
        if let Message::Appended { last, .. } = &mut message {
            *last = raft.last;
        }
        raft.on_message(from, message, cx);
    }
}

struct DoesNotRecordItsOwnVote;

impl Bug<Raft> for DoesNotRecordItsOwnVote {
    fn on_timer(raft: &mut Raft, cx: &mut Context) {
        raft.on_timer(cx);
        raft.vote.take_if(|vote| *vote == cx.me());
    }
}
