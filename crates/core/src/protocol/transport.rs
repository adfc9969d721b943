//! Carries one protocol's datagrams, connections and timers, and holds what waits for a paused process.

use std::fmt::Debug;

use super::connections::Connections;
use super::packet::{Body, Connection, InFlight, Packet};
use super::queue::Queue;
use super::subscriptions::Subscription;
use super::timers::Timers;
use crate::command::{Command, Reply};
use crate::event::Message;
use crate::ids::{Id, Node, Process, Watcher};
use crate::layout::Census;
use crate::network::{Activity, Network};
use crate::random::Rng;
use crate::state::SimState;
use crate::time::Time;

/// How many datagrams wait for a paused process before its socket overflows.
const SOCKET_CAPACITY: usize = 1024;
/// Below this latency it is timers that decide how the queue is best laid out.
const SHORT_LATENCY: Time = Time::millis(5);

pub(super) struct Transport<M> {
    pub(super) in_flight: InFlight<M>,
    pub(super) timers: Timers,
    /// How many syncs of a disk have begun.
    pub(super) syncs: u64,
    /// For each watcher that is down, when it first lost power by its own clock, if it has.
    pub(super) power_lost_at: Vec<Option<Time>>,
    pub(super) connections: Connections<M>,
    /// The subscriptions to each node.
    subscriptions: Vec<Vec<Subscription<M>>>,
    /// What has reached each paused process, in the order of the census.
    held: Vec<Vec<Packet<M>>>,
    is_routine: fn(&M) -> bool,
}

impl<M: Clone + Debug> Transport<M> {
    pub(super) fn new(is_routine: fn(&M) -> bool) -> Self {
        Transport {
            in_flight: InFlight { queue: Queue::new(), rng: Rng::new(0) },
            timers: Timers::default(),
            syncs: 0,
            power_lost_at: Vec::new(),
            connections: Connections::NONE,
            subscriptions: Vec::new(),
            held: Vec::new(),
            is_routine,
        }
    }

    pub(super) fn reset(&mut self, rng: Rng, network: &Network) {
        let census = network.census();
        let last = Watcher::from_index(census.watchers - 1);
        let latency = network.latency(Watcher(0).into(), last.into()).mean().max(SHORT_LATENCY);
        // All watchers may be talking to one another at once.
        self.in_flight.queue.reset(latency / census.watchers.pow(2) as i64);
        self.in_flight.rng = rng;
        self.timers.reset(census.watchers);
        self.power_lost_at.clear();
        self.power_lost_at.resize(census.watchers, None);
        self.connections.reset();
        self.subscriptions.resize_with(census.nodes, Vec::new);
        self.subscriptions.iter_mut().for_each(Vec::clear);
        self.held.resize_with(census.servers(), Vec::new);
        self.held.iter_mut().for_each(Vec::clear);
    }

    #[inline(always)]
    pub(super) fn send(&mut self, mut packet: Packet<M>, sim: &mut SimState) {
        if sim.trace.is_full() {
            packet.tag = self.trace(packet.clone(), false, sim);
        }
        match packet.via {
            None => self.send_datagram(packet, sim),
            Some(connection) => self.connections.send(connection, packet, &mut self.in_flight, sim),
        }
    }

    #[inline(always)]
    fn send_datagram(&mut self, packet: Packet<M>, sim: &mut SimState) {
        let bits = self.in_flight.rng.bits();
        let Some(delay) = sim.network.link(packet.from, packet.to).carry(bits) else {
            return sim.trace.dropped(packet.tag);
        };
        if sim.network.doubles(bits) {
            self.send_double(packet.clone(), sim);
        }
        self.in_flight.queue.push(sim.clock.now + delay, packet);
    }

    #[cold]
    fn send_double(&mut self, mut packet: Packet<M>, sim: &mut SimState) {
        if sim.trace.is_full() {
            packet.tag = self.trace(packet.clone(), true, sim);
        }
        let link = sim.network.link(packet.from, packet.to);
        self.in_flight
            .queue
            .push(sim.clock.now + link.latency.sample(self.in_flight.rng.bits() as u32), packet);
    }

