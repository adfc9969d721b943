//! `failsim check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use failsim_check::{
    Check, Counterexample, DEFAULT_MAX_DRIFT, DEFAULT_SCHEDULES, FaultChoice, Findings, Property,
    Replay, catch_panic, small_cluster,
};
use failsim_core::{Place, Scenario, ScenarioError};
use failsim_explain::{Focus, Story};
use failsim_study::Seeds;

use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, Pending, keep_apart};
use crate::help;
use crate::input::{self, SeedArgs};
use crate::output::{self, Format};
use crate::source::PlayArgs;

/// The arguments of `failsim check`.
#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help(help::scenario_or_sources_else("a small cluster with short timers"))))]
#[command(after_help = "Examples:
  failsim check --elector raft
  failsim check --elector bully --faults crash
  failsim check --elector paxos --property no-loss")]
pub struct Args {
    /// agreement, recovery, one-primary, no-loss, no-panic, or an invariant of the elector
    /// [default: the first two, any promised, and every invariant]
    #[arg(long = "property", value_name = "NAME,...")]
    properties: Vec<String>,
    /// crash, restart, power-off, pause, partition, cut, slow, lossy, manual-failover, drift
    /// [default: all]
    #[arg(long = "faults", value_name = "KIND,...", value_delimiter = ',')]
    kinds: Vec<FaultChoice>,
    /// The most that a drift fault makes a clock run fast or slow: 0.1 is 10%
    #[arg(long, value_name = "FRACTION", default_value_t = DEFAULT_MAX_DRIFT, value_parser = max_drift)]
    max_drift: f64,
    /// How many schedules to try, or seeds to replay [default: 20000, or fewer replays if long]
    #[arg(long, value_name = "N", value_parser = input::runs)]
    runs: Option<u64>,
    #[command(flatten)]
    seeds: SeedArgs,
    /// Judge the scenario's own faults, with its seed and those after it, in one line of text
    #[arg(long, requires = "paths", conflicts_with_all = ["kinds", "max_drift", "output", "format", "html"])]
    replay: bool,
    /// Where to save a counterexample [default: a new file named after it]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to show the result
    #[arg(long, default_value = "table", ignore_case = true, value_parser = output::page_formats())]
    format: Format,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten)]
    play: PlayArgs,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(&self.play.paths, [&self.output, &self.html.path])?;
        let document = self.play.open_or(small_cluster)?;
        let scenario = match catch_panic(|| Scenario::new(&document)) {
            Ok(checked) => checked?,
            Err(panic) => return without_search(panic.into(), self.format, out),
        };
        let usual = if self.replay { Replay::seeds(&scenario).count } else { DEFAULT_SCHEDULES };
        let runs = self.runs.unwrap_or(usual);
        let check = Check {
            may_vary_cluster: self.play.names_nothing(),
            properties: properties(&self.properties, &scenario)?,
            max_drift: self.max_drift,
            kinds: self.kinds,
            seeds: Seeds { first: self.seeds.first(&scenario), count: runs },
            threads: self.seeds.threads(),
            ..Check::new(document)
        };
        if self.replay {
            let replay = check.replay()?;
            return Exit::after(writeln!(out, "{replay}"), matches!(replay, Replay::Held { .. }));
        }
        // Opened only to refuse a bad name before the search.
        self.output.as_deref().map(open_counterexample).transpose()?;
        let (html, progress) = (self.html.open()?, output::progress(runs));
        let findings = check.search(|played| progress.inc(played)).and_then(Findings::shrink);
        drop(progress);
        let findings = match findings {
            Ok(findings) => findings,
            Err(error) => return without_search(error, self.format, out),
        };
        let saved = findings.counterexample.as_ref().map(|example| save(example, self.output));
        let saved = saved.transpose()?.unwrap_or_default();
        html.write(|| {
            let mut html = findings.html_page(&saved);
            // A run that panics cannot be drawn.
            if let Some(example) = &findings.counterexample
                && example.breach.property != Property::NoPanic
            {
                let scenario = Scenario::new(&example.document)?;
                html.figures = Story::for_diagram(&scenario, scenario.seed, Focus::default())?
                    .figures("The counterexample");
            }
            Ok(html)
        })?;
        let written = match self.format {
            Format::Json => output::write_json(out, &findings.json(&saved)),
            format => write!(out, "{}", findings.page(&saved).render(format.markup())),
        };
        Exit::after(written, findings.holds())
    }
}

/// A strategy that panics before the search begins is broken all the same.
fn without_search(
    why: failsim_check::Error,
    format: Format,
    out: &mut dyn Write,
) -> Result<Exit, Error> {
    let written = match (why, format) {
        (failsim_check::Error::Scenario(error), _) => return Err(error.into()),
        (failsim_check::Error::Broken(breach), Format::Json) => {
            output::write_json(out, &breach.json())
        }
        (broken, _) => writeln!(out, "{broken}"),
    };
    Exit::after(written, false)
}

fn max_drift(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|fraction| (0.0..=0.9).contains(fraction));
    fraction.ok_or("write a fraction from 0 to 0.9, such as 0.05 for 5%")
}

fn properties(names: &[String], scenario: &Scenario) -> Result<Vec<Property>, ScenarioError> {
    let named: Result<Vec<_>, _> =
        names.iter().map(|names| Property::named(names, scenario)).collect();
    named.map(|lists| lists.concat()).map_err(|problem| ScenarioError {
        message: problem.to_string(),
        hint: None,
        place: Box::new(Place::Flag("--property".into())),
    })
}

fn open_counterexample(path: &Path) -> Result<Pending<'_>, Error> {
    Pending::open_over(path, Some("description = \"Breaks "))
}

/// Returns the file's name. A file that holds the same case already is left as it is.
fn save(example: &Counterexample, path: Option<PathBuf>) -> Result<String, Error> {
    let text = example.document.to_toml();
    let name = example.breach.property.name().replace(|c: char| !c.is_alphanumeric(), "-");
    let stem = format!("broken-{name}");
    let names = [format!("{stem}.toml")]
        .into_iter()
        .chain((2..).map(|number| format!("{stem}-{number}.toml")));
    let is_saved = |path: &PathBuf| std::fs::read_to_string(path).is_ok_and(|old| old == text);
    let is_free = |path: &PathBuf| !path.exists() || is_saved(path);
    let path = path.or_else(|| names.map(PathBuf::from).find(is_free)).unwrap_or_default();
    if !is_saved(&path) {
        open_counterexample(&path)?.fill(&text)?;
    }
    Ok(input::as_argument(&path))
}
