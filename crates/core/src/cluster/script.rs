//! The faults of a run by themselves, for whoever plays them outside the simulator.

use super::plan::ClusterPlan;
use crate::faults::Faults;
use crate::ids::{Node, Process, Watcher};
use crate::network::Life;
use crate::outcome::IdleFault;
use crate::scene::Scene;
use crate::time::Time;

/// The faults that the run of one seed meets, as changes to processes and links.
pub struct Script {
    faults: Faults,
    scene: Scene,
}

impl Script {
    /// The faults of the run of `seed`, unless the scenario has only roles.
    pub fn of(scenario: &crate::Scenario, seed: u64) -> Option<Script> {
        let (plan, mut scene) = (ClusterPlan::of(scenario)?, scenario.scene());
        let mut faults = plan.faults_on(scene.network.clone());
        faults.start(seed, &mut scene.network);
        Some(Script { faults, scene })
    }

    /// When a fault next begins or ends.
    pub fn due(&self) -> Time {
        self.faults.due()
    }

    /// Ends and begins what is due by `now`. Returns the watchers that are told to fail over.
    pub fn apply(&mut self, now: Time, primary: Node) -> Vec<Watcher> {
        self.faults.apply(now, primary, &mut self.scene)
    }

    /// The state that `process` should be in.
    pub fn life(&self, process: Process) -> Life {
        self.scene.network.life(process)
    }

    /// Whether all that `from` sends to `to` should be dropped.
    pub fn is_cut(&self, from: Process, to: Process) -> bool {
        self.scene.network.link(from, to).is_cut()
    }

    /// The scripted faults that have had no effect, once the run is over.
    pub fn idle(&self) -> impl Iterator<Item = IdleFault> {
        self.faults.idle()
    }
}
