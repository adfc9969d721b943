//! Development tasks. Every failsim command runs here too, with the same strategies.

#![expect(clippy::print_stderr, reason = "this is a program, not a library")]

mod diff;
mod docs;
mod matrix;
mod new_elector;

use std::path::Path;
use std::process::ExitCode;

use clap::{FromArgMatches, Subcommand};
use xshell::{Shell, cmd};

#[derive(Subcommand)]
enum Task {
    /// List what behaves differently from an earlier revision, as Markdown for a pull request
    Diff(diff::Args),
    /// Compare the tables and the strategy matrix with their snapshots
    Snapshots {
        /// Step through the differences with cargo-insta
        #[arg(long)]
        review: bool,
        /// Take the differences as they are, to be read with `git diff`
        #[arg(long, conflicts_with = "review")]
        accept: bool,
    },
    /// Run the examples in the README and the manual
    Docs {
        /// Bring the output that they show up to date
        #[arg(long)]
        accept: bool,
    },
    /// Run the criterion benchmarks
    Bench {
        /// Passed on to criterion, such as a filter or --quick
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Race failsim against simcore on heartbeat-5
    Peers,
    /// Make and link a crate with a working elector
    NewElector {
        /// Its name: lower-case letters, digits and hyphens
        name: String,
    },
    /// Run every check that CI runs
    Ci,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Shell(#[from] xshell::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Manifest(#[from] toml_edit::TomlError),
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Failed(String),
}

/// The tasks, and each of failsim's commands whose name no task has.
fn command_line() -> clap::Command {
    let failsim = failsim::Command::augment_subcommands(clap::Command::new("failsim"));
    let others = failsim.get_subcommands().filter(|it| !Task::has_subcommand(it.get_name()));
    let both =
        clap::Command::new("cargo xtask").bin_name("cargo xtask").subcommands(others.cloned());
    let about = "The project's development tasks, and failsim's own commands";
    Task::augment_subcommands(both)
        .about(about)
        .subcommand_required(true)
        .arg_required_else_help(true)
}

fn main() -> ExitCode {
    // The manual's examples run a copy of this program under that name.
    if std::env::current_exe().is_ok_and(|me| me.ends_with("failsim")) {
        return failsim::main();
    }
    let matches = command_line().get_matches();
    let result = match Task::from_arg_matches(&matches) {
        Ok(task) => task.run(),
        Err(_) => {
            let command = failsim::Command::from_arg_matches(&matches);
            return command.unwrap_or_else(|error| error.exit()).exit_code();
        }
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
}

impl Task {
    fn run(self) -> Result<(), Error> {
        let sh = &Shell::new()?;
        sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        match self {
            Task::Diff(args) => args.run(sh)?,
            Task::Snapshots { review: true, .. } => {
                if cmd!(sh, "cargo insta --version").quiet().ignore_stderr().read().is_err() {
                    cmd!(sh, "cargo install cargo-insta --locked --root target/tools").run()?;
                }
                let installed = sh.current_dir().join("target/tools/bin/cargo-insta");
                let insta = if installed.exists() {
                    cmd!(sh, "{installed} insta")
                } else {
                    cmd!(sh, "cargo insta")
                };
                run_on_terminal(insta.args(["test", "--review", "--package", "xtask"]))?;
            }
            Task::Snapshots { accept, .. } => snapshots(sh, if accept { "always" } else { "no" })?,
            Task::Bench { arguments } => {
                cmd!(sh, "cargo bench --package failsim-benches -- {arguments...}").run()?;
            }
            Task::Docs { accept } => docs::run(sh, accept)?,
            Task::Peers => {
                cmd!(sh, "cargo run --quiet --release --package failsim-benches").run()?
            }
            Task::NewElector { name } => new_elector::create(sh, &name)?,
            Task::Ci => {
                cmd!(sh, "cargo fmt --all --check").run()?;
                cmd!(sh, "cargo check --workspace --all-targets --locked").run()?;
                cmd!(sh, "cargo clippy --workspace --all-targets -- --deny warnings").run()?;
                cmd!(sh, "cargo doc --workspace --no-deps --lib")
                    .env("RUSTDOCFLAGS", "--deny warnings")
                    .run()?;
                cmd!(sh, "cargo test --workspace").run()?;
                // Optimised builds must give the same bytes, and must not lose a registration.
                cmd!(sh, "cargo test --release --package xtask --test snapshots").run()?;
                cmd!(sh, "cargo run --release --package xtask -- docs").run()?;
                cmd!(sh, "cargo package --workspace --exclude xtask --exclude failsim-benches --no-verify --allow-dirty --quiet").run()?;
                new_elector::rehearse(sh)?;
                check_example(sh)?;
            }
        }
        Ok(())
    }
}

/// The wrapper of TiKV's raft crate is a workspace of its own, which `--workspace` does not reach.
fn check_example(sh: &Shell) -> Result<(), Error> {
    let _target = sh.push_env("CARGO_TARGET_DIR", sh.current_dir().join("target/raft-rs"));
    let _inside = sh.push_dir("examples/raft-rs");
    cmd!(sh, "cargo fmt --check").run()?;
    cmd!(sh, "cargo clippy --all-targets -- --deny warnings").run()?;
    cmd!(sh, "cargo test").run()?;
    cmd!(sh, "cargo run -- check --elector raft-rs --runs 5000").run()?;
    Ok(())
}

/// Runs the snapshot tests. `update` is insta's word for what becomes of a difference.
fn snapshots(sh: &Shell, update: &str) -> Result<(), Error> {
    let tests = cmd!(sh, "cargo test --quiet --package xtask --test snapshots");
    let remedy =
        "`cargo xtask diff` tells real changes from noise. If they are meant, add --accept";
    (tests.envs([("INSTA_UPDATE", update), ("RUST_BACKTRACE", "0")]).run())
        .map_err(|_| Error::Failed(format!("the snapshots do not match; {remedy}")))
}

/// Unlike xshell's own way, this leaves the command its standard input.
fn run_on_terminal(command: xshell::Cmd) -> Result<(), Error> {
    let shown = command.to_string();
    match std::process::Command::from(command).status() {
        Ok(status) if status.success() => Ok(()),
        _ => Err(Error::Failed(format!("`{shown}` failed"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diff_is_the_task_and_not_failsims_command() {
        let matches = command_line().get_matches_from(["xtask", "diff", "HEAD"]);
        assert!(matches!(Task::from_arg_matches(&matches), Ok(Task::Diff(_))));
    }
}
