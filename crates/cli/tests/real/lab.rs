//! Real nodes and Sentinels on a private network of six hosts, 192.0.2.1 to 192.0.2.6.
//!
//! A test wraps its body in [`sandboxed`], and may then open as many labs as it likes.

mod client;
mod network;
mod process;
mod sandbox;
mod writer;

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

pub(crate) use client::Login;
use network::Network;
pub(crate) use network::{HOSTS, address};
pub(crate) use process::Process;
pub(crate) use sandbox::{sandboxed, scratch_folder};
pub(crate) use writer::{Application, Writer};

/// How much of each log a failure shows.
const LOG_LINES: usize = 30;

pub(crate) struct Lab {
    network: Network,
    /// Holds a folder for each process.
    folder: TempDir,
}

impl Lab {
    pub(crate) fn new() -> Lab {
        Lab { network: Network::new(), folder: scratch_folder() }
    }

    /// Starts a node or a Sentinel from a copy of `config`, and waits until it answers or exits.
    pub(crate) fn start(&self, host: u8, config: &Path) -> Process {
        let name = format!("{} on host {host}", config.file_name().unwrap().display());
        let folder = self.folder.path().join(name.replace(' ', "-"));
        fs::create_dir(&folder).unwrap_or_else(|error| panic!("{name}: {error}"));
        let mut process = Process::install(self.network.host(host), config, &folder);
        process.start();
        process
    }

    /// Starts an application on an address of its own, and waits for its first acknowledgement.
    pub(crate) fn start_writer(&self, application: Application) -> Writer {
        let writer = Writer::start(self.network.outside(), application, writer::PATIENCE);
        writer.expect("the application cannot write at all")
    }

    /// The same, unless its first write fails.
    pub(crate) fn try_writer(&self, application: Application) -> Option<Writer> {
        Writer::start(self.network.outside(), application, Duration::ZERO)
    }

    /// Does some work on a host that runs no server, as an operator would.
    pub(crate) fn outside<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.network.outside().enter(work)
    }

    /// The end of each process's log.
    pub(crate) fn logs(&self) -> String {
        let entries = fs::read_dir(&self.folder).unwrap();
        let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        folders.sort();
        let tail = |folder: &Path| {
            let log = process::read_log(folder);
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
            format!("--- log of {}\n{tail}\n", folder.file_name().unwrap().display())
        };
        folders.iter().map(|folder| tail(folder)).collect()
    }
}

impl Drop for Lab {
    /// The logs end with the lab, so a failing test shows them now.
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.logs());
        }
    }
}

/// Whether the condition came true in time.
#[must_use]
pub(crate) fn wait_until(timeout: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > timeout {
            return false;
        }
        // Short waits end promptly, and long ones leave the processors to the servers.
        let nap = start.elapsed() / 10;
        thread::sleep(nap.clamp(Duration::from_millis(10), Duration::from_millis(250)));
    }
    true
}
