//! What a system provides so that its real servers can be drilled.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use async_trait::async_trait;
use failsim_cluster::ClientKind;
use failsim_core::{Client, Family, Node, Process, Scenario, Time, View};

use crate::error::TrialError;
use crate::log::Log;
use crate::refusals::Refusals;
use crate::roles::RoleChanges;
use crate::testbed::Testbed;
use crate::timings::Timings;
use crate::warm_up::WarmUp;

/// A system's rig, with the words that help and errors use. Submit one with `inventory::submit!`.
pub struct RigRegistration {
    /// What the servers are called, as in "real ... servers".
    pub name: &'static str,
    /// The elector that models them. A scenario with this elector gets this rig.
    pub elector: &'static str,
    /// The only detector that they play.
    pub detector: &'static str,
    /// The only standby that they play.
    pub standby: &'static str,
    /// The only reconciler that they play.
    pub reconciler: &'static str,
    /// The `cluster.database` that has their rules.
    pub database: &'static str,
    /// The kinds of client that its connections can serve.
    pub clients: &'static [ClientKind],
    /// What scheduling may add to a time of these servers, or take from it.
    pub jitter: Time,
    /// The CPU time that a server needs, as a multiple of that of a small one such as a cache.
    pub weight: usize,
    /// The names to look for on `PATH`, the preferred one first.
    pub programs: &'static [&'static str],
    /// How to get such a program, as in "install one with ...".
    pub install: &'static str,
    /// Command lines for the help of `failsim drill`.
    pub examples: &'static [&'static str],
    /// About how long [`Rig::warm_up`] takes.
    pub warm_up_time: Time,
    /// What starts the servers and talks to them.
    pub rig: &'static dyn Rig,
}

inventory::collect!(RigRegistration);

impl RigRegistration {
    /// Every rig that is linked, in order of their electors' names.
    pub fn all() -> Vec<&'static RigRegistration> {
        let mut all: Vec<_> = inventory::iter::<RigRegistration>().collect();
        all.sort_by_key(|registration| registration.elector);
        all
    }

    /// The rig of a scenario's elector.
    pub(crate) fn of(scenario: &Scenario) -> Option<&'static RigRegistration> {
        let elector = scenario.strategy(Family::Elector).about.name;
        inventory::iter::<RigRegistration>().find(|registration| registration.elector == elector)
    }
}

/// Starts the real servers of one system, and understands them.
///
/// The drill does the rest: it runs and kills the processes, cuts their links, paces the clients,
/// and works out the outcome. A trial has one thread, on which a Tokio runtime is running.
///
/// If the elector's watchers [supervise](failsim_core::About::supervises), the drill starts no node.
/// A node is then all processes that work in its [folder](Testbed::folder), and the one that started
/// the others must take SIGINT for an orderly shutdown. Every server then also has a network of its
/// own, which gives its connections their address, and does not run as root.
#[async_trait(?Send)]
pub trait Rig: Sync {
    /// Reads the product and its version from what the program prints for `--version`.
    ///
    /// # Errors
    /// Why the program will not do, in words that follow its path, such as "is too old".
    fn version(&self, banner: &str) -> Result<String, String>;

    /// Adds the settings of a cluster that these servers cannot play. The scenario may have other
    /// strategies than theirs, which the drill refuses itself.
    fn refuse(&self, scenario: &Scenario, refusals: &mut Refusals);

    /// Writes the files that a server needs into `folder`, and returns its command line.
    ///
    /// This is called before every start. At the first the folder is empty, and the server is to
    /// be told of `primary`. Later the folder holds what the server left. The server must stay in
    /// the foreground, log to its output, and both listen and connect from its own address.
    /// A node, or a watcher that supervises one, must take SIGTERM for an orderly shutdown.
    ///
    /// # Errors
    /// If a file cannot be written.
    fn configure(
        &self,
        testbed: &Testbed,
        server: Process,
        primary: Node,
        folder: &Path,
    ) -> io::Result<Vec<OsString>>;

    /// Makes each start of a supervised node fail, or succeed again. `folder` is the node's.
    ///
    /// # Errors
    /// If its files cannot be changed.
    fn set_startable(&self, _folder: &Path, _is_startable: bool) -> io::Result<()> {
        Ok(())
    }

    /// Starts the servers, and brings them to the state that the model starts from: the first node
    /// is the primary and holds `cluster.data_size`, and every timer is at a random phase.
    /// It calls [`WarmUp::start_scenario_in`], and returns shortly before time 0.
    ///
    /// # Errors
    /// If the cluster does not settle in time.
    async fn warm_up(&self, warm_up: &mut WarmUp<'_>) -> Result<(), TrialError>;

    /// Connects to a server from this address, and logs in. The drill sets the time limit.
    async fn connect(
        &self,
        testbed: &Rc<Testbed>,
        from: Ipv4Addr,
        server: Process,
    ) -> Option<Box<dyn ServerConnection>>;

    /// Finds in the servers' log who was promoted and demoted when.
    fn role_changes(&self, log: &Log) -> RoleChanges;

    /// Finds in the servers' log the first replica that the writes of `primary` now wait for.
    fn synchronous_replica(&self, _log: &Log, _primary: Node) -> Option<Node> {
        None
    }

    /// Finds in the servers' log the most by which a step after time 0 was slower than on a quiet
    /// machine. It shows the starvation of servers that the drill does not probe.
    fn longest_delay(&self, _log: &Log) -> Time {
        Time::ZERO
    }

    /// Finds in the servers' log when they loaded, saved and copied their data.
    fn timings(&self, log: &Log) -> Timings;
}

/// An open connection to a node or a watcher.
///
/// Each method returns `None` if it gets no usable answer, and the drill then closes the
/// connection. So it does after a timeout.
#[async_trait(?Send)]
pub trait ServerConnection {
    /// Asks any server for a sign of life, and whether it would take a write. Changes no data.
    /// A watcher that supervises answers as it would to a load balancer's check.
    async fn is_writable(&mut self) -> Option<bool>;

    /// Whether a node would also acknowledge that write, and not hold it for replicas that it lacks.
    async fn would_acknowledge(&mut self) -> Option<bool> {
        self.is_writable().await
    }

    /// Asks a watcher for the primary. If that is still the one of `known`, it may return `known`.
    async fn primary(&mut self, known: View) -> Option<View>;

    /// Sends a node a client's writes of these numbers, each of about `cluster.write_size`.
    async fn write(&mut self, client: Client, numbers: Range<u64>) -> Option<Vec<WriteReply>>;

    /// Reads all that a node holds.
    async fn read_back(&mut self) -> Option<StoredData>;

    /// Orders a watcher to fail over.
    async fn fail_over(&mut self) -> Option<()>;
}

/// A node's answer to one write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteReply {
    /// It took the write.
    Acknowledged,
    /// It is a replica, so the client should look for the primary.
    NotPrimary,
    /// It refused for another reason, such as its write guard.
    Refused,
}

/// What a node holds at the end of a trial.
pub struct StoredData {
    /// Whether it has the data that the warm-up stored.
    pub has_old_data: bool,
    /// For each client, the numbers of its writes.
    pub numbers: Vec<BTreeSet<u64>>,
}
