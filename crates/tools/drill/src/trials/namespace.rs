//! A private network namespace, and the tools that change it.

use std::fs;
use std::io::{self, Error};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getegid, geteuid};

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
        make_namespace().map_err(|error| {
            Error::other(format!(
                "this system allows none ({error}); allow user namespaces, or run as root"
            ))
        })?;
        own.ip("link set lo up")?;
        Ok(own)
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
    fs::read_link("/proc/thread-self/ns/net")
}

fn make_namespace() -> io::Result<()> {
    if unshare(CloneFlags::CLONE_NEWNET).is_ok() {
        return Ok(());
    }
    // As root of a user namespace, anyone may have a network, and gains no right outside it.
    let (user, group) = (geteuid(), getegid());
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("0 {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("0 {group} 1"))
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
