//! `cargo xtask diff`: what the working tree does differently from an earlier revision.
//!
//! Both sides are driven through the released command line, so they need share no code.

mod base;
mod cases;
mod figures;
mod program;
mod report;
mod verdict;

use std::io::Write;
use std::num::NonZeroUsize;

use failsim_report::Markup;
use failsim_study::each;
use xshell::Shell;

use crate::Error;
use program::Program;
use report::Report;

/// The arguments of `cargo xtask diff`.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The base: any revision from 0.2.0 on [default: where HEAD meets main]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// Compare only these electors
    #[arg(long = "elector", value_name = "NAME,...", value_delimiter = ',')]
    electors: Vec<String>,
    /// How many seeds to play of each case that differs
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(100..))]
    runs: u64,
    /// How many schedules each search of `check` tries
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = clap::value_parser!(u64).range(1..))]
    schedules: u64,
    /// List every change, not only the largest for each elector and figure
    #[arg(long)]
    all: bool,
}

impl Args {
    pub(crate) fn run(&self, sh: &Shell) -> Result<(), Error> {
        // `cargo xtask` has just built this program from the working tree.
        let new = Program::at(std::env::current_exe()?)?;
        if let Some(name) = self.electors.iter().find(|name| !new.has("elector", name)) {
            return Err(Error::Input(format!("the working tree has no elector `{name}`")));
        }
        let commit = base::resolve(sh, self.revision.as_deref())?;
        let old = Program::at(base::build(sh, &commit)?).map_err(|error| {
            Error::Input(format!("the base must be failsim 0.2.0 or later: {error}"))
        })?;
        let page = self.compare(&commit, [&old, &new])?.page(self.all);
        Ok(std::io::stdout().write_all(page.render(Markup::Markdown).as_bytes())?)
    }

    fn compare(&self, commit: &str, sides: [&Program; 2]) -> Result<Report, Error> {
        let [old, new] = sides;
        let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let is_wanted = |elector: &str| {
            self.electors.is_empty() || self.electors.iter().any(|name| name == elector)
        };
        let (mut cases, edited_scenarios) = cases::shared_by(old)?;
        cases.retain(|case| is_wanted(case.elector));
        eprintln!("Playing {} cases on both sides", cases.len());
        let played = each(&cases, threads, |case| figures::compare(case, sides, self.runs));

        let mut searches = verdict::searches(new);
        searches.retain(|search| is_wanted(&search.elector));
        eprintln!("Running check on both sides");
        let verdicts = each(&searches, threads, |search| search.judge(sides, self.schedules));

        Ok(Report {
            base: commit.chars().take(7).collect(),
            only_electors: self.electors.clone(),
            runs: self.runs,
            schedules: self.schedules,
            added: new.strategies_missing_from(old),
            removed: old.strategies_missing_from(new),
            edited_scenarios,
            cases: cases
                .into_iter()
                .zip(played.into_iter().collect::<Result<Vec<_>, _>>()?)
                .collect(),
            searches: searches
                .into_iter()
                .zip(verdicts.into_iter().collect::<Result<Vec<_>, _>>()?)
                .collect(),
        })
    }
}
