//! The one loop that plays every scenario.

use std::sync::Arc;

use crate::command::Nodes;
use crate::journal::Journal;
use crate::outcome::Outcome;
use crate::scene::{Report, Scene};
use crate::strategy::{Elector, Setup, Standby};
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

    /// Plays the same run, and also returns what happened in it.
    fn trace(&mut self, seed: u64) -> (Outcome, Journal);

    /// The same without the elector's messages, which are most of a trace and of its cost.
    fn milestones(&mut self, seed: u64) -> (Outcome, Journal);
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

    fn trace(&mut self, seed: u64) -> (Outcome, Journal) {
        self.scene.records_messages = true;
        let traced = self.milestones(seed);
        self.scene.records_messages = false;
        traced
    }

    fn milestones(&mut self, seed: u64) -> (Outcome, Journal) {
        self.scene.journal = Some(Journal::new());
        let outcome = self.run(seed).clone();
        (outcome, self.scene.journal.take().unwrap_or_default())
    }
}
