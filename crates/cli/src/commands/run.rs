//! `failsim run`.

use std::io::{self, Write};

use failsim_core::Scenario;
use failsim_explain::{Focus, Story};
use failsim_report::{csv_header, write_csv_row};
use failsim_study::{Metric, Seeds, Summary, Title, in_order};

use crate::destination::Destination;
use crate::error::Error;
use crate::exit::Exit;
use crate::help;
use crate::input::{self, SeedArgs};
use crate::output::{self, Format};
use crate::shard::Study;
use crate::source::PlayArgs;
use crate::totals::Totals;

/// The arguments of `failsim run`.
#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help(help::scenario_or_sources_else("textbook"))))]
#[command(after_help = "Examples:
  failsim run partition --elector paxos --runs 10000
  failsim run mine.toml --set detector.down_after=5s --runs 100 --format csv")]
pub struct Args {
    /// How many seeds to play
    #[arg(long, value_name = "N", default_value = "1", value_parser = input::runs)]
    runs: u64,
    #[command(flatten)]
    seeds: SeedArgs,
    /// csv gives a row for each run; the others sum the runs up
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
        let scenario = Scenario::new(&document)?;
        scenario.warnings().iter().for_each(|warning| output::note(warning));
        let seeds = Seeds { first: self.seeds.first(&scenario), count: self.runs };
        let metrics = Metric::all(&scenario);
        let header = if self.format == Format::Csv { csv_header(&metrics) } else { String::new() };
        let study =
            Study::new(Title::new(&scenario, seeds), self.format, header, document.to_toml());
        let play = |seeds, out: &mut dyn Write| self.play(&scenario, &metrics, seeds, out);
        self.destination.deliver(study, out, play, |mut html| {
            // One run has no distribution, but it has a story.
            if seeds.count == 1 {
                let story = Story::for_diagram(&scenario, seeds.first, Focus::default())?;
                (html.conclusion, html.figures) =
                    (story.conclusion(), story.figures("The run at a glance"));
            }
            Ok(html)
        })
    }

    fn play(
        &self,
        scenario: &Scenario,
        metrics: &[Metric],
        seeds: Seeds,
        out: &mut dyn Write,
    ) -> io::Result<Totals> {
        let wants_rows = self.format == Format::Csv;
        let summed = if wants_rows && !self.destination.html.is_wanted() { &[] } else { metrics };
        let worker = || {
            let mut simulator = scenario.simulator();
            move |batch: Seeds| {
                let (mut summary, mut rows) = (Summary::new(summed), String::new());
                for seed in batch.iter() {
                    let outcome = simulator.run(seed);
                    summary.add(summed, outcome);
                    if wants_rows {
                        write_csv_row(&mut rows, metrics, outcome);
                    }
                }
                (summary, rows)
            }
        };
        let (mut summary, progress) = (Summary::new(summed), output::progress(seeds.count));
        in_order(seeds, self.seeds.threads(), worker, |(part, rows), runs| -> io::Result<()> {
            summary.merge(part);
            progress.inc(runs);
            if wants_rows { progress.suspend(|| out.write_all(rows.as_bytes())) } else { Ok(()) }
        })?;
        Ok(if wants_rows { Totals::Rows(summary) } else { Totals::Run(summary) })
    }
}
