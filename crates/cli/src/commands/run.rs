//! `failsim run`.

use std::io::{self, Write};

use failsim_report::{csv_header, idle_fault_notes, run_json, run_page, write_csv_row};
use failsim_study::{Metric, Seeds, Summary, in_order};

use crate::input::{self, ScenarioArgs, SeedArgs};
use crate::output::{self, Format};
use crate::{Error, Verdict};

/// The arguments of `failsim run`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  failsim run partition --elector paxos --runs 10000
  failsim run mine.toml --set detector.down_after=5s --runs 100 --format csv")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// How many seeds to play
    #[arg(long, value_name = "N", default_value = "1", value_parser = input::runs)]
    runs: u64,
    #[command(flatten)]
    seeds: SeedArgs,
    /// csv gives a row for each run; the others sum the runs up
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Verdict, Error> {
        let scenario = self.scenario.scenario()?;
        let seeds = Seeds { first: self.seeds.seed.unwrap_or(scenario.seed), count: self.runs };
        let (metrics, wants_rows) = (&Metric::all(&scenario), self.format == Format::Csv);
        let summed: &[Metric] = if wants_rows { &[] } else { metrics };
        if wants_rows {
            out.write_all(csv_header(metrics).as_bytes())?;
        }
        let worker = || {
            let mut simulator = scenario.simulator();
            move |batch: Seeds| {
                let (mut summary, mut rows) = (Summary::new(summed), String::new());
                for seed in batch.iter() {
                    let outcome = simulator.run(seed);
                    summary.add(outcome);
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
        drop(progress);
        idle_fault_notes(&summary).iter().for_each(|note| output::note(note));
        match self.format {
            Format::Csv => {}
            Format::Json => output::write_json(out, &run_json(&scenario, seeds, &summary))?,
            format => {
                write!(out, "{}", run_page(&scenario, seeds, &summary).render(format.markup()))?
            }
        }
        Ok(Verdict::Fine)
    }
}
