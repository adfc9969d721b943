//! What one event cost, in one run.

use std::ops::Index;

use failsim_catalogue::is_stuck;
use failsim_core::{Outcome, Time};

use crate::rates::{Event, Rates};

/// What is summed over a year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    /// All time in which no write is acknowledged, with the stated times of repairs and restores.
    Downtime,
    /// Failovers of a live primary, but for planned handovers.
    FalseFailovers,
    /// Acknowledged writes lost.
    LostWrites,
    /// Events after which writes never resume by themselves.
    DeadEnds,
    /// Events that lose all data.
    Wipes,
    /// Upgrades that wait in vain for a replica.
    StuckUpgrades,
    /// Losses of a zone in which writes wait for it to come back.
    ZoneWaits,
}

impl Figure {
    /// How many of a run's units make one of a year's. Downtime goes from microseconds to seconds.
    pub(crate) fn scale(self) -> f64 {
        if self == Figure::Downtime { 1e6 } else { 1.0 }
    }
}

/// Each [`Figure`] of one run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    figures: [u64; 7],
    /// The rule that kept writes from resuming.
    pub(crate) obstacle: Option<&'static str>,
}

impl Run {
    pub(crate) fn of(outcome: &Outcome, event: Event, rates: &Rates) -> Run {
        let is_zone = event == Event::ZoneLoss;
        // The loss of a zone is played as if for good, and its return ends the outage.
        if is_zone && (!outcome.recovered || outcome.unavailable > rates.zone_loss_length) {
            return Run::waiting_for_zone(rates);
        }
        let totals = outcome.write_totals.unwrap_or_default();
        let outages = if outcome.recovered { Some(outcome.unavailable) } else { rates.repair_time };
        let restore = rates.restore_time.filter(|_| totals.emptied);
        let needless = match event {
            // A handover before a shutdown is planned.
            Event::Drain => outcome.false_failovers.saturating_sub(1),
            Event::Upgrade => 0,
            _ => outcome.false_failovers,
        };
        let figures = [
            micros(outages.unwrap_or_default() + restore.unwrap_or_default()),
            needless,
            totals.lost(),
            (!outcome.recovered).into(),
            totals.emptied.into(),
            (outcome.recovered && is_stuck(outcome)).into(),
            0,
        ];
        Run { figures, obstacle: outcome.obstacle.filter(|_| !outcome.recovered) }
    }

    pub(crate) fn waiting_for_zone(rates: &Rates) -> Run {
        let mut run = Run::default();
        run.figures[Figure::Downtime as usize] = micros(rates.zone_loss_length);
        run.figures[Figure::ZoneWaits as usize] = 1;
        run
    }

    /// Whether the cluster failed to get over it by itself. Such a run is slow to play.
    pub(crate) fn is_halted(&self) -> bool {
        self[Figure::DeadEnds] + self[Figure::StuckUpgrades] + self[Figure::ZoneWaits] > 0
    }
}

impl Index<Figure> for Run {
    type Output = u64;

    fn index(&self, figure: Figure) -> &u64 {
        &self.figures[figure as usize]
    }
}

fn micros(time: Time) -> u64 {
    time.as_micros().unsigned_abs()
}
