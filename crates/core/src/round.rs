//! The one loop that plays every scenario.

use std::any::Any;
use std::sync::Arc;

use crate::command::Nodes;
use crate::journal::{Journal, Observer};
use crate::outcome::Outcome;
use crate::scene::{Report, Scene};
use crate::strategy::{Elector, Reconciler, Setup, Standby};
use crate::time::Time;

/// Everything that is not a strategy: the faults, the probes, the data and the books.
pub trait World: Send {
    /// Forgets the previous run and starts one.
    fn start(&mut self, seed: u64, scene: &mut Scene);

    /// When it next has work.
    fn due(&self) -> Time;

    /// The last instant of the run.
    fn end(&self) -> Time;

    /// Applies the faults and does the work that is due. It may ask whether `elector` is at rest.
    fn advance(&mut self, scene: &mut Scene, elector: &dyn Elector);

    /// Acts on news from the watchers.
    fn on_report(&mut self, report: Report, scene: &mut Scene);

    /// The nodes that answer commands, if it has real ones.
    fn nodes(&mut self) -> Option<&mut dyn Nodes> {
        None
    }

    /// Whether it looks at suspicions itself, and so needs those below the elector's threshold.
    fn reads_suspicions(&self) -> bool {
        false
    }

    /// Closes the books.
    fn finish(&mut self, scene: &mut Scene, outcome: &mut Outcome);
}

/// The strategies and network of a scenario, waiting for a [`World`] to play in.
pub struct Cast {
    /// The standby, which the world consults for its books.
    pub standby: Arc<dyn Standby>,
    pub(crate) reconciler: Arc<dyn Reconciler>,
    pub(crate) setup: Setup,
    pub(crate) scene: Scene,
    pub(crate) elector: Box<dyn Elector>,
}

impl Cast {
    /// Joins the cast with its world.
    pub fn play_in(self, world: impl World + 'static) -> Box<dyn Simulator> {
        let Cast { scene, elector, .. } = self;
        Box::new(Engine { world, scene, elector, outcome: Outcome::default() })
    }
}

/// Plays runs of one scenario, one after another, reusing its memory.
pub trait Simulator: Send {
    /// Plays the run of `seed`.
    fn run(&mut self, seed: u64) -> &Outcome;

    /// Plays the same run while the observer in `slot` watches, and leaves it there.
    ///
    /// Unless `is_full`, it sees only faults and failovers, which costs far less.
    fn watch(&mut self, seed: u64, slot: &mut Option<Box<dyn Observer>>, is_full: bool) -> Outcome;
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
        let outcome = self.watch(seed, &mut slot, is_full);
        let observer = slot.and_then(|observer| (observer as Box<dyn Any>).downcast().ok());
        (outcome, *observer.expect("`watch` leaves the observer in its slot"))
    }
}

struct Engine<W> {
    world: W,
    scene: Scene,
    elector: Box<dyn Elector>,
    outcome: Outcome,
}

impl<W: World> Simulator for Engine<W> {
    fn run(&mut self, seed: u64) -> &Outcome {
        let Engine { world, scene, elector, outcome } = self;
        scene.reset(if world.reads_suspicions() { 1 } else { elector.threshold() });
        world.start(seed, scene);
        scene.elector_due = elector.start(seed, scene);
        loop {
            // The cluster moves on what the previous round decided.
            let mut taken = 0;
            while let Some(&report) = scene.reports.get(taken) {
                world.on_report(report, scene);
                taken += 1;
            }
            scene.reports.clear();

            let world_due = world.due();
            let now = world_due.min(scene.detector_due()).min(scene.elector_due);
            if now > world.end() {
                break;
            }
            scene.now = now;
            if world_due == now {
                scene.horizon = scene.elector_due.min(scene.detector_due()).min(world.end());
                world.advance(scene, &**elector);
            }
            scene.pass_deadlines();
            if scene.elector_due <= scene.now {
                scene.elector_due = Time::NEVER;
                scene.horizon = world.due().min(scene.detector_due()).min(world.end());
                let due = elector.step(scene, world.nodes());
                scene.elector_due = scene.elector_due.min(due);
            }
        }
        (outcome.seed, outcome.messages) = (seed, elector.messages());
        world.finish(scene, outcome);
        outcome
    }

    fn watch(&mut self, seed: u64, slot: &mut Option<Box<dyn Observer>>, is_full: bool) -> Outcome {
        (self.scene.observer, self.scene.is_traced) = (slot.take(), is_full);
        let outcome = self.run(seed).clone();
        (*slot, self.scene.is_traced) = (self.scene.observer.take(), false);
        outcome
    }
}
