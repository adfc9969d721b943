//! The assumptions that a report states.

use failsim_cluster::{ClientKind, ClientSettings};
use failsim_core::{Client, keys};
use failsim_report::{Table, separated};
use failsim_system::{Assumed, Basis, ClientLibrary, Topic, exact_size};

use crate::cluster::Cluster;
use crate::fault::shown;
use crate::model::Model;

/// A row for each assumption, which tells given from guessed.
pub fn assumptions_table(all: impl IntoIterator<Item = Assumed>) -> Table {
    let mut table = Table::new(["assumption", "value", "source", "flag"]);
    for Assumed { what, value, flag, basis, .. } in all {
        table.row([what.into(), value, basis.to_string(), flag]);
    }
    table
}

impl Model {
    /// The general assumptions and the system's own, as the scenario has them after any `--set`.
    pub fn assumed(&self) -> Vec<Assumed> {
        let Model { deployment, cluster, assumptions } = self;
        let (base, watcher) = (cluster.base(), cluster.system.info().words.watcher);
        let rate = format!("{} a second", separated(&cluster.write_rate()));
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
        let latency =
            format!("{} one way", String::from_iter(base.as_written(keys::LATENCY.path())));
        let mut all = vec![
            Assumed::new(Topic::Client, "write rate", rate, "--writes-per-second"),
            Assumed::new(Topic::Client, "client", client, "--client")
                .inferred_if(deployment.infers_client()),
            Assumed::new(Topic::Environment, "latency", latency, "--latency"),
            Assumed::new(
                Topic::Environment,
                "restart time",
                cluster.restart_time,
                "--restart-time",
            ),
            Assumed::new(
                Topic::Environment,
                "time down in a rolling restart",
                cluster.rolling_restart_time,
                "--rolling-restart-time",
            ),
        ];
        all.retain(|assumed| cluster.system.info().uses(&assumed.flag));
        all.extend(deployment.assumed(&base.scenario));
        all.extend(cluster.surroundings());
        all.sort_by_key(|assumed| assumed.topic);
        let with_basis = |assumed: Assumed| match assumptions.basis(&assumed.flag) {
            Basis::Default => assumed,
            basis => Assumed { basis, ..assumed },
        };
        all.into_iter().map(with_basis).collect()
    }
}

impl Cluster {
    /// The general assumptions about zones and data.
    fn surroundings(&self) -> Vec<Assumed> {
        let (base, mut all) = (self.base(), Vec::new());
        if self.has_zones() {
            let zone = base.scenario.layout().zone(Client::default().into());
            let zone = zone.unwrap_or("outside them all");
            all.push(Assumed::new(Topic::Zones, "zone of the application", zone, "--client-zone"));
            let latency =
                [keys::ZONE_LATENCY, keys::LATENCY].map(|key| base.as_written(key.path()));
            let latency = latency.into_iter().flatten().next().unwrap_or_default() + " one way";
            all.push(Assumed::new(
                Topic::Zones,
                "latency between zones",
                latency,
                "--zone-latency",
            ));
        }
        let (plan, cluster) = (base.plan(), &base.plan().settings.cluster);
        let data_size = cluster.data_size.display().si();
        all.push(Assumed::new(Topic::Data, "data size", data_size, "--data-size"));
        let write_size = exact_size(cluster.write_size);
        all.push(Assumed::new(Topic::Data, "write size", write_size, "--set cluster.write_size"));
        let (has_load, has_save) = (!cluster.load_time.is_empty(), !cluster.save_time.is_empty());
        for (what, time, is_stated, speed, flag) in [
            ("load", plan.load_time.high(), has_load, cluster.load_speed, "--load-speed"),
            ("save", plan.save_time.high(), has_save, cluster.save_speed, "--save-speed"),
            ("full copy", plan.copy_time, false, cluster.sync_speed, "--sync-speed"),
        ] {
            if !self.system.info().uses(flag) {
                continue;
            }
            let (value, flag) = match is_stated {
                true => (format!("up to {}", shown(time)), format!("--set cluster.{what}_time")),
                false => (format!("{} at {}/s", shown(time), exact_size(speed)), flag.into()),
            };
            all.push(Assumed::new(Topic::Data, what, value, flag));
        }
        all
    }
}
