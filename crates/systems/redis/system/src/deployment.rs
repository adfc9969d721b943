//! One master's files, as the tools see them.

use std::sync::Arc;

use failsim_core::{Id, Node, Process, Scenario, Set, Time};
use failsim_redis_config::{Conflict, Member, RedisDeployment};
use failsim_system::{
    Assumed, Change, Deployment, FlagValues, Guess, Measurements, Note, Procedure, Remedy,
    ScenarioFile, Situation,
};

use crate::rules::RULES;
use crate::{change, cures, flags};

pub(crate) struct SentinelDeployment {
    /// What the files say, with the flags applied.
    pub(crate) config: RedisDeployment,
    pub(crate) flags: FlagValues,
}

impl SentinelDeployment {
    fn with(&self, config: RedisDeployment) -> Arc<dyn Deployment> {
        Arc::new(SentinelDeployment { config, flags: self.flags.clone() })
    }
}

impl Deployment for SentinelDeployment {
    fn name(&self) -> &str {
        &self.config.master
    }

    fn title(&self) -> &str {
        if self.config.primary.is_some() { self.name() } else { "stock Sentinel" }
    }

    fn scenario(&self) -> ScenarioFile {
        self.config.scenario_file()
    }

    fn bare_scenario(&self) -> ScenarioFile {
        self.config.bare_scenario_file()
    }

    fn remedies(&self, situation: &Situation) -> Vec<Option<Remedy>> {
        RULES.iter().map(|rule| rule(&self.config, situation)).collect()
    }

    fn after(&self, change: &Change) -> Option<(Arc<dyn Deployment>, Procedure)> {
        let mut config = self.config.clone();
        let procedure = change::apply(change, &mut config)?;
        Some((self.with(config), procedure))
    }

    fn await_health(&self) -> Procedure {
        self.config.await_health()
    }

    fn conflicts(&self) -> Vec<Remedy> {
        let remedy = |conflict: Conflict| {
            let worse_case = cures::worse_case(conflict.kind, &self.config);
            let measured_on = worse_case.map(|both| both.map(|config| self.with(config)));
            Remedy { measured_on, ..cures::cure(conflict) }
        };
        self.config.conflicts().into_iter().map(remedy).collect()
    }

    fn notes(&self) -> Vec<Note> {
        let stand_ins = self.config.stand_ins().into_iter().map(Note::general);
        self.config.notes.iter().cloned().chain(stand_ins).collect()
    }

    fn assumed(&self, scenario: &Scenario) -> Vec<Assumed> {
        flags::assumed(&self.flags, &self.config, scenario)
    }

    fn measurements(&self) -> Measurements {
        self.config.measurements()
    }

    fn at_write_rate(&self, writes_per_second: f64) -> Option<Arc<dyn Deployment>> {
        let mut config = self.config.clone();
        config.writes_per_second = writes_per_second;
        Some(self.with(config))
    }

    fn guesses(&self) -> Vec<Guess<Arc<dyn Deployment>>> {
        let guesses = self.config.guesses().into_iter();
        guesses.map(|guess| guess.map(|config| self.with(config))).collect()
    }

    fn with_primary(&self, node: Node) -> Option<Arc<dyn Deployment>> {
        let is_known = node.index() < self.config.nodes.len();
        is_known.then(|| self.with(self.config.with_primary(node.index())))
    }

    fn start_delay(&self) -> Time {
        self.config.hosting.start_delay
    }

    fn unpromotable(&self) -> Set<Node> {
        self.config.unpromotable().map(Node::from_index).collect()
    }

    fn describe(&self, process: Process) -> Option<String> {
        let (member, known) = match process {
            Process::Node(node) => (Member::Node(node.index()), self.config.nodes.len()),
            Process::Watcher(one) => (Member::Sentinel(one.index()), self.config.sentinels.len()),
            Process::Store(_) | Process::Client(_) => return None,
        };
        (member.index() < known).then(|| self.config.describe(member))
    }
}
