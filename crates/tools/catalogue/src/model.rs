//! A deployment as it is simulated.

use std::sync::Arc;

use failsim_cluster::keys as cluster_keys;
use failsim_core::{Document, Id, Node, Override, Problem, ScenarioError, Set, keys, plain_key};
use failsim_system::{
    Argument, Assumptions, Change, Deployment, Guess, Procedure, Remedy, ScenarioFile, Severity,
    Situation, System,
};

use crate::base::BaseScenario;
use crate::cluster::{Cluster, lack_of_zones};
use crate::fault::{Fault, fault_names};
use crate::fault_scenario::FaultScenario;
use crate::swap::swap_nodes;

/// A deployment under some assumptions, with the scenarios that they make.
#[derive(Clone)]
pub struct Model {
    /// What the files say.
    pub deployment: Arc<dyn Deployment>,
    /// What they do not.
    pub assumptions: Assumptions,
    /// Its scenarios.
    pub cluster: Cluster,
}

impl Model {
    /// Applies the assumptions to one of a system's deployments.
    ///
    /// # Errors
    /// If they make no valid scenario.
    pub fn new(
        system: &'static dyn System,
        deployment: Arc<dyn Deployment>,
        assumptions: Assumptions,
    ) -> Result<Model, ScenarioError> {
        let assumptions = assumptions.with(deployment.measurements());
        let primaries = primaries(system, &*deployment, &assumptions).map_err(|error| {
            ScenarioError { hint: error.hint.or_else(|| count_hint(system, &assumptions)), ..error }
        })?;
        let [restart_time, rolling_restart_time] =
            [assumptions.restart_time, assumptions.rolling_restart_time]
                .map(|time| time + deployment.start_delay());
        let cluster = Cluster { primaries, restart_time, rolling_restart_time, system };
        Ok(Model { deployment, assumptions, cluster: cluster.with_distinct_primaries() })
    }

    /// Another deployment of the same system under the same assumptions.
    ///
    /// # Errors
    /// If they make no valid scenario of it.
    pub fn with(&self, deployment: Arc<dyn Deployment>) -> Result<Model, ScenarioError> {
        Model::new(self.cluster.system, deployment, self.assumptions.clone())
    }

    /// The model after these changes, and how to make them. `None` if no safe steps can be given.
    ///
    /// # Errors
    /// If the result is no valid scenario.
    pub fn after(&self, changes: &[Change]) -> Result<Option<(Model, Procedure)>, ScenarioError> {
        if changes.is_empty() {
            return Ok(Some((self.clone(), Procedure::default())));
        }
        let Some((deployment, procedure)) = self.deployment.after_all(changes) else {
            return Ok(None);
        };
        let mut assumptions = self.assumptions.clone();
        for change in changes {
            match change {
                // A `--set` of the same key would undo the change.
                Change::Set(key, _) => {
                    assumptions.overrides.retain(|set| !plain_key(&set.key).starts_with(key));
                }
                Change::DelayRestarts(delay) => assumptions.restart_time = *delay,
                Change::DelayStarts(delay) => {
                    assumptions.restart_time += *delay;
                    assumptions.rolling_restart_time += *delay;
                }
                Change::Own(_) => {}
            }
        }
        let may_not_fit = !assumptions.overrides.is_empty()
            && changes.iter().any(|change| matches!(change, Change::Own(_)));
        match Model::new(self.cluster.system, deployment, assumptions) {
            // A `--set` that lists a value for each process leaves no room for the system to add
            // one.
            Err(_) if may_not_fit => Ok(None),
            model => Ok(Some((model?, procedure))),
        }
    }

    /// What each of the system's rules proposes.
    pub fn remedies(&self) -> Vec<Option<Remedy>> {
        self.deployment.remedies(&Situation {
            scenario: self.cluster.scenario(),
            primaries: self.cluster.primaries.iter().map(|base| base.primary).collect(),
            restart_time: self.cluster.restart_time,
        })
    }

    /// The key by which a flag has replaced one of the system's strategies or its database, if one has.
    pub fn foreign_key(&self) -> Option<String> {
        self.cluster.system.info().foreign_key(self.cluster.scenario())
    }

    /// Each guess, with the model of its other case. A guess is left out if its other case conflicts
    /// with a `--set`, since that flag has decided it.
    pub fn guesses(&self) -> impl Iterator<Item = Guess<Model>> {
        self.deployment.guesses().into_iter().filter_map(|guess| {
            let other = self.with(guess.alternative.clone()).ok()?;
            Some(guess.map(|_| other))
        })
    }

    /// Why no limit can be said to hold, whatever the figures.
    pub fn unjudged(&self) -> Vec<String> {
        let notes = self.deployment.notes().into_iter();
        notes
            .filter(|note| note.severity == Severity::Unjudged)
            .map(|note| note.to_string())
            .collect()
    }

