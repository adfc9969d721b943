//! The flags for what no file of Patroni says.

use failsim_cluster::{ClusterPlan, keys};
use failsim_core::{MAX_MEMBERS, Node, Process, Scenario, Set, Store, Time};
use failsim_patroni_config::{Cluster, Version, WatchdogMode};
use failsim_system::{Argument, Assumed, Flag, FlagValue, FlagValues, ReadError, Topic};

/// A start with little to recover.
pub(crate) const USUAL_START_TIME: Time = Time::secs(1);
const MOST_STORE_MEMBERS: usize = 9;

pub(crate) const SCOPE: Flag = Flag {
    name: "scope",
    argument: Argument::Name,
    help: "Which Patroni cluster to take, if there are several [default: audit and diff take each]",
};

pub(crate) const ASSUMPTIONS: [Flag; 9] = [
    NODES,
    NODE_HOSTS,
    NODE_ZONES,
    STORE_MEMBERS,
    STORE_HOSTS,
    STORE_ZONES,
    WATCHDOG,
    START_TIME,
    VERSION,
];

const NODES: Flag = Flag {
    name: "nodes",
    argument: Argument::Count { least: 1, most: MAX_MEMBERS },
    help: "How many nodes Patroni has, with the primary [default: from the files, or 3]",
};
const NODE_HOSTS: Flag = Flag {
    name: "node-hosts",
    argument: Argument::Hosts,
    help: "The host of the primary, and then of every replica [default: by address, or 1,2,3...]",
};
const NODE_ZONES: Flag = Flag {
    name: "node-zones",
    argument: Argument::Zones,
    help: "The zone of the primary, and then of every replica, such as a,b,c [default: no zones]",
};
const STORE_MEMBERS: Flag = Flag {
    name: "store-members",
    argument: Argument::Count { least: 1, most: MOST_STORE_MEMBERS },
    help: "How many members Patroni's etcd has [default: as listed, or 3]",
};
const STORE_HOSTS: Flag = Flag {
    name: "store-hosts",
    argument: Argument::Hosts,
    help: "The host of each, such as 4,5,6; the nodes' hosts count from 1 [default: by address, or 1,2,3]",
};
const STORE_ZONES: Flag = Flag {
    name: "store-zones",
    argument: Argument::Zones,
    help: "The zone of each [default: that of the node on its host]",
};
pub(crate) const WATCHDOG: Flag = Flag {
    name: "watchdog-device",
    argument: Argument::Choice(&["yes", "no"]),
    help: "Whether Patroni can open a watchdog device [default: only if its mode is `required`]",
};
pub(crate) const START_TIME: Flag = Flag {
    name: "start-time",
    argument: Argument::Time,
    help: "How long PostgreSQL takes to start after a crash, with its recovery [default: 1s]",
};
const VERSION: Flag = Flag {
    name: "patroni-version",
    argument: Argument::Name,
    help: "The release whose rules hold, such as 3.0 [default: from the replies, or the current one]",
};

/// The release that the flags state.
pub(crate) fn version(flags: &FlagValues) -> Result<Option<Version>, ReadError> {
    let name = flags.get(VERSION).and_then(FlagValue::word);
    name.map(|name| name.parse().map_err(|why| ReadError::Flag(VERSION, why))).transpose()
}

/// Gives a cluster what the flags state.
pub(crate) fn apply(flags: &FlagValues, cluster: &mut Cluster) -> Result<(), ReadError> {
    let listed = listed(flags, NODE_HOSTS, NODE_ZONES).filter(|_| cluster.unknown.nodes);
    if let Some(count) = flags.number(NODES).or(listed) {
        cluster.set_node_count(count.min(MAX_MEMBERS));
    }
    place_nodes(flags, cluster)?;
    place_store(flags, cluster)?;
    place_zones(flags, cluster)?;
    let Some(word) = flags.get(WATCHDOG).and_then(FlagValue::word) else { return Ok(()) };
    for watchdog in cluster.nodes.iter_mut().map(|node| &mut node.watchdog) {
        watchdog.has_device = word == "yes";
        if !watchdog.has_device && watchdog.mode.value == WatchdogMode::Required {
            let why = "cannot be `no` where the mode is `required`: such a node never leads";
            return Err(ReadError::Flag(WATCHDOG, why.into()));
        }
    }
    Ok(())
}

