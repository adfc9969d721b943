//! Leading: heartbeats, decisions, and committing them.

use failsim_core::{FailoverStep, Set, Target, View, Watcher};

use crate::state::{Context, Decision, Entry, Leader, Message, Raft, Role};

impl Raft {
    pub(crate) fn lead(&mut self, cx: &mut Context) {
        cx.log("leader");
        self.role = Role::Leader(Leader::new(cx.now()));
        if self.rules.lease.is_some_and(|lease| cx.now() - self.appended_at > lease) {
            cx.log("lease expired");
            self.decide(cx);
        }
        self.send_heartbeats(cx);
    }

    pub(crate) fn send_heartbeats(&mut self, cx: &mut Context) {
        let Role::Leader(leader) = &mut self.role else { return };
        if self.rules.check_quorum && cx.now() - leader.checked_at >= self.rules.election_timeout {
            if std::mem::take(&mut leader.answered).len() + 1 < self.rules.quorum {
                return self.follow(None, cx);
            }
            leader.checked_at = cx.now();
        }
        if self.rules.lease.is_some() {
            self.append(self.last.epoch, cx);
        }
        self.replicate(cx);
        self.decide_if_agreed(cx);
        cx.set_timer(self.rules.heartbeat);
    }

    fn append(&mut self, epoch: u64, cx: &Context) {
        (self.last, self.appended_at) =
            (Entry { term: self.term, index: self.last.index + 1, epoch }, cx.now());
    }

    fn replicate(&self, cx: &mut Context) {
        cx.broadcast(cx.peers(), Message::Append { term: self.term, last: self.last });
    }

    pub(crate) fn hear_follower(
        &mut self,
        from: Watcher,
        last: Entry,
        suspects: Option<View>,
        cx: &mut Context,
    ) {
        let Role::Leader(leader) = &mut self.role else { return };
        if std::mem::replace(&mut leader.suspected_view, cx.view()) != cx.view() {
            leader.suspecting = Set::EMPTY;
        }
        leader.suspecting.set(from, suspects == Some(cx.view()));
        leader.answered.set(from, self.rules.check_quorum);
        self.count_holder(from, last, cx);
        self.decide_if_agreed(cx);
    }

    pub(crate) fn decide_if_agreed(&mut self, cx: &mut Context) {
        let Role::Leader(leader) = &mut self.role else { return };
        leader.decision.take_if(|decision| match *decision {
            Decision::Replicating { .. } => false,
            Decision::Committed { entry, at } => {
                cx.view().epoch >= entry.epoch || cx.now() - at >= self.rules.promotion_timeout
            }
        });
        let agreeing = if leader.suspected_view == cx.view() { leader.suspecting.len() } else { 0 };
        if leader.decision.is_some() {
            return;
        }
        let suspects = cx.suspects(Target::Primary);
        if agreeing + usize::from(suspects) >= self.rules.quorum {
            self.decide(cx);
            self.replicate(cx);
        } else if suspects {
            let rule = "no majority of watchers agrees with the leader that the primary is down";
            cx.block_at(FailoverStep::Agreement, rule);
        }
    }

    fn decide(&mut self, cx: &mut Context) {
        self.append(self.last.epoch.max(cx.view().epoch) + 1, cx);
        if let Role::Leader(leader) = &mut self.role {
            // A suspicion backs one decision, so that a follower that has died backs no more.
            leader.suspecting = Set::EMPTY;
            leader.decision = Some(Decision::Replicating { entry: self.last, holders: Set::EMPTY });
        }
        cx.begin();
        self.count_holder(cx.me(), self.last, cx);
    }

    /// The entry is of the leader's own term, so a majority that holds it commits it.
    fn count_holder(&mut self, holder: Watcher, last: Entry, cx: &mut Context) {
        let Role::Leader(Leader { decision: Some(decision), .. }) = &mut self.role else { return };
        let Decision::Replicating { entry, holders } = decision else { return };
        if last >= *entry {
            holders.insert(holder);
        }
        if holders.len() >= self.rules.quorum {
            cx.win(entry.epoch);
            *decision = Decision::Committed { entry: *entry, at: cx.now() };
        }
    }
}
