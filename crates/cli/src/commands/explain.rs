//! `failsim explain`.

use std::io::{BufWriter, Write};

use clap::ValueEnum;
use failsim_check::catch_panic;
use failsim_core::{Scenario, Time};
use failsim_explain::{Detail, Focus, Question, Story, worst_seed};
use failsim_report::Markup;
use failsim_study::{Metric, Seeds};

use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::input::{self, SeedArgs};
use crate::source::PlayArgs;
use crate::{help, output};

/// The arguments of `failsim explain`.
#[derive(clap::Args)]
#[command(after_help = help::with_files("Examples:
  failsim explain partition --elector raft --html run.html
  failsim explain flaky --worst lost_writes
  failsim explain FILES --fault long-stall --seed 7
  failsim explain crash --elector paxos --format perfetto --output trace.json"))]
pub struct Args {
    #[command(flatten)]
    seeds: SeedArgs,
    /// Tell the run that is worst by this metric of `run`, such as outage or lost_writes
    #[arg(long, value_name = "METRIC")]
    worst: Option<String>,
    /// How many seeds to search for it
    #[arg(long, value_name = "N", default_value = "1000", value_parser = input::runs, requires = "worst")]
    runs: u64,
    /// Which events to show [default: milestones; messages for shiviz, perfetto and jsonl]
    #[arg(long, value_enum, ignore_case = true)]
    show: Option<Show>,
    /// Show nothing before this time
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Show nothing after this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Add each event's Lamport, hybrid and vector stamps to a table
    #[arg(long)]
    stamps: bool,
    /// Show only the causal past of the event with this number
    #[arg(long, value_name = "EVENT")]
    past: Option<u64>,
    /// Say whether two events are ordered or concurrent
    #[arg(long, value_name = "EVENT,EVENT", value_parser = pair, conflicts_with = "past")]
    order: Option<Question>,
    /// csv and jsonl give a line for each event; shiviz and perfetto are for those viewers
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten)]
    play: PlayArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Show {
    Milestones,
    Messages,
    All,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Markdown,
    Csv,
    Json,
    Jsonl,
    Shiviz,
    Perfetto,
}

fn pair(text: &str) -> Result<Question, &'static str> {
    let numbers =
        text.split_once(',').and_then(|(a, b)| a.trim().parse().ok().zip(b.trim().parse().ok()));
    numbers.map(|(a, b)| Question::Order(a, b)).ok_or("give two event numbers, such as 120,135")
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(&self.play.paths, [&self.output.path, &self.html.path])?;
        let document = self.play.open()?.document;
        let scenario =
            catch_panic(|| Scenario::new(&document)).map_err(failsim_explain::Error::Panic)??;
        let (focus, html) = (self.focus(scenario.setup().round)?, self.html.open()?);
        self.output.write(out, |out| {
            let seed = self.seed(&scenario)?;
            let play = |tell: fn(_, _, _) -> _| tell(&scenario, seed, focus.clone());
            let out = &mut BufWriter::new(out);
            let export: fn(&Story, &mut dyn Write) -> _ = match self.format {
                Format::Table | Format::Markdown => {
                    let is_text = matches!(self.format, Format::Table);
                    let markup = if is_text {
                        self.output.markup(output::Format::Table)
                    } else {
                        Markup::Markdown
                    };
                    let story = play(if self.html.is_wanted() {
                        Story::for_diagram
                    } else {
                        Story::for_page
                    })?;
                    let text = story.page(self.stamps).render(markup);
                    html.write(move || Ok(story.html_page()))?;
                    out.write_all(text.as_bytes())?;
                    out.flush()?;
                    return Ok(Exit::Success);
                }
                Format::Csv => Story::write_csv,
                Format::Json => |story, out| output::write_json(out, &story.json()),
                Format::Jsonl => Story::write_jsonl,
                Format::Shiviz => Story::write_shiviz,
                Format::Perfetto => Story::write_perfetto,
            };
            // An export has every event, and a diagram only those that fit.
            html.write(|| Ok(play(Story::for_diagram)?.html_page()))?;
            export(&play(Story::new)?, out)?;
            out.flush()?;
            Ok(Exit::Success)
        })
    }

    fn focus(&self, round: Option<Time>) -> Result<Focus, Error> {
        let time = |text: &Option<String>, flag: &str| {
            let time = text.as_ref().map(|text| Time::parse(text, round)).transpose();
            time.map_err(|why| Error::Input(format!("{flag}: {why}")))
        };
        let (from, until) = (time(&self.from, "--from")?, time(&self.until, "--until")?);
        if until.is_some() && from > until {
            return Err(Error::Input("--from is later than --until; swap them".into()));
        }
        let detail = match (self.show, self.format) {
            (Some(Show::All), _) => Detail::All,
            (Some(Show::Messages), _)
            | (None, Format::Jsonl | Format::Shiviz | Format::Perfetto) => Detail::Messages,
            _ => Detail::Milestones,
        };
        Ok(Focus { detail, from, until, question: self.past.map(Question::Past).or(self.order) })
    }

    fn seed(&self, scenario: &Scenario) -> Result<u64, Error> {
        let first = self.seeds.first(scenario);
        let Some(name) = &self.worst else { return Ok(first) };
        let metric =
            Metric::named(scenario, name).map_err(|problem| Error::Input(problem.to_string()))?;
        let (seeds, progress) = (Seeds { first, count: self.runs }, output::progress(self.runs));
        let found =
            worst_seed(scenario, &metric, seeds, self.seeds.threads(), |runs| progress.inc(runs));
        drop(progress);
        let (name, runs) = (&metric.column.name, self.runs);
        let none =
            format!("{name} has a value in none of {runs} runs; try another, such as unavailable");
        let seed = found.ok_or(Error::Input(none))?;
        output::note(&format!("of {runs} runs, --seed {seed} is the worst by {name}"));
        Ok(seed)
    }
}
