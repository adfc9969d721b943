//! What a Sentinel waits for, and what becomes of its timers when the wait is skipped.

use failsim_core::{Node, Time, Uplink};

use crate::link::{Drifts, Link};
use crate::message::Context;
use crate::state::{Peer, Sentinel};
use crate::timers::{
    ANSWER_LIFE, ASK_PERIOD, Drift, INFO_PERIOD, TILT_PERIOD, URGENT_INFO_PERIOD, earlier,
};

impl Sentinel {
    /// When it next does more than ping, greet and ask again, unless a node falls due to be suspected.
    pub(crate) fn waits_until(&self, now: Time, changed_at: Time) -> Option<Time> {
        let nodes = self.known_nodes.iter().map(|id| &self.nodes[id]);
        let peers = self.known_peers.iter().map(|peer| &self.peers[peer]);
        let mut links =
            nodes.clone().map(|node| &node.link).chain(peers.clone().map(|peer| &peer.link));
        let may_hang = self.options.lookup_time > Time::ZERO && links.clone().any(Link::is_silent);
        if self.failover.is_some()
            || may_hang
            || nodes.clone().any(|node| node.rebooted_at.is_some())
        {
            return None;
        }
        // Peers learn of a new verdict when they next ask, and a quorum counts from the next tick.
        let has_news =
            now - self.verdict_changed_at < ASK_PERIOD * 2 || self.has_quorum() != self.is_odown;
        if has_news
            || self.thread.is_blocked()
            || !links.all(|link| link.is_answered() || link.is_silent())
        {
            return Some(now);
        }
        let news = self.known_nodes.iter().map(|id| self.news_at(id, changed_at));
        let lapses = peers.filter(|peer| {
            (peer.says_down || peer.vote.is_some()) && !self.keeps_asking(peer, now)
        });
        let own = [
            self.tilt_since.map(|since| since + TILT_PERIOD),
            self.is_odown.then(|| self.may_stand_at()),
            (!self.monitored().is_down).then(|| self.gives_up_on_role_at()),
        ];
        let all = news
            .chain(lapses.map(|peer| peer.replied_at + ANSWER_LIFE))
            .chain(own.into_iter().flatten());
        all.min()
    }

    /// When a node's next INFO is due, if that may tell it something or make it act.
    fn news_at(&self, id: Node, changed_at: Time) -> Time {
        let node = &self.nodes[id];
        // INFO counts in whole seconds, so a link that has just gone down looks as if it were up.
        let is_unlinked =
            node.status.is_some_and(|status| matches!(status.uplink, Uplink::Down(_)));
        let is_known = node.status_at - node.link.round_trip() > changed_at
            && node.source().is_none_or(|source| source == self.primary)
            && !(is_unlinked && node.unlinked_for() == Time::ZERO);
        if is_known || node.link.is_silent() {
            Time::NEVER
        } else {
            node.status_at + self.info_period(id)
        }
    }

    /// Whether a peer's verdict is renewed before it lapses.
    fn keeps_asking(&self, peer: &Peer, now: Time) -> bool {
        self.monitored().is_down
            && peer.link.is_answered()
            && now - peer.replied_at < ASK_PERIOD * 2
    }

    pub(crate) fn grow_older(&mut self, length: Time, cx: &mut Context) {
        let (now, drifts) = (cx.now(), Drifts::draw(self.ping_period(), length, cx));
        let [usual, urgent] =
            [INFO_PERIOD, URGENT_INFO_PERIOD].map(|period| Drift::draw(period, length, cx.rng()));
        let age = |at: &mut Time| *at = earlier(*at, length);
        self.tilt_since.iter_mut().chain([&mut self.attempted_at]).for_each(age);
        for id in self.known_nodes {
            let info = if self.info_period(id) == INFO_PERIOD { usual } else { urgent };
            let node = &mut self.nodes[id];
            [
                &mut node.status_at,
                &mut node.role_changed_at,
                &mut node.source_changed_at,
                &mut node.down_at,
            ]
            .into_iter()
            .for_each(age);
            if node.link.is_answered() {
                let last = node.status_at;
                node.status_at = info.restart(last + length, node.link.round_trip(), now);
                if let Some(Uplink::Down(time)) =
                    node.status.as_mut().map(|status| &mut status.uplink)
                {
                    *time += (node.status_at - last).max(Time::ZERO);
                }
            }
            node.link.grow_older(drifts, self.down_after, now);
        }
        for peer in self.known_peers {
            if !self.keeps_asking(&self.peers[peer], now) {
                age(&mut self.peers[peer].replied_at);
            }
            self.peers[peer].link.grow_older(drifts, self.down_after, now);
        }
    }
}
