//! What is audited: config files and assumptions, as scenarios.

use failsim_core::{Document, Override, Place, Problem, Scenario, ScenarioError, Time, plain_key};
use failsim_redis_config::{Deployment, Guess, Severity, Unknown};

use crate::Assumptions;
use crate::catalogue::{Cluster, FAULT_NAMES, Fault, PER_NODE, Strike, all, greatest};

/// A deployment under some assumptions.
#[derive(Clone)]
pub struct Subject {
    /// The files, with the counts and hosts that flags have given.
    pub deployment: Deployment,
    /// Its scenarios.
    pub cluster: Cluster,
    pub(crate) assumptions: Assumptions,
}

impl Subject {
    /// Puts the assumptions to the deployment.
    ///
    /// # Errors
    /// If they make no valid scenario.
    pub fn new(
        mut deployment: Deployment,
        assumptions: &Assumptions,
    ) -> Result<Subject, ScenarioError> {
        let Assumptions { sentinel_hosts, sentinels, node_hosts, replicas, .. } = assumptions;
        let Unknown { peers, replicas: are_replicas_open, .. } = deployment.unknown;
        for (flag, hosts, known, is_open) in [
            (
                "--sentinel-hosts",
                sentinel_hosts.len(),
                deployment.sentinels.len(),
                peers || sentinels.is_some(),
            ),
            (
                "--node-hosts",
                node_hosts.len(),
                deployment.nodes.len(),
                are_replicas_open || replicas.is_some(),
            ),
        ] {
            if !is_open && (1..known).contains(&hosts) {
                let message = format!("the files show {known} processes; name a host for each");
                return Err(ScenarioError {
                    message,
                    hint: None,
                    place: Box::new(Place::Flag(flag.into())),
                });
            }
        }
        assumptions.reshape(&mut deployment);
        Subject::assemble(deployment, assumptions.clone()).map_err(|error| {
            let sets_count = ["cluster.replicas", "cluster.watchers"]
                .into_iter()
                .any(|key| assumptions.sets(key));
            let hint =
                sets_count.then(|| "to change a count, use --replicas or --sentinels".into());
            ScenarioError { hint: error.hint.or(hint), ..error }
        })
    }

    pub(crate) fn assemble(
        deployment: Deployment,
        assumptions: Assumptions,
    ) -> Result<Subject, ScenarioError> {
        let overrides = assumptions.overrides(&deployment);
        let present = scenario(&deployment, &overrides)?;
        let priorities: Vec<u32> = all(&present, "cluster.priorities");
        let nodes = deployment.nodes.len().min(priorities.len());
        let promotable = deployment.promotable();
        let may_lead = |&node: &usize| node == 0 || priorities[node] > 0 && promotable[node];
        let primaries: Vec<_> = match assumptions.primary {
            Some(number) if number > nodes => {
                let problem =
                    Problem::new(format!("--primary {number}: there are only {nodes} nodes"));
                return Err(present.locate(problem));
            }
            Some(number) => vec![number - 1],
            None => (0..nodes.max(1)).filter(may_lead).collect(),
        };
        let led_by = |node| {
            if node == 0 {
                return Ok((node, present.clone()));
            }
            let overrides =
                [overrides.clone(), swapped_lists(&present, &assumptions, node)].concat();
            Ok((node, scenario(&deployment.with_primary(node), &overrides)?))
        };
        let primaries = primaries.into_iter().map(led_by).collect::<Result<_, ScenarioError>>()?;
        Ok(Subject {
            cluster: Cluster::distinct(primaries, assumptions.restart_time),
            deployment,
            assumptions,
        })
    }

    /// What to call it.
    pub fn name(&self) -> &str {
        if self.deployment.primary.is_some() { &self.deployment.master } else { "stock Sentinel" }
    }

