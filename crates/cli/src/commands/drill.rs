//! `failsim drill`.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use failsim_cluster::ClusterPlan;
use failsim_cluster::keys::DATA_SIZE;
use failsim_core::keys::DURATION;
use failsim_core::{Family, Scenario, Time};
use failsim_drill::{
    self as drill, Agreement, AssumedValues, Drill, DrillReport, Log, MAX_JOBS, MAX_TRIALS,
    RigRegistration, Trial,
};
use failsim_report::duration;
use failsim_study::Seeds;
use failsim_system::{Assumptions, SystemInfo};
use indicatif::ProgressBar;

use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::output::{self, Format};
use crate::source::{Play, PlayArgs};

/// The arguments of `failsim drill`.
#[derive(clap::Args)]
#[command(after_help = examples())]
pub struct Args {
    /// How many times to play it on real servers
    #[arg(long, visible_alias = "runs", value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=MAX_TRIALS))]
    trials: u64,
    #[arg(long, value_name = "PROGRAM", help = server_help())]
    server: Option<PathBuf>,
    /// How many trials run side by side [default: several for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_JOBS))]
    jobs: Option<u64>,
    /// The seed of the first trial's faults; further trials count up from it [default: the scenario's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save the servers' logs in this folder, which must be new or empty [default: drill-logs]
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = "drill-logs")]
    keep: Option<PathBuf>,
    /// csv gives a row for each trial; the others put measured beside predicted
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    html: HtmlArgs,
    #[arg(long = drill::HELPER_WORDS[1], hide = true, num_args = 1.., allow_hyphen_values = true)]
    helper: Vec<OsString>,
    #[command(flatten)]
    play: PlayArgs,
}

/// The command's summary, which names the servers of every rig.
pub(crate) fn about() -> String {
    let names: Vec<_> = RigRegistration::all().iter().map(|rig| rig.name).collect();
    format!(
        "Play a scenario on real {} servers, and compare with the prediction",
        names.join(" or ")
    )
}

fn server_help() -> String {
    let programs: Vec<_> =
        RigRegistration::all().iter().flat_map(|rig| rig.programs).copied().collect();
    format!("The server to start [default: {} on PATH]", programs.join(" or "))
}

fn examples() -> String {
    let examples = RigRegistration::all().into_iter().flat_map(|rig| rig.examples);
    examples.fold("Examples:".into(), |text, example| format!("{text}\n  {example}"))
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        if !self.helper.is_empty() {
            drill::run_helper(&self.helper, out)?;
            return Ok(Exit::Success);
        }
        keep_apart(&self.play.paths, [&self.output.path, &self.html.path])?;
        let drill = fit(&self.play)?;
        let server = drill.find_server(self.server.as_deref())?;
        let seeds = Seeds { first: self.seed.unwrap_or(drill.scenario().seed), count: self.trials };
        let jobs = self.jobs.unwrap_or_else(|| drill.usual_jobs()).min(seeds.count);
        let time = drill.trial_time() * seeds.count.div_ceil(jobs).cast_signed();
        let time = duration(time.in_units_of(Time::millis(1)));
        let plan = format!("playing on {}, {jobs} at a time, for about {time}", server.version);
        let progress = Progress { plan, bar: output::progress(seeds.count), keep: self.keep };
        let jobs = NonZeroUsize::new(jobs as usize).unwrap_or(NonZeroUsize::MIN);

        let html = self.html.open()?;
        self.output.write(out, |out| {
            let report = drill.play(&server, seeds, jobs, &progress)?;
            progress.bar.finish_and_clear();
            html.write(|| Ok(report.html_page()))?;
            let agrees = report.verdict != Agreement::Disagree;
            let exit = Exit::after(write(&report, self.format, &self.output, out), agrees)?;
            if report.verdict == Agreement::TooFewTrials && !report.starved.is_empty() {
                let remedy = "lower --jobs, or use a quieter machine";
                return Err(Error::Input(format!("too many trials were starved; {remedy}")));
            }
            Ok(exit)
        })
    }
}

