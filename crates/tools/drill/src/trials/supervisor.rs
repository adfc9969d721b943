//! Gives each trial to a helper, several at a time, and collects what they measured.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use failsim_core::{Document, FaultKind, Scenario};
use failsim_study::Seeds;

use super::folder::remove_folder;
use super::isolation::Isolation;
use super::protocol::{HelperTask, TrialReport, TrialRequest};
use super::stop::Stop;
use crate::books;
use crate::error::{Error, TrialError};
use crate::program::ServerProgram;
use crate::progress::{Progress, Trial};
use crate::random::random;
use crate::rig::Rig;
use crate::scenario::{has_delay_or_loss, needs_containers, plan};
use crate::testbed::POLL;
use crate::timings::Timings;

/// Trials start this far apart, so that their faults do not all want the CPU at the same moment.
const STAGGER: Duration = Duration::from_millis(500);
/// The most time over which trials that run side by side are spread.
const MAX_STAGGER: Duration = Duration::from_secs(6);

pub(crate) fn play(
    document: &Document,
    scenario: &Scenario,
    rig: &dyn Rig,
    server: &ServerProgram,
    seeds: Seeds,
    jobs: NonZeroUsize,
    progress: &dyn Progress,
) -> Result<Vec<Trial>, Error> {
    let isolation = isolation_for(scenario)?;
    let temporary = std::path::absolute(std::env::temp_dir())?;
    progress.begin()?;
    let stop = Stop::on_signals()?;
    let (turn, gap) = (Mutex::new(()), STAGGER.min(MAX_STAGGER / jobs.get() as u32));
    let play_one = |&seed: &u64| -> Result<Option<Trial>, Error> {
        if let Ok(_turn) = turn.lock()
            && !stop.is_requested()
        {
            std::thread::sleep(gap);
        }
        let folder = temporary.join(format!("failsim-drill-{:016x}", random()?));
        let request = TrialRequest {
            scenario: document.to_toml(),
            seed,
            program: server.path.clone().into(),
            folder: folder.into(),
            isolation,
        };
        let task = match needs_containers(scenario) {
            true => HelperTask::Enclose(HelperTask::Trial.into()),
            false => HelperTask::Trial,
        };
        let Some(TrialReport { log, record }) = delegate(&task, &request, &stop)? else {
            return Ok(None);
        };
        progress.logged(seed, &log)?;
        let mut timings = Timings::default();
        let outcome = match record {
            Ok(record) => {
                timings = rig.timings(&log);
                timings.syncs.clone_from(&record.syncs);
                Ok(books::outcome(scenario, seed, &record, &rig.role_changes(&log)))
            }
            Err(TrialError::Starved(why)) => Err(why),
            Err(TrialError::Failed(why)) => {
                return Err(Error::Failed(format!("the trial of seed {seed} broke down: {why}")));
            }
        };
        let trial = Trial { seed, outcome, timings };
        progress.ended(&trial);
        Ok(Some(trial))
    };
    let trials = failsim_study::each(&seeds.iter().collect::<Vec<_>>(), jobs, |seed| {
        play_one(seed).inspect_err(|_| stop.request())
    });
    stop.obey_signals()?;
    trials.into_iter().filter_map(Result::transpose).collect()
}

/// The isolation that the scenario needs, and a namespace in any case if the machine allows one.
fn isolation_for(scenario: &Scenario) -> Result<Isolation, Error> {
    if needs_containers(scenario)
        && let Some(why) = obstacle(&HelperTask::Enclose(HelperTask::TryContainers.into()))?
    {
        return Err(Error::Refused(format!(
            "these servers start processes of their own, so a drill runs them only in private \
             namespaces, but {why}"
        )));
    }
    let (isolation, need) = if has_delay_or_loss(scenario) {
        (Isolation::Relay, "the scenario delays or loses packets".into())
    } else if let Some(fault) = fault_that_drops_packets(scenario) {
        (Isolation::Firewall, format!("{fault} drops packets"))
    } else {
        let is_allowed = obstacle(&HelperTask::Try(Isolation::Namespace))?.is_none();
        return Ok(if is_allowed { Isolation::Namespace } else { Isolation::None });
    };
    let Some(why) = obstacle(&HelperTask::Try(isolation))? else { return Ok(isolation) };
    Err(Error::Refused(format!(
        "{need}, which a drill does only in a private network namespace, but \
         {why}. Crashes, restarts and pauses need none"
    )))
}

/// What a helper finds in the way of an `attempt`.
fn obstacle(attempt: &HelperTask) -> io::Result<Option<String>> {
    let output = attempt.command().stdin(Stdio::null()).output()?;
    let why = match output.status.success() {
        true => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        false => format!("a helper ended with {}", output.status),
    };
    Ok(Some(why).filter(|why| !why.is_empty()))
}

/// The first such fault, as an error would name it.
fn fault_that_drops_packets(scenario: &Scenario) -> Option<String> {
    plan(scenario).settings.faults.iter().enumerate().find_map(|(index, fault)| {
        let name = match fault.kind {
            FaultKind::PowerOff => "power-off",
            FaultKind::Partition => "partition",
            FaultKind::Cut => "cut",
            FaultKind::Join => "join",
            _ => return None,
        };
        Some(format!("faults.{index}, a `{name}`,"))
    })
}

/// Has a helper play one trial. Returns nothing if the drill is stopped first.
fn delegate(
    task: &HelperTask,
    request: &TrialRequest,
    stop: &Stop,
) -> Result<Option<TrialReport>, Error> {
    if stop.is_requested() {
        return Ok(None);
    }
    let text = serde_json::to_string(request).map_err(io::Error::from)?;
    let mut command = task.command();
    let mut helper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    // Closing this pipe tells the helper to clear up and end.
    let mut input = helper.stdin.take();
    // If it has died already, its status says more than this error would.
    let _ = input.as_mut().map(|pipe| writeln!(pipe, "{text}"));
    let output = std::thread::scope(|scope| {
        let waiter = scope.spawn(|| helper.wait_with_output());
        while !waiter.is_finished() && !stop.is_requested() {
            std::thread::sleep(POLL);
        }
        drop(input);
        waiter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    remove_folder(request.folder.as_ref());
    let output = output?;
    if stop.is_requested() {
        return Ok(None);
    }
    serde_json::from_slice(&output.stdout).map(Some).map_err(|_| {
        Error::Failed(format!("the helper of seed {} ended with {}", request.seed, output.status))
    })
}
