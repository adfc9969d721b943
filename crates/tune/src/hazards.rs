//! What goes wrong in a year, and what that costs under given settings.
//!
//! Faults are rare enough not to overlap. A year thus costs the sum, over the kinds of fault, of
//! their rate times the mean cost of one. That needs far fewer runs than playing whole years.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use failsim_core::{Document, Scenario, ScenarioError, Time};
use failsim_study::{Interval, Moments, Seeds};

/// Few stalls are long enough to matter, so they get this many times more runs.
pub(crate) const MOST_RUNS_PER_SEED: u64 = 4;
/// Time for an old primary to be found and demoted once its fault has ended.
const AFTERMATH: Time = Time::secs(150);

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

/// Seconds of outage, false failovers and lost writes in an average year.
#[derive(Clone, Copy, Debug)]
pub(crate) struct YearlyCost(pub(crate) [Interval; 3]);

impl YearlyCost {
    pub(crate) fn means(&self) -> [f64; 3] {
        self.0.map(|figure| figure.value)
    }
}

/// One way in which a hazard strikes.
struct Stratum<'a> {
    hazard: &'a Hazard,
    kind: &'static str,
    lengths: &'a [String],
    share: f64,
    has_clients_beside: bool,
    runs_per_seed: u64,
}

impl Stratum<'_> {
    fn scenario(&self, base: &Document) -> Result<Scenario, ScenarioError> {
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
            &(AFTERMATH + loading).min(Time::LIMIT).to_string(),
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
            let cost = yearly_cost(document, &strata, seeds);
            on_progress(
                done.fetch_add(each, Ordering::Relaxed) + each,
                each * documents.len() as u64,
            );
            cost
        });
        costs.into_iter().collect()
    }
}

fn yearly_cost(
    document: &Document,
    strata: &[Stratum],
    seeds: Seeds,
) -> Result<YearlyCost, ScenarioError> {
    let mut sums = [(0.0, 0.0, 0.0); 3];
    for stratum in strata {
        let (mut simulator, mut moments) =
            (stratum.scenario(document)?.simulator(), [Moments::default(); 3]);
        for seed in (Seeds { count: seeds.count * stratum.runs_per_seed, ..seeds }).iter() {
            let run = simulator.run(seed);
            moments[0].add(run.unavailable.as_micros().into());
            moments[1].add(run.false_failovers.into());
            run.fate.iter().for_each(|fate| moments[2].add(fate.lost().into()));
        }
        let rate = stratum.hazard.per_year * stratum.share;
        for ((mean, variance, unseen), moments) in sums.iter_mut().zip(moments) {
            *mean += rate * moments.mean();
            *variance += (rate * moments.error()).powi(2);
            *unseen += rate * Interval::of_share(0, moments.count().max(1)).high;
        }
    }
    let [outage, false_failovers, lost_writes] = sums.map(|(mean, variance, _)| {
        Interval::of_mean(mean, f64::sqrt(variance), seeds.count).map(|value| value.max(0.0))
    });
    // False failovers that never came up in these runs may still happen, at most this often.
    let high = if false_failovers.value == 0.0 { sums[1].2 } else { false_failovers.high };
    Ok(YearlyCost([
        outage.map(|micros| micros / 1e6),
        Interval { high, ..false_failovers },
        lost_writes,
    ]))
}
