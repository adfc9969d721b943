//! The state of every process and of every directed link between two of them.

mod settings;
mod tcp;

pub use settings::{LinkSettings, NetworkSettings};
pub use tcp::{LossyLink, Retry, TimerWheel};

use crate::distribution::Distribution;
use crate::ids::{Node, Process, Set, Watcher};
use crate::layout::{Census, Indices};
use crate::time::Time;

const CERTAIN: u64 = 1 << 32;

/// The state of a process, from the least severe to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Life {
    /// At work.
    #[default]
    Running,
    /// Frozen. What is sent to it waits.
    Paused,
    /// Dead on a live host, which refuses connections.
    Crashed,
    /// Dead and silent.
    Off,
    /// Not yet part of the cluster.
    Absent,
}

impl Life {
    /// Whether the process still has its memory.
    #[inline]
    pub fn is_alive(self) -> bool {
        self <= Life::Paused
    }
}

/// What a running node is busy with, as far as those who talk to it can tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    /// It does all that it is asked.
    #[default]
    Serving,
    /// It is reading its data into memory. It answers, but takes no writes and no imposed role.
    Loading,
    /// It lets writes and published messages wait, and all that follows them on a connection.
    HoldingWrites,
    /// It is writing its last snapshot, and answers nothing.
    Saving,
}

/// One direction between two processes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub(crate) latency: Distribution,
    /// A packet whose 32 random bits fall below this is lost.
    pub(crate) loss: u64,
}

impl Link {
    pub(crate) fn cut(&mut self) {
        self.loss = CERTAIN;
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.loss >= CERTAIN
    }

    /// The delay of a packet, or none if it is lost. One draw decides both.
    #[inline(always)]
    pub(crate) fn carry(&self, bits: u64) -> Option<Time> {
        (bits % CERTAIN >= self.loss).then(|| self.latency.sample((bits >> 32) as u32))
    }

    /// The mean delay of a busy connection, with the time spent sending lost packets again.
    fn steady_delay(&self) -> Time {
        match self.loss {
            0 => self.latency.mean(),
            loss => self.latency.mean() + Retry::Data.mean_delay(loss as f64 / CERTAIN as f64),
        }
    }
}

/// What a connection to a process meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// The process answers.
    Open {
        /// The delay on the way to it.
        there: Time,
        /// The delay on the way back.
        back: Time,
    },
    /// Its host accepts packets, but it does not read them.
    Paused,
    /// Its host refuses.
    Refused,
    /// Nothing comes back.
    Silent,
}

/// The processes and links of a run, as the faults have left them.
#[derive(Clone, Debug)]
pub struct Network {
    census: Census,
    indices: Indices,
    links: Vec<Link>,
    /// A datagram whose 32 random bits fall at or above this arrives twice.
    doubled_from: u64,
    lives: Vec<Life>,
    /// Of each process. Only a node is ever busy.
    activities: Vec<Activity>,
    /// How often each process has died.
    deaths: Vec<u32>,
    /// How much too fast each process's clock runs, as a fraction.
    drifts: Vec<f64>,
    running: Set<Watcher>,
    /// None unless only their watchers start the nodes.
    supervised: Option<Box<Supervised>>,
    changes: u64,
    link_changes: u64,
    has_cuts: bool,
    /// When the kernels' timers fire. One phase serves for all hosts.
    pub wheel: TimerWheel,
}

/// Nodes that stay down once they have died, whatever the faults say.
#[derive(Clone, Debug)]
struct Supervised {
    /// The state that the faults alone would leave each in.
    by_faults: Vec<Life>,
    stopped: Set<Node>,
}

impl Network {
    fn new(census: Census, links: Vec<Link>, doubled: u64) -> Network {
        Network {
            census,
            indices: Indices::new(census),
            has_cuts: links.iter().any(Link::is_cut),
            links,
            doubled_from: CERTAIN - doubled,
            lives: vec![Life::Running; census.len()],
            activities: vec![Activity::Serving; census.len()],
            deaths: vec![0; census.len()],
            drifts: vec![0.0; census.len()],
            running: Set::first(census.watchers),
            supervised: None,
            changes: 0,
            link_changes: 0,
            wheel: TimerWheel::default(),
        }
    }