    // Taking a copy lets the compiler keep an untraced packet out of memory.
    #[cold]
    fn trace(
        &self,
        Packet { from, to, body, .. }: Packet<M>,
        is_duplicate: bool,
        sim: &mut SimState,
    ) -> u32 {
        let (content, is_routine): (&dyn Debug, _) = match &body {
            Body::Message(_, message) | Body::Publish(message) | Body::Answer(message) => {
                (message, (self.is_routine)(message))
            }
            Body::Command(command) => (
                command,
                !matches!(command, Command::Seal(_) | Command::Impose(_) | Command::HandOver(..)),
            ),
            Body::Reply(Reply::Status(status)) => (status, true),
            Body::Reply(reply) => (reply, true),
            Body::Subscribe => (&format_args!("Subscribe"), true),
            Body::ReadClock => (&format_args!("ReadClock"), true),
            Body::Clock(reading) => (&format!("Clock({reading})"), true),
            Body::Lease(until) => (&format!("Lease {{ until: {until} }}"), true),
            Body::Timer | Body::Alarm(_) | Body::Retry | Body::Reset => return 0,
            Body::Supervise(_) | Body::NodeChanged | Body::StopOrder => return 0,
        };
        sim.trace.sent(sim.clock.elapsed(), Message { from, to, content, is_routine, is_duplicate })
    }

    /// Whether any packet is on its way. Timers do not count.
    pub(super) fn is_busy(&self) -> bool {
        let mut bodies = self.in_flight.queue.events().map(|packet| &packet.body);
        bodies.any(|body| !matches!(body, Body::Timer | Body::Alarm(_) | Body::Retry))
    }

    /// Whether a running process that is busy with `activity` leaves a packet unread for now.
    #[inline]
    pub(super) fn must_wait(&self, packet: &Packet<M>, activity: Activity, census: Census) -> bool {
        match activity {
            Activity::Serving | Activity::Loading => false,
            Activity::Saving => true,
            Activity::HoldingWrites => {
                let mut held = self.held[census.index(packet.to)].iter();
                matches!(packet.body, Body::Publish(_))
                    || packet.via.is_some() && held.any(|earlier| earlier.via == packet.via)
            }
        }
    }

    pub(super) fn hold(&mut self, packet: Packet<M>, census: Census) {
        let held = &mut self.held[census.index(packet.to)];
        let is_timer = matches!(packet.body, Body::Timer);
        if !is_timer && (packet.via.is_some() || held.len() < SOCKET_CAPACITY) {
            held.push(packet);
        }
    }

    /// A process that wakes reads its sockets first, and only then looks at its timers.
    pub(super) fn release(&mut self, process: Process, now: Time, census: Census) {
        for packet in self.held[census.index(process)].drain(..) {
            self.in_flight.queue.push(now, packet);
        }
        if let Process::Watcher(watcher) = process {
            self.timers.reschedule(watcher, |at| at.max(now), &mut self.in_flight.queue);
        }
    }

    /// Closes the owner's end of a connection. Whatever is still on its way is lost.
    pub(super) fn close(&mut self, connection: Connection, sim: &mut SimState) {
        let Some(peer) = self.connections.close(connection, &mut sim.trace) else { return };
        let held = &mut self.held[sim.network.census().index(peer)];
        let unread = held.extract_if(.., |packet| packet.via == Some(connection));
        unread.for_each(|packet| sim.trace.dropped(packet.tag));
    }

    /// Drops the unread packets, the connections and the timers of a process that has died.
    pub(super) fn on_death(&mut self, process: Process, sim: &mut SimState) {
        let held = &mut self.held[sim.network.census().index(process)];
        held.drain(..).for_each(|packet| sim.trace.dropped(packet.tag));
        self.connections.break_all(process, None, &mut self.in_flight, sim);
        if let Process::Watcher(watcher) = process {
            self.connections
                .of(watcher)
                .into_iter()
                .for_each(|connection| self.close(connection, sim));
            self.timers.stop_all(watcher);
        }
    }
}

impl<M: Clone + Debug + PartialEq> Transport<M> {
    pub(super) fn subscribe(&mut self, connection: Connection) {
        if let Some((Process::Watcher(watcher), Process::Node(node))) =
            self.connections.ends(connection)
        {
            self.subscriptions[node].retain(|subscription| subscription.watcher != watcher);
            self.subscriptions[node].push(Subscription::new(watcher, connection));
        }
    }

    /// Passes a message that was published on `node` on to its subscribers.
    pub(super) fn relay(&mut self, node: Node, author: Watcher, message: &M, sim: &mut SimState) {
        for index in 0..self.subscriptions[node].len() {
            let subscription = &mut self.subscriptions[node][index];
            let (from, to, connection) =
                (node.into(), subscription.watcher.into(), subscription.connection);
            if subscription.wants(author, message) && self.connections.reaches(connection, from) {
                let body = Body::Message(author, message.clone());
                self.send(Packet::new(from, to, Some(connection), body), sim);
            }
        }
    }
}
