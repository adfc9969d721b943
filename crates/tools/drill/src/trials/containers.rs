//! A network namespace for each server, for programs that cannot be told where to connect from.
//!
//! A pair of virtual Ethernet devices joins each to the trial's own namespace, which is their router.
//! Links are cut and delayed there. A supervised node shares the container of its watcher.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Error};
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use failsim_core::{Census, Node, Process, Set};
use nix::sched::{CloneFlags, setns};

use super::isolation::Links;
use super::namespace::{Namespace, become_user};
use super::relay;
use crate::addresses::Addresses;

/// The router's address. It is in no block that the relay takes, or nobody would answer for it.
const GATEWAY: Ipv4Addr = Ipv4Addr::new(198, 19, 0, 1);
/// The device inside each container.
const INSIDE: &str = "inside";
/// The id of `nobody`. Some servers refuse to run as root, or as a user without a name.
const NOBODY: u32 = 65534;

/// The namespaces last as long as this does, so a dead server's address still refuses connections.
#[derive(Default)]
pub(super) struct Containers(BTreeMap<Process, File>);

impl Containers {
    pub(super) fn new(links: &Links, addresses: &Addresses, census: Census) -> io::Result<Self> {
        let router =
            links.namespace().ok_or_else(|| Error::other("it has no network of its own"))?;
        router.configure("all", "forwarding", "1")?;
        let clients = census.processes().filter(|any| matches!(any, Process::Client(_)));
        for address in clients.map(|it| addresses.of(it)).chain([GATEWAY, addresses.of_drill()]) {
            router.ip(&format!("address add {address}/32 dev lo"))?;
        }
        let nodes = Set::<Node>::first(census.nodes);
        let node_addresses: Vec<_> = nodes.iter().map(|node| addresses.of(node)).collect();
        let mut containers = Containers::default();
        for (index, server) in census.processes().enumerate() {
            let node = match server {
                Process::Watcher(watcher) => Some(watcher.node()).filter(|&it| nodes.contains(it)),
                Process::Store(_) => None,
                Process::Node(_) | Process::Client(_) => continue,
            };
            let container = Container {
                device: format!("container{index}"),
                address: addresses.of(server),
                node: node.map(|node| addresses.of(node)),
            };
            containers.0.insert(server, container.make(router, &node_addresses)?);
            if matches!(links, Links::Relay(..)) {
                relay::take_from(router, &container.device)?;
            }
        }
        Ok(containers)
    }

    /// The file by which a helper can [`enter`] a server's container, if it has one.
    pub(super) fn door(&self, server: Process) -> Option<PathBuf> {
        let file = self.0.get(&server)?.as_raw_fd();
        Some(format!("/proc/{}/fd/{file}", std::process::id()).into())
    }
}

/// Moves this process, which must have only one thread, and gives up the rights of root.
pub(super) fn enter(door: &Path) -> io::Result<()> {
    setns(File::open(door)?, CloneFlags::CLONE_NEWNET)?;
    become_user(NOBODY, CloneFlags::empty()).map_err(|error| {
        Error::other(format!("no server can give up root there ({error}); allow user namespaces"))
    })
}

struct Container {
    /// The router's end of its link.
    device: String,
    address: Ipv4Addr,
    /// The address of the node that it also holds.
    node: Option<Ipv4Addr>,
}

impl Container {
    fn make(&self, router: &Namespace, nodes: &[Ipv4Addr]) -> io::Result<File> {
        let file = std::thread::scope(|scope| {
            let inside = scope.spawn(|| self.set_up_inside(router, nodes));
            inside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        router.ip(&format!("link set {} up", self.device))?;
        for address in self.addresses() {
            router.ip(&format!("route add {address}/32 dev {}", self.device))?;
        }
        Ok(file)
    }

    /// Leaves its thread inside. Connections to nodes come from its node, and others from its server.
    fn set_up_inside(&self, own: &Namespace, nodes: &[Ipv4Addr]) -> io::Result<File> {
        let (file, device, router) = (own.enter_another()?, &self.device, std::process::id());
        own.ip(&format!("link add name {INSIDE} type veth peer name {device} netns {router}"))?;
        ["lo", INSIDE].iter().try_for_each(|name| own.ip(&format!("link set {name} up")))?;
        for address in self.addresses() {
            own.ip(&format!("address add {address}/32 dev {INSIDE}"))?;
        }
        let route = |to: &str, from: Ipv4Addr| {
            relay::add_route(own, &format!("{to} via {GATEWAY} dev {INSIDE} onlink src {from}"))
        };
        route("default", self.address)?;
        if let Some(node) = self.node {
            nodes.iter().try_for_each(|other| route(&other.to_string(), node))?;
        }
        Ok(file)
    }

    fn addresses(&self) -> impl Iterator<Item = Ipv4Addr> {
        [self.address].into_iter().chain(self.node)
    }
}
