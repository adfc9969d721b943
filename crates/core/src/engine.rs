//! The one loop that plays every scenario.

use std::any::Any;
use std::sync::Arc;

use crate::elector::{Elector, Nodes};
use crate::event::{Journal, Observer};
use crate::outcome::Outcome;
use crate::reconciler::Reconciler;
use crate::standby::Standby;
use crate::state::{Report, SimState, Trace};
use crate::strategy::{About, Setup};
use crate::time::Time;

/// Everything that is not a strategy: the faults, the probes, the data and the books.
pub trait World: Send {
    /// Forgets the previous run and starts one.
    fn start(&mut self, seed: u64, sim: &mut SimState);

    /// When it next has work.
    fn due(&self) -> Time;

    /// The last instant of the run.
    fn end(&self) -> Time;

    /// Applies the faults and does the work that is due. It may ask whether `elector` is at rest, and
    /// its own protocols may run on to a later instant.
    fn advance(&mut self, sim: &mut SimState, elector: &dyn Elector);

    /// Acts on news from the watchers.
    fn on_report(&mut self, report: Report, sim: &mut SimState);

    /// The nodes that answer commands, if it has real ones.
    fn nodes(&mut self) -> Option<&mut dyn Nodes> {
        None
    }

    /// Works out what the run has cost.
    fn finish(&mut self, sim: &mut SimState, outcome: &mut Outcome);
}

/// All that a simulator needs besides its [`World`].
pub struct SimParts {
    /// The standby, as it is before anything has happened.
    pub standby: Box<dyn Standby>,
    /// The reconciler.
    pub reconciler: Arc<dyn Reconciler>,
    /// The elector.
    pub elector: Box<dyn Elector>,
    /// Its description.
    pub elector_about: About,
    /// What the strategies were told of the scenario.
    pub setup: Setup,
    /// The network and the detectors.
    pub sim: SimState,
}

impl SimParts {
    /// The simulator that plays these parts in `world`.
    pub fn into_simulator(self, world: impl World + 'static) -> Box<dyn Simulator> {
        let SimParts { sim, elector, .. } = self;
        Box::new(Engine { world, sim, elector, outcome: Outcome::default() })
    }
}

/// Plays runs of one scenario, one after another, reusing its memory.
pub trait Simulator: Send {
    /// Plays the run of `seed`.
    fn run(&mut self, seed: u64) -> &Outcome;

    /// Plays the same run while the observer in `slot` watches, and leaves it there.
    ///
    /// Unless `is_full`, it sees only faults and failovers, which costs far less.
    fn run_with(
        &mut self,
        seed: u64,
        slot: &mut Option<Box<dyn Observer>>,
        is_full: bool,
    ) -> Outcome;
}

impl dyn Simulator {
    /// Plays the run of `seed`, and tells `observer` all that happens in it.
    pub fn observe<O: Observer>(&mut self, seed: u64, observer: O) -> (Outcome, O) {
        self.lend(seed, observer, true)
    }

    /// Plays the run of `seed`, and also returns all that happened in it.
    pub fn trace(&mut self, seed: u64) -> (Outcome, Journal) {
        self.observe(seed, Journal::new())
    }

    /// The same with only faults and failovers.
    pub fn milestones(&mut self, seed: u64) -> (Outcome, Journal) {
        self.lend(seed, Journal::new(), false)
    }

    fn lend<O: Observer>(&mut self, seed: u64, observer: O, is_full: bool) -> (Outcome, O) {
        let mut slot = Some(Box::new(observer) as _);
        let outcome = self.run_with(seed, &mut slot, is_full);
        let observer = slot.and_then(|observer| (observer as Box<dyn Any>).downcast().ok());
        (outcome, *observer.expect("`run_with` leaves the observer in its slot"))
    }
}

struct Engine<W> {
    world: W,
    sim: SimState,
    elector: Box<dyn Elector>,
    outcome: Outcome,
}

impl<W: World> Simulator for Engine<W> {
    fn run(&mut self, seed: u64) -> &Outcome {
        let Engine { world, sim, elector, outcome } = self;
        sim.reset();
        world.start(seed, sim);
        sim.clock.elector_due = elector.start(seed, sim);
        loop {
            // The world acts on what the watchers decided in the previous round.
            let mut taken = 0;
            while let Some(&report) = sim.signals.reports.get(taken) {
                world.on_report(report, sim);
                taken += 1;
            }
            sim.signals.reports.clear();

            let world_due = world.due();
            let now = world_due.min(sim.suspicions.due()).min(sim.clock.elector_due);
            if now > world.end() {
                break;
            }
            sim.clock.now = now;
            if world_due == now {
                sim.clock.horizon = sim.suspicions.due().min(sim.clock.elector_due);
                world.advance(sim, &**elector);
            }
            sim.pass_deadlines();
            if sim.clock.elector_due <= sim.clock.now {
                sim.clock.elector_due = Time::NEVER;
                sim.clock.horizon = world.due().min(sim.suspicions.due()).min(world.end());
                let due = elector.step(sim, world.nodes());
                sim.clock.elector_due = sim.clock.elector_due.min(due);
            }
        }
        (outcome.seed, outcome.messages) = (seed, elector.messages());
        world.finish(sim, outcome);
        outcome
    }

    fn run_with(
        &mut self,
        seed: u64,
        slot: &mut Option<Box<dyn Observer>>,
        is_full: bool,
    ) -> Outcome {
        self.sim.trace = Trace::new(slot.take(), is_full);
        let outcome = self.run(seed).clone();
        *slot = std::mem::take(&mut self.sim.trace).observer;
        outcome
    }
}
