//! Runs one [`Protocol`] state machine per watcher over the network.
//!
//! This is where a protocol's types are erased: once, at the [`Elector`] trait. Its messages stay
//! in a typed queue, and its handlers are inlined into the loop that drains that queue.

use super::context::Context;
use super::handlers::Protocol;
use super::judge::Judge;
use super::packet::{Alarm, Body, Connection, Packet};
use super::transport::Transport;
use crate::command::{Command, Instruction, Reply};
use crate::elector::{Elector, Nodes};
use crate::event::Event;
use crate::ids::{Process, Set, Watcher};
use crate::invariant::InvariantKind;
use crate::network::{Activity, Life};
use crate::random::{Purpose, Rng};
use crate::state::SimState;
use crate::time::Time;

const INSTANT: Time = Time::micros(1);
/// How many syncs in a row a recovery may wait for: twenty tries with five each.
const SYNCS_TO_RECOVER: i64 = 100;

/// Makes an [`Elector`] of one [`Protocol`] for each watcher. A world may run protocols of its own with it.
pub struct Runner<P: Protocol> {
    /// Makes a watcher's state as it is before anything has happened.
    make: Box<dyn Fn(Watcher) -> P + Send>,
    /// One such state for each watcher.
    fresh: Vec<P>,
    watchers: Vec<P>,
    judge: Judge<P>,
    purpose: Purpose,
    /// What the disks add to the protocol's own recovery bound.
    disk_allowance: Time,
    transport: Transport<P::Message>,
    /// The state and the deaths of each watcher and node when last looked at.
    seen: Vec<(Life, u32)>,
    /// The rate of each watcher's clock by which its timers were set.
    rates: Vec<f64>,
    seen_changes: u64,
    /// For each target, the watchers that have been told that they suspect it.
    told: Vec<Set<Watcher>>,
    seen_suspicions: u64,
    messages: u64,
}

impl<P: Protocol> Runner<P> {
    /// Takes each watcher's state before anything has happened, and the random stream to draw from.
    pub fn new(fresh: Vec<P>, purpose: Purpose) -> Self
    where
        P: Clone + 'static,
    {
        Runner::making(fresh.len(), move |watcher| fresh[watcher].clone(), purpose)
    }

    pub(crate) fn making(
        watchers: usize,
        make: impl Fn(Watcher) -> P + Send + 'static,
        purpose: Purpose,
    ) -> Self {
        Runner {
            fresh: Set::first(watchers).iter().map(&make).collect(),
            make: Box::new(make),
            judge: Judge::default(),
            rates: Vec::new(),
            watchers: Vec::new(),
            purpose,
            disk_allowance: Time::ZERO,
            transport: Transport::new(P::is_routine),
            seen: Vec::new(),
            seen_changes: 0,
            told: Vec::new(),
            seen_suspicions: 0,
            messages: 0,
        }
    }

    /// Allows for disks that take this long to sync, in whole seconds.
    pub(crate) fn with_sync_time(self, sync_time: Time) -> Self {
        let allowance = sync_time.min(Time::LIMIT / SYNCS_TO_RECOVER) * SYNCS_TO_RECOVER;
        Runner { disk_allowance: allowance.floor(Time::secs(1)), ..self }
    }

    /// When its next packet or timer is due.
    pub fn due(&self) -> Time {
        self.transport.in_flight.queue.due()
    }

    /// Runs a handler of one watcher.
    pub fn call(
        &mut self,
        me: Watcher,
        sim: &mut SimState,
        handler: impl FnOnce(&mut P, &mut Context<P::Message>),
    ) {
        self.handle(me, None, sim, handler);
    }

    #[inline(always)]
    fn handle(
        &mut self,
        me: Watcher,
        via: Option<Connection>,
        sim: &mut SimState,
        handler: impl FnOnce(&mut P, &mut Context<P::Message>),
    ) {
        handler(
            &mut self.watchers[me],
            &mut Context { me, via, sim, transport: &mut self.transport },
        );
        self.judge.look(&self.watchers, |watcher| self.seen[*watcher].0.is_alive(), sim);
    }

    /// Acts on the crashes, restarts and ends of pauses since it was last called.
    #[inline]
    pub fn apply_life_changes(&mut self, sim: &mut SimState) {
        if self.seen_changes != sim.network.changes() {
            self.seen_changes = sim.network.changes();
            self.in_one_step(sim, |runner, sim| {
                for (index, process) in (0..runner.seen.len()).zip(sim.network.census().processes())
                {
                    runner.apply_life_change(index, process, sim);
                }
            });
        }
    }

