//! Which processes exist, and where they run.

use crate::ids::{Client, Id, MAX_MEMBERS, Node, Process, Set, Store, Watcher};
use crate::problem::{Problem, ensure};
use crate::time::Time;

/// [`Census::index`] as a table, since every packet needs it several times.
#[derive(Clone, Debug)]
pub(crate) struct Indices([u8; 256]);

impl Indices {
    pub(crate) fn new(census: Census) -> Indices {
        let mut table = [0; 256];
        census.processes().for_each(|it| table[Indices::key(it)] = census.index(it) as u8);
        Indices(table)
    }

    #[inline(always)]
    pub(crate) fn of(&self, process: Process) -> usize {
        self.0[Indices::key(process)].into()
    }

    /// No kind has more than 64 members.
    #[inline(always)]
    fn key(process: Process) -> usize {
        let (kind, number) = match process {
            Process::Watcher(Watcher(number)) => (0, number),
            Process::Node(Node(number)) => (1, number),
            Process::Store(Store(number)) => (2, number),
            Process::Client(Client(number)) => (3, number),
        };
        usize::from(number << 2 | kind)
    }
}

/// How many processes of each kind there are. Also gives each process an index, for arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The number of watchers.
    pub watchers: usize,
    /// The number of nodes, with the primary.
    pub nodes: usize,
    /// The number of members of the store.
    pub stores: usize,
    /// The number of clients.
    pub clients: usize,
}

impl Census {
    pub(crate) fn len(self) -> usize {
        self.servers() + self.clients
    }

    /// The number of processes that are not clients. They come first.
    #[inline]
    pub fn servers(self) -> usize {
        self.watchers + self.nodes + self.stores
    }

    /// The place of `process` among [`Census::processes`].
    #[inline]
    pub fn index(self, process: Process) -> usize {
        match process {
            Process::Watcher(watcher) => watcher.index(),
            Process::Node(node) => self.watchers + node.index(),
            Process::Store(store) => self.watchers + self.nodes + store.index(),
            Process::Client(client) => self.servers() + client.index(),
        }
    }

    /// Every process: watchers, then nodes, then store members, then clients.
    pub fn processes(self) -> impl Iterator<Item = Process> + Clone {
        let watchers = Set::<Watcher>::first(self.watchers).iter().map(Process::from);
        let nodes = Set::<Node>::first(self.nodes).iter().map(Process::from);
        let stores = Set::<Store>::first(self.stores).iter().map(Process::from);
        watchers
            .chain(nodes)
            .chain(stores)
            .chain(Set::<Client>::first(self.clients).iter().map(Process::from))
    }
}

/// How one host's clocks are off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClockError {
    /// How far its wall clock is ahead. That changes stamps, and no timer.
    pub skew: Time,
    /// How much too fast its timers run, as a fraction. That changes no stamp.
    pub drift: f64,
}

/// Refuses the `drift` of a clock that would stop, or run more than twice as fast.
///
/// # Errors
/// Blames the key `drift`.
pub fn check_drift(drift: f64) -> Result<(), Problem> {
    ensure(
        (-0.9..=1.0).contains(&drift),
        "drift",
        "must be from -0.9 to 1, such as 0.01 for a clock that runs 1% fast",
    )
}

/// The processes of a scenario, with their names, hosts and zones.
#[derive(Clone, Debug)]
pub struct Layout {
    census: Census,
    /// The host of each process, in the order of the census.
    hosts: Vec<String>,
    client_names: Vec<String>,
    /// The hosts whose clocks are off.
    pub clocks: Vec<(String, ClockError)>,
    /// Each zone's name, with the hosts that stand in it.
    pub zones: Vec<(String, Vec<String>)>,
}

impl Layout {
    /// Takes the host of each watcher and node, and the name and host of each client.
    pub fn new(watchers: Vec<String>, nodes: Vec<String>, clients: Vec<(String, String)>) -> Self {
        let census = Census {
            watchers: watchers.len(),
            nodes: nodes.len(),
            stores: 0,
            clients: clients.len(),
        };
        let (client_names, client_hosts): (Vec<_>, Vec<_>) = clients.into_iter().unzip();
        let hosts = [watchers, nodes, client_hosts].concat();
        Layout { census, hosts, client_names, clocks: Vec::new(), zones: Vec::new() }
    }

