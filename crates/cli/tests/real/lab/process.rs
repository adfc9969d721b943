//! A node or a Sentinel, in a folder of its own.

use std::env;
use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use redis::RedisResult;

use super::client::{self, Login};
use super::network::Host;
use super::wait_until;

const LOG: &str = "output.log";
/// Generous, because other labs share the processors.
const START_TIME: Duration = Duration::from_secs(30);

/// Dropping it kills it.
pub(crate) struct Process {
    host: Host,
    folder: PathBuf,
    config: PathBuf,
    /// The files that it was given. Any other but the log is data.
    installed: Vec<PathBuf>,
    is_sentinel: bool,
    port: u16,
    child: Option<Child>,
}

impl Process {
    /// Copies `original` to `folder`, with the files beside it that it names.
    pub(super) fn install(host: Host, original: &Path, folder: &Path) -> Process {
        let name = original.file_name().unwrap().to_str().unwrap().to_owned();
        let names = [vec![name], values(original, "aclfile"), values(original, "include")].concat();
        for path in [&names[..], &values(original, "dir")].concat() {
            assert!(
                !path.contains('/') || path == "./",
                "`{path}` is outside the process's folder"
            );
        }
        // Not `fs::copy`, since the copy of a read-only file must be writable. If a file is
        // missing, it is for the server to complain.
        for name in &names {
            if let Ok(bytes) = fs::read(original.with_file_name(name)) {
                fs::write(folder.join(name), bytes).unwrap();
            }
        }
        Process {
            host,
            folder: folder.into(),
            config: folder.join(&names[0]),
            installed: names.iter().map(|name| folder.join(name)).collect(),
            is_sentinel: !values(original, "sentinel").is_empty(),
            port: 0,
            child: None,
        }
    }

    /// Starts it from its live file as that now is, and waits until it answers or exits.
    pub(crate) fn start(&mut self) {
        assert!(self.has_exited(), "{} is running already", self.config.display());
        let port = values(&self.config, "port").pop().and_then(|port| port.parse().ok());
        self.port = port.unwrap_or(if self.is_sentinel { 26379 } else { 6379 });

        let log = File::options().create(true).append(true).open(self.folder.join(LOG)).unwrap();
        let mut command = Command::new(server());
        command.args(arguments(&self.config)).args(self.is_sentinel.then_some("--sentinel"));
        command.current_dir(&self.folder).stdin(Stdio::null());
        command.stdout(log.try_clone().unwrap()).stderr(log);
        self.child = Some(self.host.enter(|| command.spawn()).expect("the server program"));

        let is_decided = wait_until(START_TIME, || self.has_exited() || self.answers());
        assert!(is_decided, "{} neither answers nor exits", self.config.display());
    }

    /// Sends SIGKILL, and waits for the end.
    pub(crate) fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            child.kill().unwrap();
            child.wait().unwrap();
        }
    }

    /// Sends SIGTERM, as a service manager does, and waits for the end.
    pub(crate) fn stop(&mut self) {
        assert!(self.try_stop(), "{} refuses to stop", self.config.display());
    }

    /// The same, but false if it refuses.
    pub(crate) fn try_stop(&mut self) -> bool {
        assert!(!self.has_exited(), "{} is not running", self.config.display());
        let refusals = |log: String| log.matches("trying to shut down the server").count();
        let before = refusals(self.log());
        let id = self.child.as_ref().unwrap().id().try_into().unwrap();
        signal::kill(Pid::from_raw(id), Signal::SIGTERM).unwrap();
        let is_decided =
            wait_until(START_TIME, || self.has_exited() || refusals(self.log()) > before);
        assert!(is_decided, "{} neither stops nor refuses to", self.config.display());
        self.has_exited()
    }

    pub(crate) fn has_exited(&mut self) -> bool {
        self.child.as_mut().is_none_or(|child| child.try_wait().unwrap().is_some())
    }

    /// Removes its snapshots and append-only files.
    pub(crate) fn wipe_data(&mut self) {
        assert!(self.has_exited(), "{} is still running", self.config.display());
        for path in fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                fs::remove_dir_all(path).unwrap();
            } else if !path.ends_with(LOG) && !self.installed.contains(&path) {
                fs::remove_file(path).unwrap();
            }
        }
    }

    /// The live file, which the server may rewrite and a test may edit.
    pub(crate) fn config(&self) -> &Path {
        &self.config
    }

    /// Copies the live file to a new folder, with the files that it names, and returns the copy.
    pub(crate) fn copy_config(&self, folder: &Path) -> PathBuf {
        fs::create_dir_all(folder).unwrap();
        let copy = |file: &Path| folder.join(file.file_name().unwrap());
        self.installed.iter().for_each(|file| _ = fs::copy(file, copy(file)).unwrap());
        copy(&self.config)
    }

    /// Where other hosts would look for it.
    pub(crate) fn address(&self) -> SocketAddr {
        (self.host.address, self.port).into()
    }

    /// All that it has printed, over all its starts.
    pub(crate) fn log(&self) -> String {
        read_log(&self.folder)
    }

    /// Runs a command from the process's own host: over loopback, if it listens there.
    pub(crate) fn run(&self, login: Option<&Login>, words: &[&str]) -> RedisResult<String> {
        let loopback = (Ipv4Addr::LOCALHOST, self.port).into();
        self.host.enter(|| {
            let mut connection = match client::connect(loopback, login) {
                Err(error) if error.is_connection_refusal() => {
                    client::connect(self.address(), login)
                }
                other => other,
            }?;
            client::send(&mut connection, words)
        })
    }

    /// A refusal is an answer too.
    fn answers(&self) -> bool {
        self.run(None, &["PING"]).err().is_none_or(|error| error.code().is_some())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(super) fn read_log(folder: &Path) -> String {
    String::from_utf8_lossy(&fs::read(folder.join(LOG)).unwrap_or_default()).into()
}

fn server() -> PathBuf {
    let found = match env::var_os("FAILSIM_TEST_SERVER") {
        Some(program) => which::which(program),
        None => which::which("redis-server").or_else(|_| which::which("valkey-server")),
    };
    path::absolute(found.expect("a server, on PATH or in FAILSIM_TEST_SERVER")).unwrap()
}

/// The path of a config file, or each line of a `.flags` file as a flag.
fn arguments(config: &Path) -> Vec<String> {
    if config.extension().is_none_or(|extension| extension != "flags") {
        return vec![config.display().to_string()];
    }
    let text = fs::read_to_string(config).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(|line| shlex::split(&format!("--{line}")).unwrap()).collect()
}

/// The first argument of each line that has this directive.
fn values(config: &Path, directive: &str) -> Vec<String> {
    let value = |line: &str| match &shlex::split(line)?[..] {
        [name, value, ..] if name.eq_ignore_ascii_case(directive) => Some(value.clone()),
        _ => None,
    };
    fs::read_to_string(config).unwrap().lines().filter_map(value).collect()
}
