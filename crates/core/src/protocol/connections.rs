//! Connections from watchers: ordered, delayed by loss, stalled by a cut, reset by a crash.

use super::packet::{Body, Connection, InFlight, Packet};
use crate::ids::{Process, Watcher};
use crate::network::{Life, Network, Path, Retry};
use crate::state::{SimState, Trace};
use crate::time::Time;

/// The connections of one protocol.
pub(super) struct Connections<M> {
    sockets: Vec<Socket<M>>,
    /// The places in `sockets` that can be used again.
    free: Vec<u16>,
    /// When a connection last came up, or got through after a stall.
    pub(super) reconnected_at: Time,
}

struct Socket<M> {
    generation: u16,
    owner: Watcher,
    peer: Process,
    state: State,
    /// From the owner, and back to it.
    directions: [Direction<M>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Connecting,
    Established,
    /// The peer has lost its end, which the owner may not know yet.
    Broken,
    Closed,
}

struct Direction<M> {
    /// When the last packet sent arrives. No later one may overtake it.
    clear_at: Time,
    /// Tries that have failed in a row. While there are any, packets wait.
    failures: usize,
    /// When the first of those was made, and when its timer runs out.
    first_try: (Time, Time),
    /// When the next is due. A timer for any other time has been replaced.
    retry_at: Time,
    waiting: Vec<Packet<M>>,
}

impl<M> Direction<M> {
    const NEW: Self = Direction {
        clear_at: Time::ZERO,
        failures: 0,
        first_try: (Time::NEVER, Time::NEVER),
        retry_at: Time::NEVER,
        waiting: Vec::new(),
    };
}

impl<M> Socket<M> {
    fn direction(&mut self, from: Process) -> &mut Direction<M> {
        &mut self.directions[usize::from(from != self.owner.into())]
    }

    fn handle(&self, index: usize) -> Connection {
        Connection { index: index as u16, generation: self.generation }
    }
}

impl<M> Connections<M> {
    pub(super) const NONE: Self =
        Connections { sockets: Vec::new(), free: Vec::new(), reconnected_at: Time::LONG_AGO };

    pub(super) fn reset(&mut self) {
        self.sockets.clear();
        self.free.clear();
        self.reconnected_at = Time::LONG_AGO;
    }

    /// Opens a connection that has been up since before the run.
    pub(super) fn open_settled(&mut self, owner: Watcher, peer: Process) -> Connection {
        self.add_socket(owner, peer, State::Established)
    }

    pub(super) fn open(
        &mut self,
        owner: Watcher,
        peer: Process,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) -> Connection {
        let connection = self.add_socket(owner, peer, State::Connecting);
        self.flush(connection, owner.into(), peer, in_flight, sim);
        connection
    }

    fn add_socket(&mut self, owner: Watcher, peer: Process, state: State) -> Connection {
        let directions = [Direction::NEW, Direction::NEW];
        let mut socket = Socket { generation: 0, owner, peer, state, directions };
        let Some(index) = self.free.pop().map(usize::from) else {
            self.sockets.push(socket);
            return Connection { index: self.sockets.len() as u16 - 1, generation: 0 };
        };
        socket.generation = self.sockets[index].generation;
        self.sockets[index] = socket;
        self.sockets[index].handle(index)
    }

    fn socket(&mut self, connection: Connection) -> Option<&mut Socket<M>> {
        let socket = &mut self.sockets[usize::from(connection.index)];
        (socket.generation == connection.generation).then_some(socket)
    }

    /// The direction from `from` of a connection that is known to be open.
    fn direction(&mut self, connection: Connection, from: Process) -> &mut Direction<M> {
        self.sockets[usize::from(connection.index)].direction(from)
    }

    /// The ends of a connection that is still open, the owner first.
    pub(super) fn ends(&mut self, connection: Connection) -> Option<(Process, Process)> {
        self.socket(connection).map(|socket| (socket.owner.into(), socket.peer))
    }

    pub(super) fn is_established(&mut self, connection: Connection) -> bool {
        self.socket(connection).is_some_and(|socket| socket.state != State::Connecting)
    }

    /// Whether `to` still has the end of `connection` at which a packet arrives.
    pub(super) fn reaches(&mut self, connection: Connection, to: Process) -> bool {
        self.socket(connection)
            .is_some_and(|socket| socket.state != State::Broken || socket.peer != to)
    }

    /// Closes the owner's end, and drops what it had yet to send. Returns the peer, if it was open.
    pub(super) fn close(&mut self, connection: Connection, trace: &mut Trace) -> Option<Process> {
        let socket = self.socket(connection)?;
        (socket.state, socket.generation) = (State::Closed, socket.generation.wrapping_add(1));
        let peer = socket.peer;
        socket
            .directions
            .iter()
            .flat_map(|direction| &direction.waiting)
            .for_each(|packet| trace.dropped(packet.tag));
        self.free.push(connection.index);
        Some(peer)
    }

    /// The open connections of one watcher.
    pub(super) fn of(&self, owner: Watcher) -> Vec<Connection> {
        let sockets = self.sockets.iter().enumerate();
        let own =
            sockets.filter(|(_, socket)| socket.owner == owner && socket.state != State::Closed);
        own.map(|(index, socket)| socket.handle(index)).collect()
    }

    /// Breaks the connections to `peer`. Its host sends each owner a reset, if the host is up.
    pub(super) fn break_all(
        &mut self,
        peer: Process,
        except: Option<Connection>,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) {
        let (now, network) = (sim.clock.now, &sim.network);
        for index in 0..self.sockets.len() {
            let socket = &mut self.sockets[index];
            let connection = socket.handle(index);
            if socket.peer == peer
                && socket.state == State::Established
                && except != Some(connection)
            {
                socket.state = State::Broken;
                let delay = network.link(peer, socket.owner.into()).carry(in_flight.rng.bits());
                if let Some(delay) = delay.filter(|_| network.life(peer) < Life::Off) {
                    self.reset_at(connection, now + delay, in_flight);
                }
            }
        }
    }

