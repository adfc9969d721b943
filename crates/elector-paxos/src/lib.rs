//! Single-decree Paxos (Lamport, "Paxos Made Simple", 2001), deciding who wins each epoch.
//!
//! Every watcher is proposer, acceptor and learner. One that suspects the primary sends `Prepare`
//! with a ballot higher than any it knows. An acceptor answers with a `Promise` to refuse lower
//! ballots, and with what it has already accepted. Given a majority of promises, the proposer asks
//! all to `Accept` a winner: the one of the highest accepted proposal if there is any, and
//! otherwise itself. Acceptors tell everyone what they have `Accepted`, and a proposal that a
//! majority has accepted is chosen. Any two majorities share an acceptor, so every later proposal
//! in that epoch names the same winner.
//!
//! Paxos decides who, not whether. So that one blind watcher cannot depose a healthy primary, a
//! promise also says whether its sender suspects the same primary, and the proposer goes on only
//! with a majority of those. A winner that does not promote in time is superseded in the next epoch.

mod acceptor;
mod learner;

use failsim_core::{
    About, Context, Epoch, Problem, Promise, Protocol, Registration, Set, Setup, Strategy, Target,
    Time, View, Watcher, majority, timeout,
};
use schemars::JsonSchema;
use serde::Deserialize;

use acceptor::{Acceptor, Ballot, Proposal};
use learner::Learner;

inventory::submit!(Registration::protocol::<Paxos>());

/// The range of the back-off doubles with each failure in a row, this many times at most.
const MAX_DOUBLINGS: u32 = 3;

#[derive(Clone, Debug, PartialEq)]
enum Message {
    Prepare { ballot: Ballot, against: View },
    Promise { ballot: Ballot, accepted: Option<Proposal>, agrees: bool },
    Accept(Proposal),
    Accepted(Proposal),
    Refuse { promised: Ballot },
}

/// What the proposer is doing.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    Preparing {
        agreeing: Set<Watcher>,
        highest: Option<Proposal>,
    },
    Accepting,
    BackingOff,
    /// Gives the winner of this epoch time to promote.
    Deferring(Epoch),
}

#[derive(Clone)]
struct Paxos {
    quorum: usize,
    answer_timeout: Time,
    backoff: Time,
    promotion_timeout: Time,
    acceptor: Acceptor,
    /// Its own latest ballot. It survives a crash, so that none is used twice.
    ballot: Ballot,
    /// The highest ballot that it has heard of.
    rival: Ballot,
    learner: Learner,
    /// The highest epoch that it knows to be decided.
    decided: Epoch,
    phase: Phase,
    failures: u32,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// How long a proposer waits for a majority in each phase. By default two round trips, and at
    /// least 100ms.
    answer_timeout: Option<Time>,
    /// A proposer that fails waits a random time up to this, doubled for each further failure up
    /// to eight times. By default `answer_timeout`.
    backoff: Option<Time>,
    /// How long the winner has to promote before the next epoch is contested. By default twenty
    /// round trips, at least 1s, plus the standby's load time.
    promotion_timeout: Option<Time>,
}

impl Strategy for Paxos {
    const ABOUT: About = About {
        promises: &[Promise::Agreement, Promise::Recovery],
        ..About::new("paxos", "A majority chooses one winner per epoch, in two round trips")
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let answer_timeout =
            timeout("answer_timeout", options.answer_timeout, setup.answer_timeout())?;
        Ok(Paxos {
            quorum: majority(setup.watchers),
            answer_timeout,
            backoff: timeout("backoff", options.backoff, answer_timeout)?,
            promotion_timeout: setup.promotion_timeout(options.promotion_timeout)?,
            acceptor: Acceptor::default(),
            ballot: Ballot::default(),
            rival: Ballot::default(),
            learner: Learner::default(),
            decided: 0,
            phase: Phase::Idle,
            failures: 0,
        })
    }
}

impl Protocol for Paxos {
    type Message = Message;

    fn on_restart(&mut self, before: &Self, _: &mut Context<Message>) {
        (self.acceptor, self.ballot) = (before.acceptor, before.ballot);
    }

