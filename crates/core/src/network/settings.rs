//! The `[network]` table of a scenario.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Link, Network};
use crate::distribution::Distribution;
use crate::ids::Process;
use crate::layout::Layout;
use crate::problem::{Problem, ensure};
use crate::random::Probability;
use crate::selector::{Ends, Selector};
use crate::time::Time;

/// The latency within one host, unless the network itself is faster.
const LOOPBACK: Time = Time::micros(50);

/// The links between hosts.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkSettings {
    /// One way, between hosts. By default 1ms.
    pub latency: Distribution,
    /// One way, between zones. By default the same as `latency`, which holds inside a zone.
    pub zone_latency: Option<Distribution>,
    /// The chance that a packet between hosts is lost.
    pub loss: Probability,
    /// The chance that a datagram arrives twice.
    pub duplication: Probability,
    /// Links that differ from the rest.
    pub links: Vec<LinkSettings>,
}

impl Default for NetworkSettings {
    fn default() -> Self {
        NetworkSettings {
            latency: Distribution::fixed(Time::millis(1)),
            zone_latency: None,
            loss: Probability::default(),
            duplication: Probability::default(),
            links: Vec::new(),
        }
    }
}

/// Some links that differ from the rest.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LinkSettings {
    /// The groups between which the links run.
    pub sides: Vec<Vec<Selector>>,
    /// Where one-way links begin.
    pub from: Vec<Selector>,
    /// Where those links end.
    pub to: Vec<Selector>,
    /// Their latency.
    pub latency: Option<Distribution>,
    /// Their loss.
    pub loss: Option<Probability>,
}

impl NetworkSettings {
    pub(crate) fn build(&self, layout: &Layout) -> Result<Network, Problem> {
        let has_use = self.zone_latency.is_none() || !layout.zones.is_empty();
        ensure(
            has_use,
            "zone_latency",
            "there are no zones; put the hosts in some with [[zones]]",
        )?;
        let near = Link { latency: self.latency, loss: self.loss.threshold() };
        let far = Link { latency: self.zone_latency.unwrap_or(self.latency), ..near };
        let loopback = Distribution::fixed(LOOPBACK.min(self.latency.mean()));
        let local = Link { latency: loopback, loss: 0 };
        let place = |process: Process| (layout.host(process), layout.zone(process));
        let places: Vec<_> = layout.census().processes().map(place).collect();
        let links = places.iter().flat_map(|&(host, zone)| {
            places.iter().map(move |&(other_host, other_zone)| match zone {
                _ if host == other_host => local,
                Some(_) if zone == other_zone => near,
                _ => far,
            })
        });
        let mut network =
            Network::new(layout.census(), links.collect(), self.duplication.threshold());
        layout
            .census()
            .processes()
            .for_each(|process| network.set_drift(process, layout.clock(process).drift));
        for (index, settings) in self.links.iter().enumerate() {
            settings.apply(layout, &mut network).map_err(|p| p.under(index).under("links"))?;
        }
        Ok(network)
    }
}

impl LinkSettings {
    fn apply(&self, layout: &Layout, network: &mut Network) -> Result<(), Problem> {
        for (from, to) in Ends::read(&self.sides, &self.from, &self.to, layout)?.fixed(layout)? {
            network.change_link(from, to, |link| {
                link.latency = self.latency.unwrap_or(link.latency);
                link.loss = self.loss.map_or(link.loss, Probability::threshold);
            });
        }
        Ok(())
    }
}
