//! Connections from watchers: ordered, delayed by loss, stalled by a cut, reset by a crash.

use std::fmt::Debug;

use super::post::{Body, Packet, Post};
use crate::ids::{Process, Watcher};
use crate::network::tcp::{Retry, Wheel};
use crate::network::{Life, Network, Path};
use crate::scene::Scene;
use crate::time::Time;

/// A connection that a watcher has opened. It is never mistaken for a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Connection {
    index: u16,
    generation: u16,
}

pub(super) struct Wire<M> {
    generation: u16,
    owner: Watcher,
    peer: Process,
    state: State,
    /// From the owner, and back to it.
    lanes: [Lane<M>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Connecting,
    Established,
    /// The peer has lost its end, which the owner may not know yet.
    Broken,
    Closed,
}

struct Lane<M> {
    /// When the last packet sent arrives. No later one may overtake it.
    clear_at: Time,
    /// Tries that have failed in a row. While there are any, packets wait.
    failures: usize,
    waiting: Vec<Packet<M>>,
}

impl<M> Lane<M> {
    const NEW: Self = Lane { clear_at: Time::ZERO, failures: 0, waiting: Vec::new() };
}

impl<M> Wire<M> {
    fn lane(&mut self, from: Process) -> &mut Lane<M> {
        &mut self.lanes[usize::from(from != self.owner.into())]
    }

    fn handle(&self, index: usize) -> Connection {
        Connection { index: index as u16, generation: self.generation }
    }
}

impl<M: Clone + Debug> Post<M> {
    /// Opens a connection that has been up since before the run.
    pub(super) fn open_settled(&mut self, owner: Watcher, peer: Process) -> Connection {
        self.add_wire(owner, peer, State::Established)
    }

    pub(super) fn open(
        &mut self,
        owner: Watcher,
        peer: Process,
        now: Time,
        network: &Network,
    ) -> Connection {
        let connection = self.add_wire(owner, peer, State::Connecting);
        self.retry(connection, owner.into(), peer, now, network);
        connection
    }

    fn add_wire(&mut self, owner: Watcher, peer: Process, state: State) -> Connection {
        let lanes = [Lane::NEW, Lane::NEW];
        let mut wire = Wire { generation: 0, owner, peer, state, lanes };
        let Some(index) = self.spare_wires.pop().map(usize::from) else {
            self.wires.push(wire);
            return Connection { index: self.wires.len() as u16 - 1, generation: 0 };
        };
        wire.generation = self.wires[index].generation;
        self.wires[index] = wire;
        self.wires[index].handle(index)
    }

    fn wire(&mut self, connection: Connection) -> Option<&mut Wire<M>> {
        let wire = &mut self.wires[usize::from(connection.index)];
        (wire.generation == connection.generation).then_some(wire)
    }

    /// The ends of a connection that is still open, the owner first.
    pub(super) fn ends(&mut self, connection: Connection) -> Option<(Process, Process)> {
        self.wire(connection).map(|wire| (wire.owner.into(), wire.peer))
    }

    /// Whether `to` still has the end of `connection` at which a packet arrives.
    pub(super) fn reaches(&mut self, connection: Connection, to: Process) -> bool {
        self.wire(connection).is_some_and(|wire| wire.state != State::Broken || wire.peer != to)
    }

    /// Closes the owner's end. Whatever is still on its way is lost.
    pub(super) fn close(&mut self, connection: Connection, scene: &mut Scene) {
        let Some(wire) = self.wire(connection) else { return };
        (wire.state, wire.generation) = (State::Closed, wire.generation.wrapping_add(1));
        let peer = scene.network.census().index(wire.peer);
        let unsent = wire.lanes.iter().flat_map(|lane| &lane.waiting);
        unsent.for_each(|packet| scene.trace_drop(packet.tag));
        let unread = self.held[peer].extract_if(.., |packet| packet.via == Some(connection));
        unread.for_each(|packet| scene.trace_drop(packet.tag));
        self.spare_wires.push(connection.index);
    }

    pub(super) fn close_all(&mut self, owner: Watcher, scene: &mut Scene) {
        for index in 0..self.wires.len() {
            let wire = &self.wires[index];
            if wire.owner == owner && wire.state != State::Closed {
                self.close(wire.handle(index), scene);
            }
        }
    }