    /// The scenario in which the fault of this name happens to its first primary, as an audit plays
    /// it.
    ///
    /// # Errors
    /// If there is no such fault, or it cannot happen here.
    pub fn fault_scenario(&self, name: &str) -> Result<FaultScenario, ScenarioError> {
        let (cluster, base) = (&self.cluster, self.cluster.base());
        let Some(fault) = Fault::all(cluster).find(|own| own.name == name) else {
            let names = fault_names(cluster.system.info().faults);
            return Err(base.document.locate(Problem::unknown("fault", name, names)));
        };
        if let Some(why) = fault.why_impossible(cluster) {
            return Err(base.document.locate(Problem::new(why)));
        }
        let mut scenario = fault.scenario(cluster, base)?;
        let library = self.assumptions.client.library();
        let library =
            library.map(|library| format!(" with {}", library.title())).unwrap_or_default();
        let description =
            format!("{}{library}, {name}: {}", self.deployment.title(), fault.describe(cluster));
        scenario.document.put(keys::DESCRIPTION, description, "--fault")?;
        Ok(scenario)
    }
}

/// The scenario with each node as the primary: the one that a flag names, or all that can be
/// promoted.
fn primaries(
    system: &'static dyn System,
    deployment: &dyn Deployment,
    assumptions: &Assumptions,
) -> Result<Vec<BaseScenario>, ScenarioError> {
    let first = Node::default();
    let present = BaseScenario::new(
        first,
        document(system, deployment.scenario(), assumptions)?,
        Some(system),
    )?;
    let nodes = &present.plan().nodes;
    let primaries = match assumptions.primary {
        Some(number) if number > nodes.len() => {
            let message = format!("--primary {number}: there are only {} nodes", nodes.len());
            return Err(present.document.locate(Problem::new(message)));
        }
        Some(number) => Set::only(Node::from_index(number - 1)),
        None => {
            let unpromotable = deployment.unpromotable();
            let can_be_primary = |&node: &Node| {
                node == first || nodes[node].priority > 0 && !unpromotable.contains(node)
            };
            Set::first(nodes.len()).iter().filter(can_be_primary).collect()
        }
    };
    let with_primary = |node| {
        if node == first {
            return Ok(present.clone());
        }
        // The system does not know the nodes of a cluster that `--set` has resized.
        let is_resized = is_overridden(assumptions, cluster_keys::REPLICAS.path());
        let by_system = deployment.with_primary(node).map(|failed_over| {
            let mut document = document(system, failed_over.bare_scenario(), assumptions)?;
            // The lists that `--set` gives have the nodes in the order of the files.
            swap_nodes(&mut document, &present, node, &|key| is_overridden(assumptions, key))?;
            BaseScenario::new(node, document, Some(system))
        });
        by_system.filter(|base| base.is_ok() || !is_resized).unwrap_or_else(|| {
            let mut document = present.document.clone();
            swap_nodes(&mut document, &present, node, &|_| true)?;
            BaseScenario::new(node, document, Some(system))
        })
    };
    primaries.iter().map(with_primary).collect()
}

/// The deployment's scenario with the assumptions in it.
fn document(
    system: &dyn System,
    file: ScenarioFile,
    assumptions: &Assumptions,
) -> Result<Document, ScenarioError> {
    let Assumptions { writes_per_second, latency, overrides, .. } = assumptions;
    let text = file.finish(assumptions);
    let mut document = Document::parse("the imported scenario", &text)?;
    let has_zones = document.states(cluster_keys::ZONES.path());
    let Assumptions { client_zone, zone_latency, .. } = assumptions;
    for (flag, value) in [("--client-zone", client_zone), ("--zone-latency", zone_latency)] {
        if value.is_some() && !has_zones {
            return Err(document.locate(Problem::new(lack_of_zones(system, flag))));
        }
    }
    // The text has these values too. Set again, they make an error blame the flag.
    if let Some(latency) = zone_latency {
        document.set(keys::ZONE_LATENCY.path(), latency, "--zone-latency")?;
    }
    document.put(cluster_keys::WRITE_RATE, *writes_per_second, "--writes-per-second")?;
    document.put(cluster_keys::CLIENT_NAME, "application".into(), "the audit")?;
    for (key, flag, size) in assumptions.sizes() {
        if system.info().uses(flag) {
            document.put(key, size.0, flag)?;
        }
    }
    document.set(keys::LATENCY.path(), latency, "--latency")?;
    for Override { key, value, flag } in overrides {
        document.set(key, value, flag)?;
    }
    Ok(document)
}

/// Whether a `--set` reaches the key with this path, or anything under it.
fn is_overridden(assumptions: &Assumptions, key: &str) -> bool {
    let mut keys = assumptions.overrides.iter().map(|set| plain_key(&set.key));
    keys.any(|set| set.starts_with(key) || key.starts_with(&set))
}

/// A `--set` of a count leaves the lists of each process's values as they were, so point to the
/// system's flags.
fn count_hint(system: &dyn System, assumptions: &Assumptions) -> Option<String> {
    let counts = [cluster_keys::REPLICAS.path(), cluster_keys::WATCHERS.path()];
    let flags = system.info().flags.iter();
    let flags = flags.filter(|flag| matches!(flag.argument, Argument::Count { .. }));
    let mut flags: Vec<_> = flags.map(ToString::to_string).collect();
    flags.sort();
    let is_apt = !flags.is_empty() && counts.iter().any(|key| is_overridden(assumptions, key));
    is_apt.then(|| format!("to change a count, use {}", flags.join(" or ")))
}
