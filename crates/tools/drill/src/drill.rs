//! A drill from end to end: fit the scenario, play the trials, and compare with the prediction.

use std::num::NonZeroUsize;
use std::path::Path;

use bytesize::ByteSize;
use failsim_core::{Document, Scenario, Time};
use failsim_study::Seeds;

use crate::error::Error;
use crate::limits::{MAX_HELD, MAX_JOBS};
use crate::prediction::Prediction;
use crate::program::ServerProgram;
use crate::progress::Progress;
use crate::report::DrillReport;
use crate::rig::RigRegistration;
use crate::scenario::plan;
use crate::{fitting, playable, timings, trials};

/// This many servers and clients take about a third of a core together.
const PROCESSES_PER_CORE: usize = 48;
/// A core can fill, copy and load about this much data for trials without starving others.
const DATA_PER_CORE: ByteSize = ByteSize::mb(100);

/// A scenario that real servers can play.
pub struct Drill {
    document: Document,
    scenario: Scenario,
    system: &'static RigRegistration,
    changes: Vec<String>,
}

/// Which values of a scenario nobody has asked for, so that a drill may cut them down.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssumedValues {
    /// `cluster.data_size`.
    pub data_size: bool,
    /// `duration`.
    pub duration: bool,
}

impl Drill {
    /// Checks that real servers can play `document`, and fits it to them.
    ///
    /// # Errors
    /// Names everything that they cannot play, each with its remedy.
    pub fn new(mut document: Document, assumed: AssumedValues) -> Result<Drill, Error> {
        let mut changes = Vec::new();
        if assumed.data_size {
            changes.push(fitting::shrink_data(&mut document)?);
        }
        let scenario = Scenario::new(&document)?;
        // Finding a shorter duration takes many runs, so whatever else is wrong is refused first.
        let length = if assumed.duration { Time::ZERO } else { scenario.duration };
        playable::check(&document, &scenario, length)?;
        changes.extend(fitting::move_to_loopback(&mut document, &scenario)?);
        if assumed.duration {
            changes.extend(fitting::shorten(&mut document)?);
        }
        let scenario = Scenario::new(&document)?;
        let system = playable::check(&document, &scenario, scenario.duration)?;
        playable::check_faults_have_effect(&scenario)?;
        Ok(Drill { document, scenario, system, changes })
    }

    /// The scenario as it is played.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// How it differs from the scenario that was asked for. The prediction is of the changed one.
    pub fn changes(&self) -> &[String] {
        &self.changes
    }

    /// The `given` server program, or else the first on `PATH` that suits the scenario's elector.
    ///
    /// # Errors
    /// If there is none, or it is something else or too old.
    pub fn find_server(&self, given: Option<&Path>) -> Result<ServerProgram, Error> {
        ServerProgram::find(self.system, given)
    }

    /// About how long one trial takes, with the time in which its cluster settles.
    pub fn trial_time(&self) -> Time {
        self.system.warm_up_time + self.scenario.duration
    }

    /// How many trials this machine should carry side by side without starving them.
    pub fn usual_jobs(&self) -> u64 {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let processes = self.scenario.layout().census().processes().count() * self.system.weight;
        let by_data = cores as u64 * DATA_PER_CORE.0 / plan(&self.scenario).data_size.max(1);
        ((cores * PROCESSES_PER_CORE / processes) as u64).min(by_data).clamp(1, self.most_jobs())
    }

    /// How many trials side by side stay within the limit on data.
    fn most_jobs(&self) -> u64 {
        let plan = plan(&self.scenario);
        (MAX_HELD.0 / (plan.data_size * plan.nodes.len() as u64).max(1)).clamp(1, MAX_JOBS)
    }

    /// Plays a trial of each seed, `jobs` at a time, and compares them with the prediction.
    ///
    /// If SIGINT or SIGTERM arrives, it clears the trials away and then lets the signal end the
    /// program.
    ///
    /// # Errors
    /// If the machine does not allow the scenario's faults, if the trials would hold too much data,
    /// or if one breaks down.
    pub fn play(
        &self,
        server: &ServerProgram,
        seeds: Seeds,
        jobs: NonZeroUsize,
        progress: &dyn Progress,
    ) -> Result<DrillReport, Error> {
        let Drill { document, scenario, system, changes } = self;
        let most = self.most_jobs();
        if jobs.get() as u64 > most {
            let why =
                format!("{jobs} trials side by side would hold over {}", MAX_HELD.display().si());
            return Err(Error::Refused(format!("{why}; use --jobs {most} or less")));
        }
        let trials = trials::play(document, scenario, system.rig, server, seeds, jobs, progress)?;
        let (mut measured, timings) = (document.clone(), trials.iter().map(|trial| &trial.timings));
        let adopted = timings::adopt(&timings.collect::<Vec<_>>(), plan(scenario), &mut measured)?;
        let scenario = &Scenario::new(&measured)?;
        // Other seeds than the trials', since the test takes the two samples to be independent.
        let prediction = Prediction::new(scenario, seeds.first.wrapping_add(seeds.count));
        Ok(DrillReport::new(&prediction, &server.version, changes, adopted, seeds, trials))
    }
}
