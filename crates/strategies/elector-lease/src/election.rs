//! Who may promote: a watcher that suspects the primary stands in a new epoch, those that share the
//! suspicion give one vote in each epoch, and a majority wins.

use std::collections::VecDeque;

use failsim_core::{Context, Disk, Epoch, Set, Target, Time, Watcher, majority};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Message {
    Request(Epoch),
    Vote(Epoch),
}

#[derive(Clone)]
pub(crate) struct Election {
    stagger: Time,
    promotion_timeout: Time,
    /// How long it waits after a vote before it stands.
    patience: Time,
    /// The epochs in which it has voted.
    voted: Disk<Epoch>,
    /// The votes that wait for the disk, each with its candidate.
    unsent: VecDeque<(Watcher, Epoch)>,
    /// The votes that it has had in its last epoch, while it stands.
    votes: Option<Set<Watcher>>,
    /// The latest epoch in which it refused a vote. Standing in that one too would split the votes.
    refused: Epoch,
    is_suspicious: bool,
}

impl Election {
    pub(crate) fn new(stagger: Time, promotion_timeout: Time, sync_time: Time) -> Election {
        Election {
            stagger,
            promotion_timeout,
            // Standing faster than the voters can sync would leave them ever further behind.
            patience: promotion_timeout.max(sync_time * 2).min(Time::LIMIT),
            voted: Disk::default(),
            unsent: VecDeque::new(),
            votes: None,
            refused: 0,
            is_suspicious: false,
        }
    }

    pub(crate) fn recover(&mut self, before: &Election, cx: &Context<Message>) {
        self.voted = before.voted.recover(cx);
    }

    pub(crate) fn is_idle(&self) -> bool {
        !self.is_suspicious && self.unsent.is_empty()
    }

    /// Votes can split, several times in a row.
    pub(crate) fn recovery_bound(&self) -> Time {
        (self.stagger + self.promotion_timeout) * 20
    }

    pub(crate) fn on_suspicion(&mut self, suspected: bool, cx: &mut Context<Message>) {
        (self.is_suspicious, self.votes) = (suspected, None);
        if suspected { self.stand_after(Time::ZERO, cx) } else { cx.cancel_timer() }
    }

    pub(crate) fn stand(&mut self, cx: &mut Context<Message>) {
        if self.votes.is_some() {
            cx.block("no majority of watchers votes for one candidate");
        }
        let epoch = self.epoch().max(self.refused).max(cx.view().epoch) + 1;
        cx.stand();
        self.vote_for(cx.me(), epoch, cx);
        self.votes = Some(Set::EMPTY);
        cx.broadcast(cx.peers(), Message::Request(epoch));
    }

    pub(crate) fn on_message(
        &mut self,
        from: Watcher,
        message: Message,
        cx: &mut Context<Message>,
    ) {
        match message {
            Message::Request(epoch) if epoch > self.epoch() && cx.suspects(Target::Primary) => {
                self.votes = None;
                cx.vote(from);
                self.vote_for(from, epoch, cx);
            }
            Message::Request(epoch) => self.refused = self.refused.max(epoch),
            Message::Vote(epoch) if epoch == self.epoch() => self.count(from, cx),
            Message::Vote(_) => {}
        }
    }

    /// A vote that a power loss could erase might be given twice, so it is sent only now.
    pub(crate) fn send_synced_vote(&mut self, cx: &mut Context<Message>) {
        if let Some((candidate, epoch)) = self.unsent.pop_front() {
            cx.send(candidate, Message::Vote(epoch));
        }
        // The wait begins only now, or a slow disk would use it all up.
        if self.is_suspicious && self.unsent.is_empty() {
            self.stand_after(self.patience, cx);
        }
    }

    fn epoch(&self) -> Epoch {
        self.voted.records().last().copied().unwrap_or_default()
    }

    fn vote_for(&mut self, candidate: Watcher, epoch: Epoch, cx: &mut Context<Message>) {
        self.voted.append(epoch);
        self.voted.sync(cx);
        self.unsent.push_back((candidate, epoch));
        cx.cancel_timer();
    }

    fn count(&mut self, voter: Watcher, cx: &mut Context<Message>) {
        let Some(votes) = &mut self.votes else { return };
        votes.insert(voter);
        if votes.len() >= majority(cx.watchers().len()) {
            self.votes = None;
            cx.begin();
            cx.win_for(self.epoch(), self.promotion_timeout);
        }
    }

    fn stand_after(&self, wait: Time, cx: &mut Context<Message>) {
        let jitter = cx.rng().within(self.stagger);
        cx.set_timer(wait + jitter);
    }
}
