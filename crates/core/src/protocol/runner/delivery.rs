//! The rarer packets: all but a main timer, or a message to a running watcher.

use super::Runner;
use crate::command::{Command, Reply};
use crate::elector::Nodes;
use crate::event::Event;
use crate::ids::{Process, Watcher};
use crate::network::{Activity, Life};
use crate::protocol::handlers::Protocol;
use crate::protocol::packet::{Alarm, Body, Packet};
use crate::protocol::store::StoreContext;
use crate::protocol::transport::Transport;
use crate::state::SimState;

impl<P: Protocol> Runner<P> {
    /// A paused watcher's alarms wait until it wakes, but its right to promote expires on time.
    fn fire(&mut self, watcher: Watcher, alarm: Alarm, sim: &mut SimState) {
        let can_fire = matches!(alarm, Alarm::RightExpires(_))
            || sim.network.running_watchers().contains(watcher);
        if !can_fire || !self.transport.timers.fire(watcher, alarm, sim.clock.now) {
            return;
        }
        match alarm {
            Alarm::Named(timer) => {
                self.call(watcher, sim, |state, cx| state.on_named_timer(timer, cx))
            }
            Alarm::Synced(_) => self.call(watcher, sim, P::on_synced),
            Alarm::RightExpires(epoch) => {
                sim.knowledge.watchers[watcher].expired = Some(epoch);
                sim.record(|| Event::Resigned { watcher });
            }
        }
    }

    #[inline]
    pub(super) fn deliver(
        &mut self,
        packet: Packet<P::Message>,
        sim: &mut SimState,
        nodes: &mut Option<&mut dyn Nodes>,
    ) {
        let Packet { from, to, via, .. } = packet;
        match (&packet.body, to) {
            (&Body::Alarm(alarm), Process::Watcher(watcher)) => {
                return self.fire(watcher, alarm, sim);
            }
            (Body::Timer, Process::Store(_)) => {
                let cx = &mut StoreContext { sim, transport: &mut self.transport };
                return self.store.iter_mut().for_each(|store| store.on_timer(cx));
            }
            _ => {}
        }
        if let Some(connection) = via {
            if !self.transport.connections.reaches(connection, to) {
                return sim.trace.dropped(packet.tag);
            }
            if let Body::Retry = packet.body {
                let Transport { connections, in_flight, .. } = &mut self.transport;
                return connections.retry(connection, from, to, in_flight, sim);
            }
        }
        let activity = sim.network.activity(to);
        match sim.network.life(to) {
            Life::Running if !self.transport.must_wait(&packet, activity, sim.network.census()) => {
            }
            Life::Running | Life::Paused => {
                return self.transport.hold(packet, sim.network.census());
            }
            _ => return sim.trace.dropped(packet.tag),
        }
        sim.trace.received(sim.clock.elapsed(), packet.tag);
        let reply = match (packet.body, from, to, via) {
            (Body::Reply(reply), _, Process::Watcher(me), _) => {
                return self.handle(me, via, sim, |state, cx| state.on_reply(from, reply, cx));
            }
            (Body::Reset, _, Process::Watcher(me), Some(connection)) => {
                self.transport.close(connection, sim);
                return self.handle(me, via, sim, |state, cx| state.on_reset(connection, cx));
            }
            (Body::Message(author, message), _, Process::Store(member), Some(connection)) => {
                let Some(store) = &mut self.store else { return };
                let cx = &mut StoreContext { sim, transport: &mut self.transport };
                self.messages += 1;
                return store.on_request(member, author, connection, message, cx);
            }
            (Body::Answer(message), _, Process::Watcher(me), _) => {
                self.messages += 1;
                return self.handle(me, via, sim, |state, cx| state.on_answer(message, cx));
            }
            (Body::Supervise(order), _, Process::Watcher(me), _) => {
                let Some(nodes) = nodes else { return };
                let report = nodes.supervise(me.node(), order, sim);
                return self.call(me, sim, |state, cx| state.on_node_report(report, cx));
            }
            (Body::NodeChanged, _, Process::Watcher(me), _) => {
                return self.call(me, sim, P::on_node_change);
            }
            (Body::StopOrder, _, Process::Watcher(me), _) => {
                return self.call(me, sim, P::on_stop_order);
            }
            (Body::ReadClock, ..) => {
                let reading = Body::Clock(sim.host_clocks.read(to, sim.clock.now));
                return self.transport.send(Packet::new(to, from, via, reading), sim);
            }
            (Body::Clock(reading), Process::Node(node), Process::Watcher(me), _) => {
                return self.call(me, sim, |state, cx| state.on_clock(node, reading, cx));
            }
            (Body::Lease(until), Process::Watcher(watcher), Process::Node(node), _) => {
                sim.record_in_full(|| Event::Granted { watcher, node, until });
                return nodes
                    .iter_mut()
                    .for_each(|nodes| nodes.grant_lease(node, watcher, until, sim));
            }
            (Body::Command(Command::Ping), ..) if activity == Activity::Loading => Reply::Loading,
            (Body::Command(Command::Ping), ..) => Reply::Pong,
            (Body::Command(Command::Impose(_)), ..) if activity == Activity::Loading => return,
            (Body::Command(command), Process::Watcher(watcher), Process::Node(node), _) => {
                let Some(nodes) = nodes else { return };
                let reply = nodes.execute(node, watcher, command, sim);
                let Transport { connections, in_flight, .. } = &mut self.transport;
                match command {
                    Command::Impose(_) => return connections.break_all(to, via, in_flight, sim),
                    Command::HandOver(..) => return,
                    _ => reply,
                }
            }
            (Body::Subscribe, _, Process::Node(_), Some(connection)) => {
                return self.transport.subscribe(connection);
            }
            (Body::Publish(message), Process::Watcher(author), Process::Node(node), _) => {
                self.transport.relay(node, author, &message, sim);
                Reply::Done
            }
            _ => return,
        };
        self.transport.send(Packet::new(to, from, via, Body::Reply(reply)), sim);
    }
}
