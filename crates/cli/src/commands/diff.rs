//! `failsim diff`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::slice;

use failsim_catalogue::applies_before_fault;
use failsim_core::Override;
use failsim_diff::{Diff, Options, Side};
use failsim_system::Assumptions;

use crate::assumptions::AssumptionArgs;
use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::help;
use crate::input::{self, SeedArgs};
use crate::origin::{Origin, Subject};
use crate::output::{self, Format};
use crate::rates::{self, RateArgs};

/// The name that stands for all standard faults.
const ALL: &str = "all";
/// The figures of every run are kept, to find the quantiles.
const MOST_RUNS: u64 = 100_000;

/// The arguments of `failsim diff`.
#[derive(clap::Args)]
#[command(
    after_help = "The exit status is 1 if NEW has a new conflict or lacks a cluster, or if any figure is clearly worse.

Examples:
  failsim diff base/deploy deploy --format markdown
  helm template shop ./chart | failsim diff base.yaml -
  failsim diff crash mine.toml"
)]
pub struct Args {
    #[arg(help = format!("A built-in scenario or a .toml file. Or a deployment: {}", help::sources()))]
    old: PathBuf,
    /// The same after the change
    new: PathBuf,
    #[command(flatten)]
    origin: Origin,
    /// The faults of an audit to play [default: all; for two scenarios, their own]
    #[arg(long, value_name = "FAULT,...", value_delimiter = ',')]
    #[arg(value_parser = [vec![ALL], help::all_fault_names()].concat())]
    faults: Option<Vec<String>>,
    /// The fewest seeds to play of each fault; an open question takes more [default: as in `audit`]
    #[arg(long, value_name = "N", value_parser = runs)]
    runs: Option<u64>,
    #[command(flatten)]
    seeds: SeedArgs,
    /// csv gives the changed figures alone
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten, next_help_heading = "Assumptions, for both sides")]
    assumptions: AssumptionArgs,
    /// Change a key on both sides, such as cluster.write_size=1kB
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = input::setting)]
    settings: Vec<Override>,
    #[command(flatten, next_help_heading = rates::HEADING)]
    rates: RateArgs,
}

fn runs(text: &str) -> Result<u64, String> {
    let runs = input::runs(text).ok().filter(|&runs| runs <= MOST_RUNS);
    runs.ok_or(format!("expected a whole number from 1 to {MOST_RUNS}"))
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        let read = [&self.old, &self.new].into_iter().chain(&self.rates.stalls_csv);
        keep_apart(read, [&self.output.path, &self.html.path])?;
        self.output.write(out, |out| self.report(out))
    }

    fn report(&self, out: &mut dyn Write) -> Result<Exit, Error> {
        let assumptions = self.assumptions.with(self.settings.clone());
        let [old, new] = self.sides(&assumptions)?;
        let (html, progress) = (self.html.open()?, output::progress(0));
        let is_all = |names: &[String]| names.iter().any(|name| name == ALL);
        let options = Options {
            faults: self
                .faults
                .clone()
                .map(|names| if is_all(&names) { Vec::new() } else { names }),
            seed: self.seeds.seed,
            runs: self.runs,
            assumptions,
            rates: self.rates.read()?,
            threads: self.seeds.threads(),
            on_progress: &output::show_on(&progress),
        };
        let diff = Diff::run(&old, &new, &options).map_err(|error| match error {
            failsim_diff::Error::Scenario(error) => Error::Scenario(error),
            other => Error::Input(other.to_string()),
        })?;
        progress.finish_and_clear();

        html.write(|| Ok(diff.html_page()))?;
        let written = match self.format {
            Format::Json => output::write_json(out, &diff.json()),
            Format::Csv => {
                output::note(&diff.conclusion());
                diff.rows().write_csv(out)
            }
            format => write!(out, "{}", diff.page().render(self.output.markup(format))),
        };
        Exit::after(written, !diff.is_worse())
    }

    fn sides(&self, assumptions: &Assumptions) -> Result<[Side; 2], Error> {
        if [&self.old, &self.new] == [Path::new("-"); 2] {
            let why = "standard input can be only one of the sides; put the other in a file";
            return Err(Error::Input(why.into()));
        }
        let sides = [self.side(&self.old, assumptions)?, self.side(&self.new, assumptions)?];
        let are_scenarios = sides.iter().all(|side| matches!(side, Side::Scenario(_)));
        if are_scenarios {
            self.origin.refuse_flags(assumptions)?;
        }
        let plays_own_faults = are_scenarios && self.faults.is_none();
        match self.settings.iter().find(|set| !plays_own_faults && !applies_before_fault(set)) {
            Some(Override { flag, .. }) => Err(Error::Input(format!(
                "{flag}: the faults of an audit are played, so choose among them with --faults"
            ))),
            None => Ok(sides),
        }
    }

    fn side(&self, path: &PathBuf, assumptions: &Assumptions) -> Result<Side, Error> {
        Ok(match self.origin.open_with_any_flags(slice::from_ref(path), assumptions)? {
            Subject::Deployments(models) => Side::Deployments(models),
            Subject::Scenario(mut document) => {
                for Override { key, value, flag } in &self.settings {
                    document.set(key, value, flag)?;
                }
                Side::Scenario(*document)
            }
        })
    }
}
