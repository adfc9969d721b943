//! Bugs planted in Paxos, which the usual search must find.

use failsim_conformance::Bug;
use failsim_core::{Protocol, Watcher};

use crate::acceptor::Ballot;
use crate::state::{Context, Message, Paxos, Phase};

failsim_conformance::planted!(Paxos<false>:
    IgnoresAccepted by Agreement,
    ForgetsItsPromise by Agreement,
    ForgetsWhatItAccepted by Agreement,
    QuorumTooSmall by Agreement,
    AcceptsWithoutPromising by Agreement,
    CountsAnOldPromise by Agreement;
    slow AdoptsTheLastValueReported by Agreement,
    AcceptsBelowItsPromise by Agreement,
    CountsAcrossBallots by Agreement
);

struct IgnoresAccepted;

impl Bug<Paxos<false>> for IgnoresAccepted {
    fn misread(message: &mut Message) {
        if let Message::Promise { accepted, .. } = message {
            *accepted = None;
        }
    }
}

struct ForgetsItsPromise;

impl Bug<Paxos<false>> for ForgetsItsPromise {
    fn after_restart(paxos: &mut Paxos<false>) {
        paxos.acceptor.promised = Ballot::default();
    }
}

struct ForgetsWhatItAccepted;

impl Bug<Paxos<false>> for ForgetsWhatItAccepted {
    fn after_restart(paxos: &mut Paxos<false>) {
        paxos.acceptor.accepted = None;
    }
}

pub(crate) struct QuorumTooSmall;

impl Bug<Paxos<false>> for QuorumTooSmall {
    fn after_start(paxos: &mut Paxos<false>) {
        paxos.quorum -= 1;
    }
}

/// Accepting raises no promise, so a lower ballot can replace what it has accepted.
struct AcceptsWithoutPromising;

impl Bug<Paxos<false>> for AcceptsWithoutPromising {
    fn on_message(paxos: &mut Paxos<false>, from: Watcher, message: Message, cx: &mut Context) {
        let promised = paxos.acceptor.promised;
        let Message::Accept(proposal) = message else { return paxos.on_message(from, message, cx) };
        paxos
            .acceptor
            .accepted
            .take_if(|old| old.epoch == proposal.epoch && proposal.ballot >= promised);
        paxos.on_message(from, message, cx);
        paxos.acceptor.promised = promised;
    }
}

struct CountsAnOldPromise;

impl Bug<Paxos<false>> for CountsAnOldPromise {
    fn on_message(paxos: &mut Paxos<false>, from: Watcher, mut message: Message, cx: &mut Context) {
        if let Message::Promise { ballot, .. } = &mut message {
            *ballot = paxos.ballot;
        }
        paxos.on_message(from, message, cx);
    }
}

// The rest were written after the search was tuned.

struct AdoptsTheLastValueReported;

impl Bug<Paxos<false>> for AdoptsTheLastValueReported {
    fn on_message(paxos: &mut Paxos<false>, from: Watcher, message: Message, cx: &mut Context) {
        if let Message::Promise { ballot, accepted: Some(_) } = message
            && let Phase::Preparing { highest, .. } = &mut paxos.phase
            && ballot == paxos.ballot
        {
            *highest = None;
        }
        paxos.on_message(from, message, cx);
    }
}

struct AcceptsBelowItsPromise;

impl Bug<Paxos<false>> for AcceptsBelowItsPromise {
    fn on_message(paxos: &mut Paxos<false>, from: Watcher, message: Message, cx: &mut Context) {
        let promised = paxos.acceptor.promised;
        if let Message::Accept(_) = message {
            paxos.acceptor.promised = Ballot::default();
        }
        paxos.on_message(from, message, cx);
        paxos.acceptor.promised = paxos.acceptor.promised.max(promised);
    }
}

/// A learner adds up the acceptances of one winner, whatever their ballots.
struct CountsAcrossBallots;

impl Bug<Paxos<false>> for CountsAcrossBallots {
    fn misread(message: &mut Message) {
        if let Message::Accepted(proposal) = message {
            proposal.ballot = Ballot { round: u64::MAX, proposer: proposal.winner };
        }
    }
}
