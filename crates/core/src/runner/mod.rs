//! Runs one [`Protocol`] state machine per watcher over the network.
//!
//! This is where a protocol's types are erased: once, at the [`Elector`] trait. Its messages stay
//! in a typed queue, and its handlers are inlined into the loop that drains that queue.

mod connections;
mod context;
mod post;
mod sandbox;
mod subscriptions;

pub use connections::Connection;
pub use context::Context;
pub use sandbox::{Effects, Sandbox};

use crate::command::{Command, Nodes, Reply};
use crate::ids::{Process, Set, Watcher};
use crate::journal::Event;
use crate::network::Life;
use crate::random::{Purpose, Rng};
use crate::scene::Scene;
use crate::strategy::{Elector, Protocol};
use crate::time::Time;
use post::{Body, Packet, Post};

const INSTANT: Time = Time::micros(1);

pub(crate) struct Runner<P: Protocol> {
    fresh: Vec<P>,
    watchers: Vec<P>,
    purpose: Purpose,
    post: Post<P::Message>,
    /// The state and the deaths of each watcher and node when last looked at.
    seen: Vec<(Life, u32)>,
    seen_changes: u64,
    /// For each target, the watchers that have been told that they suspect it.
    told: Vec<Set<Watcher>>,
    seen_opinions: u64,
    messages: u64,
}

impl<P: Protocol> Runner<P> {
    pub(crate) fn elector(fresh: Vec<P>) -> Self {
        Runner::new(fresh, Purpose::Elector)
    }

    pub(crate) fn new(fresh: Vec<P>, purpose: Purpose) -> Self {
        let (watchers, seen, seen_changes, told, seen_opinions, messages) = Default::default();
        let post = Post::new(P::is_routine);
        Runner { fresh, watchers, purpose, post, seen, seen_changes, told, seen_opinions, messages }
    }

    pub(crate) fn due(&self) -> Time {
        self.post.queue.due()
    }

    /// Runs a handler of one watcher.
    #[inline(always)]
    pub(crate) fn call(
        &mut self,
        me: Watcher,
        via: Option<Connection>,
        scene: &mut Scene,
        handler: impl FnOnce(&mut P, &mut Context<P::Message>),
    ) {
        handler(&mut self.watchers[me], &mut Context { me, via, scene, post: &mut self.post });
    }

    /// Acts on the crashes, restarts and wakings since the last look.
    #[inline]
    pub(crate) fn follow_lives(&mut self, scene: &mut Scene) {
        if self.seen_changes != scene.network.changes() {
            self.seen_changes = scene.network.changes();
            for (index, process) in (0..self.seen.len()).zip(scene.network.census().processes()) {
                self.follow_life(index, process, scene);
            }
        }
    }

    fn follow_life(&mut self, index: usize, process: Process, scene: &mut Scene) {
        let (life, deaths) = (scene.network.life(process), scene.network.deaths(process));
        let (mut before, deaths_before) = self.seen[index];
        if deaths != deaths_before {
            before = Life::Crashed;
            self.post.held[index].drain(..).for_each(|packet| scene.trace_drop(packet.tag));
            self.post.break_all(process, None, scene.now, &scene.network);
            if let Process::Watcher(watcher) = process {
                if matches!(self.purpose, Purpose::Elector) {
                    scene.record(|| Event::Died { watcher });
                }
                self.post.close_all(watcher, scene);
                self.post.alarms[watcher] = Time::NEVER;
            }
        }
        if let (Process::Watcher(watcher), true) = (process, life != Life::Running) {
            scene.unblock(Set::only(watcher));
        }
        // A process that comes back into a pause starts only when it wakes.
        let is_unstarted = life == Life::Paused && !before.is_alive();
        self.seen[index] = (if is_unstarted { before } else { life }, deaths);
        if life != Life::Running || before == Life::Running {
            return;
        }
        if let (Process::Watcher(watcher), false) = (process, before.is_alive()) {
            self.restart(watcher, scene);
        }
        self.post.release(process, scene.now, scene.network.census());
    }

    fn restart(&mut self, watcher: Watcher, scene: &mut Scene) {
        let before = std::mem::replace(&mut self.watchers[watcher], self.fresh[watcher].clone());
        self.told.iter_mut().for_each(|told| told.remove(watcher));
        self.call(watcher, None, scene, |state, cx| state.on_restart(&before, cx));
    }

    fn tell_suspicions(&mut self, scene: &mut Scene) {
        self.seen_opinions = scene.opinions;
        for (index, target) in scene.targets().enumerate() {
            let (now, told) = (scene.suspecting(target), self.told[index]);
            for watcher in ((now | told) - (now & told)) & scene.network.running_watchers() {
                let suspected = now.contains(watcher);
                self.told[index].set(watcher, suspected);
                self.call(watcher, None, scene, |state, cx| {
                    state.on_suspicion(target, suspected, cx);
                });
            }
        }
    }

