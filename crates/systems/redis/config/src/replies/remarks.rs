//! Says what the replies show to be amiss, and what they do not show.

use std::collections::BTreeMap;

use failsim_system::{Note, Severity};

use super::census::{Dead, acts_as_primary, listing};
use super::record::{Kind, Record};
use super::transcript::{Transcript, endpoint};
use super::view::{View, lacking};
use crate::deployment::RedisDeployment;
use crate::distinct::distinct;
use crate::sourced::Address;

fn listed(addresses: impl IntoIterator<Item = Address>) -> Option<String> {
    let all: Vec<_> = addresses.into_iter().map(|address| endpoint(&address)).collect();
    (!all.is_empty()).then(|| all.join(", "))
}

/// The dead, and the passing states in which the figures do not hold.
pub(super) fn on_health(
    deployment: &RedisDeployment,
    views: &[View],
    nodes: &[Option<&Transcript>],
    dead: &Dead,
) -> Vec<Note> {
    let mut notes = Vec::new();
    let present = deployment.nodes[0].address.as_ref();
    let addresses = |all: &[&Record]| listed(all.iter().filter_map(|peer| peer.address()));
    let replicas = listed(dead.nodes.iter().filter(|&node| Some(node) != present).cloned());
    let aliases = views.iter().map(|view| &view.aliases).max_by_key(|all| all.len());
    let aliases = aliases.cloned().unwrap_or_default();
    let primary = nodes[0];
    let copying = primary.and_then(|own| own.info_with("role")).into_iter();
    let copying = copying.flat_map(|info| info.entries("slave"));
    let copying = copying.filter(|entry| entry.get("state").is_some_and(|state| state != "online"));
    let copying = copying.filter_map(|entry| entry.address());
    for (what, which) in [
        ("these Sentinels are down, and still count toward the majority", addresses(&dead.peers)),
        (
            "these Sentinels no longer monitor this master, and still count toward its majority",
            addresses(&dead.bystanders),
        ),
        ("these replicas are down, and are left out of the simulation", replicas),
        (
            "Sentinel lists these nodes under another address too, and each counts once",
            addresses(&aliases),
        ),
        (
            "these replicas are taking a full copy, and are played as if they had it",
            listed(copying),
        ),
    ] {
        notes.extend(which.map(|which| Note::new(Severity::Warning, format!("{what}: {which}"))));
    }

    let mut unsettled = Vec::new();
    for View { sentinel: own, master, .. } in views {
        let name = &own.name;
        if own.info("sentinel_tilt") == Some("1") {
            unsettled.push(format!(
                "{name} is in TILT, after a stall or a jump of its clock, and takes no action"
            ));
        }
        if master.has_flag("failover_in_progress") {
            unsettled.push(format!("{name} is leading a failover"));
        }
        if let Some(other) = listed(master.address().filter(|own| Some(own) != present)) {
            let is_same = |view: &View| {
                let ids = master.text("runid").zip(view.master.text("runid"));
                view.master.address().as_ref() == present && ids.is_some_and(|(a, b)| a == b)
            };
            if !views.iter().any(is_same) {
                let message = format!(
                    "{name} takes {other} for the primary, and another Sentinel does not; ask again \
                     once a failover is over, and give the replies of only one cluster"
                );
                notes.push(Note::new(Severity::Unjudged, message));
            }
        }
    }
    let mut judges = views.iter().filter(|view| view.master.get("flags").is_some()).peekable();
    if judges.peek().is_some() && judges.all(|view| view.master.is_down()) {
        unsettled.push("the primary is down for every Sentinel that was asked".into());
    }
    if primary.is_some_and(|primary| primary.is_replica() == Some(true)) {
        unsettled.push("the node that Sentinel takes for the primary is a replica".into());
    }
    for (node, own) in deployment.nodes.iter().zip(nodes).skip(1) {
        let Some(address) = &node.address else { continue };
        if acts_as_primary(*own, listing(views, address)) {
            let name = endpoint(address);
            unsettled.push(format!("{name} acts as a primary, until Sentinel makes it a replica"));
        }
    }
    let unsettled = unsettled.into_iter().map(|state| {
        Note::new(
            Severity::Unjudged,
            format!("{state}; the figures hold only once that has passed"),
        )
    });
    notes.extend(unsettled);
    notes
}

