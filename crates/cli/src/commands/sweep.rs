//! `failsim sweep`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use failsim_core::Scenario;
use failsim_study::{Axis, Seeds, Sweep, Title, grid, in_order};

use crate::destination::Destination;
use crate::error::Error;
use crate::exit::Exit;
use crate::help;
use crate::input::{self, SeedArgs};
use crate::output::{self, Format};
use crate::shard::Study;
use crate::source::PlayArgs;
use crate::totals::Totals;

/// The most runs of all settings together.
const MAX_RUNS: f64 = 1e11;

/// The arguments of `failsim sweep`.
#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help(help::scenario_or_sources_else("textbook"))))]
#[command(after_help = "Examples:
  failsim sweep textbook --vary detector.misses=1..6 --runs 20000
  failsim sweep pause --vary elector=bully,paxos --vary detector.down_after=1s..3s:500ms")]
pub struct Args {
    /// A key and its values: a list, LOW..HIGH, or LOW..HIGH:STEP. Several make a grid
    #[arg(long = "vary", value_name = "KEY=VALUES", required = true)]
    axes: Vec<Axis>,
    /// The metrics to compare: any of `run`, or never_recovered
    #[arg(long = "metric", value_name = "NAME,...", value_delimiter = ',')]
    #[arg(default_value = "false_failovers,outage,unavailable,lost_writes,never_recovered")]
    metrics: Vec<String>,
    /// The setting to compare with, as its values in the order of --vary [default: the first]
    #[arg(long, value_name = "VALUE,...")]
    baseline: Option<String>,
    /// How many seeds to play of each setting
    #[arg(long, value_name = "N", default_value = "1000", value_parser = input::runs)]
    runs: u64,
    #[command(flatten)]
    seeds: SeedArgs,
    /// csv gives a row for each metric and setting
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    play: PlayArgs,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        self.destination.spare(&self.play.paths)?;
        let document = self.play.open_or(input::textbook)?;
        let is_shared = |axis: &&Axis| {
            let key = axis.key.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
            ["seed", "round", "world"].contains(&key.as_str())
        };
        if let Some(axis) = self.axes.iter().find(is_shared) {
            return Err(Error::Input(format!(
                "all settings share one `{}`, so it cannot be varied; use --set",
                axis.key
            )));
        }
        let settings = grid(&document, &self.axes)?;
        if settings.len() as f64 * self.runs as f64 > MAX_RUNS {
            return Err(Error::Input(
                "the grid has over 1e11 runs in all; take fewer settings or --runs".into(),
            ));
        }
        let scenarios = settings.iter().map(|setting| Scenario::new(&setting.document));
        let scenarios = scenarios.collect::<Result<Vec<_>, _>>()?;
        let notes =
            settings.iter().flat_map(|setting| &setting.document.notes()[document.notes().len()..]);
        notes.collect::<BTreeSet<_>>().into_iter().for_each(|note| output::note(note));
        let warnings: BTreeSet<_> = scenarios.iter().flat_map(Scenario::warnings).collect();
        warnings.iter().for_each(|warning| output::note(warning));

        let labels: Vec<_> = settings.into_iter().map(|setting| setting.values).collect();
        let baseline = self.find_baseline(&labels)?;
        let seeds = Seeds { first: self.seeds.first(&scenarios[baseline]), count: self.runs };
        let title = Title::new(&scenarios[baseline], seeds);
        let sweep = Sweep::new(scenarios, &self.metrics)
            .map_err(|problem| Error::Input(problem.to_string()))?;
        let keys: Vec<_> = self.axes.iter().map(|axis| axis.key.clone()).collect();
        let varied = serde_json::json!([keys, labels, baseline, self.metrics]);
        let study = Study::new(
            title,
            self.format,
            String::new(),
            format!("{}\n{varied}", document.to_toml()),
        );

        let (size, mut comparison) =
            (labels.len() as u64, sweep.comparison(keys, labels, baseline));
        let play = |seeds: Seeds, _: &mut dyn Write| {
            let progress = output::progress(seeds.count * size);
            for part in sweep.parts() {
                in_order(
                    seeds,
                    self.seeds.threads(),
                    || sweep.worker(part.clone(), baseline),
                    |values, runs| {
                        comparison.add(part.clone(), &values);
                        progress.inc(runs * part.len() as u64);
                        io::Result::Ok(())
                    },
                )?;
            }
            Ok(Totals::Sweep(comparison))
        };
        self.destination.deliver(study, out, play, Ok)
    }

    fn find_baseline(&self, labels: &[Vec<String>]) -> Result<usize, Error> {
        let Some(wanted) = &self.baseline else { return Ok(0) };
        let names: Vec<_> = labels.iter().map(|label| label.join(",")).collect();
        let unknown =
            || Error::Input(failsim_core::Problem::unknown("baseline", wanted, &names).to_string());
        names.iter().position(|name| name == wanted).ok_or_else(unknown)
    }
}
