//! `failsim import`.

use std::io::Write;
use std::path::PathBuf;

use crate::assumptions::{self, AssumptionArgs};
use crate::error::Error;
use crate::exit::Exit;
use crate::file::{OutputArgs, Pending, keep_apart};
use crate::help;
use crate::origin::{Origin, only};
use crate::source::warned;

/// The assumptions that no scenario holds.
const FOR_FAULTS: [&str; 3] = ["--restart-time", "--rolling-restart-time", "--primary"];

fn hide_if_for_faults(flag: clap::Arg) -> clap::Arg {
    let name = format!("--{}", flag.get_long().unwrap_or_default());
    flag.hide(FOR_FAULTS.contains(&name.as_str()))
}

/// The arguments of `failsim import`.
#[derive(clap::Args)]
#[command(mut_args(hide_if_for_faults))]
#[command(after_help = help::with_files("Example:\n  failsim import FILES > mine.toml"))]
pub struct Args {
    #[arg(value_name = "SOURCE", required = true, help = help::sources())]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    origin: Origin,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten, next_help_heading = "Assumptions, as in `audit`")]
    assumptions: AssumptionArgs,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(&self.paths, [&self.output.path, &None])?;
        let assumptions = self.assumptions.with(Vec::new());
        let is_for_faults = |word: &String| FOR_FAULTS.contains(&word.as_str());
        if let Some(flag) = assumptions::words(&assumptions).into_iter().find(is_for_faults) {
            let why = "shapes the audit's faults, and import writes none of those";
            return Err(Error::Input(format!("{flag} {why}; leave it out")));
        }
        // The file holds every note, but whoever redirects it must still see the warnings.
        let model = warned(only(self.origin.deployments(&self.paths, &assumptions)?)?);
        let text = model.deployment.scenario().finish(&model.assumptions);
        match self.output.path.as_deref().filter(|&path| path != "-") {
            Some(path) => Pending::open_over(path, text.lines().next())?.fill(&text)?,
            None => out.write_all(text.as_bytes())?,
        }
        Ok(Exit::Success)
    }
}
