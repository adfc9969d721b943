//! The server processes of a trial, and their folder. Dropping this leaves nothing of either.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::{Rc, Weak};

use failsim_cluster::Persistence;
use failsim_core::{Life, Node, Process, Time};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe::Receiver;

use super::helper::{Order, Role, Setback};
use super::stage::Stage;
use super::{config, remove_folder};
use crate::plan;

const CONFIG: &str = "server.conf";

pub(super) struct Servers {
    stage: Rc<Stage>,
    program: OsString,
    folder: PathBuf,
    alive: BTreeMap<Process, Rc<Group>>,
}

/// A server with the children that it forks to save its data. Dropping it kills them.
struct Group(i32);

impl Group {
    /// The id cannot have passed to another process, since the child is reaped only when dropped.
    fn signal(&self, signal: Signal) {
        let _ = killpg(Pid::from_raw(self.0), signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        while waitpid(Pid::from_raw(-self.0), None).is_ok() {}
    }
}

impl Servers {
    pub(super) fn new(stage: Rc<Stage>, order: &Order) -> Result<Servers, Setback> {
        // The children of a killed server then fall to this process, which can wait for their end.
        nix::sys::prctl::set_child_subreaper(true)?;
        let folder = PathBuf::from(&order.folder);
        DirBuilder::new().mode(0o700).create(&folder).map_err(|error| {
            let remedy = "set TMPDIR to a folder that you may write to";
            Setback::Failed(format!("cannot make {}: {error}; {remedy}", folder.display()))
        })?;
        Ok(Servers { stage, program: order.server.clone(), folder, alive: BTreeMap::new() })
    }

    /// Puts a process into the state that it should be in from `due` on. A server that starts for
    /// the first time is told of `primary`.
    pub(super) fn bring(
        &mut self,
        process: Process,
        life: Life,
        due: Time,
        primary: Node,
    ) -> io::Result<()> {
        if self.stage.life(process) == life {
            return Ok(());
        }
        self.stage.set_life(process, life, due);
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

    fn start(&mut self, process: Process, primary: Node) -> io::Result<()> {
        let home = self.folder.join(self.stage.name(process));
        // A restarted server keeps the file that it has rewritten, and so its role or its epoch.
        if !home.exists() {
            fs::create_dir(&home)?;
            fs::write(home.join(CONFIG), config::of(&self.stage, process, primary))?;
        }
        if let Process::Node(node) = process
            && plan(&self.stage.scenario).nodes[node].persistence == Persistence::None
        {
            // A full copy leaves a snapshot behind, even where none is wanted.
            let _ = fs::remove_file(home.join("dump.rdb"));
        }
        let (reader, writer) = io::pipe()?;
        let mut command = Role::Server { parent: std::process::id() }.command();
        command.arg(&self.program).arg(home.join(CONFIG));
        command.args(matches!(process, Process::Watcher(_)).then_some("--sentinel"));
        // Newer servers do not start under a locale that is not installed.
        command.env("LC_ALL", "C").current_dir(home).process_group(0);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let group = Rc::new(Group(command.spawn()?.id().cast_signed()));
        let output = Receiver::from_owned_fd(reader.into())?;
        tokio::task::spawn_local(listen(
            self.stage.clone(),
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
        remove_folder(&self.folder);
    }
}

/// Logs each line as it comes, by the trial's own clock, and notices if the server ends by itself.
async fn listen(stage: Rc<Stage>, process: Process, output: Receiver, group: Weak<Group>) {
    let (name, mut last) = (stage.name(process), String::new());
    let mut lines = BufReader::new(output).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        last = String::from_utf8_lossy(&line).into_owned();
        stage.write(name.clone(), last.clone());
    }
    if group.strong_count() > 0 {
        stage.give_up(Setback::Failed(format!("{name} ended by itself, saying: {last}")));
    }
}