    /// Judges the invariants only after `change`, which happens to all watchers at once.
    fn in_one_step(&mut self, sim: &mut SimState, change: impl FnOnce(&mut Self, &mut SimState)) {
        let judge = std::mem::take(&mut self.judge);
        change(self, sim);
        self.judge = judge;
        self.judge.look(&self.watchers, |watcher| self.seen[*watcher].0.is_alive(), sim);
    }

    fn apply_life_change(&mut self, index: usize, process: Process, sim: &mut SimState) {
        let (life, deaths) = (sim.network.life(process), sim.network.deaths(process));
        let (mut before, deaths_before) = self.seen[index];
        if deaths != deaths_before {
            before = Life::Crashed;
            if let (Process::Watcher(watcher), Purpose::ELECTOR) = (process, self.purpose) {
                sim.record(|| Event::Died { watcher });
            }
            self.transport.on_death(process, sim);
        }
        if let Process::Watcher(watcher) = process {
            self.follow_rate(watcher, sim);
            if life != Life::Running {
                sim.unblock(Set::only(watcher));
            }
            if life == Life::Off {
                self.transport.power_lost_at[watcher]
                    .get_or_insert(sim.host_clocks.read(watcher, sim.clock.now));
            }
        }
        // A process that comes back into a pause starts only when it wakes.
        let is_unstarted = life == Life::Paused && !before.is_alive();
        self.seen[index] = (if is_unstarted { before } else { life }, deaths);
        // A node may have ceased to hold writes. If not, it holds them again.
        if life != Life::Running || before == Life::Running && !matches!(process, Process::Node(_))
        {
            return;
        }
        if let (Process::Watcher(watcher), false) = (process, before.is_alive()) {
            self.restart(watcher, sim);
        }
        self.transport.release(process, sim.clock.now, sim.network.census());
    }

    /// What is left of each timer passes at the new rate of its watcher's clock.
    fn follow_rate(&mut self, watcher: Watcher, sim: &SimState) {
        let (now, rate) = (sim.clock.now, sim.host_clocks.rate(watcher.into()));
        let before = std::mem::replace(&mut self.rates[watcher], rate);
        if rate != before {
            let moved = |at: Time| match at - now {
                left if left > Time::ZERO => {
                    now + sim.host_clocks.true_length(watcher, left.scaled(before))
                }
                _ => at,
            };
            self.transport.timers.reschedule(watcher, moved, &mut self.transport.in_flight.queue);
        }
    }

    fn restart(&mut self, watcher: Watcher, sim: &mut SimState) {
        let before = std::mem::replace(&mut self.watchers[watcher], (self.make)(watcher));
        self.told.iter_mut().for_each(|told| told.remove(watcher));
        self.call(watcher, sim, |state, cx| state.on_restart(&before, cx));
        self.transport.power_lost_at[watcher] = None;
    }

    fn tell_suspicions(&mut self, sim: &mut SimState) {
        self.seen_suspicions = sim.suspicions.changes();
        for (index, target) in sim.suspicions.targets().enumerate() {
            let (now, told) = (sim.suspicions.of(target), self.told[index]);
            for watcher in ((now | told) - (now & told)) & sim.network.running_watchers() {
                let suspected = now.contains(watcher);
                self.told[index].set(watcher, suspected);
                self.call(watcher, sim, |state, cx| {
                    state.on_suspicion(target, suspected, cx);
                });
            }
        }
    }

    /// Delivers what is due now, and no more. Commands go to `nodes`.
    pub fn deliver_due(&mut self, sim: &mut SimState, nodes: Option<&mut dyn Nodes>) {
        sim.clock.interrupt();
        self.drain(sim, nodes);
    }

    /// Delivers what is due now, and goes on until another part of the run is due.
    #[inline]
    fn drain(&mut self, sim: &mut SimState, mut nodes: Option<&mut dyn Nodes>) {
        while let Some((at, packet)) = self
            .transport
            .in_flight
            .queue
            .pop_before(sim.clock.horizon.max(sim.clock.now + INSTANT))
        {
            sim.clock.now = at;
            match *packet {
                Packet {
                    to: Process::Watcher(to),
                    via,
                    tag,
                    body: Body::Message(from, ref message),
                    ..
                } if sim.network.running_watchers().contains(to) => {
                    let message = message.clone();
                    if via.is_none_or(|connection| {
                        self.transport.connections.reaches(connection, to.into())
                    }) {
                        self.messages += 1;
                        sim.trace.received(sim.clock.elapsed(), tag);
                        self.handle(to, via, sim, |state, cx| state.on_message(from, message, cx));
                    } else {
                        sim.trace.dropped(tag);
                    }
                }
                Packet { to: Process::Watcher(to), body: Body::Timer, .. } => {
                    if self.transport.timers.main[to] == at
                        && sim.network.running_watchers().contains(to)
                    {
                        self.transport.timers.main[to] = Time::NEVER;
                        self.handle(to, None, sim, P::on_timer);
                    }
                }
                _ => {
                    let packet = packet.clone();
                    self.deliver(packet, sim, &mut nodes);
                }
            }
        }
    }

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