    /// Takes the peer's end from its connections, and tells each owner that its host can reach.
    pub(super) fn break_all(
        &mut self,
        peer: Process,
        except: Option<Connection>,
        now: Time,
        network: &Network,
    ) {
        for index in 0..self.wires.len() {
            let wire = &mut self.wires[index];
            let connection = wire.handle(index);
            if wire.peer == peer && wire.state == State::Established && except != Some(connection) {
                wire.state = State::Broken;
                let delay = network.link(peer, wire.owner.into()).carry(self.rng.bits());
                if let Some(delay) = delay.filter(|_| network.life(peer) < Life::Off) {
                    self.reset_at(connection, now + delay);
                }
            }
        }
    }

    /// Whether a stalled connection will get through: at its next try, or once a fault `heals`.
    pub(super) fn is_about_to_reconnect(&self, heals: bool, network: &Network) -> bool {
        self.wires.iter().any(|wire| {
            wire.state != State::Closed
                && wire.lanes.iter().any(|lane| lane.failures > 0)
                && match network.path(wire.owner.into(), wire.peer) {
                    Path::Open { .. } | Path::Paused => true,
                    Path::Silent => heals,
                    Path::Refused => false,
                }
        })
    }

    pub(super) fn send_segment(
        &mut self,
        connection: Connection,
        packet: Packet<M>,
        now: Time,
        network: &Network,
    ) {
        let (from, to) = (packet.from, packet.to);
        let Some(wire) = self.wire(connection) else { return };
        let lane = wire.lane(from);
        if lane.failures > 0 {
            return lane.waiting.push(packet);
        }
        match self.attempt(connection, from, to, now, network) {
            Some(arrival) => self.queue.push(arrival, packet),
            None => self.wires[usize::from(connection.index)].lane(from).waiting.push(packet),
        }
    }

    /// Tries a stalled lane again, and sends all that waits if it gets through.
    pub(super) fn retry(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        now: Time,
        network: &Network,
    ) {
        if let Some(arrival) = self.attempt(connection, from, to, now, network) {
            self.reconnected_at = now;
            let lane = self.wires[usize::from(connection.index)].lane(from);
            lane.waiting.drain(..).for_each(|packet| self.queue.push(arrival, packet));
        }
    }

    /// Puts one packet on the link. Returns when it arrives, or else arranges what follows.
    fn attempt(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        now: Time,
        network: &Network,
    ) -> Option<Time> {
        let wire = &mut self.wires[usize::from(connection.index)];
        let is_heard = network.life(to) < Life::Off && !network.link(to, from).is_cut();
        let Some(mut delay) = network.link(from, to).carry(self.rng.bits()).filter(|_| is_heard)
        else {
            self.back_off(connection, from, to, now, network.wheel);
            return None;
        };
        if wire.state != State::Established || network.life(to) == Life::Crashed {
            let Some(answer) = network.link(to, from).carry(self.rng.bits()) else {
                self.back_off(connection, from, to, now, network.wheel);
                return None;
            };
            if wire.state == State::Broken || network.life(to) == Life::Crashed {
                wire.lane(from).failures = 1;
                self.reset_at(connection, now + delay + answer);
                return None;
            }
            wire.state = State::Established;
            delay = delay * 2 + answer;
        }
        let lane = wire.lane(from);
        (lane.failures, lane.clear_at) = (0, lane.clear_at.max(now + delay));
        Some(lane.clear_at)
    }

    fn back_off(
        &mut self,
        connection: Connection,
        from: Process,
        to: Process,
        now: Time,
        wheel: Wheel,
    ) {
        let wire = &mut self.wires[usize::from(connection.index)];
        let retry = if wire.state == State::Connecting { Retry::Handshake } else { Retry::Data };
        let lane = wire.lane(from);
        lane.failures += 1;
        match retry.waits().nth(lane.failures - 1) {
            Some(wait) => {
                let packet = Packet::new(from, to, Some(connection), Body::Retry);
                self.queue.push(wheel.fires(now, wait), packet);
            }
            None if from == wire.peer => wire.state = State::Broken,
            None => self.reset_at(connection, now),
        }
    }

    fn reset_at(&mut self, connection: Connection, at: Time) {
        let wire = &self.wires[usize::from(connection.index)];
        let (from, to) = (wire.peer, wire.owner.into());
        let packet = Packet::new(from, to, Some(connection), Body::Reset);
        self.queue.push(at.max(wire.lanes[1].clear_at), packet);
    }
}
