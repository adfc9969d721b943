//! Bugs planted in the voter, which the usual search must find.

use failsim_conformance::Bug;
use failsim_core::{Protocol, Set, Watcher};

use crate::verdicts::CountsADuplicate;
use crate::voter::{Context, Message, Voter};

failsim_conformance::planted!(Voter:
    ForgetsItsEpoch by Agreement,
    CountsADuplicate by Agreement,
    CountsAnOldVote by Agreement;
    slow VotesTwiceInAnEpoch by Agreement,
    KeepsTheVotesOfItsLastTry by Agreement
);

struct ForgetsItsEpoch;

impl Bug<Voter> for ForgetsItsEpoch {
    fn after_restart(voter: &mut Voter) {
        voter.epoch = 0;
    }
}

struct CountsAnOldVote;

impl Bug<Voter> for CountsAnOldVote {
    fn on_message(voter: &mut Voter, from: Watcher, mut message: Message, cx: &mut Context) {
        if let Message::Vote(epoch) = &mut message {
            *epoch = voter.epoch;
        }
        voter.on_message(from, message, cx);
    }
}

// The rest were written after the search was tuned.

struct VotesTwiceInAnEpoch;

impl Bug<Voter> for VotesTwiceInAnEpoch {
    fn on_message(voter: &mut Voter, from: Watcher, message: Message, cx: &mut Context) {
        if message == Message::Request(voter.epoch) && voter.votes.is_empty() {
            return cx.send(from, Message::Vote(voter.epoch));
        }
        voter.on_message(from, message, cx);
    }
}

struct KeepsTheVotesOfItsLastTry;

impl Bug<Voter> for KeepsTheVotesOfItsLastTry {
    fn on_timer(voter: &mut Voter, cx: &mut Context) {
        let (votes, has_lost) = (voter.votes, voter.votes.len() < voter.quorum);
        voter.on_timer(cx);
        voter.votes = if has_lost { votes - Set::only(cx.me()) } else { Set::EMPTY };
    }
}
