//! Runs a test again inside namespaces of its own.
//!
//! A normal user may make networks only in a user namespace, which a process with threads cannot
//! enter: hence the second process. It is the first of a PID namespace and keeps its files in a
//! private tmpfs, so the kernel clears away every server and file when it ends, however it ends.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::process::{self, Command, Stdio};
use std::sync::Mutex;
use std::{env, panic, thread};

use tempfile::{NamedTempFile, TempDir};

const WANTED: &str = "FAILSIM_TEST_ALL";
/// Set for the second process, to the file that takes its panics.
const INSIDE: &str = "FAILSIM_TEST_SANDBOXED";
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Runs the body of the calling test, or says past the test harness that it is left out.
pub(crate) fn sandboxed(body: impl FnOnce()) {
    let thread = thread::current();
    let test = thread.name().filter(|name| *name != "main").expect("a thread named for its test");
    if let Some(path) = env::var_os(INSIDE) {
        copy_panics_to(File::options().append(true).open(path).unwrap());
        thread::spawn(exit_with_parent);
        body();
    } else if env::var_os(WANTED).is_some() {
        run_inside(test);
    } else {
        let _ = writeln!(io::stderr(), "LEFT OUT: the test {test}, since {WANTED} is not set");
    }
}

/// A temporary folder that does not outlast the sandbox.
pub(crate) fn scratch_folder() -> TempDir {
    assert!(env::var_os(INSIDE).is_some(), "wrap the test's body in `sandboxed`");
    tempfile::tempdir_in(SCRATCH).unwrap()
}

fn run_inside(test: &str) {
    // Each test runs many labs, and two tests at once would starve the Sentinels.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let probe = Command::new("unshare").args(["--net", "true"]).output();
    let privileged = probe.expect("`unshare`, from util-linux").status.success();
    let panics = NamedTempFile::new().unwrap();
    let mut child = Command::new("unshare")
        .args((!privileged).then_some("--map-root-user"))
        .args(["--net", "--mount", "--pid", "--kill-child"])
        .args(["sh", "-c", r#"mount -t tmpfs lab "$0" && exec "$@""#, SCRATCH])
        .arg(env::current_exe().unwrap())
        .args(["--exact", test, "--nocapture"])
        .env(INSIDE, panics.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    // `wait` would close the pipe.
    let _pipe = child.stdin.take();
    let status = child.wait().unwrap();
    let panics = fs::read_to_string(panics).unwrap();
    assert!(status.success(), "the sandbox ended with {status}, after these panics:\n{panics}");
}

/// The harness repeats only the first process's panic at the end of its output, so that must tell
/// the cause.
fn copy_panics_to(file: File) {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let text = format!("{} {panic}\n", thread::current().name().unwrap_or("a thread"));
        let _ = (&file).write_all(text.as_bytes());
        print(panic);
    }));
}

/// The parent never writes to the pipe, so the read ends only when the parent does.
fn exit_with_parent() {
    let _ = io::stdin().read(&mut [0]);
    process::exit(1);
}
