//! What goes wrong in a year, as scenarios of one fault each.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use failsim_core::{Document, Scenario, ScenarioError, Time};
use failsim_study::Seeds;

use crate::cost::YearlyCost;

/// Few stalls are long enough to matter, so they get this many times more runs.
pub(crate) const MOST_RUNS_PER_SEED: u64 = 4;

/// One kind of fault of the primary.
#[derive(Clone, Debug)]
pub struct Hazard {
    /// How often it happens.
    pub per_year: f64,
    /// A distribution of its length, or observed lengths in rising order.
    pub lengths: Vec<String>,
    /// Those lengths in a few words.
    pub description: String,
    /// The flag that gave them.
    pub flag: String,
}

/// All that goes wrong.
#[derive(Clone, Debug)]
pub struct Hazards {
    /// The primary is killed, and restarts.
    pub crashes: Hazard,
    /// It freezes.
    pub stalls: Hazard,
    /// Its host is cut off. Half of the time, the clients are on its side.
    pub partitions: Hazard,
}

/// One way in which a hazard strikes.
pub(crate) struct Stratum<'a> {
    hazard: &'a Hazard,
    kind: &'static str,
    lengths: &'a [String],
    share: f64,
    has_clients_beside: bool,
    pub(crate) runs_per_seed: u64,
}

impl Stratum<'_> {
    pub(crate) fn per_year(&self) -> f64 {
        self.hazard.per_year * self.share
    }

    pub(crate) fn scenario(
        &self,
        base: &Document,
        aftermath: Time,
    ) -> Result<Scenario, ScenarioError> {
        let mut document = base.clone();
        let clients = Scenario::new(base)?.layout().client_names().to_vec();
        let side: Vec<_> = clients.into_iter().filter(|_| self.has_clients_beside).collect();
        let target = match self.kind {
            "partition" => [vec!["primary-host".into()], side].concat(),
            _ => vec!["primary".to_owned()],
        };
        // A restart can lose a whole interval of snapshots, so that much must have been written.
        let saves = base.get("cluster.snapshot_interval").unwrap_or(Time::secs(60));
        let at =
            saves.max(base.get("standby.snapshot_interval").unwrap_or_default()).min(Time::YEAR);
        let loading = base.get("standby.load_time").unwrap_or_default();
        let fault = format!("[{{ kind = '{}', target = {target:?}, at = '{at}' }}]", self.kind);
        document.set("faults", &fault, "tune's faults")?;
        document.set("faults.0.lasts", &format!("{:?}", self.lengths), &self.hazard.flag)?;
        document.set("duration", &Time::LIMIT.to_string(), "tune's faults")?;
        document.set(
            "aftermath",
            &(aftermath + loading).min(Time::LIMIT).to_string(),
            "tune's faults",
        )?;
        Scenario::new(&document)
    }
}

impl Hazards {
    fn strata(&self) -> Vec<Stratum<'_>> {
        let ways = [
            (&self.crashes, "crash", 1.0, false, 1),
            (&self.stalls, "pause", 1.0, false, MOST_RUNS_PER_SEED),
            (&self.partitions, "partition", 0.5, false, 1),
            (&self.partitions, "partition", 0.5, true, 1),
        ];
        // Observed lengths are grouped by size, or a rare long one might never be drawn.
        let size = |length: &String| {
            Time::parse(length, None).map(|time| (time.as_micros() / 100_000).checked_ilog(3)).ok()
        };
        let mut strata = Vec::new();
        for (hazard, kind, share, has_clients_beside, runs) in
            ways.into_iter().filter(|way| way.0.per_year > 0.0)
        {
            strata.extend(hazard.lengths.chunk_by(|a, b| size(a) == size(b)).map(|lengths| {
                let share = share * lengths.len() as f64 / hazard.lengths.len() as f64;
                let runs_per_seed = if lengths.len() == hazard.lengths.len() { runs } else { 1 };
                Stratum { hazard, kind, lengths, share, has_clients_beside, runs_per_seed }
            }));
        }
        strata
    }

    pub(crate) fn yearly_costs(
        &self,
        documents: &[&Document],
        seeds: Seeds,
        threads: NonZeroUsize,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Vec<YearlyCost>, ScenarioError> {
        let strata = self.strata();
        let each: u64 = strata.iter().map(|stratum| seeds.count * stratum.runs_per_seed).sum();
        let done = AtomicU64::new(0);
        let costs = failsim_study::each(documents, threads, |document| {
            let cost = YearlyCost::of(document, &strata, seeds);
            on_progress(
                done.fetch_add(each, Ordering::Relaxed) + each,
                each * documents.len() as u64,
            );
            cost
        });
        costs.into_iter().collect()
    }
}
