//! The `[network]` table of a scenario.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Link, Network};
use crate::distribution::Distribution;
use crate::layout::Layout;
use crate::problem::Problem;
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
