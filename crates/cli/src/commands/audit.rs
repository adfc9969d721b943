//! `failsim audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use failsim_audit::{Audit, Effort, Limits, MOST_RUNS, Replay};
use failsim_availability::Target;
use failsim_catalogue::{Model, applies_before_fault};
use failsim_core::{Override, Scenario, Time};
use failsim_explain::{Focus, Story};
use failsim_report::{HtmlPage, JSON_VERSION, Page, Table, command_line};
use serde_json::{Value, json};

use crate::assumptions::{self, AssumptionArgs};
use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::help;
use crate::input::{self, SeedArgs};
use crate::origin::Origin;
use crate::output::{self, Format};
use crate::rates::{self, RateArgs};
use crate::secrets::has_login;

/// The arguments of `failsim audit`.
#[derive(clap::Args)]
#[command(after_help = help::with_files("With no files, it audits the stock settings.

Examples:
  failsim audit FILES --writes-per-second 5000
  failsim audit compose.yaml
  helm template shop ./chart | failsim audit -
  failsim audit *.conf --max-outage 10s --faults kill,silent-host
  failsim audit *.conf --availability 99.99% --drains-per-year 12"))]
pub struct Args {
    #[arg(value_name = "SOURCE", help = help::sources())]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    origin: Origin,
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
    #[command(flatten, next_help_heading = rates::HEADING)]
    rates: RateArgs,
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
    /// The least availability of an average year, such as 99.99%
    #[arg(long, value_name = "PERCENT")]
    availability: Option<Target>,
    /// The faults that the limits apply to [default: all]
    #[arg(long, value_name = "FAULT,...", value_delimiter = ',', value_parser = help::all_fault_names())]
    faults: Vec<String>,
    /// After so many runs of a fault, a verdict that is still open is too close to call
    #[arg(long, value_name = "N", default_value_t = MOST_RUNS, value_parser = input::runs)]
    max_runs: u64,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(
            self.paths.iter().chain(&self.rates.stalls_csv),
            [&self.output.path, &self.html.path],
        )?;
        self.output.clone().write(out, |out| self.report(out))
    }

    fn report(self, out: &mut dyn Write) -> Result<Exit, Error> {
        let LimitArgs { max_outage, max_lost_writes, availability, faults, max_runs } = self.limits;
        let limits = Limits { max_outage, max_lost_writes, availability, faults, max_runs };
        if let Some(Override { flag, .. }) =
            self.settings.iter().find(|set| !applies_before_fault(set))
        {
            let remedy = "use `failsim explain --fault NAME`, or `failsim import` and `run`";
            return Err(Error::Input(format!("{flag}: an audit sets its own faults; {remedy}")));
        }
        let rates = self.rates.read()?;
        let models = self.origin.deployments(&self.paths, &self.assumptions.with(self.settings))?;
        // A limit on a fault that cannot happen to a deployment would always hold.
        for model in &models {
            limits.faults.iter().try_for_each(|fault| model.fault_scenario(fault).map(drop))?;
        }
        let (html, are_several) = (self.html.open()?, models.len() > 1);
        let mut reports = Vec::new();
        for model in models {
            let seed = self.seeds.first(model.cluster.scenario());
            let effort = Effort { seed, runs: self.runs, threads: self.seeds.threads() };
            let progress = output::progress(0);
            let audit = Audit::run(
                model.clone(),
                &rates,
                limits.clone(),
                effort,
                &output::show_on(&progress),
            )?;
            let sources = self.origin.words(&self.paths, &model, are_several);
            reports.push(Report {
                explain: explain_command(sources, &audit.worst_run()),
                lacks_login: self.paths.iter().any(|path| has_login(&path.to_string_lossy())),
                model,
                audit,
            });
        }

        html.write(|| match &reports[..] {
            [only] => only.with_worst_run(),
            all => Ok(HtmlPage::joined(all.iter().map(|one| one.audit.html_page(one.page())))),
        })?;
        let written = match self.format {
            Format::Json => output::write_json(out, &json(&reports)),
            Format::Csv => write_csv(out, &reports),
            format => {
                let pages: Vec<_> = reports
                    .iter()
                    .map(|one| one.page().render(self.output.markup(format)))
                    .collect();
                write!(out, "{}", pages.join("\n\n"))
            }
        };
        Exit::after(written, reports.iter().all(|one| one.audit.breaches().is_empty()))
    }
}

/// The audit of one deployment, with the command that tells its worst run.
struct Report {
    model: Model,
    audit: Audit,
    explain: String,
    /// Whether that command leaves out a login that was typed.
    lacks_login: bool,
}

impl Report {
    fn page(&self) -> Page {
        let mut page = self.audit.page();
        page.paragraph(match self.lacks_login {
            true => "To see why the worst run went as it did, put your login back into the URL:",
            false => "To see why the worst run went as it did:",
        });
        page.code(vec![self.explain.clone()]);
        page
    }

    fn with_worst_run(&self) -> Result<HtmlPage, Error> {
        let Replay { fault, seed, assumptions, overrides } = self.audit.worst_run();
        let model =
            Model::new(self.model.cluster.system, self.model.deployment.clone(), assumptions)?;
        let mut document = model.fault_scenario(fault)?.document;
        for Override { key, value, flag } in &overrides {
            document.set(key, value, flag)?;
        }
        let story = Story::for_diagram(&Scenario::new(&document)?, seed, Focus::default())?;
        let mut html = self.audit.html_page(self.page());
        html.figures.extend(story.figures(&format!("The worst run, of {fault}")));
        Ok(html)
    }
}

fn json(reports: &[Report]) -> Value {
    let one = |report: &Report| {
        let mut json = report.audit.json();
        json["explain"] = report.explain.clone().into();
        json
    };
    match reports {
        [only] => one(only),
        all => {
            json!({ "format_version": JSON_VERSION, "audits": all.iter().map(one).collect::<Value>() })
        }
    }
}

/// Where there are several deployments, a last column tells them apart.
fn write_csv(out: &mut dyn Write, reports: &[Report]) -> io::Result<()> {
    let mut all = Table::default();
    for Report { model, audit, .. } in reports {
        audit.breaches().iter().for_each(|breach| output::note(&breach.to_string()));
        let Table { mut header, mut rows, .. } = audit.figures();
        if reports.len() > 1 {
            header.push(
                model.cluster.system.info().name_flag.map_or("name", |flag| flag.name).into(),
            );
            rows.iter_mut().for_each(|row| row.push(model.deployment.name().into()));
        }
        all.header = header;
        all.rows.extend(rows);
    }
    all.write_csv(out)
}

fn explain_command(
    sources: Vec<String>,
    Replay { fault, seed, assumptions, overrides }: &Replay,
) -> String {
    let mut words = vec!["explain".to_owned()];
    words.extend(sources);
    words.extend(["--fault".into(), (*fault).into(), "--seed".into(), seed.to_string()]);
    words.extend(assumptions::words(assumptions));
    words.extend(input::set_words(overrides));
    command_line(words.iter().map(String::as_str))
}