/// What some servers could not be asked, with one note for all that failed alike.
pub(super) fn on_gaps(servers: &[&Transcript]) -> Vec<Note> {
    let mut gaps = BTreeMap::<String, Vec<&str>>::new();
    for server in servers {
        let failure = server.failure.iter().map(|why| match server.records.is_empty() {
            true => format!("could not be asked ({why})"),
            false => format!("could not be asked everything ({why})"),
        });
        let mut refused = BTreeMap::<_, Vec<_>>::new();
        for (command, why) in &server.refusals {
            refused.entry(why).or_default().push(command.as_str());
        }
        let refused =
            refused.iter().map(|(why, all)| format!("refused {} ({why})", all.join(", ")));
        for gap in failure.chain(refused) {
            gaps.entry(format!("{gap}, so the rest is assumed")).or_default().push(&server.name);
        }
        if server.is_sentinel() == Some(false) && server.info("config_file") == Some("") {
            let gap =
                "started without a config file, so CONFIG REWRITE will fail; change the flags too";
            gaps.entry(gap.into()).or_default().push(&server.name);
        }
    }
    let note = |(gap, names): (_, Vec<_>)| {
        Note::new(Severity::Warning, format!("{} {gap}", names.join(", ")))
    };
    gaps.into_iter().map(note).collect()
}

/// Where the Sentinels run, for a user who has named only a data node.
pub(super) fn on_missing_sentinels(nodes: &[&Transcript]) -> Note {
    let clients = nodes.iter().flat_map(|node| node.all(Kind::Client));
    let clients =
        clients.filter(|it| it.get("name").is_some_and(|name| name.starts_with("sentinel-")));
    let hosts = clients.filter_map(|client| Some(client.get("addr")?.rsplit_once(':')?.0));
    let mut hosts = Vec::from_iter(hosts.map(|host| Address::new(host, 0).host));
    hosts.sort();
    hosts.dedup();
    let callers = match hosts.is_empty() {
        true => String::new(),
        false => format!(" Sentinels call from {}.", hosts.join(", ")),
    };
    let message = format!(
        "these are replies of data nodes, which do not know Sentinel's settings, so stock ones are \
         assumed.{callers} Give a Sentinel's address, usually with port 26379, or its reply to \
         SENTINEL MASTERS"
    );
    Note::new(Severity::Warning, message)
}

/// The Sentinels' settings that no reply shows, with the values that stand in for them.
pub(super) fn on_lacking_options(deployment: &RedisDeployment, views: &[View]) -> Option<Note> {
    let first = &deployment.sentinels[0];
    let with_value = |key| match key {
        "quorum" => format!("{key} {}", first.quorum.value),
        "down-after-milliseconds" => format!("{key} {}", first.down_after.value),
        "failover-timeout" => format!("{key} {}", first.failover_timeout.value),
        _ => format!("{key} {}", first.parallel_syncs.value),
    };
    let all = Vec::from_iter(lacking(views).into_iter().map(with_value)).join(", ");
    let message =
        format!("no reply shows these, so they are assumed: {all}; SENTINEL MASTERS has them");
    (!all.is_empty()).then(|| Note::new(Severity::Warning, message))
}

/// What stands in for the Sentinels' replies that are missing.
pub(super) fn for_sentinels(deployment: &RedisDeployment, views: &[View]) -> Vec<String> {
    let running = deployment.sentinels.len() - deployment.dead_sentinels;
    let unasked = running - deployment.given_sentinels().count();
    let lists_all = |view: &View| view.peers.len() + 1 >= deployment.sentinels.len();
    let all = [
        (unasked > 0).then(|| {
            let model = &views[0].sentinel.name;
            format!("{unasked} of {running} Sentinels gave no reply, and are assumed to be set like {model}")
        }),
        (unasked > 0 && !views.iter().any(lists_all))
            .then(|| "every Sentinel that is counted runs; SENTINEL SENTINELS would show".into()),
        (deployment.nodes[1..].iter().any(|node| node.address.is_none()))
            .then(|| "every replica that is counted runs; SENTINEL REPLICAS would show".into()),
        Some("master-reboot-down-after-period is off, since no reply shows it".into()),
    ];
    all.into_iter().flatten().collect()
}

/// The releases that the servers run.
pub(super) fn on_versions(servers: &[&Transcript]) -> Option<Note> {
    let versions = distinct(servers.iter().filter_map(|server| server.version()));
    let describe = |version| {
        let all = servers.iter().filter(|server| server.version() == Some(version));
        format!("{version} on {}", Vec::from_iter(all.map(|server| server.name())).join(", "))
    };
    match versions[..] {
        [] => None,
        [only] => Some(Note::general(format!("the servers that show their version run {only}"))),
        _ => {
            let each = Vec::from_iter(versions.iter().copied().map(describe)).join("; ");
            Some(Note::general(format!("the servers' versions differ: {each}")))
        }
    }
}
