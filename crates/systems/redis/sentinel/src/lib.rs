//! Redis and Valkey Sentinel, after `src/sentinel.c`. Comments name the functions that they follow.
//!
//! Each Sentinel works alone, on a tick of 52 to 100 ms. It pings the primary, and marks it
//! subjectively down (SDOWN) when its detector suspects it. It then asks its peers, and if a quorum
//! agrees, the primary is objectively down (ODOWN). It raises the epoch and asks for votes; each
//! peer gives its vote to the first that asks. With the votes of a majority of all the Sentinels
//! that it knows, it picks a replica from what it last heard of them, promotes it, waits to see
//! the new role, spreads the news in its hellos, and repoints the other replicas.
//!
//! `docs/reference/sentinel.md` lists where this model departs from the source.

mod denials;
mod election;
mod failover;
mod instance;
mod link;
mod main_thread;
mod message;
mod monitor;
mod options;
mod rules;
mod selection;
mod state;
mod steps;
mod timers;
mod waiting;

use failsim_core::{
    Connection, Id, Node, Process, Protocol, Registration, Reply, Set, Time, Timer, Wait, Watcher,
};

pub use denials::{Denial, Request};
use instance::Instance;
use link::{Link, Phases};
use message::{Context, Message};
pub use options::{Options, keys};
use state::{Occasion, Peer, Sentinel};
use timers::{
    Drift, HELLO_PERIOD, INFO_PERIOD, LONGEST_CYCLE, LONGEST_TICK, MAX_DESYNC, TILT_PERIOD,
    TILT_TRIGGER,
};

inventory::submit!(Registration::protocol::<Sentinel>());
inventory::submit!(failsim_core::Synonym("sentinels", "watchers"));

impl Protocol for Sentinel {
    type Message = Message;
    const LEADS_TAKEOVER: bool = true;

    fn is_routine(message: &Message) -> bool {
        matches!(message, Message::Hello { .. } | Message::HelloReceived)
    }

    fn on_start(&mut self, cx: &mut Context) {
        self.boot(cx);
        let phases = Phases::draw(self.ping_period(), cx);
        for member in cx.members().collect::<Vec<_>>() {
            match member {
                Process::Node(node)
                    if node == self.primary
                        || !self.denied.nodes(Request::Discovery).contains(node) =>
                {
                    self.known_nodes.insert(node);
                    let has_info = !self.denied.nodes(Request::Info).contains(node);
                    self.nodes[node] = Instance::settled(node, has_info, phases, cx);
                }
                Process::Watcher(peer)
                    if peer != cx.me()
                        && !self.options.shared_id
                        && !self.denied.peers(Request::Discovery).contains(peer) =>
                {
                    self.known_peers.insert(peer);
                    self.peers[peer] = Peer::new(Link::settled(member, phases, cx), Time::LONG_AGO);
                }
                _ => {}
            }
        }
        let tick = timers::tick(cx.rng());
        let first = cx.rng().within(tick);
        cx.set_timer(first);
    }

    fn on_restart(&mut self, before: &Self, cx: &mut Context) {
        self.boot(cx);
        cx.announce();
        (self.epoch, self.vote_epoch) = (before.epoch.max(cx.view().epoch), before.vote_epoch);
        self.known_peers = before.known_peers;
        for node in before.known_nodes | Set::only(self.primary) {
            self.add_node(node, cx);
        }
        self.on_timer(cx);
    }

    /// `sentinelTimer` and `sentinelHandleRedisInstance`.
    fn on_timer(&mut self, cx: &mut Context) {
        if self.thread.is_blocked() {
            return self.thread.then_tick(Time::ZERO, cx);
        }
        self.check_tilt(cx);
        self.handle_node(self.primary, cx);
        if self.tilt_since.is_none() {
            self.check_odown(cx);
            self.stand_if_due(cx);
            self.advance_failover(cx);
            self.ask_peers(false, cx);
        }
        for replica in self.replicas() {
            self.handle_node(replica, cx);
        }
        for peer in self.known_peers {
            self.handle_peer(peer, cx);
        }
        self.look_up_lost_names(cx);
        self.switch_if_finished(cx);
        self.name_rule(cx);
        let tick = timers::tick(cx.rng());
        self.thread.then_tick(tick, cx);
    }

    fn on_named_timer(&mut self, _: Timer, cx: &mut Context) {
        self.thread.on_call_returned(cx);
    }

    fn on_synced(&mut self, cx: &mut Context) {
        self.thread.on_call_returned(cx);
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context) {
        let Some(connection) = cx.arrived_on() else { return };
        match message {
            Message::Hello { epoch, view, shared_id } => {
                match self.nodes.iter_mut().find(|node| node.link.subscribes_on(connection)) {
                    Some(node) if self.denied.nodes(Request::Subscribe).contains(node.id) => return,
                    // A peer's is passed on only the first time, which in a run is an accident.
                    Some(node) if from == cx.me() => node.link.on_hello(cx.now()),
                    Some(_) => {}
                    None => cx.send_on(connection, Message::HelloReceived),
                }
                let is_ignored = shared_id && self.options.shared_id
                    || self.denied.peers(Request::Discovery).contains(from);
                if from != cx.me() && !is_ignored {
                    self.hear_hello(from, epoch, view, cx);
                }
            }
            Message::HelloReceived => self.peers[from].link.on_reply(Reply::Done, cx.now()),
            Message::IsDown { primary, epoch, wants_vote } => {
                let verdict = self.answer(from, primary, wants_vote.then_some(epoch), cx);
                self.thread.then_send(connection, verdict, cx);
            }
            Message::Verdict { is_down, vote } => self.peers[from].hear(is_down, vote, cx.now()),
        }
    }

