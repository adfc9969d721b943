//! The times that depend on the machine. Trials measure them, and the prediction takes them over.

use std::ops::Range;

use bytesize::ByteSize;
use failsim_cluster::{ClusterPlan, keys as cluster_keys};
use failsim_core::{Distribution, Document, ScenarioError, Time, keys};

use crate::fitting::ORIGIN;

/// The most measured times in a list, so that a result can state it in full.
const MAX_LISTED: usize = 10;

/// When the servers of a trial did such work, in microseconds after the scenario's start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timings {
    /// A node loaded its data, after a restart or a full copy.
    pub loads: Vec<Range<i64>>,
    /// A node saved its data at a shutdown.
    pub saves: Vec<Range<i64>>,
    /// A replica received a full copy, without loading it yet.
    pub copies: Vec<Range<i64>>,
    /// A watcher synced its disk.
    pub syncs: Vec<Range<i64>>,
}

/// Puts what all `trials` measured into `document`. Returns each setting as `--set` would take it.
pub(crate) fn adopt(
    trials: &[&Timings],
    plan: &ClusterPlan,
    document: &mut Document,
) -> Result<Vec<String>, ScenarioError> {
    let of = |pick: fn(&Timings) -> &Vec<Range<i64>>| {
        lengths(trials.iter().flat_map(|&trial| pick(trial)).collect())
    };
    let mut settings = Vec::new();
    // Its default would otherwise follow the save time that is put in below.
    let saves_beside_log = plan.settings.cluster.saves_beside_log();
    document.put(cluster_keys::SNAPSHOT_BESIDE_LOG, saves_beside_log, ORIGIN)?;
    let (loads, saves) = (of(|trial| &trial.loads), of(|trial| &trial.saves));
    for (key, times) in [(cluster_keys::LOAD_TIME, loads), (cluster_keys::SAVE_TIME, saves)] {
        if !times.is_empty() {
            let times = representatives(&times);
            let listed: Vec<_> = times.iter().map(|time| format!("'{time}'")).collect();
            settings.push(format!("{}=[{}]", key.path(), listed.join(", ")));
            document.put(key, times, ORIGIN)?;
        }
    }
    if let Some(time) = median(&of(|trial| &trial.copies)) {
        let speed = (plan.data_size as f64 / time.in_units_of(Time::secs(1))) as u64;
        let kilobytes = speed.div_ceil(ByteSize::kb(1).0).max(1);
        settings.push(format!("{}={kilobytes}kB", cluster_keys::SYNC_SPEED.path()));
        document.put(cluster_keys::SYNC_SPEED, ByteSize::kb(kilobytes).0, ORIGIN)?;
    }
    if let Some(time) = median(&of(|trial| &trial.syncs)) {
        settings.push(format!("{}={time}", keys::SYNC_TIME.path()));
        document.put(keys::SYNC_TIME, Distribution::fixed(time), ORIGIN)?;
    }
    Ok(settings)
}

/// In order, and in whole milliseconds. Those of the warm-up count only if there are no others.
fn lengths(mut spans: Vec<&Range<i64>>) -> Vec<Time> {
    if spans.iter().any(|span| span.start >= 0) {
        spans.retain(|span| span.start >= 0);
    }
    let length = |span: &Range<i64>| Time::micros((span.end - span.start).max(1));
    let mut lengths: Vec<_> = spans.iter().map(|span| length(span).ceil(Time::millis(1))).collect();
    lengths.sort();
    lengths
}

fn median(sorted: &[Time]) -> Option<Time> {
    sorted.get(sorted.len() / 2).copied()
}

/// The shortest, the longest, and some that are evenly ranked between them.
fn representatives(sorted: &[Time]) -> Vec<Time> {
    let count = sorted.len().min(MAX_LISTED);
    (0..count).map(|place| sorted[place * (sorted.len() - 1) / (count - 1).max(1)]).collect()
}
