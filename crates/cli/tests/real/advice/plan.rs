//! What `audit` and `tune` answer.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use super::case::Case;
use super::compose;
use super::edit::Edit;
use crate::lab::scratch_folder;

#[derive(Deserialize)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    pub(super) files: Vec<FileEdit>,
    pub(super) unsimulated_prices: Vec<String>,
    /// For how many seconds a container sleeps before it starts its node.
    pub(super) start_delay: Option<u64>,
    /// Only `audit` gives these.
    #[serde(default)]
    pub(super) faults_after: Vec<Fault>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Step {
    pub(super) on: String,
    pub(super) processes: Vec<Named>,
    pub(super) actions: Vec<Action>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Named {
    pub(super) name: String,
    pub(super) file: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(super) enum Action {
    Run { command: String },
    Await { command: String, until: Vec<Condition> },
    Stop,
    Edit { edit: Edit },
    Start,
    Copy { from: String },
    DelayRestarts { seconds: u64 },
    Other { instruction: String },
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Condition {
    Is { field: String, is: String },
    AtLeast { field: String, at_least: usize },
}

#[derive(Deserialize)]
pub(super) struct FileEdit {
    pub(super) file: String,
    pub(super) edit: Edit,
}

#[derive(Debug, Deserialize)]
pub(super) struct Fault {
    pub(super) name: String,
    pub(super) never_recovers_share: f64,
    pub(super) outage_median_ms: Option<f64>,
    pub(super) lost_writes_median: Option<f64>,
}

/// The JSON that `command` prints for these files.
pub(super) fn ask(command: &str, folder: &Path, files: &[String]) -> Value {
    let runs = if command.starts_with("tune") { "20" } else { "60" };
    let mut failsim = Command::new(env!("CARGO_BIN_EXE_failsim"));
    failsim.args(command.split_whitespace()).args(files).current_dir(folder);
    failsim.args(["--runs", runs, "--threads", "1", "--format", "json"]);
    let output = failsim.output().unwrap();
    assert!(output.status.success(), "{failsim:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

impl Plan {
    /// Asks for it, and checks that it has the steps that the case is there to draw.
    pub(super) fn of(case: &Case) -> Plan {
        let folder = scratch_folder();
        case.write_files(folder.path());
        let command = format!("{} {}", case.command, case.assumed);
        let report = ask(&command, folder.path(), &case.inputs());
        let mut plan = report.get("advice").unwrap_or(&report)["plan"].clone();
        let steps = plan["steps"].to_string();
        for expected in case.expected {
            assert!(steps.contains(expected), "no step has {expected}: {steps}");
        }
        if case.is_in_compose() {
            compose::in_terms_of_files(&mut plan, &case.placements, &case.files);
        }
        Plan::deserialize(plan).unwrap()
    }

    pub(super) fn stops_writes(&self) -> bool {
        let says_so =
            |price: &String| price.contains("Writes stop") || price.contains("refuses writes");
        self.unsimulated_prices.iter().any(says_so)
    }

    pub(super) fn restarts_the_primary(&self) -> bool {
        let restarts = |step: &Step| {
            step.processes.iter().any(|process| process.name == "node-1")
                && step.actions.iter().any(|action| matches!(action, Action::Start))
                || step.runs("SENTINEL FAILOVER")
        };
        self.steps.iter().any(restarts)
    }
}

impl Step {
    pub(super) fn runs(&self, words: &str) -> bool {
        self.actions
            .iter()
            .any(|action| matches!(action, Action::Run { command } if command.contains(words)))
    }
}

impl Condition {
    /// `INFO` gives a field and its value on one line, and `SENTINEL MASTER` on two.
    pub(super) fn holds_in(&self, reply: &str) -> bool {
        let value = |field: &str| {
            reply
                .lines()
                .flat_map(|line| line.splitn(2, ':'))
                .skip_while(|word| *word != field)
                .nth(1)
        };
        match self {
            Condition::Is { field, is } => value(field) == Some(is),
            Condition::AtLeast { field, at_least } => {
                value(field).and_then(|number| number.parse().ok()) >= Some(*at_least)
            }
        }
    }
}
