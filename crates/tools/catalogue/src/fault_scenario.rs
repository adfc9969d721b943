//! The scenario in which one fault happens to a cluster.

use failsim_cluster::{ClientKind, ClientSettings, Persistence, keys as cluster_keys};
use failsim_core::{
    Client, Distribution, Document, FaultKind, FaultSettings, Node, Override, Process,
    ScenarioError, Selector, Set, Store, Time, Watcher, keys, plain_key,
};
use failsim_system::{FaultContext, Role, common};

use crate::base::BaseScenario;
use crate::cluster::Cluster;
use crate::fault::{Failure, Fault, Side};
use crate::profile::{Profiles, keep_distinct};

/// A run first lasts until so many elections have had their chance.
const ELECTIONS: i64 = 3;
/// Covers the waits that no setting governs, such as TCP's retries and the demotion of an old
/// primary.
pub(crate) const SLACK: Time = Time::secs(90);
/// When a fault begins, unless more must have been written first.
const START: Time = Time::secs(3);
/// The longest that a run plays before its fault, to fill an interval between snapshots.
const LONGEST_RUN_UP: Time = Time::secs(86_400);
/// The name of the client that is cut off with a host or a zone.
const SECOND_CLIENT: &str = "beside";

/// One way in which a fault can happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// The node of the deployment that is the primary.
    pub primary: Node,
    /// The process that the fault happens to, in the scenario of that primary. A zone goes by one
    /// of its processes.
    pub victim: Process,
}

/// A scenario with one fault.
#[derive(Clone, PartialEq)]
pub struct FaultScenario {
    /// The scenario.
    pub document: Document,
    /// How long a run lasts at most.
    pub duration: Time,
    /// The time from one election to the next.
    pub(crate) retry: Time,
    /// Whether the fault waits for the nodes. A run then ends early, unless it waits in vain.
    pub(crate) waits: bool,
}

impl FaultScenario {
    /// The keys and values that make it last as long as a run did which needed more time to recover.
    pub fn lengthening(&self, length: Time, outage: Time) -> Vec<(String, String)> {
        let keys = match self.waits {
            true if outage >= SLACK => vec![keys::DURATION, cluster_keys::AFTERMATH],
            _ if length > self.duration => vec![keys::DURATION],
            _ => Vec::new(),
        };
        keys.iter().map(|key| (key.path().into(), length.to_string())).collect()
    }
}

/// False for `faults.*`, `duration` and the second client's host, which each fault writes itself.
pub fn applies_before_fault(setting: &Override) -> bool {
    let key = plain_key(&setting.key);
    !key.starts_with(keys::FAULTS.path())
        && key != keys::DURATION.path()
        && key != second_clients_host()
}

fn second_clients_host() -> String {
    format!("{}.{SECOND_CLIENT}.host", cluster_keys::CLIENTS.path())
}

impl Fault {
    /// Each distinct way in which it can happen to a cluster, with its scenario.
    pub(crate) fn cases(
        &self,
        cluster: &Cluster,
    ) -> Result<Vec<(Case, FaultScenario)>, ScenarioError> {
        let mut cases = Vec::new();
        for base in &cluster.primaries {
            let mut victims = self.victims(base);
            if victims.len() > 1 {
                let profiles = Profiles::new(base);
                keep_distinct(&mut victims, |&victim| match self.victim_role() {
                    Role::Zone => profiles.of_zone(victim),
                    _ => profiles.of_victim(victim),
                });
            }
            for victim in victims {
                let case = Case { primary: base.primary, victim };
                cases.push((
                    case,
                    self.scenario_with(cluster, self.stand_in(cluster, base), victim)?,
                ));
            }
        }
        Ok(cases)
    }

