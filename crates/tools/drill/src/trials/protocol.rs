//! What a drill asks of its helpers, and what they answer.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::isolation::Isolation;
use crate::error::TrialError;
use crate::log::Log;
use crate::program::HELPER_WORDS;
use crate::record::Record;

/// What a helper is for.
#[derive(Serialize, Deserialize)]
pub(super) enum HelperTask {
    /// Says why it cannot have this isolation, or nothing.
    Try(Isolation),
    /// Says why it cannot have containers, or nothing.
    TryContainers,
    /// Has another task done in a new namespace of process ids, or says why it cannot.
    Enclose(Box<HelperTask>),
    /// Is the first process of that namespace.
    Init(Box<HelperTask>),
    /// Reads a [`TrialRequest`] and writes a [`TrialReport`].
    Trial,
    /// Becomes the program in its further arguments, which then dies with this parent.
    Server { parent: u32, container: Option<PathBuf> },
}

impl HelperTask {
    pub(super) fn command(&self) -> Command {
        let ([subcommand, flag], task) = (HELPER_WORDS, serde_json::json!(self).to_string());
        let mut command = Command::new("/proc/self/exe");
        command.args([subcommand, &format!("--{flag}"), &task]);
        command
    }
}

/// A trial to play.
#[derive(Serialize, Deserialize)]
pub(super) struct TrialRequest {
    pub(super) scenario: String,
    pub(super) seed: u64,
    pub(super) program: OsString,
    /// It does not exist yet, so that nothing is left if the drill dies before the helper starts.
    pub(super) folder: OsString,
    pub(super) isolation: Isolation,
}

/// What became of a trial.
#[derive(Serialize, Deserialize)]
pub(super) struct TrialReport {
    pub(super) log: Log,
    pub(super) record: Result<Record, TrialError>,
}
