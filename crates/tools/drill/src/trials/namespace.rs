//! A private network namespace, and the tools that change it.

use std::fs;
use std::io::{self, Error};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getegid, geteuid};

const OWN: &str = "/proc/thread-self/ns/net";

/// The network namespace that this process has made. It ends with its last process.
#[derive(Clone)]
pub(super) struct Namespace {
    /// The namespace that must never be touched.
    host: PathBuf,
}

impl Namespace {
    /// Moves this process, which must have only one thread.
    pub(super) fn enter() -> io::Result<Namespace> {
        let own = Namespace { host: namespace()? };
        make_namespaces(CloneFlags::CLONE_NEWNET)?;
        own.ip("link set lo up")?;
        Ok(own)
    }

    /// Moves this thread on into a further one, which lasts as long as the file is open.
    pub(super) fn enter_another(&self) -> io::Result<fs::File> {
        self.check()?;
        unshare(CloneFlags::CLONE_NEWNET)?;
        fs::File::open(OWN)
    }

    /// Fails unless this thread is inside.
    pub(super) fn check(&self) -> io::Result<()> {
        if namespace()? == self.host {
            return Err(Error::other("this is still the host's network"));
        }
        Ok(())
    }

    pub(super) fn ip(&self, line: &str) -> io::Result<()> {
        self.run("ip", "iproute2", &line.split(' ').collect::<Vec<_>>())
    }

    /// Changes one of the kernel's IPv4 settings for an interface, which each namespace has for itself.
    pub(super) fn configure(&self, interface: &str, setting: &str, value: &str) -> io::Result<()> {
        self.check()?;
        let path = format!("/proc/sys/net/ipv4/conf/{interface}/{setting}");
        fs::write(&path, value)
            .map_err(|error| Error::other(format!("{path} cannot be set ({error})")))
    }

    pub(super) fn run(&self, tool: &str, package: &str, arguments: &[&str]) -> io::Result<()> {
        self.check()?;
        // Ordinary users seldom have these folders on their PATH.
        let path =
            which::which(tool).or_else(|_| which::which_in(tool, Some("/usr/sbin:/sbin"), "/"));
        let path =
            path.map_err(|_| Error::other(format!("`{tool}` is missing; install {package}")))?;
        let output = Command::new(path).args(arguments).stdin(Stdio::null()).output()?;
        if output.status.success() {
            return Ok(());
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        Err(Error::other(format!(
            "`{tool}` fails there: {}",
            complaint.lines().next().unwrap_or("")
        )))
    }
}

fn namespace() -> io::Result<PathBuf> {
    fs::read_link(OWN)
}

/// As root of a user namespace, anyone may have the others, and gains no right outside them.
pub(super) fn make_namespaces(kinds: CloneFlags) -> io::Result<()> {
    unshare(kinds).or_else(|_| become_user(0, kinds)).map_err(|error| {
        Error::other(format!(
            "this system allows none ({error}); allow user namespaces, or run as root"
        ))
    })
}

/// Takes this id in a new user namespace. To the rest of the machine, the user stays the same.
pub(super) fn become_user(id: u32, further_kinds: CloneFlags) -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    unshare(CloneFlags::CLONE_NEWUSER | further_kinds)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{id} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{id} {group} 1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_changed_in_the_hosts_namespace() {
        let host = Namespace { host: namespace().unwrap() };
        for refusal in [host.run("true", "coreutils", &[]), host.configure("none", "none", "0")] {
            assert!(refusal.unwrap_err().to_string().contains("the host's network"));
        }
    }
}
