//! This program as a drill's helper. A fresh process has one thread, so it can enter a namespace.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, parent_id};
use std::process::Command;

use failsim_core::{Census, Watcher};
use nix::sys::signal::Signal;

use super::containers::{self, Containers};
use super::isolation::Isolation;
use super::protocol::{HelperTask, TrialReport, TrialRequest};
use super::stop::Stop;
use super::{process_namespace, trial};
use crate::addresses::Addresses;
use crate::error::{Error, TrialError};
use crate::log::Log;

/// Does a helper's work. It must be called before the program starts any thread.
///
/// # Errors
/// If no drill gave these `arguments`.
pub fn run_helper(arguments: &[OsString], out: &mut dyn Write) -> Result<(), Error> {
    let task = arguments.first().and_then(|task| serde_json::from_str(task.to_str()?).ok());
    let mut tell = |attempt: io::Result<()>| Ok(attempt.or_else(|why| write!(out, "{why}"))?);
    match (task, arguments) {
        (Some(HelperTask::Try(isolation)), _) => tell(isolation.enter().map(drop)),
        (Some(HelperTask::TryContainers), _) => tell(try_containers()),
        (Some(HelperTask::Enclose(task)), _) => tell(process_namespace::enclose(*task)),
        (Some(HelperTask::Init(task)), _) => tell(process_namespace::init(&task)),
        (Some(HelperTask::Trial), _) => Ok(play_trial(out)?),
        (Some(HelperTask::Server { parent, container }), [_, program, rest @ ..]) => {
            container.as_deref().map(containers::enter).transpose()?;
            nix::sys::prctl::set_pdeathsig(Signal::SIGKILL).map_err(io::Error::from)?;
            if parent_id() != parent {
                return Err(Error::Failed("the trial has ended already".into()));
            }
            Err(Command::new(program).args(rest).exec().into())
        }
        _ => Err(Error::Refused("only a drill itself starts its helpers".into())),
    }
}

fn try_containers() -> io::Result<()> {
    let census = Census { watchers: 1, nodes: 1, stores: 0, clients: 0 };
    let links = Isolation::Namespace.enter()?;
    let containers = Containers::new(&links, &Addresses::of_containers(census)?, census)?;
    containers.door(Watcher(0).into()).map_or(Ok(()), |door| containers::enter(&door))
}

fn play_trial(out: &mut dyn Write) -> io::Result<()> {
    // In a session of its own, it survives Ctrl-C or a kill of the drill's group to clear up. Where
    // Linux shares the CPU out among sessions, a busy neighbour also cannot crowd the trial out.
    nix::unistd::setsid()?;
    // Without a request, the drill has ended before this helper began.
    let Some(line) = io::stdin().lines().next() else { return Ok(()) };
    let request: TrialRequest = serde_json::from_str(&line?)?;
    let stop = Stop::on_signals()?;
    let played = request.isolation.enter().map_err(TrialError::from).and_then(|links| {
        let on_end_of_input = stop.clone();
        std::thread::spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            on_end_of_input.request();
        });
        trial::play(&request, links, &stop)
    });
    let report = played.unwrap_or_else(|why| TrialReport { log: Log::default(), record: Err(why) });
    // If this fails, the drill has been killed, and nobody is left to tell.
    let _ = out.write_all(&serde_json::to_vec(&report)?).and_then(|()| out.flush());
    Ok(())
}
