//! Agreeing that the primary is down, and voting for a leader.

use failsim_core::{Epoch, Node, Time, Watcher, majority};

use crate::denials::Request;
use crate::link::Link;
use crate::message::{Context, Message};
use crate::rules::VOTED;
use crate::state::{Failover, Occasion, Peer, Sentinel};
use crate::timers::{ANSWER_LIFE, ASK_PERIOD, MAX_DESYNC};

impl Peer {
    pub(crate) fn new(link: Link, replied_at: Time) -> Peer {
        Peer { link, says_down: false, vote: None, replied_at }
    }

    /// `sentinelReceiveIsMasterDownReply`.
    pub(crate) fn hear(&mut self, is_down: bool, vote: Option<(Watcher, Epoch)>, now: Time) {
        self.link.on_answer();
        (self.says_down, self.vote, self.replied_at) = (is_down, vote.or(self.vote), now);
    }
}

impl Sentinel {
    fn known(&self) -> impl Iterator<Item = &Peer> + Clone {
        self.known_peers.iter().map(|peer| &self.peers[peer])
    }

    /// Whether it and enough peers suspect the primary.
    pub(crate) fn has_quorum(&self) -> bool {
        let agreeing = || 1 + self.known().filter(|peer| peer.says_down).count();
        self.monitored().is_down && agreeing() >= self.quorum
    }

    /// `sentinelCheckObjectivelyDown`.
    pub(crate) fn check_odown(&mut self, cx: &mut Context) {
        let is_odown = self.has_quorum();
        if is_odown != std::mem::replace(&mut self.is_odown, is_odown) {
            cx.log(if is_odown { "+odown" } else { "-odown" });
        }
    }

    /// `sentinelAskMasterStateToOtherSentinels`.
    pub(crate) fn ask_peers(&mut self, is_forced: bool, cx: &mut Context) {
        let (primary, epoch, wants_vote) = (self.primary, self.epoch, self.failover.is_some());
        let needs_votes = |failover: Failover| failover.occasion == Occasion::Coordinated;
        let has_reason = self.monitored().is_down || self.failover.is_some_and(needs_votes);
        for peer in self.known_peers - self.denied.peers(Request::Vote) {
            let peer = &mut self.peers[peer];
            let age = cx.now() - peer.replied_at;
            if age > ANSWER_LIFE {
                (peer.says_down, peer.vote) = (false, None);
            }
            if has_reason
                && (is_forced || age >= ASK_PERIOD)
                && let Some(connection) = peer.link.begin_question()
            {
                self.thread.then_send(
                    connection,
                    Message::IsDown { primary, epoch, wants_vote },
                    cx,
                );
            }
        }
    }

    /// The answer to `IS-MASTER-DOWN-BY-ADDR`. In TILT it denies everything, yet still votes.
    pub(crate) fn answer(
        &mut self,
        asker: Watcher,
        primary: Node,
        election: Option<Epoch>,
        cx: &mut Context,
    ) -> Message {
        let is_mine = primary == self.primary;
        let is_down = is_mine && self.monitored().is_down && self.tilt_since.is_none();
        let vote = election.filter(|_| is_mine).and_then(|epoch| self.vote_for(asker, epoch, cx));
        Message::Verdict { is_down, vote }
    }

    /// Adopts a peer's epoch, if it is later.
    pub(crate) fn raise_epoch(&mut self, epoch: Epoch, cx: &mut Context) {
        if epoch > self.epoch {
            self.epoch = epoch;
            self.thread.save_config(cx);
        }
    }

    /// `sentinelVoteLeader`: the first to ask in an epoch gets the vote, whatever its data.
    pub(crate) fn vote_for(
        &mut self,
        candidate: Watcher,
        epoch: Epoch,
        cx: &mut Context,
    ) -> Option<(Watcher, Epoch)> {
        self.raise_epoch(epoch, cx);
        if self.vote_epoch < epoch && self.epoch == epoch {
            (self.vote, self.vote_epoch) = (Some(candidate), epoch);
            self.thread.save_config(cx);
            if candidate != cx.me() {
                cx.log("+vote-for-leader");
                cx.vote(candidate);
                self.bar_from_standing(cx);
                self.barred_by = Some(VOTED);
            }
        }
        Some((self.vote?, self.vote_epoch))
    }

    /// The random delay separates later attempts. It does nothing for the first.
    pub(crate) fn bar_from_standing(&mut self, cx: &mut Context) {
        self.attempted_at = cx.now() + cx.rng().within(MAX_DESYNC);
    }

    /// Dead peers count, and a low quorum is no way round the majority.
    pub(crate) fn votes_needed(&self) -> usize {
        majority(self.known_peers.len() + 1).max(self.quorum)
    }

    /// `sentinelGetLeader`. A candidate votes on the tick on which it stands, so for itself,
    /// unless it was ordered to stand and another has asked first.
    ///
    /// Peers' votes count in its present epoch, and its own in the one in which it stood. If a hello
    /// has raised the epoch in between, it can lead without a majority in either. Only a majority
    /// of one epoch is reported as a win.
    pub(crate) fn is_elected(&mut self, epoch: Epoch, cx: &mut Context) -> bool {
        let own = self.vote_for(cx.me(), epoch, cx) == Some((cx.me(), epoch));
        let for_me = Some((cx.me(), self.epoch));
        let peers = self.known().filter(|peer| peer.vote == for_me).count();
        if peers + usize::from(own && epoch == self.epoch) >= self.votes_needed() {
            cx.win(self.epoch);
        }
        peers + usize::from(own) >= self.votes_needed()
    }

    /// The votes that it knows of, for anyone, with its own.
    pub(crate) fn votes_cast(&self) -> usize {
        1 + self.known().filter(|peer| peer.vote.is_some()).count()
    }

    /// The Sentinels that answer its questions about the primary, with itself.
    pub(crate) fn voters_in_touch(&self, now: Time) -> usize {
        1 + self.known().filter(|peer| now - peer.replied_at <= ANSWER_LIFE).count()
    }
}
