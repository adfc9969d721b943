//! Finds the members of a cluster's etcd among the containers.

use failsim_platform::Workload;
use failsim_system::Note;

use super::machines::Machines;
use super::process::{self, Process};
use crate::address;

/// The start of one member.
pub(super) struct Etcd<'a>(Process<'a>);

pub(super) fn all(workloads: &[Workload]) -> Vec<Etcd<'_>> {
    process::find(workloads, |process| {
        let is_image = process.container.image.name().split('-').next_back() == Some("etcd");
        let is_one = match process.arguments_of(&["etcd"]) {
            Some(arguments) => !arguments
                .iter()
                .any(|it| ["grpc-proxy", "gateway", "--version"].contains(&&*it.text)),
            None => is_image && (process.is_the_images() || process.is_opaque()),
        };
        Some(Etcd(process))
            .filter(|it| is_one && it.option("proxy").is_none_or(|mode| mode == "off"))
    })
}

impl Etcd<'_> {
    /// A flag, with one dash or two, or else its variable.
    fn option(&self, name: &str) -> Option<&str> {
        let words = &self.0.invocation.arguments;
        let flag = words.iter().enumerate().rev().find_map(|(at, word)| {
            match word.text.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
                "" => words.get(at + 1).map(|value| value.text.as_str()),
                rest => rest.strip_prefix('='),
            }
        });
        let variable = format!("ETCD_{}", name.replace('-', "_").to_uppercase());
        flag.or_else(|| Some(&self.0.variable(&variable)?.text))
    }

    /// The name and the host of each member in `initial-cluster`, if all of it is known.
    fn peers(&self) -> Option<Vec<(&str, Option<String>)>> {
        let mut peers: Vec<(&str, _)> = Vec::new();
        for entry in self.option("initial-cluster")?.split(',') {
            let (name, url) = entry.trim().split_once('=')?;
            // A member may have several URLs.
            if peers.iter().all(|(other, _)| *other != name) {
                peers.push((name, address::machine(url)));
            }
        }
        Some(peers)
    }

    /// Whether nothing tells it of any peer.
    fn is_alone(&self) -> bool {
        let ways = ["initial-cluster", "discovery", "discovery-srv", "config-file"];
        !self.0.is_opaque() && ways.iter().all(|name| self.option(name).is_none())
    }
}

/// The machine of each member of the etcd that `nodes` reach at the `listed` hosts. None if no
/// container here is one.
pub(super) fn members(
    all: &[Etcd],
    listed: &[Option<String>],
    nodes: &[Process],
    machines: &Machines,
    notes: &mut Vec<Note>,
) -> Option<Vec<Option<String>>> {
    let is_reached = |etcd: &&Etcd| {
        listed.iter().flatten().any(|host| etcd.0.is_at(host))
            || nodes.iter().any(|node| std::ptr::eq(node.instance, etcd.0.instance))
    };
    let mut reached: Vec<_> = all.iter().filter(is_reached).collect();
    if reached.is_empty() {
        let message =
            "no address of Patroni's store is known to lead here, but this etcd is taken for it";
        notes.push(Note::warning(&all.first()?.0.line(), message));
        reached.extend(all);
    }
    let first = reached[0];
    let Some(peers) = reached.iter().filter_map(|etcd| etcd.peers()).max_by_key(Vec::len) else {
        if !first.is_alone() {
            let message = "its list of members cannot be read, so each etcd here is taken for one";
            notes.push(Note::warning(&first.0.line(), message));
            reached =
                all.iter().filter(|etcd| etcd.0.workload.scope == first.0.workload.scope).collect();
        } else if reached.len() > 1 {
            let message = "without --initial-cluster, each etcd is a store by itself, and each can \
                give a node the leader key. They are played as one";
            notes.push(Note::unjudged(&first.0.line(), message));
        }
        return Some(reached.iter().map(|etcd| Some(machines.of(&etcd.0))).collect());
    };
    // Copies of one service may have names that only the platform fills in.
    let mut free: Vec<_> = all.iter().collect();
    let machine = |(name, host): (&str, Option<String>)| {
        let is_at = |etcd: &&Etcd| host.as_ref().is_some_and(|host| etcd.0.is_at(host));
        let is_unnamed = |etcd: &&Etcd| etcd.option("name").is_some_and(|own| own.contains('{'));
        let own = (free.iter().position(is_at))
            .or_else(|| free.iter().position(|etcd| etcd.option("name") == Some(name)))
            .or_else(|| free.iter().position(is_unnamed));
        if own.is_none() {
            let message = "its --initial-cluster has members that no container here starts. They are taken to run elsewhere";
            notes.push(Note::warning(&first.0.line(), message));
        }
        own.map(|at| machines.of(&free.remove(at).0)).or(host)
    };
    Some(peers.into_iter().map(machine).collect())
}
