//! Where the processes of a trial are. Nothing here comes from the user.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use failsim_core::{Census, Id, Node, Process, Set};

use crate::random::random;

/// Where containers are. This block is set aside for tests of networks.
pub(crate) const CONTAINER_NETWORK: [u8; 3] = [198, 18, 0];
/// Below the ports that outgoing connections take.
const CONTAINER_PORT: u16 = 5000;

/// An address for each process, so that any pair can be cut, and one port for all.
pub struct Addresses {
    census: Census,
    block: [u8; 3],
    /// The port on which every server listens.
    pub port: u16,
    /// For the servers to demand, so that other users of the machine cannot command them.
    pub password: String,
    /// While this is held, no other trial has this block and port, and nothing listens on the port
    /// at all addresses. So a connection reaches a server of this trial or nobody.
    _claim: Option<TcpListener>,
}

impl Addresses {
    pub(crate) fn claim(census: Census) -> io::Result<Addresses> {
        let [a, b, ..] = random()?.to_le_bytes();
        // Clear of 127.0.x.x, where the machine's own services are.
        let block = [127, a.max(1), b];
        let claim = TcpListener::bind((in_block(block, 0), 0))?;
        let port = claim.local_addr()?.port();
        Ok(Addresses { census, block, port, password: password()?, _claim: Some(claim) })
    }

    /// Containers are in a private network, so nothing need be claimed.
    pub(crate) fn of_containers(census: Census) -> io::Result<Addresses> {
        let (block, port) = (CONTAINER_NETWORK, CONTAINER_PORT);
        Ok(Addresses { census, block, port, password: password()?, _claim: None })
    }

    /// Where the drill itself connects from. No fault cuts it off.
    pub fn of_drill(&self) -> Ipv4Addr {
        in_block(self.block, 0)
    }

    /// Where a process listens, and where it connects from.
    pub fn of(&self, process: impl Into<Process>) -> Ipv4Addr {
        let place = match process.into() {
            Process::Node(node) => 1 + node.index(),
            Process::Watcher(watcher) => 51 + watcher.index(),
            Process::Store(store) => 131 + store.index(),
            Process::Client(client) => 101 + client.index(),
        };
        in_block(self.block, place as u8)
    }

    /// The node that has this IP address.
    pub fn node_at(&self, address: &str) -> Option<Node> {
        Set::<Node>::first(self.census.nodes).iter().find(|&n| address.parse() == Ok(self.of(n)))
    }

    /// `text` with the names of servers in place of their addresses.
    pub(crate) fn with_names(&self, text: String) -> String {
        self.census.processes().fold(text, |text, process| {
            let name = match process {
                Process::Node(node) => node.to_string(),
                Process::Watcher(watcher) => watcher.to_string(),
                Process::Store(store) => store.to_string(),
                Process::Client(_) => return text,
            };
            text.replace(&self.of(process).to_string(), &name)
        })
    }
}

fn password() -> io::Result<String> {
    Ok(format!("{:x}{:x}", random()?, random()?))
}

/// Every address ends in three digits, so that none is the start of another.
fn in_block([a, b, c]: [u8; 3], place: u8) -> Ipv4Addr {
    Ipv4Addr::new(a, b, c, 100 + place)
}
