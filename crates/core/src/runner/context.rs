//! All that one watcher can see and do.

use std::fmt::Debug;

use super::Connection;
use super::post::{Body, Packet, Post};
use crate::command::{Command, Epoch, Status, View};
use crate::ids::{Id, Node, Process, Set, Watcher};
use crate::journal::Event;
use crate::network::Life;
use crate::obstacles::{FailoverStep, Obstacle};
use crate::random::Rng;
use crate::scene::{Report, Scene};
use crate::strategy::{Pace, Probes, Target};
use crate::time::Time;

/// A watcher's window on the run, handed to each handler of a [`Protocol`](crate::Protocol).
pub struct Context<'a, M> {
    pub(super) me: Watcher,
    pub(super) via: Option<Connection>,
    pub(super) scene: &'a mut Scene,
    pub(super) post: &'a mut Post<M>,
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
        Set::first(self.scene.network.census().watchers)
    }

    /// Every other watcher, dead or alive.
    #[inline]
    pub fn peers(&self) -> Set<Watcher> {
        self.watchers() - Set::only(self.me)
    }

    /// The present instant.
    #[inline]
    pub fn now(&self) -> Time {
        self.scene.now
    }

    /// How much quiet time has just been skipped. For use in [`Protocol::on_rested`](crate::Protocol).
    pub fn last_skip(&self) -> Time {
        self.scene.last_skip
    }

    /// The random stream of the elector.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.post.rng
    }

    /// Sends a datagram, which may be lost, doubled or overtaken.
    #[inline(always)]
    pub fn send(&mut self, to: Watcher, message: M) {
        self.send_message(to, None, message);
    }

    /// Sends a datagram to each of `watchers`.
    #[inline(always)]
    pub fn broadcast(&mut self, watchers: Set<Watcher>, message: M) {
        for to in watchers {
            self.send(to, message.clone());
        }
    }

    /// Sets the watcher's one timer, in place of any earlier setting.
    #[inline(always)]
    pub fn set_timer(&mut self, after: Time) {
        self.post.set_alarm(self.me, self.scene.now + after.max(Time::ZERO));
    }

    /// Stops the timer.
    pub fn cancel_timer(&mut self) {
        self.post.alarms[self.me] = Time::NEVER;
    }

    /// Whom this watcher takes for the primary. It survives a crash.
    pub fn view(&self) -> View {
        self.scene.view(self.me)
    }

    /// Whether this watcher's detector suspects `target`.
    #[inline]
    pub fn suspects(&self, target: Target) -> bool {
        self.scene.suspecting(target).contains(self.me)
    }

    /// Has one process probed besides the primary, in place of the previous one.
    pub fn watch(&mut self, process: Option<Process>) {
        let previous = std::mem::replace(&mut self.scene.watched[self.me], process);
        if previous != process {
            previous.into_iter().for_each(|previous| self.forget(Target::Process(previous)));
            process.into_iter().for_each(|next| self.scene.report(Report::Watching(self.me, next)));
        }
    }

    /// Reports that this watcher has begun a failover. Real or false is settled now.
    pub fn begin(&mut self) {
        self.scene.begin(self.me);
    }

    /// Notes for `failsim explain` that this watcher has voted for `candidate`.
    pub fn vote(&mut self, candidate: Watcher) {
        let watcher = self.me;
        self.scene.record(|| Event::Voted { watcher, candidate });
    }

    /// Reports that this watcher has won the right to promote in `epoch`.
    pub fn win(&mut self, epoch: Epoch) {
        self.scene.win(self.me, epoch);
    }

    /// Reports that this watcher no longer claims that right. Only an elector without epochs must.
    pub fn resign(&mut self) {
        let watcher = self.me;
        self.scene.record(|| Event::Resigned { watcher });
    }

    /// Names the rule that keeps this watcher from winning, in place of any earlier one.
    ///
    /// It holds until [`Context::unblock`], or until the watcher stops running or ceases to suspect
    /// [`Target::Primary`], any watcher wins, or a node is promoted.
    pub fn block(&mut self, rule: &'static str) {
        self.scene.block(self.me, rule);
    }

    /// The same for a rule that stops it at another step. One at [`FailoverStep::Promotion`]
    /// outlasts a win.
    pub fn block_at(&mut self, step: FailoverStep, rule: &'static str) {
        self.add_obstacle(Obstacle { watcher: self.me, step, rule, lacks_candidate: false });
    }

    /// Withdraws this watcher's rule, if it has one.
    #[inline]
    pub fn unblock(&mut self) {
        self.scene.unblock(Set::only(self.me));
    }

    /// Names a rule by which no replica may be promoted. `check` takes that for an outage, not a bug.
    pub fn rule_out_replicas(&mut self, rule: &'static str) {
        let step = FailoverStep::Promotion;
        self.add_obstacle(Obstacle { watcher: self.me, step, rule, lacks_candidate: true });
    }

    /// Marks a step of the protocol for `failsim explain`. [`About::steps`](crate::About) can word it.
    pub fn log(&mut self, name: &'static str) {
        let watcher = self.me;
        self.scene.record(|| Event::Step { watcher, name });
    }

    fn add_obstacle(&mut self, obstacle: Obstacle) {
        self.scene.change_obstacles(|obstacles| obstacles.add(obstacle));
    }

    #[inline(always)]
    fn send_message(&mut self, to: Watcher, via: Option<Connection>, message: M) {
        self.dispatch(to.into(), via, Body::Message(self.me, message));
    }

    #[inline(always)]
    fn dispatch(&mut self, to: Process, via: Option<Connection>, body: Body<M>) {
        self.post.send(Packet::new(self.me.into(), to, via, body), self.scene);
    }
}

