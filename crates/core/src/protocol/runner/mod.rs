//! Runs one [`Protocol`] state machine per watcher over the network.
//!
//! This is where a protocol's types are erased: once, at the [`Elector`] trait. Its messages stay
//! in a typed queue, and its handlers are inlined into the loop that drains that queue.

mod delivery;
mod lives;

use super::context::Context;
use super::handlers::{Protocol, StoreProtocol};
use super::judge::Judge;
use super::packet::{Body, Connection, Packet};
use super::store::StoreContext;
use super::transport::Transport;
use crate::command::Instruction;
use crate::elector::{Elector, Nodes, Wait};
use crate::ids::{Process, Set, Watcher};
use crate::invariant::InvariantKind;
use crate::network::Life;
use crate::random::{Purpose, Rng};
use crate::state::{SimState, Skip};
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
    store: Option<Box<dyn StoreProtocol<P::Message>>>,
    /// The version of the network that the store has last been told of.
    told_store: u64,
    judge: Judge<P>,
    purpose: Purpose,
    /// What the disks add to the protocol's own recovery bound.
    disk_allowance: Time,
    transport: Transport<P::Message>,
    /// The state and the deaths of each process but the clients when last looked at.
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
            store: None,
            told_store: 0,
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

    /// Passes on what operators and nodes have to say to the watchers.
    #[cold]
    fn take_signals(&mut self, sim: &mut SimState) {
        // As packets, these wait for a paused watcher to wake.
        let signal = |runner: &mut Self, watcher: Watcher, body, now| {
            let packet = Packet::new(watcher.into(), watcher.into(), None, body);
            runner.transport.in_flight.queue.push(now, packet);
        };
        for watcher in std::mem::take(&mut sim.signals.nudged) {
            signal(self, watcher, Body::NodeChanged, sim.clock.now);
        }
        for (watcher, instruction) in std::mem::take(&mut sim.signals.instructions) {
            match instruction {
                Instruction::FailOver => self.call(watcher, sim, P::on_order),
                Instruction::HandOver => self.call(watcher, sim, P::on_handover_order),
                Instruction::Reset => self.call(watcher, sim, P::on_reset_order),
                Instruction::Stop => signal(self, watcher, Body::StopOrder, sim.clock.now),
            }
        }
    }

    #[cold]
    fn tell_skip(&mut self, skip: Skip, sim: &mut SimState) {
        for watcher in sim.network.running_watchers() {
            self.call(watcher, sim, |state, cx| match skip {
                Skip::Rest => state.on_rested(cx),
                Skip::Wait => state.on_waited(cx.last_skip(), cx),
            });
        }
    }

    #[inline]
    fn tell_store(&mut self, sim: &mut SimState) {
        if let Some(store) = &mut self.store
            && std::mem::replace(&mut self.told_store, sim.network.version()) != self.told_store
        {
            store.on_change(&mut StoreContext { sim, transport: &mut self.transport });
        }
    }

    /// Delivers what is due now, and goes on until the detectors or the elector are due, or the world is at
    /// `world_due`. Commands go to `nodes`.
    pub fn deliver_before(
        &mut self,
        world_due: Time,
        sim: &mut SimState,
        nodes: Option<&mut dyn Nodes>,
    ) {
        sim.clock.horizon = sim.clock.horizon.min(world_due);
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
        self.transport.reset(Rng::stream(seed, self.purpose), network);
        let servers = census.processes().take(census.servers());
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
        self.told_store = sim.network.version();
        self.store = P::store(
            self.watchers.iter(),
            &mut StoreContext { sim, transport: &mut self.transport },
        );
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
        if let Some(skip) = sim.signals.skip.take() {
            self.tell_skip(skip, sim);
        }
        self.tell_store(sim);
        if !sim.signals.instructions.is_empty() || !sim.signals.nudged.is_empty() {
            self.take_signals(sim);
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
            && self.store.as_ref().is_none_or(|store| store.is_at_rest(sim.clock.now - period))
            && !self.transport.connections.is_about_to_reconnect(heals_soon, &sim.network))
        .then_some(period)
    }

    fn wait(&self, sim: &SimState, changed_at: Time, heals: bool) -> Option<Wait> {
        let (now, connections) = (sim.clock.now, &self.transport.connections);
        let mut wait = Wait::IDLE;
        for watcher in Set::<Watcher>::first(self.watchers.len()) {
            match sim.network.life(watcher) {
                Life::Running => wait = wait.and(self.watchers[watcher].wait(now, changed_at)?),
                Life::Paused => return None,
                _ => {}
            }
        }
        // A lease would go on running out, and no watcher could make it older.
        let has_leases = self.store.is_some() || self.primary_lease().is_some();
        if has_leases || connections.is_about_to_reconnect(heals, &sim.network) {
            return None;
        }
        if now - connections.reconnected_at <= wait.period || self.transport.is_busy() {
            wait.until = now;
        }
        Some(wait)
    }

    fn exact_periods(&self) -> Vec<Time> {
        self.fresh.iter().filter_map(P::exact_period).collect()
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
