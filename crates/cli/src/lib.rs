//! The command line of failsim, as a library.
//!
//! A program that calls [`main`] is failsim with every strategy and system that the program links.

mod assumptions;
mod client;
mod commands;
mod destination;
mod error;
mod exit;
mod file;
mod folder;
mod gather;
mod help;
mod input;
mod origin;
mod output;
mod plugins;
mod rates;
mod secrets;
mod shard;
mod source;
mod system_flags;
mod totals;
mod typed;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use error::Error;
use exit::Exit;

/// A deterministic failover simulator: what do your settings cost in outage, needless failovers
/// and acknowledged writes lost?
#[derive(Parser)]
#[command(name = "failsim", version, max_term_width = 100)]
#[command(
    after_help = help::with_files("Examples:\n  failsim audit FILES\n  failsim run crash --elector paxos --runs 1000")
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// One of failsim's commands, with its arguments.
#[derive(Subcommand)]
#[non_exhaustive]
pub enum Command {
    /// Predict what each fault costs under your config files
    #[command(about = help::audit_summary())]
    Audit(commands::audit::Args),
    /// Tell what a change of settings makes worse or better, on the very same faults
    Diff(commands::diff::Args),
    /// Turn those config files into a scenario file
    Import(commands::import::Args),
    /// Play a scenario, once or over many seeds
    Run(commands::run::Args),
    /// Tell what happened in one run, and why
    Explain(commands::explain::Args),
    /// Compare settings on the same faults, with confidence intervals
    Sweep(commands::sweep::Args),
    /// Search for the settings that cost least in a year
    Tune(commands::tune::Args),
    /// Search random faults for a broken property, and shrink what is found
    Check(commands::check::Args),
    /// Play a scenario on real servers
    #[command(about = commands::drill::about())]
    Drill(commands::drill::Args),
    /// Join the shards of a run or sweep
    Merge(commands::merge::Args),
    /// Print the failover lesson's tables
    Tables(commands::tables::Args),
    /// List the strategies with their options, and the built-in scenarios
    List(commands::list::Args),
    /// Print the JSON Schema of scenario files
    Schema(commands::generated::Schema),
    /// Print a shell's completion script
    Completions(commands::generated::Completions),
    /// Print the man page
    Man(commands::generated::Manual),
}

impl Command {
    /// Runs the command. Results go to `out`, progress and notes to standard error.
    fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        match self {
            Command::Audit(args) => args.execute(out),
            Command::Diff(args) => args.execute(out),
            Command::Import(args) => args.execute(out),
            Command::Run(args) => args.execute(out),
            Command::Explain(args) => args.execute(out),
            Command::Sweep(args) => args.execute(out),
            Command::Tune(args) => args.execute(out),
            Command::Check(args) => args.execute(out),
            Command::Drill(args) => args.execute(out),
            Command::Merge(args) => args.execute(out),
            Command::Tables(args) => args.execute(out),
            Command::List(args) => args.execute(out),
            Command::Schema(args) => args.execute(out),
            Command::Completions(args) => args.execute(Cli::command(), out),
            Command::Man(args) => args.execute(Cli::command(), out),
        }
    }

    /// Runs the command on standard output, reports any error, and gives the exit status.
    pub fn exit_code(self) -> ExitCode {
        let mut out = std::io::stdout().lock();
        match self.execute(&mut out).and_then(|exit| Ok(out.flush().map(|()| exit)?)) {
            Ok(Exit::Success) => ExitCode::SUCCESS,
            Ok(Exit::Broken) => ExitCode::FAILURE,
            Err(error) if error.is_closed_pipe() => ExitCode::SUCCESS,
            Err(error) => {
                output::tell(&error.render());
                ExitCode::from(2)
            }
        }
    }
}

/// Runs the command that the program's arguments name.
pub fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(cli) => cli.command.exit_code(),
        Err(error) => {
            let Some(complaint) = secrets::without_address(&error) else { error.exit() };
            output::tell(complaint.trim_end());
            ExitCode::from(2)
        }
    }
}

/// What a command line, without the program's name, writes to standard output.
///
/// # Errors
/// On bad input.
pub fn capture<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<String, Error> {
    let mut out = Vec::new();
    Cli::try_parse_from(["failsim"].into_iter().chain(arguments))?.command.execute(&mut out)?;
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&out)).to_string())
}
