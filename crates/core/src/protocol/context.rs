//! All that one watcher can see and do.

use std::fmt::Debug;

use super::packet::{Alarm, Body, Connection, Packet, Timer};
use super::transport::Transport;
use crate::command::{Command, Epoch, View};
use crate::detector::Target;
use crate::event::Event;
use crate::ids::{Process, Set, Watcher};
use crate::random::Rng;
use crate::state::{FailoverStep, Report, SimState};
use crate::time::Time;

/// All that one watcher can see and do. It is handed to each handler of a [`Protocol`](crate::Protocol).
pub struct Context<'a, M> {
    pub(super) me: Watcher,
    pub(super) via: Option<Connection>,
    pub(super) sim: &'a mut SimState,
    pub(super) transport: &'a mut Transport<M>,
}

/// What every elector uses.
impl<M: Clone + Debug> Context<'_, M> {
    /// This watcher.
    #[inline]
    pub fn me(&self) -> Watcher {
        self.me
    }

    /// Every watcher, dead or alive, this one included.
    #[inline]
    pub fn watchers(&self) -> Set<Watcher> {
        Set::first(self.sim.network.census().watchers)
    }

    /// Every other watcher, dead or alive.
    #[inline]
    pub fn peers(&self) -> Set<Watcher> {
        self.watchers() - Set::only(self.me)
    }

    /// The present instant by this watcher's own clock, which may drift.
    #[inline]
    pub fn now(&self) -> Time {
        self.sim.host_clocks.read(self.me, self.sim.clock.now)
    }

    /// How much quiet time has just been skipped. For use in [`Protocol::on_rested`](crate::Protocol).
    pub fn last_skip(&self) -> Time {
        self.sim.signals.last_skip
    }

    /// The random stream of the elector.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.transport.in_flight.rng
    }

    /// Sends a datagram, which may be lost, doubled or overtaken.
    #[inline(always)]
    pub fn send(&mut self, to: Watcher, message: M) {
        self.dispatch(to.into(), None, Body::Message(self.me, message));
    }

    /// Sends a datagram to each of `watchers`.
    #[inline(always)]
    pub fn broadcast(&mut self, watchers: Set<Watcher>, message: M) {
        for to in watchers {
            self.send(to, message.clone());
        }
    }

    /// Sets the watcher's main timer, in place of any earlier setting.
    #[inline(always)]
    pub fn set_timer(&mut self, after: Time) {
        let at = self.true_time_after(after);
        self.transport.timers.set_main(self.me, at, &mut self.transport.in_flight.queue);
    }

    /// Stops the main timer.
    pub fn cancel_timer(&mut self) {
        self.transport.timers.main[self.me] = Time::NEVER;
    }

    /// Sets one of the watcher's further timers, in place of any earlier setting of it.
    pub fn start_timer(&mut self, timer: Timer, after: Time) {
        self.set_alarm(Alarm::Named(timer), after);
    }

    /// Stops that timer.
    pub fn stop_timer(&mut self, timer: Timer) {
        self.transport.timers.stop(self.me, |alarm| alarm == Alarm::Named(timer));
    }

    /// Whom this watcher takes for the primary. It survives a crash.
    pub fn view(&self) -> View {
        self.sim.knowledge.view(self.me)
    }

    /// Whether this watcher's detector suspects `target`.
    #[inline]
    pub fn suspects(&self, target: Target) -> bool {
        self.sim.suspicions.of(target).contains(self.me)
    }

    /// Has one process probed besides the primary, in place of the previous one.
    pub fn watch(&mut self, process: Option<Process>) {
        let previous =
            std::mem::replace(&mut self.sim.knowledge.watchers[self.me].watched, process);
        if previous != process {
            previous.into_iter().for_each(|previous| self.forget(Target::Process(previous)));
            process.into_iter().for_each(|next| self.sim.report(Report::Watching(self.me, next)));
        }
    }

    /// Reports that this watcher has begun a failover. Whether the primary is dead now decides whether
    /// that failover is real or false.
    pub fn begin(&mut self) {
        self.sim.begin(self.me);
    }

    /// Notes for `failsim explain` that this watcher asks for votes, so that the time from now on counts
    /// as election. An elector needs it if it calls [`Context::begin`] only once it has them.
    pub fn stand(&mut self) {
        let watcher = self.me;
        self.sim.record(|| Event::Stood { watcher });
    }

    /// Notes for `failsim explain` that this watcher has voted for `candidate`.
    pub fn vote(&mut self, candidate: Watcher) {
        let watcher = self.me;
        self.sim.record(|| Event::Voted { watcher, candidate });
    }

    /// Reports that this watcher has won the right to promote in `epoch`.
    pub fn win(&mut self, epoch: Epoch) {
        self.transport.timers.stop(self.me, |alarm| matches!(alarm, Alarm::RightExpires(_)));
        self.sim.knowledge.watchers[self.me].expired = None;
        self.sim.win(self.me, epoch);
    }

    /// The same for a right that lasts only so long by this watcher's clock, as a lease does. It then
    /// expires even if the watcher is paused, and the shared takeover sends no further order.
    pub fn win_for(&mut self, epoch: Epoch, length: Time) {
        self.win(epoch);
        self.set_alarm(Alarm::RightExpires(epoch), length);
    }

    /// Reports that this watcher no longer claims that right. Only an elector without epochs must.
    pub fn resign(&mut self) {
        let watcher = self.me;
        self.sim.record(|| Event::Resigned { watcher });
    }

    /// Names the rule that keeps this watcher from winning, in place of any earlier one.
    ///
    /// It holds until [`Context::unblock`], or until the watcher stops running or ceases to suspect
    /// [`Target::Primary`], any watcher wins, or a node is promoted.
    pub fn block(&mut self, rule: &'static str) {
        self.block_at(FailoverStep::Election, rule);
    }

    /// The same for a rule that stops it at another step. One at [`FailoverStep::Promotion`]
    /// outlasts a win.
    pub fn block_at(&mut self, step: FailoverStep, rule: &'static str) {
        self.sim.block(self.me, step, rule);
    }

    /// Withdraws this watcher's rule, if it has one.
    #[inline]
    pub fn unblock(&mut self) {
        self.sim.unblock(Set::only(self.me));
    }

    /// Marks a step of the protocol for `failsim explain`. [`About::steps`](crate::About) can word it.
    pub fn log(&mut self, name: &'static str) {
        let watcher = self.me;
        self.sim.record(|| Event::Step { watcher, name });
    }

    pub(super) fn set_alarm(&mut self, alarm: Alarm, after: Time) {
        let at = self.true_time_after(after);
        self.transport.timers.set(self.me, alarm, at, &mut self.transport.in_flight.queue);
    }

    #[inline(always)]
    fn true_time_after(&self, length: Time) -> Time {
        self.sim.clock.now + self.sim.host_clocks.true_length(self.me, length.max(Time::ZERO))
    }

    #[inline(always)]
    pub(super) fn dispatch(&mut self, to: Process, via: Option<Connection>, body: Body<M>) {
        self.transport.send(Packet::new(self.me.into(), to, via, body), self.sim);
    }
}

