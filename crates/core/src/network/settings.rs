//! The `[network]` table of a scenario.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Link, Network};
use crate::distribution::Distribution;
use crate::faults::Ends;
use crate::layout::Layout;
use crate::random::Probability;
use crate::scenario::Problem;
use crate::time::Time;

/// The latency within one host, unless the network itself is faster.
const LOOPBACK: Time = Time::micros(50);

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NetworkSettings {
    /// One way, between hosts. By default 1ms.
    latency: Distribution,
    /// The chance that a packet between hosts is lost.
    loss: Probability,
    /// The chance that a datagram arrives twice.
    duplication: Probability,
    /// Links that differ from the rest.
    links: Vec<LinkSettings>,
}

impl Default for NetworkSettings {
    fn default() -> Self {
        NetworkSettings {
            latency: Distribution::fixed(Time::millis(1)),
            loss: Probability::default(),
            duplication: Probability::default(),
            links: Vec::new(),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct LinkSettings {
    /// The groups between which the links run.
    sides: Vec<Vec<String>>,
    /// Where one-way links begin.
    from: Vec<String>,
    /// Where those links end.
    to: Vec<String>,
    /// Their latency.
    latency: Option<Distribution>,
    /// Their loss.
    loss: Option<Probability>,
}

impl NetworkSettings {
    pub(crate) fn build(&self, layout: &Layout) -> Result<Network, Problem> {
        let remote = Link { latency: self.latency, loss: self.loss.threshold() };
        let loopback = Distribution::fixed(LOOPBACK.min(self.latency.mean()));
        let local = Link { latency: loopback, loss: 0 };
        let processes = layout.census().processes();
        let hosts: Vec<_> = processes.map(|process| layout.host(process)).collect();
        let links = hosts
            .iter()
            .flat_map(|from| hosts.iter().map(move |to| if from == to { local } else { remote }));
        let mut network =
            Network::new(layout.census(), links.collect(), self.duplication.threshold());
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
