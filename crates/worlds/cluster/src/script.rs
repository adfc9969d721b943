//! The faults of a run by themselves, for whoever plays them outside the simulator.

use failsim_core::{
    FaultSchedule, IdleFault, Life, Network, Node, Process, Scenario, Time, Trace, Watcher,
};

use crate::plan::ClusterPlan;

/// The faults that the run of one seed meets, as changes to processes and links.
pub struct Script {
    faults: FaultSchedule,
    network: Network,
}

impl Script {
    /// The faults of the run of `seed`, unless the scenario has only roles.
    pub fn of(scenario: &Scenario, seed: u64) -> Option<Script> {
        let (plan, mut network) = (ClusterPlan::of(scenario)?, scenario.network().clone());
        let mut faults = plan.faults_on(network.clone());
        faults.start(seed, &mut network);
        Some(Script { faults, network })
    }

    /// When a fault next begins or ends.
    pub fn due(&self) -> Time {
        self.faults.due()
    }

    /// Ends and begins what is due by `now`. Returns the watchers that are told to fail over.
    pub fn apply(&mut self, now: Time, primary: Node) -> Vec<Watcher> {
        self.faults.apply(now, primary, &mut self.network, &mut Trace::default())
    }

    /// The state that `process` should be in.
    pub fn life(&self, process: Process) -> Life {
        self.network.life(process)
    }

    /// Whether all that `from` sends to `to` should be dropped.
    pub fn is_cut(&self, from: Process, to: Process) -> bool {
        self.network.is_cut(from, to)
    }

    /// The scripted faults that have had no effect, once the run is over.
    pub fn idle(&self) -> impl Iterator<Item = IdleFault> {
        self.faults.idle()
    }
}