/// How many processes a list of hosts, or else one of zones, speaks of.
fn listed(flags: &FlagValues, hosts: Flag, zones: Flag) -> Option<usize> {
    flags.hosts(hosts).map(<[_]>::len).or(flags.zones(zones).map(<[_]>::len))
}

/// The machines that a flag names for `count` processes.
fn machines(
    flags: &FlagValues,
    flag: Flag,
    count: usize,
) -> Result<Option<Vec<String>>, ReadError> {
    match flags.hosts(flag) {
        Some(hosts) if hosts.len() != count => {
            Err(ReadError::Flag(flag, format!("must name {count} hosts, one for each")))
        }
        hosts => Ok(hosts.map(|all| all.iter().map(|number| format!("host-{number}")).collect())),
    }
}

/// A member of etcd that shared a machine with nodes moves with one of them, while any is left.
fn place_nodes(flags: &FlagValues, cluster: &mut Cluster) -> Result<(), ReadError> {
    let Some(machines) = machines(flags, NODE_HOSTS, cluster.nodes.len())? else { return Ok(()) };
    let before = cluster.hosts();
    let mut moves: Vec<_> = before.nodes.iter().zip(&machines).collect();
    for (member, host) in cluster.store.members.iter_mut().zip(&before.store) {
        if before.nodes.contains(host) {
            let own = moves.iter().position(|(from, _)| *from == host);
            *member = own.map(|at| moves.remove(at).1.clone());
        }
    }
    cluster.nodes.iter_mut().zip(machines).for_each(|(node, machine)| node.host = Some(machine));
    Ok(())
}

fn place_store(flags: &FlagValues, cluster: &mut Cluster) -> Result<(), ReadError> {
    let given = [STORE_MEMBERS, STORE_HOSTS, STORE_ZONES].into_iter();
    let Some(flag) = given.into_iter().find(|&flag| flags.get(flag).is_some()) else {
        return Ok(());
    };
    let kind = cluster.store.kind.value;
    if !kind.is_etcd() {
        return Err(ReadError::Flag(
            flag,
            format!("is for etcd, and the store is {}", kind.title()),
        ));
    }
    let listed = listed(flags, STORE_HOSTS, STORE_ZONES);
    let count = flags.number(STORE_MEMBERS).or(listed).unwrap_or_default();
    if count > MOST_STORE_MEMBERS {
        return Err(ReadError::Flag(
            flag,
            format!("names too many: the limit is {MOST_STORE_MEMBERS}"),
        ));
    }
    let Some(machines) = machines(flags, STORE_HOSTS, count)? else {
        resize_store(cluster, count);
        return Ok(());
    };
    // Without a flag of their own, the nodes' hosts go by the numbers that reports give them.
    let of_nodes =
        if flags.get(NODE_HOSTS).is_some() { Vec::new() } else { name_machines(cluster) };
    let machine = |host: String| {
        let node = of_nodes.iter().position(|own| *own == host);
        node.map_or(Some(host), |index| cluster.nodes[index].host.clone())
    };
    cluster.store.members = machines.into_iter().map(machine).collect();
    cluster.unknown.store_members = false;
    Ok(())
}

/// Settles the number of etcd's members. The nodes and the present members stay where they are, and
/// each new member gets a host of its own.
pub(crate) fn resize_store(cluster: &mut Cluster, count: usize) {
    name_machines(cluster);
    if cluster.store.members.is_empty() {
        cluster.store.members = cluster.nodes.iter().map(|node| node.host.clone()).collect();
    }
    cluster.store.members.resize(count, None);
    cluster.unknown.store_members = false;
}

/// Gives each node a machine that a member can be put on, and returns the nodes' hosts.
fn name_machines(cluster: &mut Cluster) -> Vec<String> {
    let hosts = cluster.hosts();
    for (node, host) in cluster.nodes.iter_mut().zip(&hosts.nodes) {
        let member = hosts.store.iter().position(|own| own == host);
        let shared = member.and_then(|index| cluster.store.members.get(index)?.clone());
        node.host.get_or_insert(shared.unwrap_or(host.clone()));
    }
    hosts.nodes
}

