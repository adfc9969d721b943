//! Paxos and Multi-Paxos (Lamport, "Paxos Made Simple", 2001), deciding who wins each epoch.
//!
//! Every watcher is proposer, acceptor and learner. One that suspects the primary sends `Prepare`
//! with a ballot higher than any it knows. An acceptor answers with a `Promise` to refuse lower
//! ballots, and with what it has already accepted. Given a majority of promises, the proposer asks
//! all to `Accept` a winner: the one of the highest accepted proposal if its epoch is still open,
//! and otherwise itself. Acceptors tell everyone what they have `Accepted`, and a proposal that a
//! majority has accepted is chosen. Any two majorities share an acceptor, so every later proposal
//! in that epoch names the same winner.
//!
//! Paxos decides who, not whether. So that one blind watcher cannot depose a healthy primary, an
//! acceptor promises only if it suspects the same primary. A winner that does not promote in time
//! is superseded in the next epoch.
//!
//! A promise covers all later epochs too. In Multi-Paxos its proposer therefore stays the leader,
//! and skips `Prepare` until it is outbid. The others send it their `Suspicion`, and propose only
//! if it fails to act. The first watcher leads when a run starts.

mod acceptor;
mod invariants;
mod learner;
mod options;
mod proposer;
mod state;

use failsim_core::{Invariant, Protocol, Registration, Target, Time, Wait, Watcher};

use acceptor::Proposal;
use state::{Context, Leadership, Message, Paxos, Phase};

inventory::submit!(Registration::protocol::<Paxos<false>>());
inventory::submit!(Registration::protocol::<Paxos<true>>());

impl<const MULTI: bool> Protocol for Paxos<MULTI> {
    type Message = Message;

    fn invariants() -> Vec<Invariant<Self>> {
        invariants::all()
    }

    /// No ballot is below the first watcher's round 0, so it needs no promises.
    fn on_start(&mut self, cx: &mut Context) {
        self.leadership = (MULTI && cx.me() == self.ballot.proposer).then(Leadership::default);
    }

    fn on_restart(&mut self, before: &Self, _: &mut Context) {
        (self.acceptor, self.ballot) = (before.acceptor, before.ballot);
    }

    fn on_suspicion(&mut self, _: Target, suspected: bool, cx: &mut Context) {
        self.failures = 0;
        match (self.phase, suspected) {
            (Phase::Deferring(epoch), true) if cx.view().epoch < epoch => {}
            (_, true) => self.act(cx),
            (Phase::Preparing { .. } | Phase::Waiting, false) => self.phase = Phase::Idle,
            (_, false) => {}
        }
        if MULTI && !suspected {
            self.tell_leader(cx);
        }
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context) {
        match message {
            Message::Prepare { ballot, against }
                if cx.suspects(Target::Primary) && cx.view() == against =>
            {
                match self.acceptor.prepare(ballot) {
                    Ok(accepted) => cx.send(from, Message::Promise { ballot, accepted }),
                    Err(promised) => cx.send(from, Message::Refuse { ballot, promised }),
                }
            }
            Message::Promise { ballot, accepted } if ballot == self.ballot => {
                self.count_promise(from, accepted, cx)
            }
            Message::Accept(proposal) => match self.acceptor.accept(proposal) {
                Ok(()) => {
                    cx.vote(proposal.winner);
                    cx.broadcast(cx.watchers(), Message::Accepted(proposal));
                }
                Err(promised) => {
                    cx.send(from, Message::Refuse { ballot: proposal.ballot, promised })
                }
            },
            Message::Accepted(proposal) => {
                if self.learner.hear(from, proposal, self.quorum) {
                    self.learn(proposal, cx);
                }
            }
            Message::Refuse { ballot, promised } if ballot == self.ballot => {
                (self.rival, self.leadership) = (self.rival.max(promised), None);
                if self.is_proposing() {
                    self.back_off(cx);
                }
            }
            Message::Suspicion(view) => self.count_suspicion(from, view, cx),
            Message::Prepare { .. } | Message::Promise { .. } | Message::Refuse { .. } => {}
        }
    }

    fn on_timer(&mut self, cx: &mut Context) {
        match self.phase {
            _ if !cx.suspects(Target::Primary) => self.phase = Phase::Idle,
            Phase::Preparing { .. } | Phase::Accepting => {
                cx.block("no majority of watchers answers and agrees that the primary is down");
                self.back_off(cx);
            }
            Phase::Waiting => self.prepare(cx),
            Phase::Idle | Phase::Deferring(_) => self.act(cx),
        }
    }

    fn at_rest(&self, _: Time) -> Option<Time> {
        (self.phase == Phase::Idle).then_some(Time::ZERO)
    }

    fn wait(&self, now: Time, _: Time) -> Option<Wait> {
        self.at_rest(now).map(|_| Wait::IDLE)
    }

    /// Each dead winner costs a promotion timeout, and each duel a back-off.
    fn recovery_bound(&self) -> Time {
        self.promotion_timeout * 6 + (self.answer_timeout + self.backoff * 8) * 10
    }
}

impl<const MULTI: bool> Paxos<MULTI> {
    fn learn(&mut self, Proposal { epoch, ballot, winner }: Proposal, cx: &mut Context) {
        if epoch <= self.decided {
            return;
        }
        self.decided = epoch;
        if winner == cx.me() {
            if ballot.proposer != winner {
                // Another watcher has revived its proposal, perhaps for a later failure.
                cx.begin();
            }
            cx.win(epoch);
        }
        if epoch > cx.view().epoch {
            (self.phase, self.failures) = (Phase::Deferring(epoch), 0);
            cx.set_timer(self.promotion_timeout);
        }
    }
}

#[cfg(test)]
mod planted;
#[cfg(test)]
mod tests;
