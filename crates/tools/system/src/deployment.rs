//! One installation of a system, and the remedies that it proposes.

use std::sync::Arc;

use failsim_core::{Node, Process, Scenario, Set, Time};

use crate::assumptions::{Assumed, Measurements};
use crate::change::Change;
use crate::guess::Guess;
use crate::note::Note;
use crate::procedure::Procedure;
use crate::scenario_file::ScenarioFile;

/// One cluster as its files describe it. It never changes: a change gives another deployment.
pub trait Deployment: Send + Sync {
    /// The cluster's name.
    fn name(&self) -> &str;

    /// What reports call it.
    fn title(&self) -> &str {
        self.name()
    }

    /// Its scenario. The tools add the general assumptions, and `import` prints the result.
    fn scenario(&self) -> ScenarioFile;

    /// The same for a tool that only plays it. Give this if the comments are costly to work out.
    fn bare_scenario(&self) -> ScenarioFile {
        self.scenario()
    }

    /// What each of its rules proposes, in the order in which the steps are to be taken. A rule
    /// keeps its place in the list when it has nothing to propose.
    ///
    /// The audit asks again after each change, and keeps the remedies whose gain it can measure.
    fn remedies(&self, situation: &Situation) -> Vec<Option<Remedy>>;

    /// The deployment after a change, and how to make it. `None` if no safe steps can be given.
    fn after(&self, change: &Change) -> Option<(Arc<dyn Deployment>, Procedure)>;

    /// The same after several changes. Give this if some must be made in one step.
    fn after_all(&self, changes: &[Change]) -> Option<(Arc<dyn Deployment>, Procedure)> {
        let (first, rest) = changes.split_first()?;
        rest.iter().try_fold(self.after(first)?, |(deployment, so_far), change| {
            deployment.after(change).map(|(changed, steps)| (changed, so_far.then(steps)))
        })
    }

    /// The steps that wait until the cluster is healthy enough for its settings to be changed.
    fn await_health(&self) -> Procedure {
        Procedure::default()
    }

    /// The disagreements between its files, each with its cure, in the order of curing.
    fn conflicts(&self) -> Vec<Remedy> {
        Vec::new()
    }

    /// What the files' owner should know, the gravest first.
    fn notes(&self) -> Vec<Note> {
        Vec::new()
    }

    /// The values of the system's flags, given or not, that a report on `scenario` should state.
    fn assumed(&self, _scenario: &Scenario) -> Vec<Assumed> {
        Vec::new()
    }

    /// Whether the files tell how the application finds the primary.
    fn infers_client(&self) -> bool {
        false
    }

    /// What was seen of its data and its writes, if it was read from a running cluster.
    fn measurements(&self) -> Measurements {
        Measurements::default()
    }

    /// The same under another write rate, if its own settings follow that, as a rule for snapshots
    /// may.
    fn at_write_rate(&self, _writes_per_second: f64) -> Option<Arc<dyn Deployment>> {
        None
    }

    /// What the files leave open, where the other case could be worse.
    fn guesses(&self) -> Vec<Guess<Arc<dyn Deployment>>> {
        Vec::new()
    }

    /// The deployment after a failover to `node`, which changes places with the first node. With `None`,
    /// the tools swap the two in the cluster's own lists: hosts, priorities, persistence and the write guard.
    fn with_primary(&self, _node: Node) -> Option<Arc<dyn Deployment>> {
        None
    }

    /// How long each start of a node waits, besides the restart time that is assumed.
    fn start_delay(&self) -> Time {
        Time::ZERO
    }

    /// The nodes that could never be promoted, whatever their priority.
    fn unpromotable(&self) -> Set<Node> {
        Set::EMPTY
    }

    /// A process as its operator knows it, such as "the node at 10.0.0.2".
    fn describe(&self, _process: Process) -> Option<String> {
        None
    }
}

/// A deployment as it is simulated, which `--set` may have changed from its files.
pub struct Situation<'a> {
    /// Its scenario.
    pub scenario: &'a Scenario,
    /// The nodes that are played as the primary.
    pub primaries: Set<Node>,
    /// How long a killed process takes to come back.
    pub restart_time: Time,
}

/// Something that is wrong with a deployment, and the changes that might mend it.
#[derive(Clone)]
pub struct Remedy {
    /// What is wrong, as a sentence.
    pub title: String,
    /// The changes in a few words.
    pub summary: String,
    /// The changes. There are none if only the operator can tell what to do.
    pub changes: Vec<Change>,
    /// The lines of the files that it concerns.
    pub evidence: Vec<String>,
    /// What it takes to be advised.
    pub need: Need,
    /// Whether it is listed before the others, whatever their gains.
    pub is_urgent: bool,
    /// The key of a setting. If the plan sets that later, this remedy's steps are left out.
    pub superseded_by: Option<&'static str>,
    /// The deployments before and after on which to measure it, if it guards against a case that
    /// the audit assumes not to hold.
    pub measured_on: Option<[Arc<dyn Deployment>; 2]>,
}

impl Remedy {
    /// A remedy that is advised if it shows a gain.
    pub fn new(title: impl Into<String>, summary: impl Into<String>, changes: Vec<Change>) -> Self {
        Remedy {
            title: title.into(),
            summary: summary.into(),
            changes,
            evidence: Vec::new(),
            need: Need::Gain,
            is_urgent: false,
            superseded_by: None,
            measured_on: None,
        }
    }
}

/// What it takes for a [`Remedy`] to be advised, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// It must prevent a loss of all data, or an endless outage, that the rest of the plan does
    /// not.
    LastResort,
    /// It must show a gain.
    Gain,
    /// Nothing: it mends a mistake in the files.
    Always,
}
