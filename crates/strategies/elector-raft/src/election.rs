//! Standing and voting.

use failsim_core::{Set, Target, Watcher};

use crate::state::{Context, Entry, Message, Raft, Role, Term};

impl Raft {
    pub(crate) fn stand(&mut self, is_trial: bool, cx: &mut Context) {
        if matches!(self.role, Role::Candidate { .. }) && cx.suspects(Target::Primary) {
            cx.block("no majority of watchers elects a leader");
        }
        let term = self.term + 1;
        if !is_trial {
            (self.term, self.vote) = (term, Some(cx.me()));
            cx.log("new term");
        }
        self.role = Role::Candidate { votes: Set::EMPTY, is_trial };
        self.restart_timeout(cx);
        cx.broadcast(cx.peers(), Message::RequestVote { term, last: self.last, is_trial });
        self.count_vote(cx.me(), term, is_trial, cx);
    }

    pub(crate) fn answer(
        &mut self,
        candidate: Watcher,
        term: Term,
        last: Entry,
        is_trial: bool,
        cx: &mut Context,
    ) {
        let has_leader = matches!(self.role, Role::Leader(_))
            || cx.now() - self.heard_leader_at < self.rules.election_timeout;
        if has_leader && (is_trial || self.rules.check_quorum) {
            return;
        }
        if !is_trial {
            self.notice(term, cx);
        }
        let is_free =
            term > self.term || term == self.term && self.vote.is_none_or(|vote| vote == candidate);
        if is_free && last >= self.last {
            if !is_trial {
                self.vote = Some(candidate);
                cx.vote(candidate);
                self.restart_timeout(cx);
            }
            cx.send(candidate, Message::Vote { term, is_trial });
        } else if term <= self.term && is_trial {
            // A trial raises nobody's term, so one that is behind must be told.
            self.acknowledge(candidate, cx);
        }
    }

    pub(crate) fn count_vote(
        &mut self,
        from: Watcher,
        term: Term,
        of_trial: bool,
        cx: &mut Context,
    ) {
        let Role::Candidate { votes, is_trial } = &mut self.role else { return };
        if (term, of_trial) != (self.term + Term::from(*is_trial), *is_trial) {
            return;
        }
        votes.insert(from);
        match (votes.len() >= self.rules.quorum, of_trial) {
            (false, _) => {}
            (true, true) => self.stand(false, cx),
            (true, false) => {
                cx.unblock();
                self.lead(cx);
            }
        }
    }
}
