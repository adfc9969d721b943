//! A cluster's settings, checked and ready to be played.

use std::sync::Arc;

use bytesize::ByteSize;
use failsim_core::{
    About, CheckedFault, FaultSchedule, FaultSettings, Layout, MAX_MEMBERS, Network, Node, Problem,
    Process, Scenario, Section, Set, Source, Time, check_watchers, ensure, watcher_or_node_named,
};

use crate::client_settings::ClientSettings;
use crate::database::{DatabaseKind, Persistence};
use crate::lengths::{Lengths, time_for};
use crate::placement;
use crate::settings::{ClusterSettings, GuardSettings, RefusalSettings, Settings, check_count};
use crate::workload::Workload;

/// What Linux gives a socket at first: the default of `tcp_rmem`.
const RECEIVE_BUFFER: ByteSize = ByteSize::kib(128);
/// What it lets a busy socket send ahead: the maximum of `tcp_wmem`.
pub(crate) const SEND_BUFFER: ByteSize = ByteSize::mib(4);
const MAX_DATA_SIZE: ByteSize = ByteSize::pb(1);

/// How one node is set up.
#[derive(Clone, Copy)]
pub struct NodeSettings {
    /// Lower is preferred for promotion, and 0 is never promoted.
    pub priority: u32,
    /// The nodes that turn it away as a replica, as for a missing password.
    pub refused_by: Set<Node>,
    /// What a restart keeps.
    pub persistence: Persistence,
    /// How often its data reaches the disk for certain.
    pub save_interval: Time,
    /// How many replicas must be in touch for it to accept writes.
    pub min_replicas: usize,
    /// How lately a replica must have been heard from to be in touch.
    pub max_lag: Time,
}

/// The checked settings of a cluster.
#[derive(Clone)]
pub struct ClusterPlan {
    /// The keys as the scenario gives them.
    pub settings: Arc<Settings>,
    /// Whose rules the nodes follow.
    pub database: &'static DatabaseKind,
    /// Whether `watcher-k` starts, stops and promotes `node-k`.
    pub is_supervised: bool,
    pub(crate) duration: Time,
    /// Whether the scenario has a `workload`.
    pub(crate) has_keys: bool,
    /// How long a run goes on once no fault is left to begin or end.
    pub aftermath: Time,
    pub(crate) layout: Arc<Layout>,
    /// Each node.
    pub nodes: Vec<NodeSettings>,
    /// Each client.
    pub clients: Vec<ClientSettings>,
    pub(crate) workload: Workload,
    pub(crate) faults: Arc<[CheckedFault]>,
    pub(crate) down: Vec<Process>,
    /// Whom a node follows when it starts again, unless its fault says.
    pub follows: Option<Source>,
    /// The bytes of data on a node.
    pub data_size: u64,
    /// The bytes of one write.
    pub write_size: u64,
    /// How long a full copy of the data takes.
    pub copy_time: Time,
    /// How long a node takes to load the data.
    pub load_time: Lengths,
    /// How long it takes to save it when it shuts down.
    pub save_time: Lengths,
    /// How long the clients' writes take to fill a replica's socket, and its source's as well.
    pub(crate) receive_time: Time,
    pub(crate) buffer_time: Time,
}

impl ClusterPlan {
    /// Whether such a node saves a snapshot when it shuts down.
    pub fn saves_at_shutdown(&self, node: &NodeSettings) -> bool {
        match node.persistence {
            _ if !self.settings.cluster.save_on_shutdown => false,
            Persistence::None => false,
            Persistence::Snapshot => true,
            Persistence::Log => self.settings.cluster.saves_beside_log(),
        }
    }

    /// The cluster of a scenario, unless it has another world.
    pub fn of(scenario: &Scenario) -> Option<&ClusterPlan> {
        scenario.world_plan()
    }

    pub(crate) fn faults_on(&self, healthy: Network) -> FaultSchedule {
        FaultSchedule::new(self.faults.clone(), self.layout.clone(), healthy, self.down.clone())
            .with_supervised(Set::first(if self.is_supervised { self.nodes.len() } else { 0 }))
    }
}

