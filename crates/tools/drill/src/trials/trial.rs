//! One trial: the warm-up, the faults of its seed, and the reading of the final primary.

use std::io;
use std::net::Ipv4Addr;
use std::rc::Rc;

use failsim_cluster::Script;
use failsim_core::{
    Client, Document, Instruction, Leaders, Life, Node, Order, Process, Scenario, Set, Time,
};
use tokio::task::{JoinHandle, JoinSet, LocalSet};

use super::client::RealClient;
use super::firewall::Firewall;
use super::isolation::Links;
use super::link::Connector;
use super::protocol::{TrialReport, TrialRequest};
use super::relay::Conditions;
use super::servers::Servers;
use super::stop::Stop;
use super::{monitor, supervised};
use crate::error::TrialError;
use crate::record::Record;
use crate::rig::RigRegistration;
use crate::roles::RoleChanges;
use crate::scenario::node_stopped_by;
use crate::testbed::{POLL, Testbed};
use crate::warm_up::WarmUp;

/// Long enough to read back the most that a trial may write.
const READ_TIMEOUT: Time = Time::secs(60);

pub(super) fn play(
    request: &TrialRequest,
    links: Links,
    stop: &Stop,
) -> Result<TrialReport, TrialError> {
    let scenario = Scenario::new(&Document::parse("the drill's scenario", &request.scenario)?)?;
    let rig = RigRegistration::of(&scenario).expect("the drill has found one").rig;
    let script = Script::of(&scenario, request.seed).expect("only clusters are drilled");
    let (program, root) = (request.program.clone().into(), request.folder.clone().into());
    let testbed = Rc::new(Testbed::new(scenario, program, root)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let trial = RunningTrial {
        testbed: testbed.clone(),
        connector: Connector { rig, testbed: testbed.clone() },
        script,
        servers: Servers::new(testbed.clone(), rig, &links)?,
        links,
        cuts: Vec::new(),
        tasks: JoinSet::new(),
        record: Record::default(),
    };
    let record = LocalSet::new().block_on(&runtime, async {
        tokio::select! {
            record = trial.play() => testbed.error.take().map_or(record, Err),
            error = interruption(&testbed, stop) => Err(error),
        }
    });
    Ok(TrialReport { log: testbed.log.take(), record })
}

async fn interruption(testbed: &Testbed, stop: &Stop) -> TrialError {
    while !stop.is_requested() {
        if let Some(error) = testbed.error.take() {
            return error;
        }
        tokio::time::sleep(POLL).await;
    }
    TrialError::Failed("it was told to stop".into())
}

fn conditions(testbed: &Testbed, drops: bool) -> Conditions {
    let addressed = testbed.processes().map(|process| (testbed.addresses.of(process), process));
    Conditions { processes: addressed.collect(), network: testbed.network.borrow().clone(), drops }
}

struct RunningTrial {
    testbed: Rc<Testbed>,
    connector: Connector,
    script: Script,
    servers: Servers,
    links: Links,
    cuts: Vec<(Ipv4Addr, Ipv4Addr)>,
    /// Whatever runs until the scenario ends.
    tasks: JoinSet<()>,
    record: Record,
}

impl RunningTrial {
    async fn play(mut self) -> Result<Record, TrialError> {
        let testbed = self.testbed.clone();
        self.warm_up().await?;
        let clients = Set::<Client>::first(testbed.scenario.layout().census().clients).iter();
        let clients: Vec<_> =
            clients.map(|id| RealClient::start(&self.connector, id, &mut self.tasks)).collect();
        let two_primaries = monitor::start(&self.connector, &mut self.tasks);
        testbed.sleep_until(Time::ZERO - Time::millis(1)).await;
        if !self.roles().promotions.is_empty() {
            return Err(TrialError::Starved("the cluster failed over before the start".into()));
        }
        self.follow_script(Time::ZERO, Node::default()).await?;
        if testbed.plan().is_supervised {
            self.tasks.spawn_local(supervised::keep_track(testbed.clone()));
        }
        let end = self.play_faults().await?;
        testbed.sleep_until(end).await;
        self.tasks.shutdown().await;
        let delay = self.connector.rig.longest_delay(&testbed.log.borrow());
        monitor::expect_by(&testbed, testbed.now() - delay, || "a step of a watcher".into());

        self.record.end = end.as_micros();
        self.record.deaths = testbed.deaths.borrow().clone();
        self.record.two_primaries = two_primaries.get().as_micros();
        self.record.acks = clients.iter().map(|client| client.acks.take()).collect();
        self.record.acks.iter_mut().for_each(|acks| acks.retain(|ack| ack.at <= end.as_micros()));
        self.read_final_primary().await?;
        Ok(self.record)
    }

    async fn warm_up(&mut self) -> Result<(), TrialError> {
        let is_present = |&server: &Process| self.script.life(server) != Life::Absent;
        let mut warm_up = WarmUp {
            testbed: &self.testbed,
            servers: self.testbed.servers().filter(is_present).collect(),
            first_fault: self.script.due(),
            tasks: &mut self.tasks,
            syncs: Vec::new(),
            start: &mut |server, at| {
                // The nodes' first copy goes at full speed, and nothing is lost before time 0.
                if let (Process::Watcher(_), Links::Relay(relay, _)) = (server, &self.links) {
                    relay.set(conditions(&self.testbed, false));
                }
                self.servers.set_life(server, Life::Running, at, Node::default())
            },
        };
        self.connector.rig.warm_up(&mut warm_up).await?;
        let syncs = warm_up.syncs.iter();
        self.record.syncs =
            syncs.map(|sync| sync.start.as_micros()..sync.end.as_micros()).collect();
        // Watchers have started these, and the monitor is to probe them from now on.
        for node in self.testbed.nodes().filter(|_| self.testbed.plan().is_supervised) {
            self.testbed.set_life(node.into(), self.script.life(node.into()), self.testbed.now());
        }
        Ok(())
    }

    fn roles(&self) -> RoleChanges {
        self.connector.rig.role_changes(&self.testbed.log.borrow())
    }

    /// Plays the faults, each at its time. Returns when the scenario ends.
    async fn play_faults(&mut self) -> Result<Time, TrialError> {
        let testbed = self.testbed.clone();
        let mut end = testbed.scenario.duration;
        while let Some(due) = self.next_change(end).await {
            let primary = self.roles().primary(testbed.nodes(), i64::MAX).unwrap_or_default();
            let synchronous =
                self.connector.rig.synchronous_replica(&testbed.log.borrow(), primary);
            let orders = self.script.apply(due, Leaders { primary, synchronous });
            orders.into_iter().for_each(|order| self.carry_out(order));
            self.follow_script(due, primary).await?;
            monitor::expect_by(&testbed, due, || "a fault".into());
            if self.script.is_over() {
                end = end.min(due + testbed.plan().aftermath);
            }
        }
        Ok(end)
    }

    /// Waits until the script is due, as it also is when a node has shut down, or else until `end`.
    async fn next_change(&mut self, end: Time) -> Option<Time> {
        let testbed = &self.testbed;
        loop {
            for node in testbed.stopping.get().iter().filter(|&node| self.servers.has_ended(node)) {
                testbed.stopping.set(testbed.stopping.get() - Set::only(node));
                self.script.exited(node, testbed.now().min(self.script.due()));
            }
            let due = self.script.due();
            if due <= testbed.now().min(end) {
                return Some(due);
            }
            tokio::select! {
                () = testbed.sleep_until(due.min(end)) => return (due <= end).then_some(due),
                () = testbed.exit.notified() => {}
            }
        }
    }

    fn carry_out(&mut self, order: Order) {
        let testbed = &self.testbed;
        if let Some(node) = node_stopped_by(order) {
            testbed.stopping.set(testbed.stopping.get() | Set::only(node));
        }
        match order {
            Order::Instruct(watcher, Instruction::Stop) => self.servers.shut_down(watcher.into()),
            Order::Instruct(watcher, _) => {
                let mut link = self.connector.own_link(watcher.into());
                testbed.note(format!("{watcher} is told to fail over"));
                self.tasks.spawn_local(async move {
                    link.request(async |watcher| watcher.fail_over().await).await;
                });
            }
            Order::Shutdown(node) => self.servers.shut_down(node.into()),
            _ => unreachable!("faults with other orders are refused"),
        }
    }

    async fn follow_script(&mut self, due: Time, primary: Node) -> io::Result<()> {
        self.testbed.network.replace(self.script.network().clone());
        let cutting = match &self.links {
            Links::Loopback(_) => None,
            Links::Firewall(firewall, _) => self.start_cutting(firewall.clone()),
            Links::Relay(relay, _) => {
                relay.set(conditions(&self.testbed, true));
                None
            }
        };
        let processes =
            self.testbed.processes().map(|process| (process, self.script.life(process)));
        let (powerless, others): (Vec<_>, Vec<_>) =
            processes.partition(|&(_, life)| life >= Life::Off);
        others
            .into_iter()
            .try_for_each(|(process, life)| self.servers.set_life(process, life, due, primary))?;
        // A process that loses power is killed only once it is cut off. Otherwise its peers would
        // see its connections close.
        if let Some(cutting) = cutting {
            cutting.await??;
        }
        powerless
            .into_iter()
            .try_for_each(|(process, life)| self.servers.set_life(process, life, due, primary))
    }

    /// Has the firewall follow the script in the background, if any link has changed.
    fn start_cutting(&mut self, firewall: Firewall) -> Option<JoinHandle<io::Result<()>>> {
        let (testbed, script) = (&self.testbed, &self.script);
        let is_cut = |&(from, to): &(Process, Process)| {
            script.is_cut(from, to) || script.life(from).max(script.life(to)) >= Life::Off
        };
        let pairs =
            testbed.processes().flat_map(|from| testbed.processes().map(move |to| (from, to)));
        let addressed = |(from, to)| (testbed.addresses.of(from), testbed.addresses.of(to));
        let cuts: Vec<_> = pairs.filter(is_cut).map(addressed).collect();
        if cuts == self.cuts {
            return None;
        }
        testbed.note(format!("{} links are cut", cuts.len()));
        self.cuts.clone_from(&cuts);
        Some(tokio::task::spawn_blocking(move || firewall.drop_only(&cuts)))
    }

    /// Marks the writes that the live primary of the highest epoch lacks, unless watchers name a
    /// newer one that is dead.
    async fn read_final_primary(&mut self) -> Result<(), TrialError> {
        let testbed = self.testbed.clone();
        testbed.note("the scenario ends".into());
        let (roles, end) = (self.roles(), self.record.end);
        // One that is shutting down may be gone before it has been read.
        let is_alive =
            |node: &Node| self.servers.is_up(*node) && !testbed.stopping.get().contains(*node);
        let candidates = testbed.nodes().filter(is_alive).chain([roles.announced_primary(end)]);
        let Some(primary) = roles.primary(candidates, end).filter(is_alive) else { return Ok(()) };
        // With nobody else left, nothing can change its data while that is read.
        for process in testbed.servers().filter(|&process| process != primary.into()) {
            self.servers.set_life(process, Life::Crashed, testbed.now(), primary)?;
        }
        self.servers.set_life(primary.into(), Life::Running, testbed.now(), primary)?;
        let from = testbed.addresses.of_drill();
        let mut link = self.connector.link(from, primary.into(), READ_TIMEOUT);
        let read = async || {
            let stored = link.request(async |node| node.read_back().await).await?;
            self.record.has_old_data = Some(stored.has_old_data);
            for (acks, numbers) in self.record.acks.iter_mut().zip(stored.numbers) {
                acks.iter_mut().for_each(|ack| ack.is_lost = !numbers.contains(&ack.number));
            }
            Some(())
        };
        testbed.retry(&format!("{primary} to be read"), Time::ZERO, read).await
    }
}