    fn on_suspicion(&mut self, _: Target, suspected: bool, cx: &mut Context<Message>) {
        self.failures = 0;
        match (self.phase, suspected) {
            (Phase::Deferring(epoch), true) if cx.view().epoch < epoch => {}
            (_, true) => self.propose(cx),
            (Phase::Preparing { .. } | Phase::BackingOff, false) => self.phase = Phase::Idle,
            (_, false) => {}
        }
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context<Message>) {
        match message {
            Message::Prepare { ballot, against } => {
                self.rival = self.rival.max(ballot);
                let agrees = cx.suspects(Target::Primary) && cx.view() == against;
                match self.acceptor.prepare(ballot) {
                    Ok(accepted) => cx.send(from, Message::Promise { ballot, accepted, agrees }),
                    Err(promised) => cx.send(from, Message::Refuse { promised }),
                }
            }
            Message::Promise { ballot, accepted, agrees: true } if ballot == self.ballot => {
                self.count_promise(from, accepted, cx);
            }
            Message::Promise { .. } => {}
            Message::Accept(proposal) => match self.acceptor.accept(proposal) {
                Ok(()) => cx.broadcast(cx.watchers(), Message::Accepted(proposal)),
                Err(promised) => cx.send(from, Message::Refuse { promised }),
            },
            Message::Accepted(proposal) => {
                if self.learner.hear(from, proposal, self.quorum) {
                    self.learn(proposal, cx);
                }
            }
            Message::Refuse { promised } => {
                self.rival = self.rival.max(promised);
                if promised > self.ballot && self.is_proposing() {
                    self.back_off(cx);
                }
            }
        }
    }

    fn at_rest(&self, _: Time) -> Option<Time> {
        (self.phase == Phase::Idle).then_some(Time::ZERO)
    }

    fn on_timer(&mut self, cx: &mut Context<Message>) {
        if !cx.suspects(Target::Primary) {
            self.phase = Phase::Idle;
        } else if self.is_proposing() {
            cx.block("no majority of watchers answers and agrees that the primary is down");
            self.back_off(cx);
        } else {
            self.propose(cx);
        }
    }
}

impl Paxos {
    fn is_proposing(&self) -> bool {
        matches!(self.phase, Phase::Preparing { .. } | Phase::Accepting)
    }

    fn propose(&mut self, cx: &mut Context<Message>) {
        let to_beat = self.ballot.max(self.rival);
        let epoch = to_beat.epoch.max(self.decided.max(cx.view().epoch) + 1);
        let round = if epoch == to_beat.epoch { to_beat.round + 1 } else { 1 };
        self.ballot = Ballot { epoch, round, proposer: cx.me() };
        self.phase = Phase::Preparing { agreeing: Set::EMPTY, highest: None };
        cx.broadcast(cx.watchers(), Message::Prepare { ballot: self.ballot, against: cx.view() });
        cx.set_timer(self.answer_timeout);
    }

    fn count_promise(
        &mut self,
        from: Watcher,
        accepted: Option<Proposal>,
        cx: &mut Context<Message>,
    ) {
        let Phase::Preparing { agreeing, highest } = &mut self.phase else { return };
        agreeing.insert(from);
        *highest = accepted.max(*highest);
        if agreeing.len() >= self.quorum {
            let winner = highest.map_or(cx.me(), |proposal| proposal.winner);
            self.phase = Phase::Accepting;
            cx.begin();
            cx.broadcast(cx.watchers(), Message::Accept(Proposal { ballot: self.ballot, winner }));
            cx.set_timer(self.answer_timeout);
        }
    }

    /// Random waits let one of two duelling proposers finish before the other outbids it again.
    fn back_off(&mut self, cx: &mut Context<Message>) {
        let wait = cx.rng().within(self.backoff * (1 << self.failures.min(MAX_DOUBLINGS)));
        (self.phase, self.failures) = (Phase::BackingOff, self.failures.saturating_add(1));
        cx.set_timer(wait);
    }

    fn learn(&mut self, Proposal { ballot, winner }: Proposal, cx: &mut Context<Message>) {
        if ballot.epoch <= self.decided {
            return;
        }
        self.decided = ballot.epoch;
        if winner == cx.me() {
            if ballot.proposer != winner {
                // Another watcher has revived its proposal, perhaps for a later failure.
                cx.begin();
            }
            cx.win(ballot.epoch);
        }
        if ballot.epoch >= self.ballot.epoch && ballot.epoch > cx.view().epoch {
            (self.phase, self.failures) = (Phase::Deferring(ballot.epoch), 0);
            cx.set_timer(self.promotion_timeout);
        }
    }
}

#[cfg(test)]
mod tests;