    /// The setting that puts something else in the place of a part of Redis, if one does.
    pub fn foreign_strategy(&self) -> Option<&'static str> {
        let own =
            [("elector.kind", "sentinel"), ("detector.kind", "timeout"), ("standby.kind", "hot")];
        let is_own = |key, kind: &str| {
            self.cluster
                .document()
                .get::<String>(key)
                .is_some_and(|stated| stated.trim().eq_ignore_ascii_case(kind))
        };
        own.into_iter().find(|(key, kind)| !is_own(key, kind)).map(|(key, _)| key)
    }

    /// Each guess, with the subject in its other case. The files alone always give a valid
    /// scenario, so where there is none, a flag fits only the counts that were guessed, and settles them.
    pub fn alternatives(&self) -> impl Iterator<Item = (Guess, Subject)> {
        self.deployment.guesses().into_iter().filter_map(|guess| {
            let other =
                Subject::assemble(guess.alternative.clone(), self.assumptions.clone()).ok()?;
            Some((guess, other))
        })
    }

    /// Why no limit can be said to hold, whatever the figures.
    pub fn unjudged(&self) -> Vec<String> {
        let notes = self.deployment.notes.iter().filter(|note| note.severity == Severity::Unjudged);
        notes.map(ToString::to_string).collect()
    }

    /// The scenario in which one of [`FAULT_NAMES`] strikes its first primary, as an audit plays it.
    ///
    /// # Errors
    /// If the fault cannot strike it.
    pub fn stage(&self, name: &str) -> Result<Document, ScenarioError> {
        let (cluster, base) = (&self.cluster, self.cluster.document());
        let unknown = || match name {
            "replica-loss" => Problem::new("there is no replica to lose; choose another fault"),
            _ => Problem::unknown("fault", name, FAULT_NAMES),
        };
        let fault = Fault::standard(cluster).into_iter().find(|known| known.name == name);
        let fault = fault.ok_or_else(|| base.locate(unknown()))?;
        let mut document =
            fault.staged(cluster, base, usize::from(fault.strike == Strike::LoseReplica))?;
        let description = format!("{}, {name}: {}", self.name(), fault.describe(cluster));
        document.set("description", &toml::Value::from(description).to_string(), "--fault")?;
        Ok(document)
    }

    pub(crate) fn numbers(&self, key: &str) -> Vec<usize> {
        all(self.cluster.document(), key)
    }

    pub(crate) fn number(&self, key: &str) -> usize {
        greatest(self.cluster.document(), key)
    }

    pub(crate) fn time(&self, key: &str) -> Time {
        greatest(self.cluster.document(), key)
    }

    pub(crate) fn texts(&self, key: &str) -> Vec<String> {
        all::<String>(self.cluster.document(), key).iter().map(|text| text.to_lowercase()).collect()
    }
}

fn scenario(deployment: &Deployment, overrides: &[Override]) -> Result<Document, ScenarioError> {
    let mut document = Document::parse("the imported scenario", &deployment.scenario())?;
    overrides
        .iter()
        .try_for_each(|Override { key, value, flag }| document.set(key, value, flag))?;
    Scenario::new(&document)?;
    Ok(document)
}

/// A list that `--set` gives has the nodes in the files' order, and must follow a change of primary.
fn swapped_lists(present: &Document, assumptions: &Assumptions, node: usize) -> Vec<Override> {
    let keys =
        PER_NODE.into_iter().chain(["cluster.node_hosts"]).filter(|key| assumptions.sets(key));
    let swapped = |key: &str| {
        let mut values =
            present.get::<toml::Value>(key)?.as_array().filter(|all| all.len() > node)?.clone();
        values.swap(0, node);
        Some(Override {
            key: key.into(),
            value: toml::Value::from(values).to_string(),
            flag: format!("--set {key}"),
        })
    };
    keys.filter_map(swapped).collect()
}

/// Whether a setting applies before the fault is staged. Staging overwrites `faults` and `duration`.
pub fn applies_before_fault(setting: &Override) -> bool {
    let key = plain_key(&setting.key);
    !key.starts_with("faults") && key != "duration"
}
