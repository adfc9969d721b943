//! All that the members of a store can see and do.

use std::fmt::Debug;

use super::packet::{Body, Connection, Packet};
use super::transport::Transport;
use crate::event::Event;
use crate::ids::{Process, Set, Store};
use crate::network::{Life, Path};
use crate::random::Rng;
use crate::state::SimState;
use crate::time::Time;

/// What each handler of a [`StoreProtocol`](crate::StoreProtocol) is given.
pub struct StoreContext<'a, M> {
    pub(super) sim: &'a mut SimState,
    pub(super) transport: &'a mut Transport<M>,
}

impl<M: Clone + Debug> StoreContext<'_, M> {
    /// The present instant. Members' clocks do not drift.
    pub fn now(&self) -> Time {
        self.sim.clock.now
    }

    /// The random stream of the elector.
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.transport.in_flight.rng
    }

    /// Every member, dead or alive.
    pub fn members(&self) -> Set<Store> {
        Set::first(self.sim.network.census().stores)
    }

    /// The state of a member's process.
    pub fn life(&self, member: Store) -> Life {
        self.sim.network.life(member)
    }

    /// What a connection from one member to another meets.
    pub fn path(&self, from: Store, to: Store) -> Path {
        self.sim.network.path(from.into(), to.into())
    }

    /// Whether both ends still have a connection that a watcher has opened to a member.
    pub fn is_open(&mut self, connection: Connection) -> bool {
        self.open_ends(connection).is_some()
    }

    /// Sends a message on such a connection. Returns whether that is still open.
    pub fn answer(&mut self, connection: Connection, message: M) -> bool {
        let Some((watcher, member)) = self.open_ends(connection) else { return false };
        let packet = Packet::new(member, watcher, Some(connection), Body::Answer(message));
        self.transport.send(packet, self.sim);
        true
    }

    fn open_ends(&mut self, connection: Connection) -> Option<(Process, Process)> {
        let connections = &mut self.transport.connections;
        connections.ends(connection).filter(|&(_, member)| connections.reaches(connection, member))
    }

    /// Asks for a call of [`on_timer`](crate::StoreProtocol::on_timer) at this instant.
    pub fn wake_at(&mut self, at: Time) {
        let first = Store::default().into();
        self.transport.in_flight.queue.push(at, Packet::new(first, first, None, Body::Timer));
    }

    /// Tells `failsim explain` of a member's step, in words that follow its name.
    pub fn log(&mut self, store: Store, words: &'static str) {
        self.sim.record(|| Event::StoreStep { store, words });
    }
}
