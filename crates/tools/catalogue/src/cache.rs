//! Plays faults on all cores, and keeps what it has played, so that nothing is played twice.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use failsim_core::ScenarioError;
use failsim_study::Seeds;

use crate::cluster::Cluster;
use crate::comparison::is_unclear_leap;
use crate::cost::{Cost, MAX_RUNS_FOR_RARE};
use crate::fault::Fault;
use crate::fault_scenario::FaultScenario;
use crate::row::Row;
use crate::simulator::is_hopeless;

/// Runs are played in rounds, each with this many times all before it, so that a hopeless fault is
/// given up early, and at the same point on any number of threads.
const GROWTH: u64 = 3;
const FIRST_ROUND: u64 = 10;
/// The most runs that a thread takes at a time.
const BATCH: u64 = 100;

/// The runs that have been played of each scenario, all from one first seed.
pub struct RunCache<'a> {
    first_seed: u64,
    threads: NonZeroUsize,
    on_progress: &'a (dyn Fn(u64, u64) + Sync),
    played: Vec<(FaultScenario, Cost)>,
    done: AtomicU64,
}

impl<'a> RunCache<'a> {
    /// `on_progress` is told now and then how many runs are done, of how many that are foreseen.
    pub fn new(
        first_seed: u64,
        threads: NonZeroUsize,
        on_progress: &'a (dyn Fn(u64, u64) + Sync),
    ) -> Self {
        RunCache { first_seed, threads, on_progress, played: Vec::new(), done: AtomicU64::new(0) }
    }

    /// A row for each fault, with at least so many runs of each of its cases, and more where a
    /// grave outcome is rare.
    ///
    /// # Errors
    /// If a fault makes no valid scenario.
    pub fn rows(
        &mut self,
        cluster: &Cluster,
        faults: &[Fault],
        runs: u64,
    ) -> Result<Vec<Row>, ScenarioError> {
        self.rows_until(cluster, faults, |_, cost| {
            if cost.all.runs < runs { runs } else { cost.runs_for_rare() }
        })
    }

    /// The rows of two clusters, with enough runs of both to tell whether a rare outcome of one is
    /// rarer in the other.
    ///
    /// # Errors
    /// If a fault makes no valid scenario.
    pub fn compare(
        &mut self,
        clusters: [&Cluster; 2],
        faults: &[Fault],
        runs: u64,
    ) -> Result<[Vec<Row>; 2], ScenarioError> {
        let rows =
            [self.rows(clusters[0], faults, runs)?, self.rows(clusters[1], faults, runs)?].concat();
        let wanted = |fault: &Fault, own: &Cost| {
            let cases =
                rows.iter().filter(|row| row.fault.name == fault.name).flat_map(|row| &row.cases);
            // A loss of all data in every run differs plainly from a rare one.
            let is_plain = own.all.emptied == own.all.runs
                && cases.clone().all(|(_, cost)| cost.all.never_recovered == 0);
            cases.filter(|_| !is_plain).map(|(_, cost)| cost.runs_for_rare()).fold(runs, u64::max)
        };
        Ok([
            self.rows_until(clusters[0], faults, wanted)?,
            self.rows_until(clusters[1], faults, wanted)?,
        ])
    }

    /// The same for a table that shows every figure. Where a p99 differs greatly but not
    /// significantly, it rests on a run or two, so that fault gets more runs.
    ///
    /// # Errors
    /// If a fault makes no valid scenario.
    pub fn compare_closely(
        &mut self,
        clusters: [&Cluster; 2],
        faults: &[Fault],
        runs: u64,
    ) -> Result<[Vec<Row>; 2], ScenarioError> {
        let [before, after] = self.compare(clusters, faults, runs)?;
        let leaps = |(before, after): &(&Row, &Row)| {
            is_unclear_leap(before, after, clusters[0].write_rate())
        };
        let leaping: Vec<_> =
            before.iter().zip(&after).filter(leaps).map(|(row, _)| row.fault.clone()).collect();
        self.compare(clusters, &leaping, MAX_RUNS_FOR_RARE.min(runs * 20))?;
        self.compare(clusters, faults, runs)
    }

    /// A row for each fault, with as many runs of each case as `wanted` asks for, given what it has
    /// cost so far.
    ///
    /// # Errors
    /// If a fault makes no valid scenario.
    pub fn rows_until(
        &mut self,
        cluster: &Cluster,
        faults: &[Fault],
        wanted: impl Fn(&Fault, &Cost) -> u64,
    ) -> Result<Vec<Row>, ScenarioError> {
        let mut entries = Vec::new();
        for fault in faults {
            let cases = fault
                .cases(cluster)?
                .into_iter()
                .map(|(case, scenario)| (case, self.entry(scenario)));
            entries.push((fault, cases.collect::<Vec<_>>()));
        }
        loop {
            let each = entries
                .iter()
                .flat_map(|(fault, cases)| cases.iter().map(move |&(_, entry)| (entry, fault)));
            let mut goals: Vec<_> =
                each.map(|(entry, fault)| (entry, wanted(fault, &self.played[entry].1))).collect();
            goals.sort_by_key(|&(entry, runs)| (entry, std::cmp::Reverse(runs)));
            goals.dedup_by_key(|(entry, _)| *entry);
            if !self.play_round(&goals)? {
                break;
            }
        }
        let row = |(fault, cases): (&Fault, Vec<(_, usize)>)| Row {
            fault: fault.clone(),
            cases: cases
                .into_iter()
                .map(|(case, entry)| (case, self.played[entry].1.clone()))
                .collect(),
        };
        Ok(entries.into_iter().map(row).collect())
    }

    fn entry(&mut self, scenario: FaultScenario) -> usize {
        self.played.iter().position(|(known, _)| *known == scenario).unwrap_or_else(|| {
            self.played.push((scenario, Cost::default()));
            self.played.len() - 1
        })
    }

    /// Brings each entry nearer to its goal. Returns whether any run was left to play.
    fn play_round(&mut self, goals: &[(usize, u64)]) -> Result<bool, ScenarioError> {
        let (mut batches, mut foreseen) = (Vec::new(), self.done.load(Ordering::Relaxed));
        for &(entry, goal) in goals {
            let so_far = &self.played[entry].1.all;
            if goal <= so_far.runs || is_hopeless(so_far.runs, so_far.never_recovered) {
                continue;
            }
            foreseen += goal - so_far.runs;
            let count =
                (goal - so_far.runs).min((so_far.runs * GROWTH).clamp(FIRST_ROUND, 100 * BATCH));
            let round = Seeds { first: self.first_seed.wrapping_add(so_far.runs), count };
            let shares = count.div_ceil(BATCH);
            batches.extend((0..shares).map(|share| (entry, round.share(share, shares))));
        }
        let costs = failsim_study::each(&batches, self.threads, |&(entry, seeds)| {
            let cost = Cost::of(&self.played[entry].0, seeds);
            (self.on_progress)(
                self.done.fetch_add(seeds.count, Ordering::Relaxed) + seeds.count,
                foreseen,
            );
            cost
        });
        for (&(entry, _), cost) in batches.iter().zip(costs) {
            self.played[entry].1.merge(cost?);
        }
        Ok(!batches.is_empty())
    }
}