/// Connections. What is sent on one arrives once and in order, or the connection is reset.
impl<M: Clone + Debug + PartialEq> Context<'_, M> {
    /// Starts to connect. Whatever is sent meanwhile waits for the handshake.
    pub fn connect(&mut self, peer: Process) -> Connection {
        self.transport.connections.open(self.me, peer, &mut self.transport.in_flight, self.sim)
    }

    /// A connection that has been up since before the run. For use at its start.
    pub fn settled_connection(&mut self, peer: Process, subscribed: bool) -> Connection {
        let connection = self.transport.connections.open_settled(self.me, peer);
        if subscribed {
            self.transport.subscribe(connection);
        }
        connection
    }

    /// Closes a connection. Whatever is still on its way is lost.
    pub fn close(&mut self, connection: Connection) {
        self.transport.close(connection, self.sim);
    }

    /// The connection on which the present event arrived.
    pub fn arrived_on(&self) -> Option<Connection> {
        self.via
    }

    /// Whether the peer's host has accepted a connection.
    pub fn is_established(&mut self, connection: Connection) -> bool {
        self.transport.connections.is_established(connection)
    }

    /// Sends a message to the watcher or store member at the other end, whichever opened it.
    pub fn send_on(&mut self, connection: Connection, message: M) {
        self.send_body(connection, Body::Message(self.me, message));
    }

    /// Sends a command on a connection.
    pub fn ask_on(&mut self, connection: Connection, command: Command) {
        self.send_body(connection, Body::Command(command));
    }

    /// Asks the node at the other end for all that is published there from now on.
    pub fn subscribe(&mut self, connection: Connection) {
        self.send_body(connection, Body::Subscribe);
    }

    /// Has the node at the other end pass a message to its subscribers, and answer
    /// [`Reply::Done`](crate::Reply::Done). A subscriber other than its author is spared a repeat.
    pub fn publish(&mut self, connection: Connection, message: M) {
        self.send_body(connection, Body::Publish(message));
    }

    #[inline(always)]
    fn send_body(&mut self, connection: Connection, body: Body<M>) {
        if let Some(to) = self.far_end(connection) {
            self.dispatch(to, Some(connection), body);
        }
    }

    fn far_end(&mut self, connection: Connection) -> Option<Process> {
        let (owner, peer) = self.transport.connections.ends(connection)?;
        Some(if owner == self.me.into() { peer } else { owner })
    }
}