fn place_zones(flags: &FlagValues, cluster: &mut Cluster) -> Result<(), ReadError> {
    if flags.zones(NODE_ZONES).is_none() {
        let refusal = ReadError::Flag(STORE_ZONES, format!("needs {NODE_ZONES} too"));
        return flags.zones(STORE_ZONES).map_or(Ok(()), |_| Err(refusal));
    }
    let hosts = cluster.hosts();
    cluster.zones.clear();
    for (flag, hosts) in [(NODE_ZONES, &hosts.nodes), (STORE_ZONES, &hosts.store)] {
        let Some(zones) = flags.zones(flag) else { continue };
        if zones.len() != hosts.len() {
            return Err(ReadError::Flag(
                flag,
                format!("must name {} zones, one for each", hosts.len()),
            ));
        }
        for (host, zone) in hosts.iter().zip(zones) {
            let known = cluster.zones.entry(host.clone()).or_insert(zone.clone());
            if known != zone {
                let why = format!(
                    "puts {host} in {zone}, but it stands in {known}; mend the zones, or give {STORE_HOSTS}"
                );
                return Err(ReadError::Flag(flag, why));
            }
        }
    }
    let is_placed = hosts.store.iter().all(|host| cluster.zones.contains_key(host));
    if cluster.store.kind.value.is_etcd() && !is_placed {
        let why = "is needed too, since a member of etcd shares no host with a node";
        return Err(ReadError::Flag(STORE_ZONES, why.into()));
    }
    Ok(())
}

/// What a report states of them.
pub(crate) fn assumed(cluster: &Cluster, start_time: Time, scenario: &Scenario) -> Vec<Assumed> {
    let (layout, census) = (scenario.layout(), scenario.layout().census());
    let nodes: Vec<_> = Set::<Node>::first(census.nodes).iter().map(Process::from).collect();
    let store: Vec<_> = Set::<Store>::first(census.stores).iter().map(Process::from).collect();
    let hosts = |all: &[Process]| {
        Vec::from_iter(all.iter().map(|&one| layout.host(one).trim_start_matches("host-")))
            .join(",")
    };
    let mut all = vec![
        Assumed::new(Topic::Environment, "start of PostgreSQL", start_time, START_TIME),
        Assumed::new(Topic::Hosts, "hosts of nodes", hosts(&nodes), NODE_HOSTS)
            .inferred_if(cluster.nodes.iter().all(|node| node.host.is_some())),
    ];
    if cluster.store.kind.value.is_etcd() {
        let is_known = cluster.store.members.iter().any(Option::is_some);
        all.push(
            Assumed::new(Topic::Hosts, "hosts of etcd", hosts(&store), STORE_HOSTS)
                .inferred_if(is_known),
        );
    }
    if let Some(plan) = ClusterPlan::of(scenario) {
        let timeout = plan.clients[0].timeout;
        let value = if timeout == Time::NEVER { "none".into() } else { timeout.to_string() };
        let flag = format!("--set {}", keys::CLIENT_TIMEOUT.path());
        all.push(Assumed::new(Topic::Client, "its timeout", value, flag));
    }
    for (what, processes, flag) in
        [("zones of nodes", nodes, NODE_ZONES), ("zones of etcd", store, STORE_ZONES)]
    {
        let zones: Option<Vec<_>> = processes.into_iter().map(|one| layout.zone(one)).collect();
        all.extend(zones.map(|zones| {
            Assumed::new(Topic::Zones, what, zones.join(","), flag).inferred_if(true)
        }));
    }
    let mut watchdogs = cluster.nodes.iter().map(|node| &node.watchdog);
    if let Some(watchdog) = watchdogs.find(|own| own.mode.value == WatchdogMode::Automatic) {
        let value = if watchdog.has_device { "yes" } else { "no" };
        all.push(Assumed::new(Topic::Environment, "watchdog device", value, WATCHDOG));
    }
    if cluster.unknown.nodes {
        all.push(Assumed::new(Topic::Counts, "nodes", census.nodes, NODES));
    }
    all
}
