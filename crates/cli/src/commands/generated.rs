//! `failsim completions`, `failsim man` and `failsim schema`: what other programs need to know.

use std::io::Write;

use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::Roff;

use crate::error::Error;
use crate::exit::Exit;
use crate::output;

/// The arguments of `failsim completions`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(failsim completions bash)
  failsim completions fish | source")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// The arguments of `failsim man`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  failsim man | man -l -
  failsim man > failsim.1")]
pub struct Manual {}

/// The arguments of `failsim schema`.
#[derive(clap::Args)]
#[command(after_help = "Example:
  failsim schema > scenario.schema.json")]
pub struct Schema {}

impl Completions {
    pub(crate) fn execute(
        self,
        mut program: clap::Command,
        out: &mut dyn Write,
    ) -> Result<Exit, Error> {
        // The generator panics if it cannot write, as on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "failsim", &mut script);
        out.write_all(&script)?;
        Ok(Exit::Success)
    }
}

impl Manual {
    /// One page, with a section for each command.
    pub(crate) fn execute(
        self,
        program: clap::Command,
        out: &mut dyn Write,
    ) -> Result<Exit, Error> {
        let mut program = program.disable_help_subcommand(true);
        program.build();
        let page = Man::new(program.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        write_examples(&program, out)?;
        for command in program.get_subcommands() {
            let title = format!("FAILSIM {}", command.get_name().to_uppercase());
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            Roff::new().control("SH", [title.as_str()]).text([about.into()]).to_writer(out)?;
            let mut options = Vec::new();
            let section = Man::new(command.clone());
            section.render_synopsis_section(&mut options)?;
            section.render_options_section(&mut options)?;
            write!(out, "{}", String::from_utf8_lossy(&options).replace("\n.SH ", "\n.SS "))?;
            write_examples(command, out)?;
        }
        Ok(Exit::Success)
    }
}

fn write_examples(command: &clap::Command, out: &mut dyn Write) -> std::io::Result<()> {
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    Roff::new()
        .control("PP", [])
        .control("nf", [])
        .text([examples.into()])
        .control("fi", [])
        .to_writer(out)
}

impl Schema {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        output::write_json(out, &failsim_core::scenario_schema())?;
        Ok(Exit::Success)
    }
}
