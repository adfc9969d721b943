//! A private network namespace, and the firewall in it.

use std::fs;
use std::io::{self, Error};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getegid, geteuid};
use serde::{Deserialize, Serialize};

/// How far a trial is kept apart from the rest of the machine.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Isolation {
    /// It shares the machine's loopback, on addresses of its own.
    None,
    /// It has a network namespace, which ends with its last process.
    Namespace,
    /// It can also drop packets there.
    Firewall,
}

/// The packet filter of the namespace that this process has made by [`Isolation::enter`].
#[derive(Clone)]
pub(super) struct Firewall {
    /// The namespace that must never be touched.
    host: PathBuf,
}

impl Isolation {
    /// Moves this process, which must have only one thread. An error says what stands in the way.
    pub(super) fn enter(self) -> io::Result<Option<Firewall>> {
        if self == Isolation::None {
            return Ok(None);
        }
        let firewall = Firewall { host: namespace()? };
        make_namespace().map_err(|error| {
            Error::other(format!(
                "this system allows none ({error}); allow user namespaces, or run as root"
            ))
        })?;
        firewall.run("ip", "iproute2", &["link", "set", "lo", "up"])?;
        if self == Isolation::Namespace {
            return Ok(None);
        }
        // Packets are dropped on input, since on output the sender would get an error.
        let chain = "add chain ip drill cuts { type filter hook input priority 0; }";
        firewall.nft(&format!("add table ip drill; {chain}"))?;
        Ok(Some(firewall))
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

impl Firewall {
    /// From now on drops the packets from the first of each pair to the second, and no others.
    pub(super) fn drop_only(&self, pairs: &[(Ipv4Addr, Ipv4Addr)]) -> io::Result<()> {
        let rule = |(from, to): &(_, _)| {
            format!("; add rule ip drill cuts ip saddr {from} ip daddr {to} drop")
        };
        self.nft(&format!(
            "flush chain ip drill cuts{}",
            pairs.iter().map(rule).collect::<String>()
        ))
    }

    fn nft(&self, transaction: &str) -> io::Result<()> {
        self.run("nft", "nftables", &[transaction])
    }

    fn run(&self, tool: &str, package: &str, arguments: &[&str]) -> io::Result<()> {
        if namespace()? == self.host {
            return Err(Error::other("this is still the host's network"));
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_tool_is_run_in_the_hosts_namespace() {
        let firewall = Firewall { host: namespace().unwrap() };
        let refusal = firewall.run("true", "coreutils", &[]).unwrap_err();
        assert!(refusal.to_string().contains("the host's network"));
    }
}