pub(crate) fn read(
    section: Section,
    duration: Time,
    elector: &About,
) -> Result<ClusterPlan, Problem> {
    let mut settings: Settings = section.read()?;
    let most = format!("must be less than {MAX_MEMBERS}");
    ensure(settings.cluster.replicas < MAX_MEMBERS, "cluster.replicas", most)?;
    settings.cluster.fit(elector, section.states("cluster.watchers"))?;
    let settings = Arc::new(settings);
    let Settings { cluster, write_guard, workload, clocks, aftermath, clients, faults, .. } =
        &*settings;
    let down = check_watchers(cluster.watchers, cluster.watchers_down)?;
    ensure(cluster.data_size <= MAX_DATA_SIZE, "cluster.data_size", "must be at most 1PB")?;
    ensure(cluster.sync_speed.0 > 0, "cluster.sync_speed", "must be above zero")?;
    ensure(cluster.load_speed.0 > 0, "cluster.load_speed", "must be above zero")?;
    ensure(cluster.save_speed.0 > 0, "cluster.save_speed", "must be above zero")?;
    workload.check()?;
    let mut layout = placement::layout(cluster, clients)?;
    placement::set_zones(&settings.zones, &mut layout)?;
    placement::set_clocks(clocks, &mut layout)?;
    let build = |(index, fault): (usize, &FaultSettings)| {
        fault
            .build(&layout, duration)
            .and_then(|_| settings.supervisor.applied_to(fault).build(&layout, duration))
            .map_err(|problem| problem.under(index).under("faults"))
    };
    let to_fill = |buffer: ByteSize| {
        time_for(buffer.0 as f64, cluster.write_size.0 as f64 * settings.writes_per_second())
    };
    let database =
        DatabaseKind::find(cluster.database.as_deref()).map_err(|p| p.under("cluster.database"))?;
    Ok(ClusterPlan {
        database,
        is_supervised: elector.supervises,
        has_keys: section.states("workload"),
        receive_time: to_fill(RECEIVE_BUFFER),
        buffer_time: to_fill(RECEIVE_BUFFER + SEND_BUFFER),
        duration,
        aftermath: aftermath.unwrap_or(duration),
        nodes: nodes(cluster, write_guard)?,
        clients: clients.clone(),
        workload: *workload,
        faults: faults.iter().enumerate().map(build).collect::<Result<_, _>>()?,
        layout: Arc::new(layout),
        down,
        follows: (settings.supervisor.source(cluster.replicas + 1))
            .map_err(|problem| problem.under("supervisor.follows"))?,
        data_size: cluster.data_size.0,
        write_size: cluster.write_size.0,
        copy_time: time_for(cluster.data_size.0 as f64, cluster.sync_speed.0 as f64),
        load_time: match database.rules.clean_start_time() {
            Some(time) if cluster.load_time.is_empty() => Lengths::fixed(time),
            _ => Lengths::new(&cluster.load_time, cluster.data_size, cluster.load_speed),
        },
        save_time: Lengths::new(&cluster.save_time, cluster.data_size, cluster.save_speed),
        settings,
    })
}

fn nodes(cluster: &ClusterSettings, guard: &GuardSettings) -> Result<Vec<NodeSettings>, Problem> {
    let count = cluster.replicas + 1;
    let priorities = cluster.priorities.clone().unwrap_or_else(|| vec![100; count]);
    check_count(priorities.len(), count, "node", "cluster.priorities")?;
    let refused_by = refusals(cluster)?;
    let node = |(index, priority)| {
        let persistence = pick(&cluster.persistence, index, count, "cluster.persistence")?;
        let min_replicas = pick(&guard.min_replicas, index, count, "write_guard.min_replicas")?;
        let max_lag = pick(&guard.max_lag, index, count, "write_guard.max_lag")?;
        let min_replicas = if max_lag == Time::ZERO { 0 } else { min_replicas };
        let can_follow = pick(&cluster.can_follow, index, count, "cluster.can_follow")?;
        let refused_by = if can_follow { refused_by[index] } else { Set::first(count) };
        let save_interval = match persistence {
            Persistence::Log => cluster.log_sync_interval,
            Persistence::None | Persistence::Snapshot => cluster.snapshot_interval,
        };
        Ok(NodeSettings { priority, refused_by, persistence, save_interval, min_replicas, max_lag })
    };
    priorities.into_iter().enumerate().map(node).collect()
}

/// For each node, those that `cluster.refusals` has turn it away.
fn refusals(cluster: &ClusterSettings) -> Result<Vec<Set<Node>>, Problem> {
    let mut refused_by = vec![Set::EMPTY; cluster.replicas + 1];
    for (index, RefusalSettings { by, replicas }) in cluster.refusals.iter().enumerate() {
        let find = |name, key| {
            watcher_or_node_named(name, 0, cluster.replicas + 1)
                .map_err(|problem| problem.under(key).under(index).under("cluster.refusals"))
        };
        for replica in replicas {
            if let (Process::Node(by), Process::Node(replica)) =
                (find(by, "by")?, find(replica, "replicas")?)
            {
                refused_by[replica].insert(by);
            }
        }
    }
    Ok(refused_by)
}

/// One value stands for every node.
fn pick<T: Copy>(values: &[T], index: usize, count: usize, key: &str) -> Result<T, Problem> {
    match values {
        [shared] => Ok(*shared),
        _ => check_count(values.len(), count, "node", key).map(|()| values[index]),
    }
}
