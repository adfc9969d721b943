//! The proposer, and the leader that it becomes in Multi-Paxos.

use failsim_core::{Epoch, Set, Target, View, Watcher};

use crate::acceptor::{Ballot, Proposal};
use crate::state::{Context, Leadership, Message, Paxos, Phase};

/// The range of the back-off doubles with each failure in a row, this many times at most.
const MAX_DOUBLINGS: u32 = 3;

impl<const MULTI: bool> Paxos<MULTI> {
    pub(crate) fn is_proposing(&self) -> bool {
        matches!(self.phase, Phase::Preparing { .. } | Phase::Accepting)
    }

    /// Acts on its own suspicion.
    pub(crate) fn act(&mut self, cx: &mut Context) {
        if !MULTI {
            return self.prepare(cx);
        }
        // The others may take a probe interval longer to suspect, and then the leader needs a while.
        self.phase = Phase::Waiting;
        cx.set_timer(cx.pace().interval + self.answer_timeout * 2);
        self.tell_leader(cx);
    }

    pub(crate) fn tell_leader(&mut self, cx: &mut Context) {
        let (leader, view) =
            (self.acceptor.promised.proposer, cx.suspects(Target::Primary).then(|| cx.view()));
        if leader == cx.me() {
            self.count_suspicion(leader, view, cx)
        } else {
            cx.send(leader, Message::Suspicion(view))
        }
    }

    pub(crate) fn count_suspicion(&mut self, from: Watcher, view: Option<View>, cx: &mut Context) {
        let Some(leadership) = &mut self.leadership else { return };
        if std::mem::replace(&mut leadership.doubted, cx.view()) != cx.view() {
            leadership.suspecting = Set::EMPTY;
        }
        leadership.suspecting.set(from, view == Some(cx.view()));
        if self.phase == Phase::Waiting && leadership.suspecting.len() >= self.quorum {
            let epoch = self.first_open_epoch(cx).max(self.leadership.map_or(0, |l| l.used) + 1);
            self.request_acceptance(epoch, cx.me(), cx);
        }
    }

    fn first_open_epoch(&self, cx: &Context) -> Epoch {
        self.decided.max(cx.view().epoch) + 1
    }

    pub(crate) fn prepare(&mut self, cx: &mut Context) {
        let round = self.ballot.max(self.rival).max(self.acceptor.promised).round + 1;
        (self.ballot, self.leadership) = (Ballot { round, proposer: cx.me() }, None);
        self.phase = Phase::Preparing { promised: Set::EMPTY, highest: None };
        cx.stand();
        cx.broadcast(cx.watchers(), Message::Prepare { ballot: self.ballot, against: cx.view() });
        cx.set_timer(self.answer_timeout);
    }

    pub(crate) fn count_promise(
        &mut self,
        from: Watcher,
        accepted: Option<Proposal>,
        cx: &mut Context,
    ) {
        let open = self.first_open_epoch(cx);
        let Phase::Preparing { promised, highest } = &mut self.phase else { return };
        promised.insert(from);
        *highest = accepted.max(*highest);
        if promised.len() >= self.quorum {
            match highest.filter(|proposal| proposal.epoch >= open) {
                Some(Proposal { epoch, winner, .. }) => self.request_acceptance(epoch, winner, cx),
                None => self.request_acceptance(open, cx.me(), cx),
            }
        }
    }

    fn request_acceptance(&mut self, epoch: Epoch, winner: Watcher, cx: &mut Context) {
        self.phase = Phase::Accepting;
        self.leadership = MULTI.then(|| Leadership { used: epoch, ..Leadership::default() });
        cx.begin();
        cx.broadcast(
            cx.watchers(),
            Message::Accept(Proposal { epoch, ballot: self.ballot, winner }),
        );
        cx.set_timer(self.answer_timeout);
    }

    /// Random waits let one of two duelling proposers finish before the other outbids it again.
    pub(crate) fn back_off(&mut self, cx: &mut Context) {
        let wait = cx.rng().within(self.backoff * (1 << self.failures.min(MAX_DOUBLINGS)));
        (self.phase, self.failures) = (Phase::Waiting, self.failures.saturating_add(1));
        cx.set_timer(wait);
    }
}
