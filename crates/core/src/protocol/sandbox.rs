//! One handler at a time, with no network: for unit tests and model checkers.

use std::fmt::Debug;

use super::context::Context;
use super::packet::{Alarm, Body, Timer};
use super::transport::Transport;
use crate::command::{Epoch, View};
use crate::detector::{Detector, DetectorTable, Pace, Probe, Probes, Target};
use crate::ids::{Process, Set, Watcher};
use crate::layout::Census;
use crate::network::Network;
use crate::random::Rng;
use crate::state::{Report, SimState};
use crate::strategy::Setup;
use crate::time::Time;

/// Calls the handlers of a [`Protocol`](crate::Protocol) by hand and shows what they did.
pub struct Sandbox<M> {
    sim: SimState,
    transport: Transport<M>,
    /// Whether the watcher suspects the primary. It starts out doing so.
    pub suspects_primary: bool,
    /// Whom the watcher takes for the primary.
    pub view: View,
}

/// What one handler did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects<M> {
    /// The messages that it sent, in order, each with its receiver.
    pub sent: Vec<(Watcher, M)>,
    /// The time to which it set its timer.
    pub timer: Option<Time>,
    /// The epoch that it won.
    pub won: Option<Epoch>,
}

impl<M: Clone + Debug> Sandbox<M> {
    /// A sandbox for any one of so many watchers.
    pub fn new(watchers: usize) -> Self {
        let network = Network::instant(Census { watchers, ..Census::default() });
        let detectors = DetectorTable::new(vec![Impatient(Time::NEVER); watchers], 1 + watchers);
        let sim = SimState::new(network, Box::new(detectors), Time::ZERO.into());
        Sandbox {
            sim,
            transport: Transport::new(|_| false),
            suspects_primary: true,
            view: View::default(),
        }
    }

    /// What the strategy of the watcher `me` is told of such a cluster.
    pub fn setup_of(&self, me: Watcher) -> Setup {
        Setup { me, ..self.setup() }
    }

    /// The further timers that the last call started, each with its length.
    pub fn named_timers(&self) -> Vec<(Timer, Time)> {
        let named = |&(alarm, at): &(Alarm, Time)| {
            if let Alarm::Named(timer) = alarm { Some((timer, at)) } else { None }
        };
        self.transport.timers.others.iter().flatten().filter_map(named).collect()
    }

    /// How many syncs of a [`Disk`](crate::Disk) the last call started. Here each is complete at once,
    /// and waits only for a call of [`on_synced`](crate::Protocol::on_synced).
    pub fn syncs(&self) -> usize {
        self.transport
            .timers
            .others
            .iter()
            .flatten()
            .filter(|(alarm, _)| matches!(alarm, Alarm::Synced(_)))
            .count()
    }

    /// What a strategy is told of such a cluster, as its first watcher.
    pub fn setup(&self) -> Setup {
        let watchers = self.sim.network.census().watchers;
        Setup {
            me: Watcher::default(),
            watchers,
            nodes: 0,
            stores: 0,
            round: None,
            round_trip: Time::ZERO,
            load_time: Time::ZERO,
            sync_time: self.sim.sync_time.high(),
        }
    }

    /// Runs `handler` as the watcher `me`. Every call draws the same random numbers.
    pub fn call(&mut self, me: Watcher, handler: impl FnOnce(&mut Context<M>)) -> Effects<M> {
        let Sandbox { sim, transport, suspects_primary, view } = self;
        sim.reset();
        sim.set_view(Set::only(me), *view);
        let sent = if *suspects_primary { Set::only(me) } else { Set::EMPTY };
        sim.record_probes(Target::Primary, Probes { sent, ..Probes::default() });
        transport.reset(Rng::new(0), &sim.network);
        handler(&mut Context { me, via: None, sim, transport });
        let packets = std::iter::from_fn(|| {
            Some(transport.in_flight.queue.pop_before(Time::NEVER)?.1.clone())
        });
        let sent = packets.filter_map(|packet| match (packet.to, packet.body) {
            (Process::Watcher(to), Body::Message(_, message)) => Some((to, message)),
            _ => None,
        });
        Effects {
            sent: sent.collect(),
            timer: Some(transport.timers.main[me]).filter(|&at| at < Time::NEVER),
            won: sim.signals.reports.iter().find_map(|report| match report {
                Report::Won(_, epoch) => Some(*epoch),
                _ => None,
            }),
        }
    }
}

/// Suspects a target from the instant at which a probe goes out, which it holds.
#[derive(Clone)]
struct Impatient(Time);

impl Detector for Impatient {
    fn pace(&self) -> Pace {
        Pace { interval: Time::secs(1), patience: Time::secs(1) }
    }

    fn on_probe(&mut self, probe: Probe, now: Time) {
        self.0 = if probe == Probe::Sent { now } else { Time::NEVER };
    }

    fn deadline(&self) -> Time {
        self.0
    }
}
