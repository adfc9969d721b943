//! The faults of a run by themselves, for whoever plays them outside the simulator.

use failsim_core::{
    FaultSchedule, IdleFault, Leaders, Life, Network, Node, Order, Process, Scenario, Time, Trace,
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

    /// Ends and begins what is due by `now`. Returns what is left for the player to do.
    pub fn apply(&mut self, now: Time, leaders: impl Into<Leaders>) -> Vec<Order> {
        self.faults.apply(now, leaders.into(), &mut self.network, &mut Trace::default())
    }

    /// Whether no fault is left to begin or end.
    pub fn is_over(&self) -> bool {
        self.faults.is_over()
    }

    /// Notes that a node which was told to shut down has exited. That makes a change due `now`.
    pub fn exited(&mut self, node: Node, now: Time) {
        self.faults.exited(node, now);
    }

    /// The processes and links as they should be now.
    pub fn network(&self) -> &Network {
        &self.network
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