    /// Adds a member of the store on each of these hosts.
    #[must_use]
    pub fn with_stores(mut self, hosts: Vec<String>) -> Self {
        let end = self.census.servers();
        self.census.stores += hosts.len();
        self.hosts.splice(end..end, hosts);
        self
    }

    /// `host-1` to `host-COUNT`, where processes run unless they are placed elsewhere.
    pub fn numbered_hosts(count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("host-{number}")).collect()
    }

    /// How many processes there are.
    pub fn census(&self) -> Census {
        self.census
    }

    /// The names of the clients, in order.
    pub fn client_names(&self) -> &[String] {
        &self.client_names
    }

    /// What a scenario calls `process`.
    pub fn name(&self, process: Process) -> String {
        match process {
            Process::Watcher(watcher) => watcher.to_string(),
            Process::Node(node) => node.to_string(),
            Process::Store(store) => store.to_string(),
            Process::Client(client) => self.client_names[client].clone(),
        }
    }

    /// The host that carries `process`.
    pub fn host(&self, process: Process) -> &str {
        &self.hosts[self.census.index(process)]
    }

    /// How the clocks of `process` are off before any fault.
    pub fn clock(&self, process: Process) -> ClockError {
        let clock = self.clocks.iter().find(|(host, _)| host == self.host(process));
        clock.map(|&(_, error)| error).unwrap_or_default()
    }

    /// How far the wall clock of `process` is ahead of the true time.
    pub fn skew(&self, process: Process) -> Time {
        self.clock(process).skew
    }

    /// Every host, once, in order of first use.
    pub fn hosts(&self) -> Vec<&str> {
        let is_first = |&(index, host): &(usize, &String)| !self.hosts[..index].contains(host);
        self.hosts.iter().enumerate().filter(is_first).map(|(_, host)| host.as_str()).collect()
    }

    /// The processes that `host` carries.
    pub fn on_host(&self, host: &str) -> Vec<Process> {
        self.census.processes().filter(|&process| self.host(process) == host).collect()
    }

    /// The names of the zones, in order.
    pub fn zone_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.zones.iter().map(|(name, _)| name.as_str())
    }

    /// The zone in which the host of `process` stands. Where there are zones, only a client can
    /// be outside them all.
    pub fn zone(&self, process: Process) -> Option<&str> {
        let has_it = |hosts: &[String]| hosts.iter().any(|host| host == self.host(process));
        self.zones.iter().find(|(_, hosts)| has_it(hosts)).map(|(name, _)| name.as_str())
    }

    /// The processes on the hosts of `zone`.
    pub fn in_zone(&self, zone: &str) -> Vec<Process> {
        self.census.processes().filter(|&process| self.zone(process) == Some(zone)).collect()
    }
}

/// The watcher or node that is called `watcher-k` or `node-k`, among so many of each.
///
/// # Errors
/// If there is none.
pub fn watcher_or_node_named(
    name: &str,
    watchers: usize,
    nodes: usize,
) -> Result<Process, Problem> {
    let watchers = Set::<Watcher>::first(watchers).iter().map(|one| (one.to_string(), one.into()));
    let nodes = Set::<Node>::first(nodes).iter().map(|one| (one.to_string(), one.into()));
    let all: Vec<(String, Process)> = watchers.chain(nodes).collect();
    let found = all.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found
        .map(|&(_, process)| process)
        .ok_or_else(|| Problem::unknown("process", name, all.iter().map(|(known, _)| known)))
}

/// Checks `cluster.watchers` and `cluster.watchers_down`, and returns the dead ones: the last.
///
/// # Errors
/// If there are none, too many, or more dead than there are.
pub fn check_watchers(watchers: usize, down: usize) -> Result<Vec<Process>, Problem> {
    let range = format!("must be from 1 to {MAX_MEMBERS}");
    ensure((1..=MAX_MEMBERS).contains(&watchers), "cluster.watchers", range)?;
    let most = format!("must be at most cluster.watchers, which is {watchers}");
    ensure(down <= watchers, "cluster.watchers_down", most)?;
    Ok((watchers - down..watchers).map(|index| Watcher::from_index(index).into()).collect())
}
