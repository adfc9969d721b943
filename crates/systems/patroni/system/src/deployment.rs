//! One cluster, as the tools see it.

use std::slice;
use std::sync::Arc;

use failsim_cluster::keys;
use failsim_core::{Id, Process, Scenario, Time};
use failsim_patroni_config::{Cluster, Origin};
use failsim_system::{
    Assumed, Change, Deployment, Entry, FlagValues, Guess, Note, Procedure, Remedy, ScenarioFile,
    Situation,
};

use crate::{change, clients, flags, guesses, rules, steps};

#[derive(Clone)]
pub(crate) struct PatroniDeployment {
    /// What the files say, with the flags applied.
    pub(crate) cluster: Cluster,
    pub(crate) flags: FlagValues,
    /// False if `--client` has named another.
    pub(crate) has_own_client: bool,
}

impl PatroniDeployment {
    fn with(&self, cluster: Cluster) -> Arc<dyn Deployment> {
        Arc::new(PatroniDeployment { cluster, flags: self.flags.clone(), ..*self })
    }

    fn start_time(&self) -> Time {
        self.flags.time(flags::START_TIME).unwrap_or(flags::USUAL_START_TIME)
    }
}

impl Deployment for PatroniDeployment {
    fn name(&self) -> &str {
        self.cluster.name()
    }

    fn title(&self) -> &str {
        if self.cluster.origin == Origin::Stock { "stock Patroni" } else { self.name() }
    }

    fn scenario(&self) -> ScenarioFile {
        let mut file = self.cluster.scenario();
        file.key(keys::LOAD_TIME.path(), Entry::assumed(self.start_time()));
        let (client, source) = clients::of(&self.cluster);
        file.client(client, source);
        if self.has_own_client && self.cluster.route.is_some() {
            file.preface(
                "Note: the client's timeout is assumed. It is the application's, not HAProxy's",
            );
        }
        file
    }

    fn remedies(&self, situation: &Situation) -> Vec<Option<Remedy>> {
        rules::remedies(&self.cluster, self.has_own_client, situation)
    }

    fn after(&self, change: &Change) -> Option<(Arc<dyn Deployment>, Procedure)> {
        self.after_all(slice::from_ref(change))
    }

    fn after_all(&self, changes: &[Change]) -> Option<(Arc<dyn Deployment>, Procedure)> {
        let mut cluster = self.cluster.clone();
        let procedure = change::apply(changes, &mut cluster)?;
        Some((self.with(cluster), procedure))
    }

    fn await_health(&self) -> Procedure {
        steps::await_health()
    }

    fn notes(&self) -> Vec<Note> {
        self.cluster.all_notes()
    }

    fn assumed(&self, scenario: &Scenario) -> Vec<Assumed> {
        flags::assumed(&self.cluster, self.start_time(), scenario)
    }

    fn infers_client(&self) -> bool {
        self.cluster.route.is_some()
    }

    fn guesses(&self) -> Vec<Guess<Arc<dyn Deployment>>> {
        let guesses = guesses::all(&self.cluster, &self.flags).into_iter();
        guesses.map(|guess| guess.map(|cluster| self.with(cluster))).collect()
    }

    fn describe(&self, process: Process) -> Option<String> {
        match process {
            Process::Node(node) => {
                let name = self.cluster.nodes.get(node.index())?.name.clone();
                let hosts = self.cluster.hosts();
                let host = &hosts.nodes[node.index()];
                let beside =
                    if hosts.store.first() == Some(host) { " (beside etcd's leader)" } else { "" };
                Some(name.unwrap_or_else(|| format!("the one on {host}")) + beside)
            }
            Process::Store(member) => Some(format!("member {} of etcd", member.index() + 1)),
            Process::Watcher(_) | Process::Client(_) => None,
        }
    }
}
