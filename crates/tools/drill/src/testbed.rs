//! What the tasks of one trial share: the scenario, the clock, the log and who should be running.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use failsim_cluster::ClusterPlan;
use failsim_core::{Life, Network, Node, Process, Rng, Scenario, Set, Time};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::addresses::Addresses;
use crate::error::TrialError;
use crate::log::{Log, LogLine};
use crate::random::random;
use crate::record::Death;
use crate::scenario::{needs_containers, plan};

/// How long the drill waits for an answer to its own requests.
pub(crate) const ANSWER_TIMEOUT: Time = Time::secs(5);
/// How often the drill looks whether something that it waits for has happened.
pub(crate) const POLL: Duration = Duration::from_millis(50);
/// How long the drill waits for something that is overdue.
const PATIENCE: Time = Time::secs(20);

/// The state of one trial, which its tasks share.
pub struct Testbed {
    /// What is played.
    pub scenario: Scenario,
    /// Where its processes are.
    pub addresses: Addresses,
    /// The server program that was found.
    pub program: PathBuf,
    /// It holds the folder of each server.
    pub(crate) root: PathBuf,
    pub(crate) log: RefCell<Log>,
    /// The first thing that went wrong in the background.
    pub(crate) error: RefCell<Option<TrialError>>,
    /// The links as the faults have left them.
    pub(crate) network: RefCell<Network>,
    /// The nodes that have been told to shut down, and have yet to be found dead.
    pub(crate) stopping: Cell<Set<Node>>,
    /// One of those has exited.
    pub(crate) exit: Notify,
    pub(crate) deaths: RefCell<Vec<Death>>,
    began: Instant,
    /// How long after `began` the scenario starts.
    zero: Cell<Time>,
    /// The state of each process that has been given one, and since when.
    lives: RefCell<BTreeMap<Process, (Life, Time)>>,
    rng: RefCell<Rng>,
}

impl Testbed {
    pub(crate) fn new(scenario: Scenario, program: PathBuf, root: PathBuf) -> io::Result<Testbed> {
        let census = scenario.layout().census();
        Ok(Testbed {
            addresses: match needs_containers(&scenario) {
                true => Addresses::of_containers(census)?,
                false => Addresses::claim(census)?,
            },
            root,
            deaths: RefCell::default(),
            network: scenario.network().clone().into(),
            stopping: Set::EMPTY.into(),
            exit: Notify::new(),
            scenario,
            program,
            log: RefCell::default(),
            error: RefCell::default(),
            began: Instant::now(),
            zero: Cell::default(),
            lives: RefCell::default(),
            rng: Rng::new(random()?).into(),
        })
    }

    /// The scenario's nodes and clients.
    pub fn plan(&self) -> &ClusterPlan {
        plan(&self.scenario)
    }

    /// The folder that a server works in. A supervised node must make its own.
    pub fn folder(&self, server: impl Into<Process>) -> PathBuf {
        self.root.join(self.name(server.into()))
    }

    /// The scenario's time, which is negative during the warm-up.
    pub fn now(&self) -> Time {
        Time::micros(self.began.elapsed().as_micros() as i64) - self.zero.get()
    }

    /// Waits until this time of the scenario.
    pub async fn sleep_until(&self, time: Time) {
        tokio::time::sleep_until(self.began + duration(self.zero.get() + time)).await;
    }

