//! Raft (Ongaro and Ousterhout, 2014), with pre-vote and check-quorum as options.
//!
//! Time is cut into terms, each with at most one leader. A follower that hears no leader for a
//! random timeout starts a term and asks for votes. Each watcher votes once a term, and only for a
//! log at least as fresh as its own, so a new leader has every committed entry.
//!
//! The log holds promotion decisions, not client writes. Followers tell the leader whether they
//! suspect the primary. With a majority that does, it appends a decision, and wins that decision's
//! epoch once a majority has it.
//!
//! Only the latest decision matters, so the log is always compacted to its last entry, and every
//! heartbeat carries that.

mod election;
mod invariants;
mod leader;
mod options;
mod state;

use failsim_core::{Invariant, Protocol, Registration, Target, Time, Wait, Watcher};

use state::{Context, Leader, Message, Raft, Role, Rules, Term};

inventory::submit!(Registration::protocol::<Raft>());

impl Protocol for Raft {
    type Message = Message;

    fn invariants() -> Vec<Invariant<Self>> {
        invariants::all()
    }

    fn is_routine(message: &Message) -> bool {
        matches!(message, Message::Append { .. } | Message::Appended { .. })
    }

    /// The first leader leads term 0, in which nobody can be elected.
    fn on_start(&mut self, cx: &mut Context) {
        if self.rules.first_leader == Some(cx.me()) {
            self.role = Role::Leader(Leader::new(cx.now()));
            let phase = cx.rng().within(self.rules.heartbeat);
            return cx.set_timer(phase);
        }
        self.follow(self.rules.first_leader, cx);
    }

    fn on_restart(&mut self, before: &Self, cx: &mut Context) {
        (self.term, self.vote, self.last, self.appended_at) =
            (before.term, before.vote, before.last, cx.now());
        self.follow(None, cx);
    }

    fn on_timer(&mut self, cx: &mut Context) {
        match self.role {
            Role::Leader(_) => self.send_heartbeats(cx),
            _ => self.stand(self.rules.pre_vote, cx),
        }
    }

    fn on_suspicion(&mut self, _: Target, _: bool, cx: &mut Context) {
        match self.role {
            Role::Follower(Some(leader)) => self.acknowledge(leader, cx),
            _ => self.decide_if_agreed(cx),
        }
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context) {
        match message {
            Message::RequestVote { term, last, is_trial } => {
                self.answer(from, term, last, is_trial, cx)
            }
            Message::Vote { term, is_trial } => self.count_vote(from, term, is_trial, cx),
            Message::Append { term, last } => {
                self.notice(term, cx);
                if term == self.term {
                    self.follow(Some(from), cx);
                    if last > self.last {
                        if last.epoch > self.last.epoch {
                            cx.vote(from);
                        }
                        (self.last, self.appended_at) = (last, cx.now());
                    }
                }
                self.acknowledge(from, cx);
            }
            Message::Appended { term, last, suspects } => {
                self.notice(term, cx);
                if term == self.term {
                    self.hear_follower(from, last, suspects, cx);
                }
            }
        }
    }

    fn at_rest(&self, _: Time) -> Option<Time> {
        let is_steady = match self.role {
            Role::Follower(leader) => leader.is_some(),
            Role::Candidate { .. } => false,
            Role::Leader(leader) => leader.is_idle(),
        };
        is_steady.then_some(self.rules.election_timeout + self.rules.election_spread)
    }

    fn wait(&self, now: Time, _: Time) -> Option<Wait> {
        // Under other timers a follower may stand although no heartbeat is lost.
        let Rules { heartbeat, election_timeout, election_spread, .. } = self.rules;
        let is_steady = (heartbeat * 2).max(election_spread) <= election_timeout;
        self.at_rest(now).filter(|_| is_steady).map(|period| Wait {
            period,
            until: Time::NEVER,
            minds_loss: true,
        })
    }

    fn exact_period(&self) -> Option<Time> {
        Some(self.rules.heartbeat)
    }

    /// Votes can split, and a stale candidate can spoil a term.
    fn recovery_bound(&self) -> Time {
        (self.rules.election_timeout + self.rules.election_spread) * 20
            + self.rules.promotion_timeout * 4
    }
}

impl Raft {
    fn follow(&mut self, leader: Option<Watcher>, cx: &mut Context) {
        self.role = Role::Follower(leader);
        if leader.is_some() {
            self.heard_leader_at = cx.now();
            cx.unblock();
        }
        self.restart_timeout(cx);
    }

    fn restart_timeout(&self, cx: &mut Context) {
        let spread = cx.rng().within(self.rules.election_spread);
        cx.set_timer(self.rules.election_timeout + spread);
    }

    /// A later term ends any role. The timeout runs on, or a stale candidate could keep everyone
    /// else from ever standing.
    fn notice(&mut self, term: Term, cx: &mut Context) {
        if term > self.term {
            (self.term, self.vote) = (term, None);
            if let Role::Leader(_) = std::mem::replace(&mut self.role, Role::Follower(None)) {
                self.restart_timeout(cx);
            }
        }
    }

    fn acknowledge(&self, leader: Watcher, cx: &mut Context) {
        let suspects = cx.suspects(Target::Primary).then(|| cx.view());
        cx.send(leader, Message::Appended { term: self.term, last: self.last, suspects });
    }
}

#[cfg(test)]
mod planted;
#[cfg(test)]
mod tests;
