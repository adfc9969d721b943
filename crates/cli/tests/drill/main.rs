//! `failsim drill`, as users call it.

#![cfg(target_os = "linux")]

mod clearing_up;
mod patroni;
mod real;
mod refusals;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tempfile::TempDir;

const FAILSIM: &str = env!("CARGO_BIN_EXE_failsim");
/// Where this is set, a test that needs a server fails if there is none.
const REQUIRED: &str = "FAILSIM_TEST_ALL";

/// The server on `PATH`. Without one, says past the test harness that this test is left out.
fn server_for(test: &str) -> Option<&'static str> {
    let starts = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    let server = ["redis-server", "valkey-server"].into_iter().find(starts);
    if server.is_none() {
        assert!(std::env::var_os(REQUIRED).is_none(), "{REQUIRED} is set, and there is no server");
        left_out(test, "no redis-server or valkey-server is on PATH");
    }
    server
}

/// The servers of one system would starve the trials of another, so their tests take turns.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn left_out(test: &str, why: &str) {
    let _ = writeln!(std::io::stderr(), "LEFT OUT: the test of {test}, since {why}");
}

struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Ran {
    fn of(drill: Child) -> Ran {
        let output = drill.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

/// A folder to work in, with a temporary folder of its own by which a drill's traces are known.
struct Bench(TempDir);

impl Bench {
    fn new() -> Bench {
        let bench = Bench(tempfile::tempdir().unwrap());
        fs::create_dir(bench.path("tmp")).unwrap();
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Makes `./server`, which runs `script` with the config file as `$1`, and then `server`.
    fn wrap(&self, server: &str, script: &str) {
        self.script(&format!("if [ -f \"$1\" ]; then {script}; fi\nexec {server} \"$@\""));
    }

    /// Makes `./server` of these shell commands.
    fn script(&self, commands: &str) {
        self.write("server", &format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(self.path("server"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A command in a process group of its own, as a shell would start it.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("TMPDIR", self.path("tmp")).env("NO_COLOR", "1");
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn start(&self, line: &str) -> Child {
        self.command(FAILSIM).arg("drill").args(line.split(' ')).spawn().unwrap()
    }

    fn drill(&self, line: &str) -> Ran {
        let ran = Ran::of(self.start(line));
        assert!(self.is_clear(), "{line} left something behind");
        ran
    }

    /// The id and working folder of each process that works in this bench.
    fn processes(&self) -> Vec<(u32, PathBuf)> {
        let process = |entry: fs::DirEntry| {
            let folder = fs::read_link(entry.path().join("cwd")).ok()?;
            let id = entry.file_name().to_str()?.parse().ok()?;
            folder.starts_with(self.path("")).then_some((id, folder))
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(process).collect()
    }

    /// Waits for a server of this name to start, and returns its id.
    fn server(&self, name: &str) -> u32 {
        let is_it = |(_, folder): &(u32, PathBuf)| folder.ends_with(name);
        eventually(name, || Some(self.processes().into_iter().find(is_it)?.0))
    }

    fn is_clear(&self) -> bool {
        self.processes().is_empty() && fs::read_dir(self.path("tmp")).unwrap().next().is_none()
    }
}

fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let after_a_nap = |_| {
        std::thread::sleep(Duration::from_millis(50));
        look()
    };
    (0..1200).find_map(after_a_nap).unwrap_or_else(|| panic!("waited a minute for {what}"))
}

/// Signals a process that the test has started or, with a negative id, its group.
fn signal(name: &str, id: impl ToString) {
    let _ = Command::new("sh").args(["-c", "kill -s $0 -- $1", name, &id.to_string()]).output();
}
