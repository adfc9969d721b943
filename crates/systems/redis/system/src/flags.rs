//! The flags for what no Redis config file says.

use failsim_cluster::ClusterPlan;
use failsim_core::{MAX_MEMBERS, Node, Process, Scenario, Set, Watcher};
use failsim_redis_config::{RedisDeployment, Version};
use failsim_system::{Argument, Assumed, Flag, FlagValue, FlagValues, ReadError, Topic};

use crate::zones::{self, NODE_ZONES, SENTINEL_ZONES};

pub(crate) const MASTER: Flag = Flag {
    name: "master",
    argument: Argument::Name,
    help: "Which master to take, if the Sentinels monitor several [default: audit and diff take each]",
};

pub(crate) const ASSUMPTIONS: [Flag; 9] = [
    SENTINELS,
    SENTINELS_DOWN,
    SENTINEL_HOSTS,
    REPLICAS,
    NODE_HOSTS,
    NODE_ZONES,
    SENTINEL_ZONES,
    REACHABLE,
    SERVER,
];

const SENTINELS: Flag = Flag {
    name: "sentinels",
    argument: Argument::Count { least: 1, most: MAX_MEMBERS },
    help: "How many Sentinels are known to one another [default: from the files, or 3]",
};
const SENTINELS_DOWN: Flag = Flag {
    name: "sentinels-down",
    argument: Argument::Count { least: 0, most: MAX_MEMBERS },
    help: "How many of those are dead [default: as the replies show, or 0]",
};
const SENTINEL_HOSTS: Flag = Flag {
    name: "sentinel-hosts",
    argument: Argument::Hosts,
    help: "The host of every Sentinel, such as 1,1,2 for three [default: by address, or 1,2,3...]",
};
const REPLICAS: Flag = Flag {
    name: "replicas",
    argument: Argument::Count { least: 0, most: MAX_MEMBERS - 1 },
    help: "How many replicas there are [default: from the files, or 2]",
};
const NODE_HOSTS: Flag = Flag {
    name: "node-hosts",
    argument: Argument::Hosts,
    help: "The host of the primary, and then of every replica [default: by address, or 1,2,3...]",
};
const REACHABLE: Flag = Flag {
    name: "reachable",
    argument: Argument::None,
    help: "NAT and flags make all addresses and roles fit, and protected mode is off where no line \
           sets it",
};

const SERVER: Flag = Flag {
    name: "server-version",
    argument: Argument::Name,
    help: "The server whose defaults hold, such as valkey-9 or redis-6.2 [default: from the image \
           or the replies, or redis-7]",
};

/// The version that the flags state.
pub(crate) fn version(flags: &FlagValues) -> Result<Option<Version>, ReadError> {
    let refusal = || ReadError::Flag(SERVER, "must be like redis-7.2 or valkey-9".into());
    let name = flags.get(SERVER).and_then(FlagValue::word);
    name.map(|name| Version::named(&name).ok_or_else(refusal)).transpose()
}

/// Gives a deployment the counts, hosts and zones that the flags state.
pub(crate) fn apply(flags: &FlagValues, config: &mut RedisDeployment) -> Result<(), ReadError> {
    let shown = (!config.unknown.peers).then_some(config.sentinels.len());
    let stated = count(flags, SENTINEL_HOSTS, flags.number(SENTINELS), shown)?;
    if let Some(sentinels) = count(flags, SENTINEL_ZONES, stated, shown)? {
        config.resize_sentinels(sentinels);
    }
    let stated = flags.number(REPLICAS).map(|replicas| replicas + 1);
    let shown = (!config.unknown.replicas).then_some(config.nodes.len());
    let stated = count(flags, NODE_HOSTS, stated, shown)?;
    if let Some(nodes) = count(flags, NODE_ZONES, stated, shown)? {
        config.resize_replicas(nodes - 1);
    }

    let seen_dead = config.dead_sentinels.min(config.sentinels.len());
    config.dead_sentinels = flags.number(SENTINELS_DOWN).unwrap_or(seen_dead);
    if config.dead_sentinels > config.sentinels.len() {
        let most = format!("must be at most {}, the number of Sentinels", config.sentinels.len());
        return Err(ReadError::Flag(SENTINELS_DOWN, most));
    }
    if flags.get(REACHABLE).is_some() {
        config.assume_reachable();
    }
    if [SENTINEL_HOSTS, NODE_HOSTS].into_iter().any(|flag| flags.get(flag).is_some()) {
        config.forget_placement();
    }
    let hosts = |flag| flags.hosts(flag).into_iter().flatten().copied();
    let sentinels = config.sentinels.iter_mut().zip(hosts(SENTINEL_HOSTS));
    sentinels.for_each(|(sentinel, host)| sentinel.host = host);
    config.nodes.iter_mut().zip(hosts(NODE_HOSTS)).for_each(|(node, host)| node.host = host);
    zones::apply(flags, flags.get(SENTINEL_HOSTS).is_some(), config)
}

