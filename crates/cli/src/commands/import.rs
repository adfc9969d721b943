//! `failsim import`.

use std::io::Write;

use failsim_catalogue::Model;
use failsim_system::Assumptions;

use crate::assumptions::AssumptionArgs;
use crate::configs::ConfigArgs;
use crate::error::Error;
use crate::exit::Exit;
use crate::file::{OutputArgs, Pending, keep_apart};
use crate::{help, output};

/// The arguments of `failsim import`.
#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.required(true)))]
#[command(mut_arg("restart_time", |flag| flag.hide(true)), mut_arg("primary", |flag| flag.hide(true)))]
#[command(after_help = help::with_files("Example:\n  failsim import FILES > mine.toml"))]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten, next_help_heading = "Assumptions, as in `audit`")]
    assumptions: AssumptionArgs,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(&self.config.files, [&self.output.path, &None])?;
        let assumptions = self.assumptions.with(Vec::new());
        let has_restart_time = assumptions.restart_time != Assumptions::default().restart_time;
        if has_restart_time || assumptions.primary.is_some() {
            let why = "--restart-time and --primary shape the audit's faults, and import writes none of those";
            return Err(Error::Input(format!("{why}; leave them out")));
        }
        let (system, deployment) = self.config.read(&assumptions)?;
        let text = deployment.scenario().finish(&assumptions);
        // Refuses what would not run.
        Model::new(system, deployment.clone(), assumptions)?;
        // The file holds every note, but whoever redirects it must still see the warnings.
        output::warn_of(&*deployment);
        match self.output.path.as_deref().filter(|&path| path != "-") {
            Some(path) => Pending::open_over(path, text.lines().next())?.fill(&text)?,
            None => out.write_all(text.as_bytes())?,
        }
        Ok(Exit::Success)
    }
}
