//! Packets on their way: datagrams, timers, and what waits for a paused process.

use std::fmt::Debug;

use super::connections::{Connection, Wire};
use super::subscriptions::Subscriber;
use crate::command::{Command, Reply};
use crate::ids::{Process, Watcher};
use crate::journal::Message;
use crate::layout::Census;
use crate::queue::Queue;
use crate::random::Rng;
use crate::scene::Scene;
use crate::time::Time;

/// How many datagrams wait for a paused process before its socket overflows.
const SOCKET_CAPACITY: usize = 1024;

#[derive(Clone)]
pub(super) struct Packet<M> {
    pub(super) from: Process,
    pub(super) to: Process,
    pub(super) via: Option<Connection>,
    /// What a trace knows it by, or 0.
    pub(super) tag: u32,
    pub(super) body: Body<M>,
}

impl<M> Packet<M> {
    #[inline(always)]
    pub(super) fn new(from: Process, to: Process, via: Option<Connection>, body: Body<M>) -> Self {
        Packet { from, to, via, tag: 0, body }
    }
}

// A tag of its own is quicker to match than one hidden in a field.
#[repr(u8)]
#[derive(Clone)]
pub(super) enum Body<M> {
    /// Names its author, since a node may have relayed it.
    Message(Watcher, M),
    Timer,
    Command(Command),
    Reply(Reply),
    Subscribe,
    Publish(M),
    /// The sender's kernel tries a stalled connection again.
    Retry,
    Reset,
}

pub(super) struct Post<M> {
    pub(super) queue: Queue<Packet<M>>,
    pub(super) rng: Rng,
    /// When each watcher's timer rings. A queued timer for another instant has been replaced.
    pub(super) alarms: Vec<Time>,
    pub(super) wires: Vec<Wire<M>>,
    pub(super) spare_wires: Vec<u16>,
    /// The subscriptions to each node.
    pub(super) subscribers: Vec<Vec<Subscriber<M>>>,
    /// When a connection last came up, or got through after a stall.
    pub(super) reconnected_at: Time,
    /// What has reached each paused process, in the order of the census.
    pub(super) held: Vec<Vec<Packet<M>>>,
    is_routine: fn(&M) -> bool,
}

impl<M: Clone + Debug> Post<M> {
    pub(super) fn new(is_routine: fn(&M) -> bool) -> Self {
        let (alarms, wires, spare_wires, subscribers, reconnected_at, held) = Default::default();
        Post {
            queue: Queue::new(),
            rng: Rng::new(0),
            alarms,
            wires,
            spare_wires,
            subscribers,
            reconnected_at,
            held,
            is_routine,
        }
    }

    pub(super) fn reset(&mut self, rng: Rng, census: Census) {
        self.queue.clear();
        self.rng = rng;
        self.alarms.clear();
        self.alarms.resize(census.watchers, Time::NEVER);
        self.wires.clear();
        self.spare_wires.clear();
        self.subscribers.resize_with(census.nodes, Vec::new);
        self.subscribers.iter_mut().for_each(Vec::clear);
        self.reconnected_at = Time::LONG_AGO;
        self.held.resize_with(census.watchers + census.nodes, Vec::new);
        self.held.iter_mut().for_each(Vec::clear);
    }

    #[inline(always)]
    pub(super) fn set_alarm(&mut self, watcher: Watcher, at: Time) {
        self.alarms[watcher] = at;
        let me = watcher.into();
        self.queue.push(at, Packet::new(me, me, None, Body::Timer));
    }

    #[inline(always)]
    pub(super) fn send(&mut self, mut packet: Packet<M>, scene: &mut Scene) {
        if scene.is_traced {
            packet.tag = self.trace(packet.clone(), scene);
        }
        match packet.via {
            None => self.send_datagram(packet, scene),
            Some(connection) => self.send_segment(connection, packet, scene.now, &scene.network),
        }
    }

    #[inline(always)]
    fn send_datagram(&mut self, packet: Packet<M>, scene: &mut Scene) {
        let bits = self.rng.bits();
        let Some(delay) = scene.network.link(packet.from, packet.to).carry(bits) else {
            return scene.trace_drop(packet.tag);
        };
        if scene.network.doubles(bits) {
            self.send_double(packet.clone(), scene);
        }
        self.queue.push(scene.now + delay, packet);
    }

    #[cold]
    fn send_double(&mut self, mut packet: Packet<M>, scene: &mut Scene) {
        if scene.is_traced {
            packet.tag = self.trace(packet.clone(), scene);
        }
        let link = scene.network.link(packet.from, packet.to);
        self.queue.push(scene.now + link.latency.sample(self.rng.bits() as u32), packet);
    }

    // Taking a copy lets the compiler keep an untraced packet out of memory.
    #[cold]
    fn trace(&self, Packet { from, to, body, .. }: Packet<M>, scene: &mut Scene) -> u32 {
        let (content, is_routine): (&dyn Debug, _) = match &body {
            Body::Message(_, message) | Body::Publish(message) => {
                (message, (self.is_routine)(message))
            }
            Body::Command(command) => {
                (command, !matches!(command, Command::Seal(_) | Command::Impose(_)))
            }
            Body::Reply(Reply::Status(status)) => (status, true),
            Body::Reply(reply) => (reply, true),
            Body::Subscribe => (&format_args!("Subscribe"), true),
            Body::Timer | Body::Retry | Body::Reset => return 0,
        };
        scene.trace_sending(Message { from, to, content, is_routine })
    }

    pub(super) fn hold(&mut self, packet: Packet<M>, census: Census) {
        let held = &mut self.held[census.index(packet.to)];
        let is_timer = matches!(packet.body, Body::Timer);
        if !is_timer && (packet.via.is_some() || held.len() < SOCKET_CAPACITY) {
            held.push(packet);
        }
    }

    /// A process that wakes reads its sockets first, and only then looks at its timer.
    pub(super) fn release(&mut self, process: Process, now: Time, census: Census) {
        for packet in self.held[census.index(process)].drain(..) {
            self.queue.push(now, packet);
        }
        if let Process::Watcher(watcher) = process
            && self.alarms[watcher] < now
        {
            self.set_alarm(watcher, now);
        }
    }
}