    /// Everything but the main timer or a message to a running watcher.
    #[inline(never)]
    fn deliver(
        &mut self,
        packet: Packet<P::Message>,
        sim: &mut SimState,
        nodes: &mut Option<&mut dyn Nodes>,
    ) {
        let Packet { from, to, via, .. } = packet;
        if let (Body::Alarm(alarm), Process::Watcher(watcher)) = (&packet.body, to) {
            return self.fire(watcher, *alarm, sim);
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

impl<P: Protocol> Elector for Runner<P> {
    fn start(&mut self, seed: u64, sim: &mut SimState) -> Time {
        let (network, census) = (&sim.network, sim.network.census());
        let watchers = Set::<Watcher>::first(census.watchers).iter();
        self.watchers.clear();
        self.watchers.extend(watchers.clone().map(&self.make));
        self.rates.clear();
        self.rates.extend(watchers.map(|watcher| sim.host_clocks.rate(watcher.into())));
        self.judge = Judge::new(P::invariants, sim);
        self.transport.reset(Rng::stream(seed, self.purpose), census);
        let servers = census.processes().take(census.watchers + census.nodes);
        self.seen.clear();
        self.seen.extend(servers.map(|process| (network.life(process), network.deaths(process))));
        self.told.clear();
        self.told.resize(1 + self.seen.len(), Set::EMPTY);
        (self.seen_changes, self.seen_suspicions) = (network.changes(), sim.suspicions.changes());
        self.messages = 0;
        self.in_one_step(sim, |runner, sim| {
            for watcher in sim.network.running_watchers() {
                runner.call(watcher, sim, P::on_start);
            }
        });
        self.due()
    }

    fn step(&mut self, sim: &mut SimState, nodes: Option<&mut dyn Nodes>) -> Time {
        // A watcher that wakes has missed what its detector decided meanwhile.
        if self.seen_suspicions != sim.suspicions.changes()
            || self.seen_changes != sim.network.changes()
        {
            self.apply_life_changes(sim);
            self.tell_suspicions(sim);
        }
        if std::mem::take(&mut sim.signals.has_skipped) {
            for watcher in sim.network.running_watchers() {
                self.call(watcher, sim, P::on_rested);
            }
        }
        while !sim.signals.instructions.is_empty() {
            let (watcher, instruction) = sim.signals.instructions.remove(0);
            let handler = match instruction {
                Instruction::FailOver => P::on_order,
                Instruction::HandOver => P::on_handover_order,
                Instruction::Reset => P::on_reset_order,
            };
            self.call(watcher, sim, handler);
        }
        self.drain(sim, nodes);
        self.due()
    }

    fn at_rest(&self, sim: &SimState, heals_soon: bool) -> Option<Time> {
        let mut period = Time::ZERO;
        for watcher in Set::<Watcher>::first(self.watchers.len()) {
            match sim.network.life(watcher) {
                Life::Running => {
                    period = period.max(
                        self.watchers[watcher]
                            .at_rest(sim.host_clocks.read(watcher, sim.clock.now))?,
                    )
                }
                Life::Paused => return None,
                _ => {}
            }
        }
        let has_caught_up = sim.clock.now - self.transport.connections.reconnected_at > period;
        (has_caught_up
            && !self.transport.connections.is_about_to_reconnect(heals_soon, &sim.network))
        .then_some(period)
    }

    fn exact_period(&self) -> Option<Time> {
        self.fresh.iter().find_map(P::exact_period)
    }

    fn recovery_bound(&self) -> Time {
        self.fresh.iter().map(P::recovery_bound).max().unwrap_or_default() + self.disk_allowance
    }

    fn delay_bound(&self) -> Time {
        self.fresh.iter().map(P::delay_bound).fold(Time::NEVER, Time::min)
    }

    fn drift_bound(&self) -> f64 {
        self.fresh.iter().map(P::drift_bound).fold(f64::INFINITY, f64::min)
    }

    fn primary_lease(&self) -> Option<Time> {
        self.fresh.iter().filter_map(P::primary_lease).min()
    }

    fn invariants(&self) -> Vec<(&'static str, InvariantKind)> {
        P::invariants().iter().map(|invariant| (invariant.name, invariant.kind)).collect()
    }

    fn leads_takeover(&self) -> bool {
        P::LEADS_TAKEOVER
    }

    fn messages(&self) -> u64 {
        self.messages
    }
}