/// How many processes of one kind the flags ask for: the `stated` count, or else as many as `list`
/// gives a host or a zone. `shown` is how many the files show, if they do.
fn count(
    flags: &FlagValues,
    list: Flag,
    stated: Option<usize>,
    shown: Option<usize>,
) -> Result<Option<usize>, ReadError> {
    let (placed, place) = match flags.get(list) {
        Some(FlagValue::Hosts(hosts)) => (hosts.len(), "host"),
        Some(FlagValue::Zones(zones)) => (zones.len(), "zone"),
        _ => return Ok(stated),
    };
    let complaint = match (stated, shown) {
        (Some(stated), _) if placed != stated => {
            format!("must name {stated} {place}s, one for each")
        }
        (None, Some(shown)) if placed < shown => {
            format!("names too few: the files show {shown} processes; name a {place} for each")
        }
        _ if placed > MAX_MEMBERS => format!("names too many: the limit is {MAX_MEMBERS}"),
        _ => return Ok(Some(placed)),
    };
    Err(ReadError::Flag(list, complaint))
}

/// The hosts and zones, and the counts that the files do not settle.
pub(crate) fn assumed(
    flags: &FlagValues,
    config: &RedisDeployment,
    scenario: &Scenario,
) -> Vec<Assumed> {
    let (layout, census) = (scenario.layout(), scenario.layout().census());
    let hosts = |processes: Vec<Process>| {
        let numbers = processes.iter().map(|&one| layout.host(one).trim_start_matches("host-"));
        numbers.collect::<Vec<_>>().join(",")
    };
    let sentinel_hosts =
        hosts(Set::<Watcher>::first(census.watchers).iter().map(Process::from).collect());
    let node_hosts = hosts(Set::<Node>::first(census.nodes).iter().map(Process::from).collect());
    let mut all = vec![
        Assumed::new(Topic::Hosts, "hosts of Sentinels", sentinel_hosts, SENTINEL_HOSTS)
            .inferred_if(config.sentinels.iter().all(|one| one.address.is_some())),
        Assumed::new(Topic::Hosts, "hosts of nodes", node_hosts, NODE_HOSTS)
            .inferred_if(config.nodes.iter().all(|one| one.address.is_some())),
    ];
    all.extend(zones::assumed(scenario));

    let is_given = |flag| flags.get(flag).is_some();
    if config.unknown.peers || [SENTINELS, SENTINEL_HOSTS, SENTINEL_ZONES].into_iter().any(is_given)
    {
        all.push(Assumed::new(Topic::Counts, "Sentinels", census.watchers, SENTINELS));
    }
    let dead = ClusterPlan::of(scenario).map_or(0, |plan| plan.settings.cluster.watchers_down);
    let may_be_dead =
        config.sentinels.iter().any(|one| one.file.is_none() && one.address.is_some());
    if may_be_dead || dead > 0 {
        let value = format!("{dead} of the {} known", census.watchers);
        all.push(Assumed::new(Topic::Counts, "dead Sentinels", value, SENTINELS_DOWN));
    }
    if config.unknown.replicas || is_given(REPLICAS) {
        all.push(Assumed::new(Topic::Counts, "replicas", census.nodes - 1, REPLICAS));
    }
    all
}
