//! The scenario that a fault is added to.

use std::sync::Arc;

use failsim_cluster::ClusterPlan;
use failsim_core::{Document, Family, Id, Node, Problem, Process, Scenario, ScenarioError};
use failsim_system::{System, Timers, system_of_scenario};

/// A checked scenario of real nodes, whose own faults and duration are not used.
#[derive(Clone)]
pub struct BaseScenario {
    /// The node of the deployment that is `node-1` here. The two have changed places.
    pub primary: Node,
    /// How many nodes it stands for as the primary, since they differ in nothing but their names.
    pub alike: usize,
    /// The scenario as it is written.
    pub document: Document,
    /// The same, checked.
    pub scenario: Arc<Scenario>,
    /// The system whose elector it has, if any.
    pub system: Option<&'static dyn System>,
    /// That system's timers, or else the general ones.
    pub timers: Timers,
}

impl BaseScenario {
    /// Checks a document. `origin` is the system that wrote it, though flags may since have given
    /// it another elector.
    pub(crate) fn new(
        primary: Node,
        document: Document,
        origin: Option<&'static dyn System>,
    ) -> Result<BaseScenario, ScenarioError> {
        let scenario = Scenario::new(&document)?;
        if ClusterPlan::of(&scenario).is_none() {
            // A deployment always has them, so only a scenario can lack them.
            let message = "the standard faults need real nodes; use `failsim sweep` here";
            return Err(document.locate(Problem::new(message).under("world")));
        }
        let origin = origin.filter(|system| system.info().fits(&scenario, Family::Elector));
        let system = origin.or_else(|| system_of_scenario(&scenario));
        let timers = system.map_or(Timers::general(&scenario), |system| system.timers(&scenario));
        Ok(BaseScenario {
            primary,
            alike: 1,
            document,
            scenario: Arc::new(scenario),
            system,
            timers,
        })
    }

    /// Its nodes and clients.
    pub fn plan(&self) -> &ClusterPlan {
        ClusterPlan::of(&self.scenario).expect("it was checked to have real nodes")
    }

    /// How many watchers are not dead from the start.
    pub fn running_watchers(&self) -> usize {
        let cluster = &self.plan().settings.cluster;
        cluster.watchers - cluster.watchers_down
    }

    /// Whether `process` is a node, a member of the store, or a watcher that is not dead from the start.
    pub(crate) fn is_running_server(&self, process: Process) -> bool {
        match process {
            Process::Watcher(watcher) => watcher.index() < self.running_watchers(),
            other => matches!(other, Process::Node(_) | Process::Store(_)),
        }
    }

    /// The values of the key with this path as the user spelt them, for a report to repeat.
    pub fn as_written(&self, key: &str) -> impl Iterator<Item = String> + use<> {
        self.document.get::<Vec<String>>(key).into_iter().flatten().map(|text| text.to_lowercase())
    }
}
