//! The processes of a drill, and why none outlives it.
//!
//! Each trial is played by a helper: this program again, in a session of its own. The helper
//! owns the trial's folder and servers, and clears them away when its standard input closes, as it
//! does however the drill ends. Should the helper itself be killed, the kernel kills its servers
//! and the drill removes its folder.

mod addresses;
mod client;
mod config;
mod data;
mod helper;
mod isolation;
mod link;
mod monitor;
mod servers;
mod stage;
mod trial;
mod warm_up;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use failsim_study::Seeds;
use signal_hook::consts::{SIGINT, SIGTERM};

pub use helper::help;
use helper::{Order, Report, Role, Setback};
use isolation::Isolation;

use crate::{Drill, Error, Progress, Server, Trial, books, plan, playable};

const POLL: Duration = Duration::from_millis(50);
/// Trials start this far apart, so that their faults do not all want the CPU at the same moment.
const STAGGER: Duration = Duration::from_millis(500);
/// Many trials, which only a large machine carries, start closer together to fit into this.
const MAX_STAGGER: Duration = Duration::from_secs(6);

pub(crate) fn play(
    drill: &Drill,
    server: &Server,
    seeds: Seeds,
    jobs: NonZeroUsize,
    progress: &dyn Progress,
) -> Result<Vec<Trial>, Error> {
    let isolation = isolation_for(drill)?;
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
        let (scenario, server) = (drill.document.to_toml(), server.path.clone().into());
        let order = Order { scenario, seed, server, folder: folder.into(), isolation };
        let Some(Report { log, record }) = delegate(&order, &stop)? else { return Ok(None) };
        progress.logged(seed, &log)?;
        let outcome = match record {
            Ok(record) => Ok(books::close(plan(&drill.scenario), seed, &record, &log)),
            Err(Setback::Starved(why)) => Err(why),
            Err(Setback::Failed(why)) => {
                return Err(Error::Failed(format!("the trial of seed {seed} broke down: {why}")));
            }
        };
        let trial = Trial { seed, outcome };
        progress.ended(&trial);
        Ok(Some(trial))
    };
    let trials = failsim_study::each(&seeds.iter().collect::<Vec<_>>(), jobs, |seed| {
        play_one(seed).inspect_err(|_| stop.request())
    });
    stop.obey_signals()?;
    trials.into_iter().filter_map(Result::transpose).collect()
}

/// The most that the system allows of what the scenario needs.
fn isolation_for(drill: &Drill) -> Result<Isolation, Error> {
    let obstacle = |role: Role| {
        let output = role.command().stdin(Stdio::null()).output()?;
        let why = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let why = if output.status.success() {
            why
        } else {
            format!("a helper ended with {}", output.status)
        };
        io::Result::Ok(Some(why).filter(|why| !why.is_empty()))
    };
    let Some(fault) = playable::silent_fault(&drill.document) else {
        let is_allowed = obstacle(Role::TryNamespace)?.is_none();
        return Ok(if is_allowed { Isolation::Namespace } else { Isolation::None });
    };
    let Some(why) = obstacle(Role::TryFirewall)? else { return Ok(Isolation::Firewall) };
    Err(Error::Refused(format!(
        "{fault} drops packets, which a drill does only in a private network namespace, but \
         {why}. Crashes, restarts and pauses need none"
    )))
}

/// Has a helper play one trial. Returns nothing if the drill is stopped first.
fn delegate(order: &Order, stop: &Stop) -> Result<Option<Report>, Error> {
    if stop.is_requested() {
        return Ok(None);
    }
    let text = serde_json::to_string(order).map_err(io::Error::from)?;
    let mut command = Role::Trial.command();
    let mut helper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut lifeline = helper.stdin.take();
    // If it has died already, its status says more than this error would.
    let _ = lifeline.as_mut().map(|pipe| writeln!(pipe, "{text}"));
    let output = std::thread::scope(|scope| {
        let waiter = scope.spawn(|| helper.wait_with_output());
        while !waiter.is_finished() && !stop.is_requested() {
            std::thread::sleep(POLL);
        }
        drop(lifeline);
        waiter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    remove_folder(order.folder.as_ref());
    let output = output?;
    if stop.is_requested() {
        return Ok(None);
    }
    serde_json::from_slice(&output.stdout).map(Some).map_err(|_| {
        Error::Failed(format!("the helper of seed {} ended with {}", order.seed, output.status))
    })
}

/// Tries a few times, since a server that was just killed may still add a file.
fn remove_folder(folder: &Path) {
    for _ in 0..10 {
        if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        std::thread::sleep(POLL);
    }
}

/// Bits that nobody else can guess.
fn random() -> io::Result<u64> {
    Ok(getrandom::u64()?)
}

/// A request to clear up and end: by SIGINT, by SIGTERM, or from within.
#[derive(Clone, Default)]
struct Stop {
    is_requested: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
    is_cleared_up: Arc<AtomicBool>,
}

impl Stop {
    fn on_signals() -> io::Result<Stop> {
        let stop = Stop::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, stop.is_cleared_up.clone())?;
            signal_hook::flag::register_usize(signal, stop.signal.clone(), signal as usize)?;
        }
        Ok(stop)
    }

    fn request(&self) {
        self.is_requested.store(true, SeqCst);
    }

    fn is_requested(&self) -> bool {
        self.is_requested.load(SeqCst) || self.signal.load(SeqCst) != 0
    }

    /// Lets a signal that has come, or any that comes later, end the program as it would have.
    fn obey_signals(self) -> io::Result<()> {
        self.is_cleared_up.store(true, SeqCst);
        match self.signal.load(SeqCst) {
            0 => Ok(()),
            signal => signal_hook::low_level::emulate_default_handler(signal as i32),
        }
    }
}
