//! One trial: the warm-up, the faults of its seed, and the reading of the final primary.

use std::io;
use std::net::Ipv4Addr;
use std::rc::Rc;

use failsim_cluster::Script;
use failsim_core::{Client, Id, Life, Node, Process, Set, Time};
use redis::cmd;
use tokio::task::{JoinHandle, JoinSet, LocalSet};

use super::client::Writer;
use super::config::MASTER;
use super::helper::{Order, Report, Setback};
use super::isolation::Firewall;
use super::link::Link;
use super::servers::Servers;
use super::stage::Stage;
use super::{POLL, Stop, data, monitor, warm_up};
use crate::plan;
use crate::record::{Death, Record};
use crate::roles::Roles;

pub(super) fn play(
    order: &Order,
    firewall: Option<Firewall>,
    stop: &Stop,
) -> Result<Report, Setback> {
    let stage = Rc::new(Stage::new(order)?);
    let script = Script::of(&stage.scenario, order.seed).expect("only clusters are drilled");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let servers = Servers::new(stage.clone(), order)?;
    let (cuts, tasks, record) = Default::default();
    let trial = Trial { stage: stage.clone(), script, servers, firewall, cuts, tasks, record };
    let record = LocalSet::new().block_on(&runtime, async {
        tokio::select! {
            record = trial.play() => stage.setback.take().map_or(record, Err),
            setback = interruption(&stage, stop) => Err(setback),
        }
    });
    Ok(Report { log: stage.log.take(), record })
}

async fn interruption(stage: &Stage, stop: &Stop) -> Setback {
    while !stop.is_requested() {
        if let Some(setback) = stage.setback.take() {
            return setback;
        }
        tokio::time::sleep(POLL).await;
    }
    Setback::Failed("it was told to stop".into())
}

struct Trial {
    stage: Rc<Stage>,
    script: Script,
    servers: Servers,
    firewall: Option<Firewall>,
    cuts: Vec<(Ipv4Addr, Ipv4Addr)>,
    /// Whatever runs until the scenario ends.
    tasks: JoinSet<()>,
    record: Record,
}

impl Trial {
    async fn play(mut self) -> Result<Record, Setback> {
        let stage = self.stage.clone();
        warm_up::settle(&stage, &mut self.servers, &self.script).await?;
        let clients = Set::<Client>::first(stage.scenario.layout().census().clients).iter();
        let writers: Vec<_> =
            clients.map(|id| Writer::start(&stage, id, &mut self.tasks)).collect();
        let two_primaries = monitor::start(&stage, &mut self.tasks);
        for node in stage.nodes() {
            self.tasks.spawn_local(data::take_snapshots(stage.clone(), node));
        }
        stage.sleep_until(Time::ZERO - Time::millis(1)).await;
        if !self.roles().promotions.is_empty() {
            return Err(Setback::Starved("the cluster failed over before the start".into()));
        }
        self.follow_script(Time::ZERO, Node::default()).await?;
        let end = self.strike().await?;
        stage.sleep_until(end).await;
        self.tasks.shutdown().await;

        self.record.end = end.as_micros();
        self.record.two_primaries = two_primaries.get().as_micros();
        self.record.acks = writers.iter().map(|writer| writer.acks.take()).collect();
        self.record.acks.iter_mut().for_each(|acks| acks.retain(|ack| ack.at <= end.as_micros()));
        self.read_final_primary().await?;
        Ok(self.record)
    }

    fn roles(&self) -> Roles {
        Roles::read(&self.stage.log.borrow())
    }

    /// Plays the faults, each at its time. Returns when the scenario ends.
    async fn strike(&mut self) -> Result<Time, Setback> {
        let stage = self.stage.clone();
        let mut end = stage.scenario.duration;
        while let due = self.script.due()
            && due <= end
        {
            stage.sleep_until(due).await;
            let primary = self.roles().primary(stage.nodes(), i64::MAX).unwrap_or_default();
            for watcher in self.script.apply(due, primary) {
                let mut link = Link::from_rig(&stage, watcher);
                stage.note(format!("{watcher} is told to fail over"));
                self.tasks.spawn_local(async move {
                    link.ask::<()>(cmd("SENTINEL").arg("FAILOVER").arg(MASTER)).await;
                });
            }
            self.follow_script(due, primary).await?;
            monitor::expect_by(&stage, due, || "a fault".into());
            if self.script.due() == Time::NEVER {
                end = end.min(due + plan(&stage.scenario).aftermath);
            }
        }
        Ok(end)
    }

