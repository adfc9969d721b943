//! Plays the faults, judges the limits, and finds the worst run.

use std::num::NonZeroUsize;

use failsim_availability::{Rates, Year};
use failsim_catalogue::{Case, Fault, Model, Row, RunCache, RunCost};
use failsim_core::{Id, Override, Problem, ScenarioError};
use failsim_study::Seeds;
use failsim_system::Assumptions;

use crate::advice::Plan;
use crate::gate::{BrokenLimit, Limits};
use crate::guesses::{self, DecisiveGuess};
use crate::libraries::{self, LibraryCost};
use crate::years::Years;

/// How hard to look.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The first seed.
    pub seed: u64,
    /// The fewest runs of each fault. By default there are fewer for larger clusters, which cost
    /// more.
    pub runs: Option<u64>,
    /// How many threads to use. The results do not depend on it.
    pub threads: NonZeroUsize,
}

/// The result of an audit.
pub struct Audit {
    pub(crate) model: Model,
    pub(crate) limits: Limits,
    pub(crate) seed: u64,
    pub(crate) runs: u64,
    pub(crate) rows: Vec<Row>,
    pub(crate) year: Year,
    /// The year once the plan is carried out, unless that has no step.
    pub(crate) year_after: Option<Year>,
    pub(crate) guesses: Vec<DecisiveGuess>,
    pub(crate) breaches: Vec<BrokenLimit>,
    pub(crate) plan: Plan,
    pub(crate) libraries: Vec<LibraryCost>,
}

/// How to play the worst run of an audit again.
pub struct Replay {
    /// Its fault.
    pub fault: &'static str,
    /// Its seed.
    pub seed: u64,
    /// The audit's assumptions, with its primary.
    pub assumptions: Assumptions,
    /// What it changes in the fault's scenario.
    pub overrides: Vec<Override>,
}

impl Audit {
    /// Plays every fault and a year on the model, judges the limits, and works out a plan.
    ///
    /// `on_progress` is told now and then how many runs are done, of how many that are foreseen.
    ///
    /// # Errors
    /// If a flag has replaced one of the system's strategies, or its database, or the lengths of
    /// an event cannot be read.
    pub fn run(
        model: Model,
        rates: &Rates,
        limits: Limits,
        effort: Effort,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Audit, ScenarioError> {
        let cluster = &model.cluster;
        if let Some(key) = model.foreign_key() {
            let problem = Problem::new(format!(
                "an audit judges {} as it is, and its advice would fit nothing else; to compare \
                 strategies, use `failsim import` and then `sweep`",
                cluster.system.info().words.product
            ));
            return Err(cluster.base().document.locate(problem.under(key)));
        }
        let runs = effort.runs.unwrap_or(cluster.usual_runs());
        let (mut cache, faults) =
            (RunCache::new(effort.seed, effort.threads, on_progress), Fault::standard(cluster));

        // A mean needs fewer runs than a p99.
        let seeds = Seeds { first: effort.seed, count: runs.div_ceil(2) };
        let years = Years { rates, limits: &limits, seeds, threads: effort.threads, on_progress };
        let mut year = years.play(cluster)?;

        // The verdict is already clear if the files cannot be judged, and they may be slow to play.
        let unjudged = model.unjudged().into_iter().filter(|_| limits.are_set());
        let mut breaches: Vec<_> = unjudged
            .map(|why| BrokenLimit {
                fault: None,
                how: format!("not judged: {why}"),
                is_certain: false,
            })
            .collect();
        let needs_verdict = limits.are_set() && breaches.is_empty();
        let play = |cache: &mut RunCache| {
            if needs_verdict {
                limits.play_until_decided(cache, cluster, &faults, runs)?;
            }
            cache.rows(cluster, &faults, runs)
        };
        // The plan looks into what these runs show, and the verdict covers the runs that it adds.
        play(&mut cache)?;
        let plan = Plan::make(&model, &faults, &mut cache, runs)?;
        let rows = play(&mut cache)?;
        breaches.extend(rows.iter().filter_map(|row| {
            let (case, how) = limits.breach(row, needs_verdict)?;
            let which = row.describe_case(case, cluster).map(|which| format!(", with {which}"));
            Some(BrokenLimit {
                fault: Some(row.fault.name),
                how: how + &which.unwrap_or_default(),
                is_certain: limits.breach(row, false).is_some(),
            })
        }));
        if needs_verdict {
            breaches.extend(years.judge(&mut year)?);
        }
        let has_steps = !plan.procedure.steps.is_empty();
        let year_after = has_steps.then(|| years.play(&plan.after.cluster)).transpose()?;
        let mut guesses =
            guesses::find(&model, &rows, &years, needs_verdict && breaches.is_empty(), &mut cache)?;
        breaches.extend(guesses.iter_mut().flat_map(|guess| guess.breaches.drain(..)));
        let libraries = libraries::play(&model, &rows, runs, &mut cache)?;

        Ok(Audit {
            libraries,
            model,
            limits,
            seed: effort.seed,
            runs,
            rows,
            year,
            year_after,
            guesses,
            breaches,
            plan,
        })
    }

    /// Why the limits cannot be said to hold. It is empty if they do, or if there are none.
    pub fn breaches(&self) -> &[BrokenLimit] {
        &self.breaches
    }

    /// The worst run, among the faults that break a limit, or else those that the limits apply to.
    pub fn worst_run(&self) -> Replay {
        let (row, case, run) = self.run_to_explain();
        let target = row.fault.retargeting(&self.model.cluster, case);
        // A run that had not recovered at first was played for longer.
        let usual = self.model.fault_scenario(row.fault.name).ok().filter(|_| !run.never_recovers);
        let duration = usual.iter().flat_map(|usual| usual.lengthening(run.length, run.outage));
        let overriding = |(key, value)| Override { key, value, flag: "the worst run".into() };
        Replay {
            fault: row.fault.name,
            seed: run.seed.0,
            assumptions: Assumptions {
                primary: Some(case.primary.index() + 1).filter(|&number| number > 1),
                ..self.model.assumptions.clone()
            },
            overrides: target.into_iter().chain(duration).map(overriding).collect(),
        }
    }

    /// The fault with the worst run, whatever the limits are.
    pub(crate) fn worst_fault(&self) -> &Row {
        let worst = self.rows.iter().rev().max_by_key(|row| row.worst_run().1.worst);
        worst.expect("there are faults")
    }

    fn run_to_explain(&self) -> (&Row, Case, RunCost) {
        let limits = &self.limits;
        let cases = self.rows.iter().flat_map(|row| {
            row.cases.iter().map(move |(case, cost)| (row, *case, limits.run_to_explain(cost)))
        });
        let rank = |&(row, case, run): &(&Row, Case, RunCost)| {
            let is_broken = limits.breach(row, false).is_some_and(|(broken, _)| broken == case);
            (is_broken, limits.counts(&row.fault), run)
        };
        cases.rev().max_by_key(rank).expect("there are faults, and each has a case")
    }
}
