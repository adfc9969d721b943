//! `failsim audit`.

use std::io::Write;

use failsim_audit::{Audit, Effort, Limits, MOST_RUNS, Replay};
use failsim_catalogue::{Model, applies_before_fault};
use failsim_core::{Override, Scenario, Time};
use failsim_explain::{Focus, Story};
use failsim_report::command_line;

use crate::assumptions::{self, AssumptionArgs};
use crate::configs::ConfigArgs;
use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::help;
use crate::input::{self, SeedArgs};
use crate::output::{self, Format};

/// The arguments of `failsim audit`.
#[derive(clap::Args)]
#[command(after_help = help::with_files("With no files, it audits the stock settings.

Examples:
  failsim audit FILES --writes-per-second 5000
  failsim audit *.conf --max-outage 10s --faults kill,silent-host"))]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    /// The fewest seeds to play of each fault; limits and rare outcomes take more [default: 200;
    /// fewer above 5 watchers]
    #[arg(long, value_name = "N", value_parser = input::runs)]
    runs: Option<u64>,
    #[command(flatten)]
    seeds: SeedArgs,
    /// csv gives the faults alone
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten, next_help_heading = "Assumptions")]
    assumptions: AssumptionArgs,
    /// Change a key of the imported scenario, such as detector.down_after=5s
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = input::setting)]
    settings: Vec<Override>,
    #[command(flatten, next_help_heading = "Limits, which give exit status 1")]
    limits: LimitArgs,
}

#[derive(clap::Args)]
struct LimitArgs {
    /// The longest outage that a fault's p99 may have
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    max_outage: Option<Time>,
    /// The most acknowledged writes that a fault's p99 may lose
    #[arg(long, value_name = "N")]
    max_lost_writes: Option<u64>,
    /// The faults that the limits apply to [default: all]
    #[arg(long, value_name = "FAULT,...", value_delimiter = ',', value_parser = help::all_fault_names())]
    faults: Vec<String>,
    /// After so many runs of a fault, a verdict that is still open is too close to call
    #[arg(long, value_name = "N", default_value_t = MOST_RUNS, value_parser = input::runs)]
    max_runs: u64,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(&self.config.files, [&self.output.path, &self.html.path])?;
        self.output.clone().write(out, |out| self.report(out))
    }

    fn report(self, out: &mut dyn Write) -> Result<Exit, Error> {
        let LimitArgs { max_outage, max_lost_writes, faults, max_runs } = self.limits;
        let limits = Limits { max_outage, max_lost_writes, faults, max_runs };
        if let Some(Override { flag, .. }) =
            self.settings.iter().find(|set| !applies_before_fault(set))
        {
            let remedy = "use `failsim explain --fault NAME`, or `failsim import` and `run`";
            return Err(Error::Input(format!("{flag}: an audit sets its own faults; {remedy}")));
        }
        let assumptions = self.assumptions.with(self.settings);
        let (system, deployment) = self.config.read(&assumptions)?;
        let model = Model::new(system, deployment.clone(), assumptions)?;
        let seed = self.seeds.first(model.cluster.scenario());
        let effort = Effort { seed, runs: self.runs, threads: self.seeds.threads() };
        // A limit on a fault that cannot happen to this deployment would always hold.
        for fault in &limits.faults {
            model.fault_scenario(fault)?;
        }
        let (html, progress) = (self.html.open()?, output::progress(0));
        let audit = Audit::run(model, limits, effort, &output::show_on(&progress))?;
        drop(progress);

        let worst = audit.worst_run();
        let command = explain_command(&self.config, &worst);
        let mut page = audit.page();
        page.paragraph("To see why the worst run went as it did:");
        page.code(vec![command.clone()]);
        html.write(|| {
            let model = Model::new(system, deployment, worst.assumptions)?;
            let mut document = model.fault_scenario(worst.fault)?.document;
            for Override { key, value, flag } in &worst.overrides {
                document.set(key, value, flag)?;
            }
            let story =
                Story::for_diagram(&Scenario::new(&document)?, worst.seed, Focus::default())?;
            let mut html = audit.html_page(page.clone());
            html.figures.extend(story.figures(&format!("The worst run, of {}", worst.fault)));
            Ok(html)
        })?;

        let written = match self.format {
            Format::Json => {
                let mut json = audit.json();
                json["explain"] = command.into();
                output::write_json(out, &json)
            }
            Format::Csv => {
                audit.breaches().iter().for_each(|breach| output::note(&breach.to_string()));
                audit.figures().write_csv(out)
            }
            format => write!(out, "{}", page.render(format.markup())),
        };
        Exit::after(written, audit.breaches().is_empty())
    }
}

fn explain_command(
    config: &ConfigArgs,
    Replay { fault, seed, assumptions, overrides }: &Replay,
) -> String {
    let mut words = vec!["explain".to_owned()];
    words.extend(config.words());
    words.extend(["--fault".into(), (*fault).into(), "--seed".into(), seed.to_string()]);
    words.extend(assumptions::words(assumptions));
    words.extend(input::set_words(overrides));
    command_line(words.iter().map(String::as_str))
}