    /// A network that loses nothing and takes no time.
    pub(crate) fn instant(census: Census) -> Network {
        let link = Link { latency: Distribution::fixed(Time::ZERO), loss: 0 };
        Network::new(census, vec![link; census.len() * census.len()], 0)
    }

    /// How many processes there are.
    #[inline]
    pub fn census(&self) -> Census {
        self.census
    }

    /// The state of a process.
    #[inline]
    pub fn life(&self, process: impl Into<Process>) -> Life {
        self.lives[self.indices.of(process.into())]
    }

    /// From now on a node that dies stays down until it is [started](Network::set_started). All count
    /// as started.
    pub fn supervise_nodes(&mut self) {
        let by_faults = vec![Life::Running; self.census.nodes];
        self.supervised = Some(Box::new(Supervised { by_faults, stopped: Set::EMPTY }));
    }

    /// Starts or stops a supervised node. A start fails while a fault keeps the node down.
    pub fn set_started(&mut self, node: Node, is_started: bool) {
        if let Some(supervised) = &mut self.supervised {
            supervised.stopped.set(node, !is_started);
            let by_faults = supervised.by_faults[node];
            self.set_life(node.into(), by_faults);
        }
    }

    /// Changes the state of a process.
    pub fn set_life(&mut self, process: Process, mut life: Life) {
        if let (Process::Node(node), Some(supervised)) = (process, &mut self.supervised) {
            supervised.by_faults[node] = life;
            if !life.is_alive() || supervised.stopped.contains(node) {
                supervised.stopped.insert(node);
                life = life.max(Life::Crashed);
            }
        }
        let index = self.indices.of(process);
        let before = std::mem::replace(&mut self.lives[index], life);
        self.deaths[index] += u32::from(before.is_alive() && !life.is_alive());
        self.changes += u64::from(before != life);
        if let Process::Watcher(watcher) = process {
            self.running.set(watcher, life == Life::Running);
        }
    }

    /// What a process is busy with, if it is running.
    #[inline]
    pub fn activity(&self, process: impl Into<Process>) -> Activity {
        self.activities[self.indices.of(process.into())]
    }

    /// Returns whether what the node has held may now go on.
    pub(crate) fn set_activity(&mut self, node: Node, activity: Activity) -> bool {
        let before =
            std::mem::replace(&mut self.activities[self.indices.of(node.into())], activity);
        let lets_go = before == Activity::HoldingWrites && activity != before;
        self.changes += u64::from(lets_go);
        lets_go
    }

    pub(crate) fn drift(&self, process: Process) -> f64 {
        self.drifts[self.indices.of(process)]
    }

    pub(crate) fn set_drift(&mut self, process: Process, drift: f64) {
        let before = std::mem::replace(&mut self.drifts[self.indices.of(process)], drift);
        self.changes += u64::from(before != drift);
    }

    /// The watchers that are at work.
    #[inline]
    pub fn running_watchers(&self) -> Set<Watcher> {
        self.running
    }

    /// The running watchers that can talk with `watcher` both ways, itself included.
    #[inline]
    pub fn watchers_in_touch(&self, watcher: Watcher) -> Set<Watcher> {
        if !self.has_cuts {
            return self.running;
        }
        self.running
            .iter()
            .filter(|&other| !self.is_severed(watcher.into(), other.into()))
            .collect()
    }

    pub(crate) fn deaths(&self, process: Process) -> u32 {
        self.deaths[self.indices.of(process)]
    }

    /// Rises whenever the state or the drift of a process changes, or a node ceases to hold writes.
    #[inline]
    pub(crate) fn changes(&self) -> u64 {
        self.changes
    }

    /// Rises whenever those [changes](Network::changes) do, or a link is changed.
    pub(crate) fn version(&self) -> u64 {
        self.changes + self.link_changes
    }

    #[inline(always)]
    pub(crate) fn link(&self, from: Process, to: Process) -> &Link {
        &self.links[self.link_index(from, to)]
    }

    pub(crate) fn change_link(&mut self, from: Process, to: Process, change: impl Fn(&mut Link)) {
        let index = self.link_index(from, to);
        change(&mut self.links[index]);
        self.link_changes += 1;
        self.has_cuts |= self.links[index].is_cut();
    }

    pub(crate) fn restore_links(&mut self, healthy: &Network) {
        self.link_changes += 1;
        self.links.copy_from_slice(&healthy.links);
        self.has_cuts = healthy.has_cuts;
    }