    /// Repeats an attempt until it succeeds, which it should once the `expected` time has passed.
    ///
    /// # Errors
    /// If it has not succeeded long after that. The error says that it waited for `what`.
    pub async fn retry(
        &self,
        what: &str,
        expected: Time,
        mut attempt: impl AsyncFnMut() -> Option<()>,
    ) -> Result<(), TrialError> {
        let deadline = self.now() + expected + PATIENCE;
        while attempt().await.is_none() {
            if self.now() > deadline {
                return Err(TrialError::Starved(format!("it waited {PATIENCE} for {what}")));
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    /// Waits for the answer to a request for as long as the drill waits for its own.
    pub async fn in_time<T>(&self, request: impl Future<Output = Option<T>>) -> Option<T> {
        with_timeout(ANSWER_TIMEOUT, request).await
    }

    /// Opens a TCP connection to a server. Client libraries seldom let one choose where it is from.
    ///
    /// # Errors
    /// If it is refused.
    pub async fn dial(&self, from: Ipv4Addr, server: Process) -> io::Result<TcpStream> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((from, 0).into())?;
        let stream =
            socket.connect((self.addresses.of(server), self.addresses.port).into()).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    /// Sets the clock back, so that the scenario starts after this `wait`.
    pub(crate) fn set_zero_in(&self, wait: Time) {
        let shift = self.now() + wait;
        self.zero.set(self.zero.get() + shift);
        self.log.borrow_mut().lines.iter_mut().for_each(|line| line.at -= shift.as_micros());
        self.lives.borrow_mut().values_mut().for_each(|(_, since)| *since = *since - shift);
    }

    /// A random time below `period`.
    pub fn random_phase(&self, period: Time) -> Time {
        self.rng.borrow_mut().within(period)
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        Set::<Node>::first(self.scenario.layout().census().nodes).iter()
    }

    pub(crate) fn processes(&self) -> impl Iterator<Item = Process> + Clone + use<> {
        self.scenario.layout().census().processes()
    }

    /// The watchers, nodes and store members.
    pub(crate) fn servers(&self) -> impl Iterator<Item = Process> + use<> {
        self.processes().filter(|process| !matches!(process, Process::Client(_)))
    }

    pub(crate) fn name(&self, process: Process) -> String {
        self.scenario.layout().name(process)
    }

    pub(crate) fn life(&self, process: impl Into<Process>) -> Life {
        self.lives.borrow().get(&process.into()).map_or(Life::Absent, |&(life, _)| life)
    }

    /// Since when a process should have been answering.
    pub(crate) fn running_since(&self, process: Process) -> Option<Time> {
        let (life, since) = *self.lives.borrow().get(&process)?;
        let is_stopping =
            matches!(process, Process::Node(node) if self.stopping.get().contains(node));
        (life == Life::Running && !is_stopping).then_some(since)
    }

    pub(crate) fn set_life(&self, process: Process, life: Life, since: Time) {
        self.lives.borrow_mut().insert(process, (life, since));
        self.note(format!("{} is {}", self.name(process), format!("{life:?}").to_lowercase()));
    }

    /// Records when nodes are dead.
    pub(crate) fn set_alive(&self, Node(node): Node, is_alive: bool) {
        let (now, mut deaths) = (self.now().as_micros(), self.deaths.borrow_mut());
        let ongoing = deaths.iter_mut().find(|death| death.node == node && death.until.is_none());
        match (ongoing, is_alive) {
            (Some(death), true) => death.until = Some(now),
            (None, false) => deaths.push(Death { node, from: now, until: None }),
            _ => {}
        }
    }

    pub(crate) fn log_line(&self, author: String, text: String) {
        let (at, text) = (self.now().as_micros(), self.addresses.with_names(text));
        self.log.borrow_mut().lines.push(LogLine { at, author, text });
    }

    /// Logs what the drill does.
    pub(crate) fn note(&self, text: String) {
        self.log_line("drill".into(), text);
    }

    /// Ends the trial.
    pub(crate) fn give_up(&self, error: TrialError) {
        self.error.borrow_mut().get_or_insert(error);
    }
}

pub(crate) async fn with_timeout<T>(
    timeout: Time,
    request: impl Future<Output = Option<T>>,
) -> Option<T> {
    tokio::time::timeout(duration(timeout), request).await.ok()?
}

pub(crate) fn duration(time: Time) -> Duration {
    Duration::from_micros(time.max(Time::ZERO).as_micros().unsigned_abs())
}