    /// Whether a stalled connection will get through or be reset: at its next try, or once a fault `heals`.
    pub(super) fn is_about_to_reconnect(&self, heals: bool, network: &Network) -> bool {
        self.sockets.iter().any(|socket| {
            socket.state != State::Closed
                && socket.directions.iter().any(|direction| direction.failures > 0)
                && (heals
                    || !matches!(network.path(socket.owner.into(), socket.peer), Path::Silent))
        })
    }

    #[inline(always)]
    pub(super) fn send(
        &mut self,
        connection: Connection,
        packet: Packet<M>,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) {
        let (from, to) = (packet.from, packet.to);
        let Some(socket) = self.socket(connection) else { return };
        let direction = socket.direction(from);
        if direction.failures > 0 {
            direction.waiting.push(packet);
            return self.hasten_retry(connection, from, to, in_flight, sim);
        }
        match self.attempt(connection, from, to, in_flight, sim) {
            Some(arrival) => in_flight.queue.push(arrival, packet),
            None => self.direction(connection, from).waiting.push(packet),
        }
    }

    /// `tcp_schedule_loss_probe`: a second segment brings the tail loss probe forward, and a third
    /// the first timeout. All later tries then come about 0.2 s sooner. What is sent at one instant
    /// is one segment.
    #[cold]
    fn hasten_retry(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) {
        let (now, network) = (sim.clock.now, &sim.network);
        let socket = &mut self.sockets[usize::from(connection.index)];
        let is_connecting = socket.state == State::Connecting;
        let direction = socket.direction(from);
        let (tried_at, timeout_at) = direction.first_try;
        if is_connecting || now <= tried_at || now >= timeout_at {
            return;
        }
        let mean = |from, to| network.link(from, to).latency.mean();
        let probe_wait = Retry::probe_wait(mean(from, to) + mean(to, from));
        let at =
            if direction.failures == 1 { network.wheel.fires(now, probe_wait) } else { timeout_at };
        if at < direction.retry_at {
            direction.retry_at = at;
            in_flight.queue.push(at, Packet::new(from, to, Some(connection), Body::Retry));
        }
    }

    /// Acts on the timer of a stalled direction.
    pub(super) fn retry(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) {
        let direction = self.direction(connection, from);
        if direction.retry_at <= sim.clock.now {
            direction.retry_at = Time::NEVER;
            self.flush(connection, from, to, in_flight, sim);
        }
    }

    /// Makes a try, and sends all that waits if it gets through.
    fn flush(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) {
        if let Some(arrival) = self.attempt(connection, from, to, in_flight, sim) {
            self.reconnected_at = sim.clock.now;
            let direction = self.direction(connection, from);
            direction.waiting.drain(..).for_each(|packet| in_flight.queue.push(arrival, packet));
        }
    }

    /// Puts one packet on the link. Returns when it arrives, or else arranges what follows.
    #[inline(always)]
    fn attempt(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) -> Option<Time> {
        let (now, network) = (sim.clock.now, &sim.network);
        let socket = &mut self.sockets[usize::from(connection.index)];
        let is_heard = network.life(to) < Life::Off && !network.link(to, from).is_cut();
        let Some(mut delay) =
            network.link(from, to).carry(in_flight.rng.bits()).filter(|_| is_heard)
        else {
            self.back_off(connection, from, to, in_flight, sim);
            return None;
        };
        if socket.state != State::Established || network.life(to) == Life::Crashed {
            let Some(answer) = network.link(to, from).carry(in_flight.rng.bits()) else {
                self.back_off(connection, from, to, in_flight, sim);
                return None;
            };
            if socket.state == State::Broken || network.life(to) == Life::Crashed {
                socket.direction(from).failures = 1;
                self.reset_at(connection, now + delay + answer, in_flight);
                return None;
            }
            socket.state = State::Established;
            delay = delay * 2 + answer;
        }
        let direction = socket.direction(from);
        (direction.failures, direction.clear_at) = (0, direction.clear_at.max(now + delay));
        Some(direction.clear_at)
    }

    #[inline(never)]
    fn back_off(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        in_flight: &mut InFlight<M>,
        sim: &SimState,
    ) {
        let socket = &mut self.sockets[usize::from(connection.index)];
        let retry = if socket.state == State::Connecting { Retry::Handshake } else { Retry::Data };
        let direction = socket.direction(from);
        direction.failures += 1;
        match retry.waits().nth(direction.failures - 1) {
            Some(wait) => {
                direction.retry_at = sim.network.wheel.fires(sim.clock.now, wait);
                if direction.failures == 1 {
                    direction.first_try = (sim.clock.now, direction.retry_at);
                }
                let packet = Packet::new(from, to, Some(connection), Body::Retry);
                in_flight.queue.push(direction.retry_at, packet);
            }
            None if from == socket.peer => socket.state = State::Broken,
            None => self.reset_at(connection, sim.clock.now, in_flight),
        }
    }

    #[inline(never)]
    fn reset_at(&mut self, connection: Connection, at: Time, in_flight: &mut InFlight<M>) {
        let socket = &self.sockets[usize::from(connection.index)];
        let (from, to) = (socket.peer, socket.owner.into());
        let packet = Packet::new(from, to, Some(connection), Body::Reset);
        in_flight.queue.push(at.max(socket.directions[1].clear_at), packet);
    }
}