    #[inline(always)]
    pub(crate) fn doubles(&self, bits: u64) -> bool {
        bits % CERTAIN >= self.doubled_from
    }

    /// A connection needs both directions, since every packet is acknowledged.
    pub(crate) fn is_severed(&self, a: Process, b: Process) -> bool {
        self.is_cut(a, b) || self.is_cut(b, a)
    }

    /// Whether all that `from` sends to `to` is dropped.
    pub fn is_cut(&self, from: Process, to: Process) -> bool {
        self.link(from, to).is_cut()
    }

    /// How long a packet takes from one process to another.
    pub fn latency(&self, from: Process, to: Process) -> Distribution {
        self.link(from, to).latency
    }

    /// Whether the link loses the packet for which these random bits are drawn.
    pub fn loses(&self, from: Process, to: Process, bits: u32) -> bool {
        self.link(from, to).carry(bits.into()).is_none()
    }

    /// What a busy connection from one process to another meets.
    pub fn path(&self, from: Process, to: Process) -> Path {
        match self.life(to) {
            _ if self.answers(from, to) => Path::Open {
                there: self.link(from, to).steady_delay(),
                back: self.link(to, from).steady_delay(),
            },
            _ if self.is_severed(from, to) => Path::Silent,
            Life::Off | Life::Absent => Path::Silent,
            Life::Crashed => Path::Refused,
            Life::Paused | Life::Running => Path::Paused,
        }
    }

    /// Whether the [path](Network::path) is open.
    pub(crate) fn answers(&self, from: Process, to: Process) -> bool {
        self.life(to) == Life::Running
            && self.activity(to) != Activity::Saving
            && !self.is_severed(from, to)
    }

    /// What a connection meets on which a client sends writes.
    pub fn write_path(&self, from: Process, to: Node) -> Path {
        match self.path(from, to.into()) {
            Path::Open { .. } if self.activity(to) == Activity::HoldingWrites => Path::Paused,
            path => path,
        }
    }

    /// What limits a connection's throughput from one process to another, if packets are lost there.
    #[inline]
    pub fn lossy_link(&self, from: Process, to: Process) -> Option<LossyLink> {
        let link = self.link(from, to);
        (link.loss > 0 && !link.is_cut()).then(|| LossyLink {
            loss: link.loss as f64 / CERTAIN as f64,
            round_trip: link.latency.mean() + self.link(to, from).latency.mean(),
        })
    }

    /// A round trip that is seldom exceeded between two processes that are not clients.
    pub(crate) fn round_trip(&self) -> Time {
        let servers = self.census.servers();
        let rows = self.links.chunks(self.census.len()).take(servers);
        let highs = rows.flat_map(|row| &row[..servers]).map(|link| link.latency.high());
        highs.max().unwrap_or_default().min(Time::LIMIT) * 2
    }

    /// A round trip that no answer exceeds, on links that are not cut. Loss makes it unbounded.
    pub fn sure_round_trip(&self) -> Time {
        let (round_trip, loss) = self.worst_link();
        if loss > 0.0 { Time::NEVER } else { round_trip }
    }

    /// The same for a packet that is not lost, and the highest chance that one is.
    pub fn worst_link(&self) -> (Time, f64) {
        let uncut = self.links.iter().filter(|link| !link.is_cut());
        let (mut latency, mut longest, mut loss) = (Distribution::fixed(Time::ZERO), Time::ZERO, 0);
        for link in uncut {
            loss = loss.max(link.loss);
            if std::mem::replace(&mut latency, link.latency) != link.latency {
                longest = longest.max(latency.longest());
            }
        }
        (longest * 2, loss as f64 / CERTAIN as f64)
    }

    /// Whether any link drops everything.
    #[inline]
    pub fn has_cuts(&self) -> bool {
        self.has_cuts
    }

    /// Whether any link drops anything.
    pub(crate) fn has_loss(&self) -> bool {
        self.links.iter().any(|link| link.loss > 0)
    }

    /// Whether every process is running and no link is cut.
    pub fn is_whole(&self) -> bool {
        !self.has_cuts && self.lives.iter().all(|&life| life == Life::Running)
    }

    #[inline(always)]
    fn link_index(&self, from: Process, to: Process) -> usize {
        self.indices.of(from) * self.lives.len() + self.indices.of(to)
    }
}
