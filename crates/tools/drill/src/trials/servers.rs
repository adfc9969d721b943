//! The server processes of a trial, and their folder. Dropping this leaves nothing of either.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::rc::{Rc, Weak};

use failsim_core::{Life, Node, Process, Time};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe::Receiver;

use super::containers::Containers;
use super::folder::remove_folder;
use super::isolation::Links;
use super::protocol::HelperTask;
use super::supervised;
use crate::error::TrialError;
use crate::rig::Rig;
use crate::scenario::needs_containers;
use crate::testbed::Testbed;

pub(super) struct Servers {
    testbed: Rc<Testbed>,
    rig: &'static dyn Rig,
    containers: Containers,
    alive: BTreeMap<Process, Rc<ProcessGroup>>,
}

/// A server with the children that it forks to save its data. Dropping it kills them.
struct ProcessGroup {
    id: i32,
    /// Whether it has been told to shut down, and whether it has done so.
    is_stopping: Cell<bool>,
    has_exited: Cell<bool>,
}

impl ProcessGroup {
    /// The id cannot have passed to another process, since the child is reaped only when dropped.
    fn signal(&self, signal: Signal) {
        let _ = killpg(Pid::from_raw(self.id), signal);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        while waitpid(Pid::from_raw(-self.id), None).is_ok() {}
    }
}

impl Servers {
    pub(super) fn new(
        testbed: Rc<Testbed>,
        rig: &'static dyn Rig,
        links: &Links,
    ) -> Result<Servers, TrialError> {
        let containers = if needs_containers(&testbed.scenario) {
            Containers::new(links, &testbed.addresses, testbed.scenario.layout().census())?
        } else {
            // This process then adopts the children of a killed server, and can wait for their end.
            nix::sys::prctl::set_child_subreaper(true)?;
            Containers::default()
        };
        let folder = &testbed.root;
        DirBuilder::new().mode(0o700).create(folder).map_err(|error| {
            let remedy = "set TMPDIR to a folder that you may write to";
            TrialError::Failed(format!("cannot make {}: {error}; {remedy}", folder.display()))
        })?;
        Ok(Servers { testbed, rig, containers, alive: BTreeMap::new() })
    }

    /// Puts a process into the state that it should be in from `due` on. A server that starts for
    /// the first time is told of `primary`.
    pub(super) fn set_life(
        &mut self,
        process: Process,
        life: Life,
        due: Time,
        primary: Node,
    ) -> io::Result<()> {
        if self.testbed.life(process) == life {
            return Ok(());
        }
        self.testbed.set_life(process, life, due);
        if let Process::Node(node) = process {
            if self.testbed.plan().is_supervised {
                return self.set_supervised_life(node, life);
            }
            self.testbed.set_alive(node, life.is_alive());
        }
        if !life.is_alive() || matches!(process, Process::Client(_)) {
            self.alive.remove(&process);
            return Ok(());
        }
        if !self.alive.contains_key(&process) {
            self.start(process, primary)?;
        }
        let signal = if life == Life::Paused { Signal::SIGSTOP } else { Signal::SIGCONT };
        self.alive[&process].signal(signal);
        Ok(())
    }

    /// Only its watcher starts such a node, so a fault that keeps it dead makes those starts fail.
    fn set_supervised_life(&self, node: Node, life: Life) -> io::Result<()> {
        self.rig.set_startable(&self.testbed.folder(node), life.is_alive())?;
        if !life.is_alive() && self.is_up(node) {
            self.testbed.set_alive(node, false);
        }
        let signal = match life {
            Life::Running => Signal::SIGCONT,
            Life::Paused => Signal::SIGSTOP,
            Life::Crashed | Life::Off | Life::Absent => Signal::SIGKILL,
        };
        supervised::signal(&self.testbed, node, signal);
        Ok(())
    }

    pub(super) fn is_up(&self, node: Node) -> bool {
        match self.testbed.plan().is_supervised {
            true => supervised::is_up(&self.testbed, node),
            false => self.alive.contains_key(&node.into()),
        }
    }

    /// Signals a server, and not its children, as a service manager does.
    pub(super) fn shut_down(&self, server: Process) {
        self.testbed.note(format!("{} is told to shut down", self.testbed.name(server)));
        match (self.alive.get(&server), server) {
            (Some(group), _) if !group.is_stopping.replace(true) => {
                let _ = kill(Pid::from_raw(group.id), Signal::SIGTERM);
            }
            (None, Process::Node(node)) if self.testbed.plan().is_supervised => {
                supervised::interrupt(&self.testbed, node);
            }
            _ => {}
        }
    }

    /// Whether a node that was told to shut down has exited, or has been killed meanwhile. If its
    /// watcher was told, it is that whose exit counts.
    pub(super) fn has_ended(&self, node: Node) -> bool {
        if !self.testbed.plan().is_supervised {
            return self.alive.get(&node.into()).is_none_or(|group| group.has_exited.get());
        }
        let watcher = self.alive.get(&node.watcher().into()).filter(|it| it.is_stopping.get());
        watcher.map_or_else(|| !self.is_up(node), |group| group.has_exited.get())
    }

    fn start(&mut self, process: Process, primary: Node) -> io::Result<()> {
        let home = self.testbed.folder(process);
        fs::create_dir_all(&home)?;
        let command_line = self.rig.configure(&self.testbed, process, primary, &home)?;
        let (reader, writer) = io::pipe()?;
        let container = self.containers.door(process);
        let mut command = HelperTask::Server { parent: std::process::id(), container }.command();
        command.args(command_line);
        // Some servers do not start under a locale that is not installed.
        command.env("LC_ALL", "C").current_dir(home).process_group(0);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let id = command.spawn()?.id().cast_signed();
        let group =
            Rc::new(ProcessGroup { id, is_stopping: false.into(), has_exited: false.into() });
        let output = Receiver::from_owned_fd(reader.into())?;
        tokio::task::spawn_local(log_output(
            self.testbed.clone(),
            process,
            output,
            Rc::downgrade(&group),
        ));
        self.alive.insert(process, group);
        Ok(())
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.alive.clear();
        for node in self.testbed.nodes().filter(|_| self.testbed.plan().is_supervised) {
            supervised::signal(&self.testbed, node, Signal::SIGKILL);
        }
        remove_folder(&self.testbed.root);
    }
}

/// Logs each line as it comes, by the trial's own clock, and notices if the server ends by itself.
async fn log_output(
    testbed: Rc<Testbed>,
    process: Process,
    output: Receiver,
    group: Weak<ProcessGroup>,
) {
    let (name, mut last) = (testbed.name(process), String::new());
    let mut lines = BufReader::new(output).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        last = String::from_utf8_lossy(&line).into_owned();
        testbed.log_line(name.clone(), last.clone());
    }
    let Some(group) = group.upgrade() else { return };
    if group.is_stopping.get() {
        group.has_exited.set(true);
        testbed.exit.notify_one();
    } else {
        testbed.give_up(TrialError::Failed(format!("{name} ended by itself, saying: {last}")));
    }
}
