//! Plays a scenario on real Redis or Valkey servers, and judges the model's prediction by them.
//!
//! [`Drill::new`] refuses what cannot be played for real. [`Drill::play`] gives each trial to a
//! process of its own, which is this program again: its command line must hand whatever follows
//! [`HELPER_WORDS`] to [`help`].

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only the rig uses much of it"))]

mod books;
mod findings;
mod fitting;
mod metrics;
mod playable;
mod record;
#[cfg_attr(not(target_os = "linux"), path = "no_rig.rs")]
mod rig;
mod roles;
mod server;
#[cfg(test)]
mod tests;
mod verdict;

use std::num::NonZeroUsize;

use failsim_core::{Document, Outcome, Scenario, ScenarioError, Time};
use failsim_study::Seeds;

pub use findings::Findings;
pub use record::Log;
pub use rig::help;
pub use server::Server;
pub use verdict::Verdict;

/// The subcommand and the long flag with which a drill starts its own program as a helper.
pub const HELPER_WORDS: [&str; 2] = ["drill", "helper"];
/// The most trials of one drill.
pub const MAX_TRIALS: u64 = 1000;
/// The most trials that run side by side.
pub const MAX_JOBS: u64 = 128;
/// Servers and clients, which take about a third of a core together.
const PROCESSES_PER_CORE: usize = 48;
/// How many runs of the model the trials are held against.
const PREDICTED_RUNS: u64 = 2000;

/// Why a drill could not be played.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The scenario is wrong in itself.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// The scenario, the server or the system does not allow it. The text gives the remedy.
    #[error("{0}")]
    Refused(String),
    /// A trial broke down.
    #[error("{0}")]
    Failed(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Failed(error.to_string())
    }
}

/// A scenario that real servers can play.
pub struct Drill {
    document: Document,
    scenario: Scenario,
    /// How it differs from the scenario that was asked for. The prediction is of the changed one.
    changes: Vec<String>,
}

/// Which values of a scenario nobody has asked for, so that a drill may cut them down.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assumed {
    /// `cluster.data_size`.
    pub data_size: bool,
    /// `duration`.
    pub duration: bool,
}

/// One trial on real servers.
pub struct Trial {
    /// The seed of its faults.
    pub seed: u64,
    /// What it measured, or else how the machine starved it.
    pub outcome: Result<Outcome, String>,
}

/// What a drill tells its caller while it plays.
pub trait Progress: Sync {
    /// Nothing stands in the way, and the first trials are about to start.
    ///
    /// # Errors
    /// Any error stops the drill.
    fn begin(&self) -> Result<(), Error>;

    /// A trial has ended or broken down, and its servers have written this.
    ///
    /// # Errors
    /// Any error stops the drill.
    fn logged(&self, seed: u64, log: &Log) -> Result<(), Error>;

    /// A trial has ended.
    fn ended(&self, trial: &Trial);
}

impl Drill {
    /// Checks that real servers can play `document`, and fits it to them.
    ///
    /// # Errors
    /// Names everything that they cannot play, each with its remedy.
    pub fn new(mut document: Document, assumed: Assumed) -> Result<Drill, Error> {
        let mut changes = Vec::new();
        if assumed.data_size {
            changes.push(fitting::shrink_data(&mut document)?);
        }
        let scenario = Scenario::new(&document)?;
        // To shorten it takes many runs, so whatever else is wrong is refused first.
        let length = if assumed.duration { Time::ZERO } else { scenario.duration };
        playable::check(&document, &scenario, length)?;
        changes.extend(fitting::move_to_loopback(&mut document)?);
        if assumed.duration {
            changes.extend(fitting::shorten(&mut document)?);
        }
        let scenario = Scenario::new(&document)?;
        playable::check(&document, &scenario, scenario.duration)?;
        playable::check_faults_strike(&scenario)?;
        Ok(Drill { document, scenario, changes })
    }

    /// The scenario as it is played.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// About how long one trial takes, with the time in which its cluster settles.
    pub fn trial_time(&self) -> Time {
        Time::secs(30) + self.scenario.duration
    }

    /// How many trials this machine should carry side by side without starving them.
    pub fn usual_jobs(&self) -> u64 {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let processes = self.scenario.layout().census().processes().count();
        ((cores * PROCESSES_PER_CORE / processes) as u64).clamp(1, MAX_JOBS)
    }

    /// Plays a trial of each seed, `jobs` at a time, and holds them against the prediction.
    ///
    /// If SIGINT or SIGTERM arrives, it clears the trials away and then lets the signal end the
    /// program.
    ///
    /// # Errors
    /// If the system does not allow the scenario's faults, or a trial breaks down.
    pub fn play(
        &self,
        server: &Server,
        seeds: Seeds,
        jobs: NonZeroUsize,
        progress: &dyn Progress,
    ) -> Result<Findings, Error> {
        let trials = rig::play(self, server, seeds, jobs, progress)?;
        // Other seeds than the trials', since the test takes the two samples to be independent.
        let others = Seeds { first: seeds.first.wrapping_add(seeds.count), count: PREDICTED_RUNS };
        Ok(Findings::new(self, server, (seeds, trials), (others, predict(&self.scenario, others))))
    }
}

fn predict(scenario: &Scenario, seeds: Seeds) -> Vec<Outcome> {
    let mut simulator = scenario.simulator();
    seeds.iter().map(|seed| simulator.run(seed).clone()).collect()
}

/// The nodes and clients of a scenario that has passed [`playable::check`].
fn plan(scenario: &Scenario) -> &failsim_cluster::ClusterPlan {
    failsim_cluster::ClusterPlan::of(scenario).expect("only clusters are drilled")
}

/// The time between two writes of a client.
fn write_interval(client: &failsim_cluster::ClientSettings) -> Time {
    Time::secs(1).scaled(1.0 / client.writes_per_second)
}