/// What a protocol needs in order to probe and promote by its own rules.
impl<M: Clone + Debug> Context<'_, M> {
    /// Every node, dead or alive.
    pub fn nodes(&self) -> Set<Node> {
        Set::first(self.scene.network.census().nodes)
    }

    /// The watchers and nodes that a configuration written now would list: all but those that
    /// have yet to join. For use at the start of a run.
    pub fn members(&self) -> impl Iterator<Item = Process> {
        let (network, census) = (&self.scene.network, self.scene.network.census());
        let servers = census.processes().take(census.watchers + census.nodes);
        servers.filter(|&process| network.life(process) != Life::Absent)
    }

    /// What `node` said of itself just before the run. For use at its start.
    pub fn settled_status(&self, node: Node) -> Option<Status> {
        self.scene.settled_statuses.get(node.index()).copied()
    }

    /// The timing that this watcher's detector asks for.
    pub fn pace(&self) -> Pace {
        self.scene.pace(self.me)
    }

    /// Tells the detector that `target` is being probed.
    pub fn probed(&mut self, target: Target) {
        self.scene.observe(target, Probes { sent: Set::only(self.me), ..Probes::default() });
    }

    /// Tells the detector that `target` has answered.
    pub fn answered(&mut self, target: Target) {
        self.scene.observe(target, Probes { answered: Set::only(self.me), ..Probes::default() });
    }

    /// Makes the detector start afresh on `target`.
    pub fn forget(&mut self, target: Target) {
        self.scene.forget(target, Set::only(self.me));
    }

    /// Changes whom this watcher takes for the primary, and names to clients.
    pub fn advertise(&mut self, view: View) {
        self.scene.set_view(Set::only(self.me), view);
        self.scene.report(Report::Moved);
    }

    /// Sends a command as a datagram.
    pub fn ask(&mut self, to: Process, command: Command) {
        self.dispatch(to, None, Body::Command(command));
    }

    /// Whether the watcher's primary counts as failed, however well it answers.
    pub(crate) fn is_fenced(&self) -> bool {
        self.scene.seals[self.me] > self.view().epoch
    }

    pub(crate) fn note_seal(&mut self, epoch: Epoch) {
        self.scene.seals[self.me] = self.scene.seals[self.me].max(epoch);
    }

    pub(crate) fn watched(&self) -> Option<Process> {
        self.scene.watched[self.me]
    }
}

/// Connections. What is sent on one arrives once and in order, or the connection is reset.
impl<M: Clone + Debug + PartialEq> Context<'_, M> {
    /// Starts to connect. Whatever is sent meanwhile waits for the handshake.
    pub fn connect(&mut self, peer: Process) -> Connection {
        self.post.open(self.me, peer, self.scene.now, &self.scene.network)
    }

    /// A connection that has been up since before the run. For use at its start.
    pub fn settled_connection(&mut self, peer: Process, subscribed: bool) -> Connection {
        let connection = self.post.open_settled(self.me, peer);
        if subscribed {
            self.post.subscribe(connection);
        }
        connection
    }

    /// Closes a connection. Whatever is still on its way is lost.
    pub fn close(&mut self, connection: Connection) {
        self.post.close(connection, self.scene);
    }

    /// The connection on which the event in hand arrived.
    pub fn arrived_on(&self) -> Option<Connection> {
        self.via
    }

    /// Sends a message to the watcher at the other end, whichever of the two opened it.
    pub fn send_on(&mut self, connection: Connection, message: M) {
        if let Some(Process::Watcher(to)) = self.far_end(connection) {
            self.send_message(to, Some(connection), message);
        }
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

    fn send_body(&mut self, connection: Connection, body: Body<M>) {
        if let Some(to) = self.far_end(connection) {
            self.dispatch(to, Some(connection), body);
        }
    }

    fn far_end(&mut self, connection: Connection) -> Option<Process> {
        let (owner, peer) = self.post.ends(connection)?;
        Some(if owner == self.me.into() { peer } else { owner })
    }
}
