//! `failsim tune`.

use std::io::Write;
use std::path::PathBuf;

use failsim_availability::Target;
use failsim_catalogue::{Cluster, Model};
use failsim_core::Time;
use failsim_study::{Axis, Seeds};
use failsim_system::Assumptions;
use failsim_tune::{Search, Tuning, YearlyLimits};

use crate::assumptions::{AssumptionArgs, FOR_CONFIGS};
use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::help;
use crate::input::{self, Changes, SeedArgs};
use crate::origin::{Origin, Subject, only};
use crate::output::{self, Format};
use crate::rates::{self, RateArgs, amount};
use crate::source::warned;

/// The arguments of `failsim tune`.
#[derive(clap::Args)]
#[command(mut_arg("restart_time", |flag| flag.hide(true)))]
#[command(after_help = help::with_files("Examples:
  failsim tune FILES --max-outage 5min --max-false-failovers 6
  failsim tune mine.toml --stalls-csv pauses.csv --stalls-per-year 300"))]
pub struct Args {
    #[arg(value_name = "SCENARIO|SOURCE", help = help::scenario_or_sources())]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    /// Search these values, as in `sweep`, in place of the usual ones
    #[arg(long = "vary", value_name = "KEY=VALUES")]
    axes: Vec<Axis>,
    /// How many seeds to play of each kind of fault in each setting
    #[arg(long, value_name = "N", default_value = "100", value_parser = input::runs)]
    runs: u64,
    #[command(flatten)]
    seeds: SeedArgs,
    /// csv gives a row for every setting tried
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten, next_help_heading = rates::HEADING)]
    rates: RateArgs,
    #[command(
        flatten,
        next_help_heading = "Limits for an average year, which bring a recommendation"
    )]
    limits: LimitArgs,
    #[command(flatten, next_help_heading = FOR_CONFIGS)]
    origin: Origin,
    #[command(flatten, next_help_heading = FOR_CONFIGS)]
    assumptions: AssumptionArgs,
}

#[derive(clap::Args)]
struct LimitArgs {
    /// The least availability, such as 99.99%
    #[arg(long, value_name = "PERCENT")]
    availability: Option<Target>,
    /// The most downtime: all time in which no write is acknowledged
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    max_outage: Option<Time>,
    /// The most failovers of a live primary
    #[arg(long, value_name = "N", value_parser = amount)]
    max_false_failovers: Option<f64>,
    /// The most acknowledged writes lost
    #[arg(long, value_name = "N", value_parser = amount)]
    max_lost_writes: Option<f64>,
}

impl Args {
    /// The present settings, and the config files that they came from, if any.
    fn present(&self) -> Result<(Cluster, Option<Model>), Error> {
        let restart_time = Assumptions::default().restart_time;
        let assumptions = self.assumptions.with(self.changes.overrides());
        let model = match self.origin.open(&self.paths, &assumptions)? {
            Subject::Scenario(document) => {
                let document = self.changes.applied(*document)?;
                return Ok((Cluster::of_scenario(document, restart_time)?, None));
            }
            Subject::Deployments(all) => warned(only(all)?),
        };
        if assumptions.restart_time != restart_time {
            return Err(Error::Input("--restart-time is the audit's; use --crash-lengths".into()));
        }
        model.cluster.base().document.notes().iter().for_each(|note| output::note(note));
        // With another strategy it is no longer that system, and config lines would not fit.
        Ok((model.cluster.clone(), Some(model).filter(|model| model.foreign_key().is_none())))
    }

    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(
            self.paths.iter().chain(&self.rates.stalls_csv),
            [&self.output.path, &self.html.path],
        )?;
        self.output.clone().write(out, |out| self.report(out))
    }

    fn report(self, out: &mut dyn Write) -> Result<Exit, Error> {
        let (cluster, files) = self.present()?;
        let LimitArgs { availability, max_outage, max_false_failovers, max_lost_writes } =
            self.limits;
        let first = self.seeds.first(cluster.scenario());
        let search = Search {
            cluster,
            files,
            axes: self.axes,
            rates: self.rates.read()?,
            limits: YearlyLimits { availability, max_outage, max_false_failovers, max_lost_writes },
            seeds: Seeds { first, count: self.runs },
            threads: self.seeds.threads(),
        };
        let (html, progress) = (self.html.open()?, output::progress(0));
        let tuning = Tuning::run(search, &output::show_on(&progress))?;
        drop(progress);
        html.write(|| Ok(tuning.html_page()))?;
        let written = match self.format {
            Format::Json => output::write_json(out, &tuning.json()),
            Format::Csv => tuning.rows().write_csv(out),
            format => write!(out, "{}", tuning.page().render(self.output.markup(format))),
        };
        Exit::after(written, tuning.meets_limits())
    }
}