    /// Delivers what is due now, and goes on until something outside is due.
    #[inline]
    pub(crate) fn drain(&mut self, scene: &mut Scene, mut nodes: Option<&mut dyn Nodes>) {
        while let Some((at, packet)) =
            self.post.queue.pop_before(scene.horizon.max(scene.now + INSTANT))
        {
            scene.now = at;
            match *packet {
                Packet {
                    to: Process::Watcher(to),
                    via,
                    tag,
                    body: Body::Message(from, ref message),
                    ..
                } if scene.network.running_watchers().contains(to) => {
                    let message = message.clone();
                    if via.is_none_or(|connection| self.post.reaches(connection, to.into())) {
                        self.messages += 1;
                        scene.trace_receipt(tag);
                        self.call(to, via, scene, |state, cx| state.on_message(from, message, cx));
                    } else {
                        scene.trace_drop(tag);
                    }
                }
                Packet { to: Process::Watcher(to), body: Body::Timer, .. } => {
                    if self.post.alarms[to] == at && scene.network.running_watchers().contains(to) {
                        self.post.alarms[to] = Time::NEVER;
                        self.call(to, None, scene, P::on_timer);
                    }
                }
                _ => {
                    let packet = packet.clone();
                    self.deliver(packet, scene, &mut nodes);
                }
            }
        }
    }

    /// Everything but a timer or a message to a running watcher.
    #[inline(never)]
    fn deliver(
        &mut self,
        packet: Packet<P::Message>,
        scene: &mut Scene,
        nodes: &mut Option<&mut dyn Nodes>,
    ) {
        let (Packet { from, to, via, .. }, now) = (&packet, scene.now);
        let (from, to, via) = (*from, *to, *via);
        if let Some(connection) = via {
            if !self.post.reaches(connection, to) {
                return scene.trace_drop(packet.tag);
            }
            if let Body::Retry = packet.body {
                return self.post.retry(connection, from, to, now, &scene.network);
            }
        }
        match scene.network.life(to) {
            Life::Running => {}
            Life::Paused => return self.post.hold(packet, scene.network.census()),
            _ => return scene.trace_drop(packet.tag),
        }
        scene.trace_receipt(packet.tag);
        let reply = match (packet.body, from, to, via) {
            (Body::Reply(reply), _, Process::Watcher(me), _) => {
                return self.call(me, via, scene, |state, cx| state.on_reply(from, reply, cx));
            }
            (Body::Reset, _, Process::Watcher(me), Some(connection)) => {
                self.post.close(connection, scene);
                return self.call(me, via, scene, |state, cx| state.on_reset(connection, cx));
            }
            (Body::Command(Command::Ping), ..) => Reply::Pong,
            (Body::Command(command), Process::Watcher(watcher), Process::Node(node), _) => {
                let Some(nodes) = nodes else { return };
                let reply = nodes.serve(node, watcher, command, scene);
                if let Command::Impose(_) = command {
                    return self.post.break_all(to, via, now, &scene.network);
                }
                reply
            }
            (Body::Subscribe, _, Process::Node(_), Some(connection)) => {
                return self.post.subscribe(connection);
            }
            (Body::Publish(message), Process::Watcher(author), Process::Node(node), _) => {
                self.post.relay(node, author, &message, scene);
                Reply::Done
            }
            _ => return,
        };
        self.post.send(Packet::new(to, from, via, Body::Reply(reply)), scene);
    }
}

impl<P: Protocol> Elector for Runner<P> {
    fn start(&mut self, seed: u64, scene: &mut Scene) -> Time {
        let (network, census) = (&scene.network, scene.network.census());
        self.watchers.clone_from(&self.fresh);
        self.post.reset(Rng::stream(seed, self.purpose), census);
        let servers = census.processes().take(census.watchers + census.nodes);
        self.seen.clear();
        self.seen.extend(servers.map(|process| (network.life(process), network.deaths(process))));
        self.told.clear();
        self.told.resize(1 + self.seen.len(), Set::EMPTY);
        (self.seen_changes, self.seen_opinions) = (network.changes(), scene.opinions);
        self.messages = 0;
        for watcher in network.running_watchers() {
            self.call(watcher, None, scene, P::on_start);
        }
        self.due()
    }

    fn step(&mut self, scene: &mut Scene, nodes: Option<&mut dyn Nodes>) -> Time {
        // A watcher that wakes has missed what its detector decided meanwhile.
        if self.seen_opinions != scene.opinions || self.seen_changes != scene.network.changes() {
            self.follow_lives(scene);
            self.tell_suspicions(scene);
        }
        if std::mem::take(&mut scene.has_rested) {
            for watcher in scene.network.running_watchers() {
                self.call(watcher, None, scene, P::on_rested);
            }
        }
        for watcher in std::mem::take(&mut scene.ordered) {
            self.call(watcher, None, scene, P::on_order);
        }
        self.drain(scene, nodes);
        self.due()
    }

    fn at_rest(&self, scene: &Scene) -> Option<Time> {
        let mut period = Time::ZERO;
        for watcher in Set::<Watcher>::first(self.watchers.len()) {
            match scene.network.life(watcher) {
                Life::Running => period = period.max(self.watchers[watcher].at_rest(scene.now)?),
                Life::Paused => return None,
                _ => {}
            }
        }
        let has_caught_up = scene.now - self.post.reconnected_at > period;
        (has_caught_up && !self.post.is_about_to_reconnect(scene.heals_soon, &scene.network))
            .then_some(period)
    }

    fn exact_period(&self) -> Option<Time> {
        self.fresh.iter().find_map(P::exact_period)
    }

    fn recovery_bound(&self) -> Time {
        self.fresh.iter().map(P::recovery_bound).max().unwrap_or_default()
    }

    fn leads_takeover(&self) -> bool {
        P::LEADS_TAKEOVER
    }

    fn messages(&self) -> u64 {
        self.messages
    }
}
