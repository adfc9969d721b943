//! What a standard set of faults costs a Sentinel deployment, and which changes would help.

mod advice;
mod assumptions;
pub mod catalogue;
mod doubts;
mod gate;
mod report;
mod subject;

use std::num::NonZeroUsize;

use failsim_core::{Override, Problem, ScenarioError};

pub use advice::Change;
pub use assumptions::Assumptions;
pub use catalogue::FAULT_NAMES;
pub use gate::{Breach, Limits, MOST_RUNS};
pub use report::{procedure_json, procedure_lines, write_procedure};
pub use subject::{Subject, applies_before_fault};

use advice::Plan;
use catalogue::{Badness, Case, Fault, Row, Strike, Trials};
use doubts::Doubt;

/// How hard to look.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The first seed.
    pub seed: u64,
    /// The fewest runs of each fault. By default there are fewer for larger clusters, which cost more.
    pub runs: Option<u64>,
    /// How many threads to use. The results do not depend on it.
    pub threads: NonZeroUsize,
}

/// The result of an audit.
pub struct Audit {
    subject: Subject,
    limits: Limits,
    seed: u64,
    runs: u64,
    rows: Vec<Row>,
    doubts: Vec<Doubt>,
    breaches: Vec<Breach>,
    plan: Plan,
}

/// How to play the worst run of an audit again.
pub struct Replay {
    /// Its fault.
    pub fault: &'static str,
    /// Its seed.
    pub seed: u64,
    /// The audit's assumptions, with its primary.
    pub assumptions: Assumptions,
    /// What it changes in the staged fault.
    pub settings: Vec<Override>,
}

impl Audit {
    /// Plays every fault on the subject, judges the limits, and works out a plan.
    ///
    /// `on_progress` is told now and then how many runs are done, of how many that are foreseen.
    ///
    /// # Errors
    /// If a setting makes it something other than a Sentinel deployment.
    pub fn run(
        subject: Subject,
        limits: Limits,
        effort: Effort,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Audit, ScenarioError> {
        let cluster = &subject.cluster;
        if let Some(key) = subject.foreign_strategy() {
            let message = "an audit judges Sentinel as it is, and its advice would fit nothing else; \
                           to compare strategies, use `failsim import` and then `sweep`";
            return Err(cluster.document().locate(Problem::new(message).under(key)));
        }
        let runs = effort.runs.unwrap_or(match cluster.watchers() {
            ..=5 => 200,
            6..=9 => 100,
            _ => 40,
        });
        let (mut trials, faults) =
            (Trials::new(effort.seed, effort.threads, on_progress), Fault::standard(cluster));

        // The verdict is already clear if the files cannot be judged, and they may be slow to play.
        let unjudged = subject.unjudged().into_iter().filter(|_| limits.are_set());
        let mut breaches: Vec<_> =
            unjudged.map(|why| Breach { fault: None, how: format!("not judged: {why}") }).collect();
        let settles = limits.are_set() && breaches.is_empty();
        let play = |trials: &mut Trials| {
            if settles {
                limits.settle(trials, cluster, &faults, runs)?;
            }
            trials.rows(cluster, &faults, runs)
        };
        // The plan looks into what these runs show, and the verdict covers the runs that it adds.
        play(&mut trials)?;
        let plan = Plan::make(&subject, &faults, &mut trials, runs)?;
        let rows = play(&mut trials)?;
        breaches.extend(rows.iter().filter_map(|row| {
            let (case, how) = limits.breach(row, settles)?;
            let which = report::case_in_words(row, case).map(|which| format!(", with {which}"));
            Some(Breach { fault: Some(row.fault.name), how: how + &which.unwrap_or_default() })
        }));
        let mut doubts =
            doubts::find(&subject, &rows, &limits, settles && breaches.is_empty(), &mut trials)?;
        breaches.extend(doubts.iter_mut().flat_map(|doubt| doubt.breaches.drain(..)));

        Ok(Audit { subject, limits, seed: effort.seed, runs, rows, doubts, breaches, plan })
    }

    /// Why the limits cannot be said to hold. It is empty if they do, or if there are none.
    pub fn breaches(&self) -> &[Breach] {
        &self.breaches
    }

    /// The worst run, among the faults that break a limit, or else those that the limits apply to.
    pub fn worst_run(&self) -> Replay {
        let (row, Case { primary, victim }, run) = self.worst();
        let target = match row.fault.strike {
            Strike::LoseWatcher if victim > 0 => {
                Some(("faults.1.target", format!("watcher-{}", victim + 1)))
            }
            Strike::LoseReplica if victim > 1 => {
                Some(("faults.0.target", format!("node-{}", victim + 1)))
            }
            _ => None,
        };
        // A run that had not recovered at first was played for longer.
        let staged =
            self.subject.stage(row.fault.name).ok().and_then(|staged| staged.get("duration"));
        let is_longer = !run.never_recovers && staged.is_some_and(|usual| run.length > usual);
        let settings =
            target.into_iter().chain(is_longer.then(|| ("duration", run.length.to_string())));
        let setting = |(key, value): (&str, String)| Override {
            key: key.into(),
            value,
            flag: "the worst run".into(),
        };
        Replay {
            fault: row.fault.name,
            seed: run.seed.0,
            assumptions: Assumptions {
                primary: (primary > 0).then_some(primary + 1),
                ..self.subject.assumptions.clone()
            },
            settings: settings.map(setting).collect(),
        }
    }

    fn worst(&self) -> (&Row, Case, Badness) {
        let limits = &self.limits;
        let cases = self.rows.iter().flat_map(|row| {
            row.cases.iter().map(move |(case, cost)| (row, *case, limits.telling_run(cost)))
        });
        let rank = |&(row, case, run): &(&Row, Case, Badness)| {
            let is_broken = limits.breach(row, false).is_some_and(|(broken, _)| broken == case);
            (is_broken, limits.counts(&row.fault), run)
        };
        cases.rev().max_by_key(rank).expect("there are faults, and each has a case")
    }
}