fn has_rig(system: &SystemInfo) -> Result<(), Error> {
    let is_its_own = |rig: &&RigRegistration| Some(rig.elector) == system.strategy(Family::Elector);
    let refusal = || {
        format!(
            "this failsim cannot start real servers of {}; use `failsim explain`",
            system.words.full_name
        )
    };
    RigRegistration::all()
        .iter()
        .any(is_its_own)
        .then_some(())
        .ok_or_else(|| Error::Input(refusal()))
}

/// The audit's assumptions cost nothing in simulated time, so they are cut to size for real time.
fn fit(play: &PlayArgs) -> Result<Drill, Error> {
    let Play { document, system } = play.open()?;
    system.map(has_rig).transpose()?;
    let assumes = |key| system.is_some() && !play.sets(key);
    let scenario = Scenario::new(&document)?;
    let is_usual = |plan: &ClusterPlan| plan.data_size == Assumptions::default().data_size.0;
    let data_size = ClusterPlan::of(&scenario).is_some_and(is_usual) && assumes(DATA_SIZE.path());
    Ok(Drill::new(document, AssumedValues { data_size, duration: assumes(DURATION.path()) })?)
}

fn write(
    report: &DrillReport,
    format: Format,
    output: &OutputArgs,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Json => output::write_json(out, &report.json()),
        Format::Csv => {
            report.remarks().iter().for_each(|remark| output::note(remark));
            out.write_all(report.csv().as_bytes())
        }
        format => write!(out, "{}", report.page().render(output.markup(format))),
    }
}

impl From<drill::Error> for Error {
    fn from(error: drill::Error) -> Error {
        match error {
            drill::Error::Scenario(error) => Error::Scenario(error),
            other => Error::Input(other.to_string()),
        }
    }
}

struct Progress {
    plan: String,
    bar: ProgressBar,
    keep: Option<PathBuf>,
}

fn cannot_keep(folder: &Path, why: impl std::fmt::Display) -> drill::Error {
    drill::Error::Refused(format!("cannot keep the logs in {}: {why}", folder.display()))
}

/// Makes sure that the folder is empty or can be made, and leaves making it to the first log.
fn try_folder(folder: &Path) -> Result<(), drill::Error> {
    if folder.is_file() {
        return Err(cannot_keep(folder, "it is a file; put --keep last, or name a folder"));
    }
    let missing = folder.ancestors().take_while(|path| *path != "" && !path.exists());
    let missing: Vec<_> = missing.collect();
    let first = fs::create_dir_all(folder).and_then(|()| Ok(fs::read_dir(folder)?.next()));
    missing.iter().for_each(|made| drop(fs::remove_dir(made)));
    match first.map_err(|error| cannot_keep(folder, error))? {
        Some(_) => Err(cannot_keep(folder, "it is not empty; give --keep another folder")),
        None => Ok(()),
    }
}

impl drill::Progress for Progress {
    fn begin(&self) -> Result<(), drill::Error> {
        self.keep.as_deref().map_or(Ok(()), try_folder)?;
        output::note(&self.plan);
        self.bar.enable_steady_tick(std::time::Duration::from_secs(1));
        Ok(())
    }

    fn logged(&self, seed: u64, log: &Log) -> Result<(), drill::Error> {
        let Some(folder) = &self.keep else { return Ok(()) };
        let folder = folder.join(format!("seed-{seed}"));
        let write = |(name, text)| fs::write(folder.join::<String>(name), text);
        let written =
            fs::create_dir_all(&folder).and_then(|()| log.files().into_iter().try_for_each(write));
        written.map_err(|error| cannot_keep(&folder, error))
    }

    fn ended(&self, Trial { seed, outcome, .. }: &Trial) {
        self.bar.inc(1);
        let count = format!("{} of {}", self.bar.position(), self.bar.length().unwrap_or_default());
        match outcome {
            Err(why) => self.bar.suspend(|| {
                output::note(&format!(
                    "trial {count}, seed {seed}, was starved and is left out: {why}"
                ));
            }),
            // Trials take minutes, so even a log file should show that they advance.
            Ok(_) if self.bar.is_hidden() => output::note(&format!("trial {count} is done")),
            Ok(_) => {}
        }
    }
}
