//! What the audit says of a deployment.

use std::fmt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::deployment::{Config, Deployment};

const GATE: &[&str] = &["--faults", "kill", "--max-outage", "10min", "--format", "json"];
/// The servers play the kill of the present primary only, so the audit must too.
const PRESENT_PRIMARY: &[&str] = &["--primary", "1"];
/// A slip shows in all runs or in none, and the gate itself plays more while its verdict is open.
const RUNS: &[&str] = &["--runs", "40"];

pub(super) struct Prediction {
    pub(super) status: Option<i32>,
    /// Missing if the audit played nothing.
    pub(super) never_recovers_share: Option<f64>,
    /// Whether it says that a process announces an address whose effect it cannot work out.
    pub(super) doubts_an_address: bool,
    /// Whether it says that the kill is never survived if one of its guesses is wrong.
    pub(super) fails_on_a_guess: bool,
    pub(super) complaint: String,
}

impl Prediction {
    pub(super) fn of(deployment: &Deployment, folder: &Path) -> Prediction {
        let mut audit = Command::new(env!("CARGO_BIN_EXE_failsim"));
        audit.arg("audit").args(deployment.configs().map(Config::name));
        audit.args(PRESENT_PRIMARY).args(GATE).args(RUNS);
        let output = audit.current_dir(folder).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let kill = report["faults"].as_array().into_iter().flatten().find(|f| f["name"] == "kill");
        Prediction {
            status: output.status.code(),
            never_recovers_share: kill.and_then(|kill| kill["never_recovers_share"].as_f64()),
            doubts_an_address: report["broken_limits"]
                .to_string()
                .contains("leads to another process"),
            fails_on_a_guess: report["guesses"].to_string().contains("never resume after kill"),
            complaint: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            Some(status) => write!(formatter, "exits {status}")?,
            None => write!(formatter, "dies of a signal")?,
        }
        self.never_recovers_share.map_or(Ok(()), |share| write!(formatter, " with share {share}"))
    }
}