    /// The first primary that fares like `base`. Where the store's leader runs matters only to a fault
    /// that could strike it, and scenarios that are the same are played once.
    fn stand_in<'a>(&self, cluster: &'a Cluster, base: &'a BaseScenario) -> &'a BaseScenario {
        use FaultKind::{Crash, ManualFailover, Pause};
        let faults = || self.faults(cluster, base, Node::default().into());
        // A watchdog may reset the host of a supervisor that has stopped.
        let supervisor = Node::default().watcher().into();
        let strikes_no_host = |fault: &FaultSettings| {
            matches!(fault.kind, Crash | Pause | ManualFailover)
                && !fault.target.contains(&supervisor)
        };
        let is_blind = cluster.has_store()
            && self.victim_role() == Role::Primary
            && (matches!(self.failure, Failure::StoreOutage(_))
                || faults().iter().all(strikes_no_host));
        let profile = |of| Profiles::new(of).with_any_store_leader().of_primary();
        cluster
            .primaries
            .iter()
            .find(|other| is_blind && profile(other) == profile(base))
            .unwrap_or(base)
    }

    /// The scenario in which it happens to `base`, one of the cluster's, with its first victim.
    ///
    /// # Errors
    /// If the document has no room for its keys.
    pub fn scenario(
        &self,
        cluster: &Cluster,
        base: &BaseScenario,
    ) -> Result<FaultScenario, ScenarioError> {
        self.scenario_with(cluster, base, self.victims(base)[0])
    }

    /// The keys and values that give the fault's [scenario](Self::scenario) the victim of `case`.
    pub fn retargeting(&self, cluster: &Cluster, case: Case) -> Vec<(String, String)> {
        let base = cluster.with_primary(case.primary);
        let keys_for = |victim| {
            let faults = self.faults(cluster, base, victim).into_iter().enumerate();
            let targets = faults.map(|(index, fault)| {
                (format!("{}.{index}.target", keys::FAULTS.path()), as_typed(fault.target))
            });
            let host = base.scenario.layout().host(victim).to_owned();
            targets
                .chain(self.has_second_client().then(|| (second_clients_host(), host)))
                .collect::<Vec<_>>()
        };
        let usual = keys_for(self.victims(base)[0]);
        keys_for(case.victim).into_iter().filter(|key| !usual.contains(key)).collect()
    }

    fn has_second_client(&self) -> bool {
        matches!(self.failure, Failure::CutOff(_, Side::SecondClient) | Failure::ZoneCutOff(_))
            || self.has_pinned_client()
    }

    fn has_pinned_client(&self) -> bool {
        matches!(self.failure, Failure::Other(fault, _) if fault.has_pinned_client)
    }

    pub(crate) fn victims(&self, base: &BaseScenario) -> Vec<Process> {
        let nodes = Set::<Node>::first(base.plan().nodes.len()).iter().map(Process::from);
        let watchers = Set::<Watcher>::first(base.running_watchers().max(1)).iter();
        match self.victim_role() {
            Role::Primary => nodes.take(1).collect(),
            Role::Replica => nodes.skip(1).collect(),
            Role::Watcher => watchers.map(Process::from).collect(),
            Role::Zone => {
                let mut servers: Vec<_> = nodes.chain(watchers.map(Process::from)).collect();
                servers.extend(store_members(base));
                keep_distinct(&mut servers, |&one| base.scenario.layout().zone(one));
                servers
            }
        }
    }

