//! `failsim audit`.

use std::io::Write;

use failsim_audit::{
    Audit, Effort, FAULT_NAMES, Limits, MOST_RUNS, Replay, Subject, applies_before_fault,
};
use failsim_core::{Override, Scenario, Time};
use failsim_explain::{Focus, Story};
use failsim_report::command_line;

use crate::assumptions::AssumptionArgs;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::input::{self, ConfigArgs, SeedArgs};
use crate::output::{self, Format};
use crate::{Error, Verdict};

/// The arguments of `failsim audit`.
#[derive(clap::Args)]
#[command(after_help = "With no files, it audits the stock settings.

Examples:
  failsim audit sentinel.conf redis.conf --writes-per-second 5000
  failsim audit *.conf --max-outage 10s --faults kill,silent-host")]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    /// The fewest seeds to play of each fault; limits and rare outcomes take more [default: 200; fewer above 5 Sentinels]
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
    #[arg(long, value_name = "FAULT,...", value_delimiter = ',', value_parser = FAULT_NAMES)]
    faults: Vec<String>,
    /// After so many runs of a fault, a verdict that is still open is too close to call
    #[arg(long, value_name = "N", default_value_t = MOST_RUNS, value_parser = input::runs)]
    max_runs: u64,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Verdict, Error> {
        keep_apart(&self.config.files, [&self.output.path, &self.html.path])?;
        self.output.clone().write(out, |out| self.report(out))
    }

    fn report(self, out: &mut dyn Write) -> Result<Verdict, Error> {
        let LimitArgs { max_outage, max_lost_writes, faults, max_runs } = self.limits;
        let limits = Limits { max_outage, max_lost_writes, faults, max_runs };
        let effort = Effort {
            seed: self.seeds.seed.unwrap_or(1),
            runs: self.runs,
            threads: self.seeds.threads(),
        };
        if let Some(Override { flag, .. }) =
            self.settings.iter().find(|set| !applies_before_fault(set))
        {
            let remedy = "use `failsim explain --fault NAME`, or `failsim import` and `run`";
            return Err(Error::Input(format!("{flag}: an audit sets its own faults; {remedy}")));
        }
        let (deployment, assumptions) =
            (self.config.deployment()?, self.assumptions.with(self.settings)?);
        let subject = Subject::new(deployment.clone(), &assumptions)?;
        // A limit on a fault that cannot strike this deployment would always hold.
        for fault in &limits.faults {
            subject.stage(fault)?;
        }
        let (html, progress) = (self.html.open()?, output::progress(0));
        let audit = Audit::run(subject, limits, effort, &output::show_on(&progress))?;
        drop(progress);

        let worst = audit.worst_run();
        let command = explain_command(&self.config, &worst);
        let mut page = audit.page();
        page.paragraph("To see why the worst run went as it did:");
        page.code(vec![command.clone()]);
        html.write(|| {
            let mut document = Subject::new(deployment, &worst.assumptions)?.stage(worst.fault)?;
            for Override { key, value, flag } in &worst.settings {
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
        Verdict::after(written, audit.breaches().is_empty())
    }
}

fn explain_command(
    config: &ConfigArgs,
    Replay { fault, seed, assumptions, settings }: &Replay,
) -> String {
    let run = vec!["--fault".into(), (*fault).into(), "--seed".into(), seed.to_string()];
    let settings =
        settings.iter().flat_map(|set| ["--set".into(), format!("{}={}", set.key, set.value)]);
    let words =
        [vec!["explain".into()], config.words(), run, assumptions.flags(), settings.collect()]
            .concat();
    command_line(words.iter().map(String::as_str))
}
