//! What `audit` and `tune` both state of a deployment's zones and data.

use failsim_core::{Client, keys};
use failsim_system::{Assumed, Topic, exact_size};

use crate::cluster::Cluster;
use crate::fault::shown;

impl Cluster {
    /// The general assumptions about zones and data, as the scenario has them after any `--set`.
    pub fn surroundings(&self) -> Vec<Assumed> {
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