    async fn follow_script(&mut self, due: Time, primary: Node) -> io::Result<()> {
        let cutting = self.start_cutting()?;
        let processes = self.stage.processes().map(|process| (process, self.script.life(process)));
        let (silent, others): (Vec<_>, Vec<_>) =
            processes.partition(|&(_, life)| life >= Life::Off);
        others
            .into_iter()
            .try_for_each(|(process, life)| self.bring(process, life, due, primary))?;
        // What loses power dies only once it is cut off, or its kernel would say goodbye.
        if let Some(cutting) = cutting {
            cutting.await??;
        }
        silent.into_iter().try_for_each(|(process, life)| self.bring(process, life, due, primary))
    }

    /// Has the firewall follow the script in the background, if any link has changed.
    fn start_cutting(&mut self) -> io::Result<Option<JoinHandle<io::Result<()>>>> {
        let (stage, script) = (&self.stage, &self.script);
        let is_cut = |&(from, to): &(Process, Process)| {
            script.is_cut(from, to) || script.life(from).max(script.life(to)) >= Life::Off
        };
        let pairs = stage.processes().flat_map(|from| stage.processes().map(move |to| (from, to)));
        let addressed = |(from, to)| (stage.addresses.of(from), stage.addresses.of(to));
        let cuts: Vec<_> = pairs.filter(is_cut).map(addressed).collect();
        if cuts == self.cuts {
            return Ok(None);
        }
        let firewall = self.firewall.clone().ok_or(io::Error::other("it has no firewall"))?;
        stage.note(format!("{} links are cut", cuts.len()));
        self.cuts.clone_from(&cuts);
        Ok(Some(tokio::task::spawn_blocking(move || firewall.drop_only(&cuts))))
    }

    /// Puts a process into a state, and records when nodes are dead.
    fn bring(&mut self, process: Process, life: Life, due: Time, primary: Node) -> io::Result<()> {
        if let Process::Node(Node(node)) = process {
            let (now, deaths) = (self.stage.now().as_micros(), &mut self.record.deaths);
            let ongoing =
                deaths.iter_mut().find(|death| death.node == node && death.until.is_none());
            match (ongoing, life.is_alive()) {
                (Some(death), true) => death.until = Some(now),
                (None, false) => deaths.push(Death { node, from: now, until: None }),
                _ => {}
            }
        }
        self.servers.bring(process, life, due, primary)
    }

    /// Marks the writes that the live primary of the highest epoch lacks, unless Sentinels name a
    /// newer one that is dead.
    async fn read_final_primary(&mut self) -> Result<(), Setback> {
        let stage = self.stage.clone();
        stage.note("the scenario ends".into());
        let (roles, end) = (self.roles(), self.record.end);
        let is_alive = |node: &Node| stage.life(*node).is_alive();
        let candidates = stage.nodes().filter(is_alive).chain([roles.named(end)]);
        let Some(primary) = roles.primary(candidates, end).filter(is_alive) else { return Ok(()) };
        // With nobody else left, nothing can change its data while that is read.
        for process in stage.servers().filter(|&process| process != primary.into()) {
            self.servers.bring(process, Life::Crashed, stage.now(), primary)?;
        }
        self.servers.bring(primary.into(), Life::Running, stage.now(), primary)?;
        let mut link = Link::from_rig(&stage, primary);
        let read = async || {
            self.record.has_old_data = Some(data::has_old_data(&mut link).await?);
            for (index, acks) in self.record.acks.iter_mut().enumerate() {
                let numbers = data::numbers(&mut link, Client::from_index(index)).await?;
                acks.iter_mut().for_each(|ack| ack.is_lost = !numbers.contains(&ack.number));
            }
            Some(())
        };
        stage.until(&format!("{primary} to be read"), Time::ZERO, read).await
    }
}
