//! One side of the comparison: a `failsim` that is asked through its command line.

use std::path::PathBuf;
use std::process::Output;

use serde::Deserialize;
use xshell::Shell;

use crate::Error;

pub(super) struct Program {
    path: PathBuf,
    pub(super) strategies: Vec<Strategy>,
}

/// An entry of `failsim list --format json`.
#[derive(Deserialize)]
pub(super) struct Strategy {
    pub(super) family: String,
    pub(super) name: String,
    pub(super) assumes: Vec<String>,
    pub(super) promises: Vec<String>,
}

impl Program {
    pub(super) fn at(path: PathBuf) -> Result<Program, Error> {
        #[derive(Deserialize)]
        struct List {
            strategies: Vec<Strategy>,
        }
        let program = Program { path, strategies: Vec::new() };
        let output = program.ask(&["list", "--format", "json"], "")?;
        let List { strategies } = serde_json::from_slice(&output.stdout).map_err(|_| {
            Error::Failed(format!("`failsim list` gave no list ({})", complaint(&output)))
        })?;
        Ok(Program { strategies, ..program })
    }

    /// Runs a command in an empty folder, so that it finds no file there and leaves none behind.
    pub(super) fn ask(&self, arguments: &[&str], input: &str) -> Result<Output, Error> {
        let sh = Shell::new()?;
        let folder = sh.create_temp_dir()?;
        sh.change_dir(folder.path());
        let command = sh.cmd(&self.path).args(arguments).env("RUST_BACKTRACE", "0");
        Ok(command.stdin(input).quiet().ignore_status().output()?)
    }

    pub(super) fn has(&self, family: &str, name: &str) -> bool {
        self.strategies.iter().any(|known| known.family == family && known.name == name)
    }

    pub(super) fn strategies_missing_from(&self, other: &Program) -> Vec<String> {
        let missing = self.strategies.iter().filter(|own| !other.has(&own.family, &own.name));
        missing.map(|own| format!("{} {}", own.family, own.name)).collect()
    }
}

/// Why a command failed, in one line.
pub(super) fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("note:"));
    match lines.next() {
        Some(line) => match line.split_once("panicked at") {
            Some((_, place)) => format!("panicked at{place} {}", lines.next().unwrap_or_default()),
            None => line.trim_start_matches("error: ").into(),
        },
        None => output.status.to_string(),
    }
}
