//! `failsim import`.

use std::io::Write;

use failsim_core::{Document, Scenario};
use failsim_system::Assumptions;

use crate::configs::ConfigArgs;
use crate::error::Error;
use crate::exit::Exit;
use crate::file::{OutputArgs, Pending, keep_apart};
use crate::{help, output};

/// The arguments of `failsim import`.
#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.required(true)))]
#[command(after_help = help::with_files("Example:\n  failsim import FILES > mine.toml"))]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(&self.config.files, [&self.output.path, &None])?;
        let (_, deployment) = self.config.read(&Assumptions::default())?;
        let text = deployment.scenario();
        Scenario::new(&Document::parse("the imported scenario", &text)?)?;
        // The file holds every note, but whoever redirects it must still see the warnings.
        output::warn_of(&*deployment);
        match self.output.path.as_deref().filter(|&path| path != "-") {
            Some(path) => Pending::open_over(path, text.lines().next())?.fill(&text)?,
            None => out.write_all(text.as_bytes())?,
        }
        Ok(Exit::Success)
    }
}