    pub(crate) fn scenario_with(
        &self,
        cluster: &Cluster,
        base: &BaseScenario,
        victim: Process,
    ) -> Result<FaultScenario, ScenarioError> {
        let (mut document, origin) = (base.document.clone(), &format!("the fault {}", self.name));
        let faults = self.faults(cluster, base, victim);
        let span = |fault: &FaultSettings| {
            let at = fault.at.as_ref().map_or(Time::ZERO, Distribution::longest);
            let lasts = fault.lasts.iter().map(Distribution::longest).max().unwrap_or_default();
            (at - self.start(base)).max(Time::ZERO) + lasts
        };
        let lasts = self.time_to_stop(base) + faults.iter().map(span).fold(Time::ZERO, Time::max);
        document.put(keys::FAULTS, faults, origin)?;
        if self.has_second_client() {
            let clients = with_second_client(base, victim, self.has_pinned_client());
            document.put(cluster_keys::CLIENTS, clients, origin)?;
        }
        if let Failure::Other(fault, _) = self.failure {
            fault.changes.iter().try_for_each(|(key, value)| document.set(key, value, origin))?;
        }
        if let Failure::EmptyRestart(_) = self.failure {
            document.put(cluster_keys::PERSISTENCE, vec![Persistence::None], origin)?;
        }

        let aftermath = aftermath(base).min(Time::LIMIT);
        let waits = matches!(self.failure, Failure::RollingRestart(_));
        let duration = if waits {
            // Each host has as long to be ready again as the cluster has after any other fault.
            let turns = (lasts + aftermath).scaled(base.plan().nodes.len() as f64).min(Time::LIMIT);
            document.put(cluster_keys::AFTERMATH, aftermath, origin)?;
            (self.start(base) + turns + aftermath).min(Time::LIMIT)
        } else {
            document.unset(cluster_keys::AFTERMATH, origin)?;
            (self.start(base) + lasts + aftermath).min(Time::LIMIT)
        };
        document.put(keys::DURATION, duration, origin)?;
        Ok(FaultScenario { document, duration, retry: base.timers.retry, waits })
    }

    pub(crate) fn faults(
        &self,
        cluster: &Cluster,
        base: &BaseScenario,
        victim: Process,
    ) -> Vec<FaultSettings> {
        let (at, layout) = (self.start(base), base.scenario.layout());
        let store = store_members(base).map(|member| Selector::Named(layout.name(member)));
        let (kind, targets) = match self.failure {
            Failure::Kill | Failure::Restart(_) | Failure::EmptyRestart(_) => {
                (FaultKind::Crash, vec![Selector::Primary])
            }
            Failure::SilenceHost => (FaultKind::PowerOff, vec![Selector::PrimaryHost]),
            Failure::CutOff(_, Side::Clients) => {
                let clients = layout.client_names().iter().cloned().map(Selector::Named);
                (FaultKind::Partition, [Selector::PrimaryHost].into_iter().chain(clients).collect())
            }
            Failure::CutOff(..) => (FaultKind::Partition, vec![Selector::PrimaryHost]),
            Failure::Stall(_) => {
                let watcher = match victim {
                    Process::Node(node) if base.plan().is_supervised => Some(node.watcher().into()),
                    _ => None,
                };
                (FaultKind::Pause, [Selector::Primary].into_iter().chain(watcher).collect())
            }
            Failure::StoreOutage(_) => (FaultKind::Partition, store.collect()),
            Failure::StoreLeaderLoss => (FaultKind::PowerOff, store.take(1).collect()),
            Failure::ManualFailover => (FaultKind::ManualFailover, Vec::new()),
            Failure::Drain => (FaultKind::Shutdown, vec![Selector::PrimaryHost]),
            Failure::RollingRestart(_) => (FaultKind::RollingRestart, Vec::new()),
            Failure::ZoneLoss => (FaultKind::PowerOff, self.zone_of(base, victim)),
            Failure::ZoneCutOff(_) => (FaultKind::Partition, self.zone_of(base, victim)),
            Failure::Other(fault, _) => {
                let zone = layout.zone(victim).filter(|_| fault.victim == Role::Zone);
                return (fault.faults)(FaultContext {
                    victim: Selector::Named(zone.map_or(layout.name(victim), String::from)),
                    at,
                    scenario: &base.scenario,
                    lasts: self.fixed_length(cluster).unwrap_or_default(),
                    restart_time: cluster.restart_time,
                });
            }
        };
        let lasts = self.fixed_length(cluster).map(Distribution::fixed).into_iter().collect();
        vec![FaultSettings { lasts, ..FaultSettings::new(kind, targets, at) }]
    }

