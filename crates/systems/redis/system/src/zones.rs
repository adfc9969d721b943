//! The flags that put nodes and Sentinels in zones.

use failsim_core::{Node, Process, Scenario, Set, Watcher};
use failsim_redis_config::RedisDeployment;
use failsim_system::{Argument, Assumed, Flag, FlagValues, ReadError, Topic};

pub(crate) const NODE_ZONES: Flag = Flag {
    name: "node-zones",
    argument: Argument::Zones,
    help: "The zone of the primary, and then of every replica, such as a,b,c [default: no zones]",
};
pub(crate) const SENTINEL_ZONES: Flag = Flag {
    name: "sentinel-zones",
    argument: Argument::Zones,
    help: "The zone of every Sentinel [default: that of the node on its host]",
};

/// Puts every host in a zone, if the flags give any. `has_hosts` is whether a flag has stated the
/// Sentinels' hosts.
pub(crate) fn apply(
    flags: &FlagValues,
    has_hosts: bool,
    config: &mut RedisDeployment,
) -> Result<(), ReadError> {
    match (flags.zones(NODE_ZONES), flags.zones(SENTINEL_ZONES)) {
        (None, None) => Ok(()),
        (None, Some(_)) => Err(ReadError::Flag(SENTINEL_ZONES, format!("needs {NODE_ZONES} too"))),
        (Some(of_nodes), of_sentinels) => {
            config.forget_placement();
            place_nodes(of_nodes, config).map_err(|why| ReadError::Flag(NODE_ZONES, why))?;
            check_spelling(of_nodes, of_sentinels.unwrap_or_default())?;
            let placed = match of_sentinels {
                Some(zones) => place_sentinels(zones, has_hosts, config),
                None => check_sentinels(config),
            };
            placed.map_err(|why| ReadError::Flag(SENTINEL_ZONES, why))
        }
    }
}

/// A slip such as `eu1a` for `eu-1a` would add a zone, and the cluster would seem to survive more.
fn check_spelling(of_nodes: &[String], of_sentinels: &[String]) -> Result<(), ReadError> {
    let spelling = |name: &str| {
        let numbers = name.split(|c: char| !c.is_numeric()).filter(|digits| !digits.is_empty());
        (name.replace(|c: char| !c.is_alphanumeric(), ""), numbers.collect::<Vec<_>>().join("-"))
    };
    let all: Vec<_> = of_nodes.iter().chain(of_sentinels).collect();
    for (index, &zone) in all.iter().enumerate() {
        let is_meant =
            |earlier: &&&String| **earlier != zone && spelling(earlier) == spelling(zone);
        if let Some(meant) = all[..index].iter().find(is_meant) {
            let flag = if index < of_nodes.len() { NODE_ZONES } else { SENTINEL_ZONES };
            return Err(ReadError::Flag(flag, format!("has {zone}; did you mean {meant}?")));
        }
    }
    Ok(())
}

fn in_two_zones(process: &str, zone: &str, host: usize, other: &str, flag: &str) -> String {
    format!(
        "puts {process} in {zone}, but its host, number {host}, stands in {other}; mend the zones, \
         or give the hosts with {flag}"
    )
}

fn place_nodes(zones: &[String], config: &mut RedisDeployment) -> Result<(), String> {
    for (number, (node, zone)) in (1..).zip(config.nodes.iter().zip(zones)) {
        if let Some(other) = config.zones.of(node.host).filter(|other| other != zone) {
            let name = format!("node {number}");
            return Err(in_two_zones(&name, zone, node.host, other, "--node-hosts"));
        }
        config.zones.put(node.host, zone);
    }
    Ok(())
}

/// A Sentinel whose host was only assumed moves to its zone: beside a node that has none, or else
/// to a host of its own.
fn place_sentinels(
    zones: &[String],
    has_hosts: bool,
    config: &mut RedisDeployment,
) -> Result<(), String> {
    let mut misplaced = Vec::new();
    for (index, (sentinel, zone)) in config.sentinels.iter_mut().zip(zones).enumerate() {
        let is_assumed = !has_hosts && sentinel.address.is_none();
        match config.zones.of(sentinel.host) {
            Some(own) if own == zone => {}
            _ if is_assumed => {
                // No host has this number, so the one that it leaves counts as free.
                sentinel.host = 0;
                misplaced.push((index, zone.as_str()));
            }
            None => config.zones.put(sentinel.host, zone),
            Some(other) => {
                let name = format!("Sentinel {}", index + 1);
                return Err(in_two_zones(&name, zone, sentinel.host, other, "--sentinel-hosts"));
            }
        }
    }
    for (index, zone) in misplaced {
        let is_free = |&host: &usize| {
            config.zones.of(host) == Some(zone)
                && config.sentinels.iter().all(|one| one.host != host)
        };
        let beside = config.nodes.iter().map(|node| node.host).find(is_free);
        config.sentinels[index].host = beside.unwrap_or_else(|| config.new_host(Some(zone)));
    }
    Ok(())
}

fn check_sentinels(config: &RedisDeployment) -> Result<(), String> {
    let apart = config.sentinels.iter().position(|one| config.zones.of(one.host).is_none());
    apart.map_or(Ok(()), |index| {
        Err(format!("is needed too, since Sentinel {} shares no host with a node", index + 1))
    })
}

/// The zones of the nodes and Sentinels, if there are any.
pub(crate) fn assumed(scenario: &Scenario) -> impl Iterator<Item = Assumed> {
    let (layout, census) = (scenario.layout(), scenario.layout().census());
    let nodes = Set::<Node>::first(census.nodes).iter().map(Process::from).collect();
    let sentinels = Set::<Watcher>::first(census.watchers).iter().map(Process::from).collect();
    let lists: [(_, Vec<_>, _); 2] =
        [("zones of nodes", nodes, NODE_ZONES), ("zones of Sentinels", sentinels, SENTINEL_ZONES)];
    lists.into_iter().filter_map(|(what, processes, flag)| {
        let zones: Option<Vec<_>> = processes.into_iter().map(|one| layout.zone(one)).collect();
        Some(Assumed::new(Topic::Zones, what, zones?.join(","), flag).inferred_if(true))
    })
}
