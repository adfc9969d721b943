//! What is audited: config files, assumptions, and any changes to either.

use failsim_core::{Document, Override, Scenario, ScenarioError, Time};
use failsim_redis::Deployment;

use crate::Assumptions;

#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) deployment: Deployment,
    overrides: Vec<Override>,
    pub(crate) restart_time: Time,
    pub(crate) document: Document,
}

impl Subject {
    pub(crate) fn new(
        mut deployment: Deployment,
        assumptions: &Assumptions,
    ) -> Result<Subject, ScenarioError> {
        assumptions.reshape(&mut deployment);
        let overrides = assumptions.overrides(&deployment);
        Subject::assemble(deployment, overrides, assumptions.restart_time)
    }

    fn assemble(
        deployment: Deployment,
        overrides: Vec<Override>,
        restart_time: Time,
    ) -> Result<Subject, ScenarioError> {
        let mut document = Document::parse("the imported scenario", &deployment.scenario())?;
        overrides
            .iter()
            .try_for_each(|Override { key, value, flag }| document.set(key, value, flag))?;
        Scenario::new(&document)?;
        Ok(Subject { deployment, overrides, restart_time, document })
    }

    /// The same with some scenario keys changed.
    pub(crate) fn with(&self, settings: &[(&str, String)]) -> Result<Subject, ScenarioError> {
        self.reshaped(|_| {}, settings)
    }

    /// The same with other processes, and then some scenario keys changed.
    pub(crate) fn reshaped(
        &self,
        change: impl FnOnce(&mut Deployment),
        settings: &[(&str, String)],
    ) -> Result<Subject, ScenarioError> {
        let mut deployment = self.deployment.clone();
        change(&mut deployment);
        let changes = settings.iter().map(|(key, value)| Override {
            key: (*key).into(),
            value: value.clone(),
            flag: format!("the proposal to set {key} = {value}"),
        });
        Subject::assemble(
            deployment,
            self.overrides.iter().cloned().chain(changes).collect(),
            self.restart_time,
        )
    }

    pub(crate) fn name(&self) -> &str {
        if self.deployment.primary.is_some() { &self.deployment.master } else { "stock Sentinel" }
    }

    /// The values of a key that may have one for each process.
    pub(crate) fn numbers(&self, key: &str) -> Vec<usize> {
        self.document.get(key).unwrap_or_default()
    }

    /// The greatest of them, or zero.
    pub(crate) fn number(&self, key: &str) -> usize {
        self.numbers(key).into_iter().max().unwrap_or_default()
    }

    pub(crate) fn times(&self, key: &str) -> Vec<Time> {
        self.document.get(key).unwrap_or_default()
    }

    pub(crate) fn time(&self, key: &str) -> Time {
        self.times(key).into_iter().max().unwrap_or_default()
    }

    pub(crate) fn text(&self, key: &str) -> String {
        self.document.get::<Vec<String>>(key).unwrap_or_default().join(", ").to_lowercase()
    }

    pub(crate) fn watchers(&self) -> usize {
        self.number("cluster.watchers")
    }

    pub(crate) fn replicas(&self) -> usize {
        self.number("cluster.replicas")
    }

    pub(crate) fn write_rate(&self) -> f64 {
        self.document.get("clients.0.writes_per_second").unwrap_or_default()
    }

    /// The down-after at which a quorum of Sentinels suspects the primary.
    pub(crate) fn down_after(&self) -> Time {
        let mut all = self.times("detector.down_after");
        all.sort();
        let deciding = self.number("elector.quorum").clamp(1, all.len().max(1));
        all.get(deciding - 1).copied().unwrap_or(Time::secs(1))
    }
}
