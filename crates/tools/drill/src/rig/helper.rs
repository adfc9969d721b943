//! This program as a drill's helper. A fresh process can do safely what a fork could not.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, parent_id};
use std::process::Command;

use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use super::isolation::Isolation;
use super::{Stop, trial};
use crate::record::{Log, Record};
use crate::{Error, HELPER_WORDS};

/// What a helper is for.
#[derive(Serialize, Deserialize)]
pub(super) enum Role {
    /// Says why it cannot have a network namespace, or nothing.
    TryNamespace,
    /// The same, with a firewall in it.
    TryFirewall,
    /// Reads an [`Order`] and writes a [`Report`].
    Trial,
    /// Becomes the program in its further arguments, which then dies with this parent.
    Server { parent: u32 },
}

impl Role {
    pub(super) fn command(&self) -> Command {
        let ([subcommand, flag], role) = (HELPER_WORDS, serde_json::json!(self).to_string());
        let mut command = Command::new("/proc/self/exe");
        command.args([subcommand, &format!("--{flag}"), &role]);
        command
    }
}

/// A trial to play.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) scenario: String,
    pub(super) seed: u64,
    pub(super) server: OsString,
    /// It does not exist yet, so that nothing is left if the drill dies before the helper starts.
    pub(super) folder: OsString,
    pub(super) isolation: Isolation,
}

/// What became of a trial.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) log: Log,
    pub(super) record: Result<Record, Setback>,
}

/// Why a trial measured nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Setback {
    /// The machine was too slow for it. Others may fare better.
    Starved(String),
    /// Something is broken.
    Failed(String),
}

impl<E: std::error::Error> From<E> for Setback {
    fn from(error: E) -> Setback {
        Setback::Failed(error.to_string())
    }
}

/// Does a helper's work. It must be called before the program starts any thread.
///
/// # Errors
/// If no drill gave these `arguments`.
pub fn help(arguments: &[OsString], out: &mut dyn Write) -> Result<(), Error> {
    let role = arguments.first().and_then(|role| serde_json::from_str(role.to_str()?).ok());
    let mut attempt = |isolation: Isolation| match isolation.enter() {
        Ok(_) => Ok(()),
        Err(why) => write!(out, "{why}"),
    };
    match (role, arguments) {
        (Some(Role::TryNamespace), _) => Ok(attempt(Isolation::Namespace)?),
        (Some(Role::TryFirewall), _) => Ok(attempt(Isolation::Firewall)?),
        (Some(Role::Trial), _) => Ok(play_trial(out)?),
        (Some(Role::Server { parent }), [_, program, rest @ ..]) => {
            nix::sys::prctl::set_pdeathsig(Signal::SIGKILL).map_err(io::Error::from)?;
            if parent_id() != parent {
                return Err(Error::Failed("the trial has ended already".into()));
            }
            Err(Command::new(program).args(rest).exec().into())
        }
        _ => Err(Error::Refused("only a drill itself starts its helpers".into())),
    }
}

fn play_trial(out: &mut dyn Write) -> io::Result<()> {
    // In a session of its own, it survives Ctrl-C or a kill of the drill's group to clear up. Where
    // Linux shares the CPU out among sessions, a busy neighbour also cannot crowd the trial out.
    nix::unistd::setsid()?;
    // Without an order, the drill has ended before this helper began.
    let Some(line) = io::stdin().lines().next() else { return Ok(()) };
    let order: Order = serde_json::from_str(&line?)?;
    let stop = Stop::on_signals()?;
    let played = order.isolation.enter().map_err(Setback::from).and_then(|firewall| {
        let lifeline = stop.clone();
        std::thread::spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            lifeline.request();
        });
        trial::play(&order, firewall, &stop)
    });
    let report = played.unwrap_or_else(|why| Report { log: Log::default(), record: Err(why) });
    // If this fails, the drill has been killed, and nobody is left to tell.
    let _ = out.write_all(&serde_json::to_vec(&report)?).and_then(|()| out.flush());
    Ok(())
}
