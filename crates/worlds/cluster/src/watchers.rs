//! All that the watchers run, as far as a skip must know of it.

use failsim_core::{Elector, Runner, SimState, Time, Wait};

use crate::chance::Chance;
use crate::prober::Prober;
use crate::takeover::Takeover;

/// What every watcher does besides electing.
pub(crate) struct SharedProtocols {
    pub(crate) prober: Runner<Prober>,
    pub(crate) takeover: Runner<Takeover>,
}

/// The elector, and the shared protocols unless it probes and promotes by its own rules.
#[derive(Clone, Copy)]
pub(crate) struct Watchers<'a> {
    pub(crate) elector: &'a dyn Elector,
    pub(crate) shared: Option<&'a SharedProtocols>,
}

impl Watchers<'_> {
    /// Their longest cycle, if they are all at rest.
    pub(crate) fn period_at_rest(self, sim: &SimState, heals_soon: bool) -> Option<Time> {
        let period = self.elector.at_rest(sim, heals_soon)?;
        let Some(shared) = self.shared else { return Some(period) };
        // A probe or poll may need a second round to bring an answer.
        Some(shared.takeover.at_rest(sim, heals_soon)?.max(probe_interval(sim)).max(period) * 2)
    }

    /// What they all wait for, if that is all they do.
    pub(crate) fn wait(
        self,
        sim: &SimState,
        changed_at: Time,
        heals: bool,
        chance: Chance,
    ) -> Option<Wait> {
        let is_safe = |wait: &Wait| {
            !wait.minds_loss || chance.loss == 0.0 && chance.round_trip < wait.period / 4
        };
        let wait = self.elector.wait(sim, changed_at, heals).filter(is_safe)?;
        let Some(SharedProtocols { prober, takeover }) = self.shared else { return Some(wait) };
        let shared =
            prober.wait(sim, changed_at, heals)?.and(takeover.wait(sim, changed_at, heals)?);
        let period = shared.period.max(probe_interval(sim)) * chance.tries().max(2);
        Some(Wait { period: wait.period * 2, ..wait }.and(Wait { period, ..shared }))
    }
}

pub(crate) fn probe_interval(sim: &SimState) -> Time {
    let watchers = sim.network.running_watchers().iter();
    watchers.map(|watcher| sim.suspicions.pace(watcher).interval).max().unwrap_or_default()
}
