//! A cluster that faults are played on.

use failsim_core::{Document, Node, Scenario, ScenarioError, Set, Time};
use failsim_system::{Argument, System, default_system};

use crate::base::BaseScenario;
use crate::profile::{Profiles, keep_distinct};

/// Says that `what` needs zones, and how to give them.
pub(crate) fn lack_of_zones(system: &dyn System, what: &str) -> String {
    let flag = system.info().flags.iter().find(|flag| flag.argument == Argument::Zones);
    let flag = flag.map_or("--set zones=...".into(), ToString::to_string);
    format!("{what} needs zones; give them with {flag}")
}

/// A scenario for each distinct node that can be the primary.
#[derive(Clone)]
pub struct Cluster {
    /// Never empty.
    pub primaries: Vec<BaseScenario>,
    /// How long a killed process takes to come back.
    pub restart_time: Time,
    /// How long a host stays down in a rolling restart.
    pub rolling_restart_time: Time,
    /// The system whose extra faults and words it gets.
    pub system: &'static dyn System,
}

impl Cluster {
    /// A scenario with `node-1` as its only primary. Unless a system claims it, it gets the faults
    /// of the default system, as a plain `failsim audit` does.
    ///
    /// # Errors
    /// If it is not valid, or has no real nodes.
    pub fn of_scenario(document: Document, restart_time: Time) -> Result<Cluster, ScenarioError> {
        let base = BaseScenario::new(Node::default(), document, None)?;
        let system = base.system.unwrap_or_else(default_system);
        let rolling_restart_time = restart_time;
        Ok(Cluster { primaries: vec![base], restart_time, rolling_restart_time, system })
    }

    /// Keeps one of each set of primaries that differ in nothing but their names.
    pub(crate) fn with_distinct_primaries(mut self) -> Cluster {
        let profile = |base: &BaseScenario| Profiles::new(base).of_primary();
        let profiles: Vec<_> = self.primaries.iter().map(profile).collect();
        for (base, own) in self.primaries.iter_mut().zip(&profiles) {
            base.alike = profiles.iter().filter(|&other| other == own).count();
        }
        keep_distinct(&mut self.primaries, profile);
        self
    }

    /// The first of its primaries.
    pub fn base(&self) -> &BaseScenario {
        &self.primaries[0]
    }

    /// The one in which `node` is the primary, or else the first.
    pub(crate) fn with_primary(&self, node: Node) -> &BaseScenario {
        self.primaries.iter().find(|base| base.primary == node).unwrap_or(self.base())
    }

    /// The scenario with the first primary.
    pub fn scenario(&self) -> &Scenario {
        &self.base().scenario
    }

    /// The same with some keys changed, each as `--set` takes it. Errors blame `flag`.
    ///
    /// # Errors
    /// If that makes no valid scenario.
    pub fn with(&self, changes: &[(String, String)], flag: &str) -> Result<Cluster, ScenarioError> {
        let changed = |base: &BaseScenario| {
            let mut document = base.document.clone();
            for (key, value) in changes {
                document.set(key, value, &format!("{flag} {key}={value}"))?;
            }
            let changed = BaseScenario::new(base.primary, document, Some(self.system))?;
            Ok(BaseScenario { alike: base.alike, ..changed })
        };
        let primaries = self.primaries.iter().map(changed).collect::<Result<_, _>>()?;
        Ok(Cluster { primaries, ..*self })
    }

    /// Whether every fault would go the same way in `other`.
    pub fn is_same_as(&self, other: &Cluster) -> bool {
        let essence = |of: &Cluster| {
            let primaries = of.primaries.iter().map(|base| (base.document.clone(), base.alike));
            (Vec::from_iter(primaries), of.restart_time, of.rolling_restart_time)
        };
        essence(self) == essence(other)
    }

    /// How many watchers it has, dead or alive.
    pub fn watchers(&self) -> usize {
        self.scenario().layout().census().watchers
    }

    /// How many runs of each fault are played unless more are asked for. Larger clusters cost more.
    pub fn usual_runs(&self) -> u64 {
        match self.watchers() {
            ..=5 => 200,
            6..=9 => 100,
            _ => 40,
        }
    }

    /// How many nodes it has besides the primary.
    pub fn replicas(&self) -> usize {
        self.scenario().layout().census().nodes - 1
    }

    /// Whether each node is started and stopped by a watcher of its own.
    pub fn is_supervised(&self) -> bool {
        self.base().plan().is_supervised
    }

    /// How many members its store has.
    pub fn store_members(&self) -> usize {
        self.scenario().layout().census().stores
    }

    /// Whether its watchers keep their leases in a store.
    pub fn has_store(&self) -> bool {
        self.store_members() > 0
    }

    /// Whether its hosts stand in zones.
    pub fn has_zones(&self) -> bool {
        !self.scenario().layout().zones.is_empty()
    }

    /// Whether it has several nodes, and all of them on one host.
    pub fn is_on_one_host(&self) -> bool {
        let host = |node: Node| self.scenario().layout().host(node.into());
        let nodes = Set::<Node>::first(self.replicas() + 1);
        self.replicas() > 0 && nodes.iter().all(|node| host(node) == host(Node::default()))
    }

    /// How often the application writes in a second.
    pub fn write_rate(&self) -> f64 {
        self.base().plan().clients[0].writes_per_second
    }
}