    /// The zone of `victim`, without the application: an outage is what a client meets that has
    /// outlived the zone.
    fn zone_of(&self, base: &BaseScenario, victim: Process) -> Vec<Selector> {
        let (layout, application) = (base.scenario.layout(), Client::default().into());
        let zone = layout.zone(victim).unwrap_or_default();
        if layout.zone(application) != Some(zone) {
            return vec![Selector::Named(zone.into())];
        }
        let others = layout.in_zone(zone).into_iter().filter(|&process| process != application);
        let names = others.map(|process| layout.name(process));
        names
            .chain(self.has_second_client().then(|| SECOND_CLIENT.into()))
            .map(Selector::Named)
            .collect()
    }

    /// How long its victim may take to exit, before the fault's own length begins to count.
    fn time_to_stop(&self, base: &BaseScenario) -> Time {
        let plan = base.plan();
        match self.failure {
            Failure::Drain | Failure::RollingRestart(_) => {
                let waits = plan.settings.supervisor.longest_hook()
                    + plan.settings.cluster.shutdown_timeout;
                (waits + plan.save_time.high()).min(Time::YEAR)
            }
            _ => Time::ZERO,
        }
    }

    /// A fault can lose a whole interval between snapshots, so that much must have been written.
    fn start(&self, base: &BaseScenario) -> Time {
        let is_restart = matches!(self.failure, Failure::Restart(_));
        let loads_snapshot = |persistence| is_restart && persistence == Persistence::Snapshot;
        let nodes = base.plan().nodes.iter().filter(|node| loads_snapshot(node.persistence));
        let of_standby = common::SNAPSHOT_INTERVAL.times(&base.scenario);
        let intervals = nodes.map(|node| node.save_interval).chain(of_standby);
        START + intervals.fold(Time::ZERO, Time::max).min(LONGEST_RUN_UP)
    }
}

/// A fault's target as `--set` takes it.
fn as_typed(target: Vec<Selector>) -> String {
    match &Vec::from_iter(target.into_iter().map(String::from))[..] {
        [name] if name.parse::<toml::Value>().is_err() => name.clone(),
        names => toml::Value::from(names.to_vec()).to_string(),
    }
}

/// The one that leads comes first.
fn store_members(base: &BaseScenario) -> impl Iterator<Item = Process> + use<> {
    Set::<Store>::first(base.scenario.layout().census().stores).iter().map(Process::from)
}

/// The scenario's clients, and one more on the host of `victim` that writes as fast as the first.
/// Unless it is pinned, it is like the first in all else too.
fn with_second_client(
    base: &BaseScenario,
    victim: Process,
    is_pinned: bool,
) -> Vec<ClientSettings> {
    let layout = base.scenario.layout();
    let mut clients = base.plan().clients.clone();
    clients[0].name = Some(layout.client_names()[0].clone());
    let host = layout.host(victim).to_owned();
    let ClientSettings { writes_per_second, .. } = clients[0];
    let pinned =
        ClientSettings { kind: ClientKind::Pinned, writes_per_second, ..Default::default() };
    let like = if is_pinned { pinned } else { clients[0].clone() };
    clients.push(ClientSettings { name: Some(SECOND_CLIENT.into()), host: Some(host), ..like });
    clients
}

/// How long a run first goes on after its fault.
pub(crate) fn aftermath(base: &BaseScenario) -> Time {
    let delay = common::FULL_SYNC_DELAY.times(&base.scenario).fold(Time::ZERO, Time::max);
    // A node loads its own data when it restarts, and each copy that it gets.
    let load = base.plan().load_time.high().min(Time::YEAR);
    let resync = delay + base.plan().copy_time.min(Time::YEAR) + load;
    let elections = base.timers.longest_detection + base.timers.retry * (ELECTIONS - 1);
    // The slack covers a client that hangs for less.
    let client = SLACK.max(base.plan().clients[0].longest_hang());
    elections + load + resync * 2 + base.scenario.setup().load_time + client
}
