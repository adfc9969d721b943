//! What a few of the faults would cost an application on each of the system's client libraries.

use std::cmp::Reverse;

use failsim_catalogue::{Effect, Measure, Model, Row, RunCache, effects_in};
use failsim_core::ScenarioError;
use failsim_system::{ClientLibrary, Cure, client_changes};

/// Enough to see what befalls a client whose watcher is on the lost host. It is odd, so that a median
/// never falls between two peaks.
const RUNS: u64 = 41;

/// The figures in which libraries differ, each with its fault. Lost writes are means, since a
/// library may miss a switch in half of the runs, and the seed would then choose the median.
pub(crate) const COLUMNS: [(&str, Measure); 5] = [
    ("kill", Measure::Outage),
    ("silent-host", Measure::Outage),
    ("silent-host", Measure::WorstOutage),
    ("long-stall", Measure::MeanLoss),
    ("manual-failover", Measure::MeanLoss),
];

/// One library under those faults.
pub(crate) struct LibraryCost {
    pub(crate) library: ClientLibrary,
    pub(crate) rows: Vec<Row>,
    /// None unless it has a cure that shows a gain.
    pub(crate) advice: Option<LibraryAdvice>,
    /// Where it is clearly worse than the audit's own client, even after that advice.
    pub(crate) uncured: Vec<Effect>,
}

/// A library's cure, with what it clearly does.
pub(crate) struct LibraryAdvice {
    pub(crate) cure: Cure,
    pub(crate) gains: Vec<Effect>,
    pub(crate) prices: Vec<Effect>,
}

/// The library that the audit assumes, or else all the common ones. `own` are the audit's rows.
pub(crate) fn play(
    model: &Model,
    own: &[Row],
    runs: u64,
    cache: &mut RunCache,
) -> Result<Vec<LibraryCost>, ScenarioError> {
    let Model { cluster, assumptions, .. } = model;
    let chosen = assumptions.client.library();
    let common = || cluster.system.libraries().into_iter().filter(|one| one.is_common).collect();
    let libraries = chosen.map_or_else(common, |chosen| vec![chosen.clone()]);
    // No library helps where the cluster does not recover, and such runs are slow.
    let is_telling = |row: &&Row| {
        COLUMNS.iter().any(|(name, _)| *name == row.fault.name)
            && row.figure(Measure::Outage).is_some()
    };
    let faults: Vec<_> = own.iter().filter(is_telling).map(|row| row.fault.clone()).collect();
    if faults.is_empty() {
        return Ok(Vec::new());
    }
    let mut play = |settings| {
        let changed = cluster.with(&client_changes(&settings), "--client")?;
        cache.rows_until(&changed, &faults, |_, _| RUNS.min(runs))
    };
    let compare = |before: &[Row], after: &[Row]| -> (Vec<_>, Vec<_>) {
        // A client changes no failover, and a few runs say little of rare outcomes.
        let measures = [Measure::Outage, Measure::WorstOutage, Measure::MeanLoss];
        let mut effects = effects_in(&measures, before, after, cluster.write_rate());
        effects.sort_by_key(|effect| Reverse(effect.weight()));
        effects.into_iter().partition(Effect::is_gain)
    };
    let cost = |library: ClientLibrary| {
        let rows = play(library.settings.clone())?;
        let (mut advice, mut best) = (None, rows.clone());
        if let Some(cure) = library.cure.clone() {
            let cured = play(cure.settings.clone())?;
            let (gains, prices) = compare(&rows, &cured);
            if !gains.is_empty() {
                (advice, best) = (Some(LibraryAdvice { cure, gains, prices }), cured);
            }
        }
        let uncured = if chosen.is_some() { Vec::new() } else { compare(own, &best).1 };
        Ok(LibraryCost { library, rows, advice, uncured })
    };
    libraries.into_iter().map(cost).collect()
}