    fn on_reply(&mut self, from: Process, reply: Reply, cx: &mut Context) {
        match from {
            Process::Node(node) => self.hear_node(node, reply, cx),
            Process::Watcher(peer) => self.peers[peer].link.on_reply(reply, cx.now()),
            Process::Store(_) | Process::Client(_) => {}
        }
    }

    fn on_reset(&mut self, connection: Connection, _: &mut Context) {
        self.links().for_each(|link| link.on_reset(connection));
    }

    fn at_rest(&self, now: Time) -> Option<Time> {
        let is_in_place = |id: Node| {
            let node = &self.nodes[id];
            let follows = node.source() == Some(self.primary) && node.rebooted_at.is_none();
            match node.is_down {
                true if self.denied.nodes(Request::Ping).contains(id) => !self.is_odown,
                true => id != self.primary,
                false if self.denied.obscured_nodes().contains(id) => {
                    follows || node.status.is_none()
                }
                false => follows && node.link.has_aged(now),
            }
        };
        let is_idle = self.failover.is_none() && self.tilt_since.is_none() && self.may_stand(now);
        let peers_have_aged =
            self.known_peers.iter().all(|peer| self.peers[peer].link.has_aged(now));
        (is_idle
            && !self.thread.is_blocked()
            && peers_have_aged
            && self.known_nodes.iter().all(is_in_place))
        .then_some(LONGEST_CYCLE)
    }

    fn wait(&self, now: Time, changed_at: Time) -> Option<Wait> {
        let until = self.waits_until(now, changed_at)?;
        Some(Wait { period: HELLO_PERIOD + LONGEST_TICK, until, minds_loss: false })
    }

    fn on_waited(&mut self, length: Time, cx: &mut Context) {
        self.grow_older(length, cx);
    }

    /// TILT, finding a wrong primary out, and several elections, since votes can split.
    fn recovery_bound(&self) -> Time {
        TILT_PERIOD + INFO_PERIOD * 4 + (self.options.failover_timeout * 2 + MAX_DESYNC) * 8
    }

    fn on_rested(&mut self, cx: &mut Context) {
        let info = Drift::draw(INFO_PERIOD, cx.last_skip(), cx.rng());
        for node in self.nodes.iter_mut().filter(|node| node.status.is_some() && !node.is_down) {
            node.status_at = info.restart(node.status_at, node.link.round_trip(), cx.now());
        }
        let phases = Phases::draw(self.ping_period(), cx);
        self.links().for_each(|link| link.drift_to(phases));
    }

    fn on_order(&mut self, cx: &mut Context) {
        self.obey(Occasion::Forced, cx);
    }

    fn on_handover_order(&mut self, cx: &mut Context) {
        self.obey(Occasion::Coordinated, cx);
    }

    fn on_reset_order(&mut self, cx: &mut Context) {
        self.forget_members(cx);
    }
}

impl Sentinel {
    /// A process that has just started, and knows nobody.
    fn boot(&mut self, cx: &mut Context) {
        let now = cx.now();
        (self.down_after, self.primary, self.last_tick) =
            (cx.pace().patience, cx.view().primary, now);
        self.denied = self.denials[cx.me().index()];
        for node in cx.nodes() {
            let Options { locked_out, reconfiguration_fails, .. } = self.options;
            let needs_login = [Request::Ping, Request::Info, Request::Subscribe, Request::Publish];
            let refused = needs_login.into_iter().filter(|_| locked_out);
            let refused = refused
                .chain((locked_out || reconfiguration_fails).then_some(Request::Reconfigure));
            refused.for_each(|request| self.denied.add(request, node.into()));
        }
        self.nodes = cx.nodes().iter().map(|node| Instance::new(node, now)).collect();
        self.peers =
            cx.watchers().iter().map(|peer| Peer::new(Link::new(peer.into(), now), now)).collect();
    }

    fn links(&mut self) -> impl Iterator<Item = &mut Link> {
        let nodes = self.nodes.iter_mut().map(|node| &mut node.link);
        nodes.chain(self.peers.iter_mut().map(|peer| &mut peer.link))
    }

    fn replicas(&self) -> Set<Node> {
        self.known_nodes - Set::only(self.primary)
    }

    fn monitored(&self) -> &Instance {
        &self.nodes[self.primary.index()]
    }

    /// `sentinelReconnectInstance` looks a name up each time it connects.
    fn look_up_lost_names(&mut self, cx: &mut Context) {
        let each = self.options.lookup_time;
        if each > Time::ZERO {
            let lost = self.links().filter(|link| link.has_missed_name(cx)).count();
            if lost > 0 {
                self.thread.look_up(each * lost as i64, cx);
            }
        }
    }

    /// `sentinelCheckTiltCondition`: after a stall it distrusts its timers, and decides nothing.
    fn check_tilt(&mut self, cx: &mut Context) {
        let now = cx.now();
        if now - std::mem::replace(&mut self.last_tick, now) > TILT_TRIGGER {
            self.tilt_since = Some(now);
            cx.log("+tilt");
        } else if self.tilt_since.take_if(|since| now - *since >= TILT_PERIOD).is_some() {
            self.verdict_changed_at = now;
            cx.log("-tilt");
        }
    }
}

#[cfg(test)]
failsim_conformance::suite!("sentinel");
