//! How a node carries out the orders of its own watcher.

use failsim_core::{
    Event, Instruction, Node, NodeReport, Report, SimState, Supervision, Time, View, Watcher,
};

use super::DataPlane;
use crate::history::Position;
use crate::node::NodeState;
use crate::orders::Shutdown;
use crate::rejoin::Rejoin;
use crate::stream::Flow;

impl DataPlane {
    pub(crate) fn is_supervised(&self) -> bool {
        self.plan.is_supervised
    }

    /// Tells a watcher to stop its node and exit, within the grace period.
    pub(crate) fn stop_watcher(&mut self, watcher: Watcher, now: Time, sim: &mut SimState) {
        let killed_at = self.plan.settings.supervisor.kills_at(now, None);
        self.supervision.of(watcher.node()).watcher_killed_at.get_or_insert(killed_at);
        sim.instruct(watcher, Instruction::Stop);
    }

    pub(super) fn obey(&mut self, node: Node, order: Supervision, sim: &mut SimState) {
        let now = sim.clock.elapsed();
        match order {
            Supervision::Inspect => return,
            Supervision::Watchdog(watchdog) => {
                self.supervision.set_watchdog(node, watchdog, sim);
                // The world may now be due sooner than the elector was told.
                return sim.clock.interrupt();
            }
            _ => self.advance_to(now),
        }
        let (state, own) = (&mut self.nodes[node], self.supervision.of(node));
        let is_alive = state.life.is_alive();
        if is_alive && matches!(order, Supervision::Stop | Supervision::Kill) {
            sim.record_in_full(|| Event::Stopping { process: node.into() });
        }
        match order {
            Supervision::Start if !is_alive => {
                sim.network.set_started(node, true);
                if !sim.network.life(node).is_alive() {
                    return;
                }
                own.was_stopped = false;
            }
            Supervision::Stop if is_alive => {
                own.was_stopped = true;
                state.shutdown.get_or_insert(Shutdown::Ordered);
            }
            Supervision::Kill if is_alive => {
                own.was_stopped = true;
                sim.network.set_started(node, false);
            }
            Supervision::Promote(epoch) if is_alive && !state.is_primary() => {
                let is_real = self.supervision.of(self.books.in_charge.primary).has_failed;
                self.promote(View { epoch, primary: node }, is_real, sim);
            }
            Supervision::Follow(source) if state.is_primary() || state.source() != source => {
                if state.is_primary() {
                    sim.record(|| Event::Demoted { node });
                }
                let (left, link) = (state.view.primary, state.link);
                state.follow(View { primary: source.unwrap_or(node), ..state.view }, now);
                if link.is_online() && link.delay.is_none() && self.nodes[left].shutdown.is_some() {
                    self.supervision.of(left).leaver = Some((node, link.stream));
                }
            }
            Supervision::Await(awaited) if state.awaited != awaited => state.awaited = awaited,
            Supervision::Rewind(source) if !is_alive => {
                let common = self.history.common(self.nodes[node].held, self.nodes[source].held);
                self.note_rejoin(node, source, now);
                self.nodes[node].rewind(common);
            }
            Supervision::Wipe if !is_alive => {
                if let Some(source) = state.source() {
                    self.note_rejoin(node, source, now);
                }
                self.nodes[node].rewind(Position::EMPTY);
            }
            Supervision::Exit if own.watcher_killed_at.is_some() => {
                own.watcher_killed_at = Some(now)
            }
            _ => return,
        }
        self.update(now, sim);
        sim.report(Report::Changed);
    }

    /// Whether the shutdown of `node` waits for a replica that has left it. It learns of that only
    /// when its kernel next sends, or else gives up after the link's timeout.
    pub(super) fn awaits_leaver(&mut self, node: Node, now: Time, sim: &SimState) -> bool {
        let (state, own) = (&self.nodes[node], self.supervision.of(node));
        let Some((replica, mut stream)) = own.leaver.take() else { return false };
        let (path, wheel) = (sim.network.path(node.into(), replica.into()), sim.network.wheel);
        if state.life.is_alive()
            && now < state.killed_at
            && stream.poll(now, path, state.replica_session, wheel) == Flow::Stalled
        {
            own.leaver = Some((replica, stream));
            self.due = self.due.min(stream.due).min(state.killed_at);
        }
        own.leaver.is_some()
    }

    /// Offers the reconciler what a deposed primary is about to give up.
    fn note_rejoin(&mut self, node: Node, source: Node, at: Time) {
        if std::mem::take(&mut self.nodes[node].is_deposed) && self.reconciler.merges() {
            let (held, met) = (self.nodes[node].held, self.nodes[source].held);
            self.rejoins.push(Rejoin { node, at, held, met });
        }
    }

    pub(super) fn report_on(&self, node: Node, now: Time) -> NodeReport {
        let state = &self.nodes[node];
        let held = state.held_at(now, &*self.standby);
        let is_listed = |other: &NodeState| {
            other.is_listed_by(node, now) && (other.link.is_online() || !other.life.is_alive())
        };
        NodeReport {
            life: state.life,
            is_starting: state.load_ends.is_some(),
            is_stopping: state.shutdown.is_some(),
            is_primary: state.is_primary(),
            source: state.source(),
            has_diverged: state.link.has_diverged,
            has_data: self.history.has_data(held),
            data_epoch: self.history.origin(held.branch).view.epoch,
            position: self.history.offset(held).saturating_mul(self.plan.write_size),
            awaited: state.awaited,
            replicas: self.nodes_where(is_listed),
            receiving: self.nodes_where(|other| other.as_replica_of(node).is_some()),
        }
    }
}
