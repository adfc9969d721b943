//! What `audit` and `tune` both state of a deployment's zones and data.

use bytesize::ByteSize;
use failsim_core::{Client, keys};
use failsim_system::{Assumed, Topic};

use crate::cluster::Cluster;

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
        let data_size = ByteSize(base.plan().data_size).display().si();
        all.push(Assumed::new(Topic::Data, "data size", data_size, "--data-size"));
        all
    }
}
