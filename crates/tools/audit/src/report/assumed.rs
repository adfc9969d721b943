//! The assumptions that an audit states.

use failsim_catalogue::Model;
use failsim_cluster::{ClientKind, ClientSettings};
use failsim_core::keys;
use failsim_system::{Assumed, ClientLibrary, Topic};

/// The general assumptions and the system's own, as the scenario has them after any `--set`.
pub(super) fn assumed(Model { deployment, cluster, assumptions }: &Model) -> Vec<Assumed> {
    let (base, watcher) = (cluster.base(), cluster.system.info().words.watcher);
    let rate = format!("{} a second", cluster.write_rate());
    let client = match base.plan().clients[0].kind {
        ClientKind::Following => format!("moves as soon as a {watcher} names a new primary"),
        ClientKind::Reconnecting => format!("asks {watcher} only when its connection breaks"),
        ClientKind::Pinned => "moves only when refused as a replica".into(),
        ClientKind::Balanced => {
            let ClientSettings { check_interval, rise, fall, .. } = base.plan().clients[0];
            format!(
                "behind a load balancer that checks every {check_interval}, with rise {rise} and fall {fall}"
            )
        }
        ClientKind::HostList => "tries each node in order when its connection breaks".into(),
        ClientKind::Library => {
            assumptions.client.library().map_or("a library".into(), ClientLibrary::title)
        }
    };
    let latency = format!("{} one way", String::from_iter(base.as_written(keys::LATENCY.path())));
    let has_restart_time = cluster.system.info().uses("--restart-time");
    let mut all = vec![
        Assumed::new(Topic::Client, "write rate", rate, "--writes-per-second"),
        Assumed::new(Topic::Client, "client", client, "--client"),
        Assumed::new(Topic::Environment, "latency", latency, "--latency"),
        Assumed::new(Topic::Environment, "restart time", cluster.restart_time, "--restart-time"),
        Assumed::new(
            Topic::Environment,
            if has_restart_time {
                "in a rolling restart"
            } else {
                "time down in a rolling restart"
            },
            cluster.rolling_restart_time,
            "--rolling-restart-time",
        ),
    ];
    all.retain(|assumed| cluster.system.info().uses(&assumed.flag));
    all.extend(deployment.assumed(&base.scenario));
    all.extend(cluster.surroundings());
    all.sort_by_key(|assumed| assumed.topic);
    all.into_iter().map(|assumed| assumptions.labelled(assumed)).collect()
}
