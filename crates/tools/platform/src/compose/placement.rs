//! Where a swarm puts a service, and what becomes of a container that stops.

use std::time::Duration;

use crate::error::Error;
use crate::spread::Spread;
use crate::yaml::Node;

/// The spread over hosts and over zones.
pub(super) fn spread(service: &Node) -> (Spread, Spread) {
    let is_one_each = service.str("deploy.mode") == Some("global")
        || service.str("deploy.placement.max_replicas_per_node") == Some("1");
    let preferences = service.list("deploy.placement.preferences").iter();
    let by_zone = preferences.filter_map(|preference| preference.str("spread")).any(is_zone);
    (
        if is_one_each { Spread::Required } else { Spread::None },
        if by_zone { Spread::Preferred } else { Spread::None },
    )
}

pub(super) fn host(service: &Node) -> Option<String> {
    constraint(service, |key| key == "node.hostname" || key == "node.id")
}

pub(super) fn zone(service: &Node) -> Option<String> {
    constraint(service, is_zone)
}

/// A swarm has no standard label for zones.
fn is_zone(label: &str) -> bool {
    label.ends_with("zone") || label.ends_with(".az")
}

fn constraint(service: &Node, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let mut all =
        service.strings("deploy.placement.constraints").filter_map(|c| c.split_once("=="));
    all.find(|(key, _)| is_wanted(key.trim())).map(|(_, value)| value.trim().to_owned())
}

pub(super) fn restarts(service: &Node) -> bool {
    match service.at("deploy.restart_policy") {
        Some(policy) => policy.str("condition") != Some("none"),
        None => match service.str("restart") {
            Some(policy) => !["no", "false", ""].contains(&policy),
            // Only a swarm places services, and it restarts them unless it is told not to.
            None => service.at("deploy.placement").is_some(),
        },
    }
}

pub(super) fn grace_period(service: &Node) -> Result<Duration, Error> {
    match service.word("stop_grace_period").filter(|word| !word.text.contains('$')) {
        Some(word) => humantime::parse_duration(&word.text)
            .map_err(|_| Error::at(&word.place, "this is not a duration; write one like 1m30s")),
        None => Ok(Duration::from_secs(10)),
    }
}
