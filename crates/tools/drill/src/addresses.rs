//! Where the processes of a trial are. Nothing here comes from the user.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use failsim_core::{Census, Id, Node, Process, Set};

use crate::random::random;

/// A loopback address for each process, so that any pair can be cut, and one port for all.
pub struct Addresses {
    census: Census,
    block: [u8; 2],
    /// The port on which every server listens.
    pub port: u16,
    /// For the servers to demand, so that other users of the machine cannot command them.
    pub password: String,
    /// While this is held, no other trial has this block and port, and nothing listens on the port
    /// at all addresses. So a connection reaches a server of this trial or nobody.
    _claim: TcpListener,
}

impl Addresses {
    pub(crate) fn claim(census: Census) -> io::Result<Addresses> {
        let [a, b, ..] = random()?.to_le_bytes();
        // Clear of 127.0.x.x, where the machine's own services are.
        let block = [a.max(1), b];
        let claim = TcpListener::bind((in_block(block, 0), 0))?;
        let (port, password) =
            (claim.local_addr()?.port(), format!("{:x}{:x}", random()?, random()?));
        Ok(Addresses { census, block, port, password, _claim: claim })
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

/// Every address ends in three digits, so that none is the start of another.
fn in_block([a, b]: [u8; 2], place: u8) -> Ipv4Addr {
    Ipv4Addr::new(127, a, b, 100 + place)
}
