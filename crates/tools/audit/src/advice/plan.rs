//! One plan for all that is worth changing.
//!
//! The mistakes in the files are repaired first. Every remedy that fits is then put into the plan,
//! and those that do not earn their place are taken out again, one at a time. That way two changes
//! are kept even if neither helps without the other.

use std::cmp::Reverse;

use failsim_catalogue::{
    Effect, Failure, Fault, MAX_RUNS_FOR_RARE, Measure, Model, Row, RunCache, effects_between,
};
use failsim_core::ScenarioError;
use failsim_system::{Need, Procedure};

use super::entries::{PlanEntry, after_all, improvements, procedure, repairs};
use super::finding::{Effects, Finding};

/// With fewer, not even a change from every run losing all data to none would be beyond chance.
const FEWEST_RUNS: u64 = 10;

pub(crate) struct Plan {
    /// Worst first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) rejected: Vec<Rejected>,
    pub(crate) procedure: Procedure,
    /// The faults before and after the whole plan, unless it has no step.
    pub(crate) rows: [Vec<Row>; 2],
    /// The same deployment once it is carried out.
    pub(crate) after: Model,
}

/// A change that was tried and left out, with the price that ruled it out, if one did.
pub(crate) type Rejected = (String, Option<Effect>);

struct Planner<'a, 'b> {
    cache: &'a mut RunCache<'b>,
    faults: Vec<Fault>,
    /// How many runs of each fault a comparison takes.
    runs: u64,
}

impl Plan {
    pub(crate) fn make(
        model: &Model,
        faults: &[Fault],
        cache: &mut RunCache,
        runs: u64,
    ) -> Result<Plan, ScenarioError> {
        // Only clear differences count, and half the runs show those.
        let runs_of_each = runs.div_ceil(2).max(FEWEST_RUNS);
        let mut planner = Planner { cache, faults: faults.into(), runs: runs_of_each };
        let repairs = repairs(model)?;
        let repaired = after_all(model, &repairs);
        let all = improvements(repaired, &[])?;
        let stall = Fault::newly_harmful_stall(&model.cluster, &after_all(repaired, &all).cluster);
        planner.faults.extend(stall);
        let (left_out, rejected) = planner.rules_to_leave_out(repaired)?;
        let improvements = improvements(repaired, &left_out)?;

        let mut findings = Vec::new();
        for (index, repair) in repairs.iter().enumerate() {
            let alone = planner.measure_repair(after_all(model, &repairs[..index]), repair)?;
            findings.push(Finding::new(repair, alone.clone(), alone));
        }
        for entry in &improvements {
            let alone = planner.alone(repaired, entry)?;
            findings.push(Finding::new(entry, alone, planner.in_plan(repaired, &left_out, entry)?));
        }
        findings.sort_by_key(|finding| Reverse(finding.weight()));

        let procedure = procedure(&repairs, repaired, &improvements);
        let after = after_all(repaired, &improvements).clone();
        let stall = Fault::newly_harmful_stall(&model.cluster, &after.cluster);
        let shown: Vec<_> =
            faults.iter().cloned().chain(stall).filter(|_| !procedure.steps.is_empty()).collect();
        let rows = planner.cache.compare_closely([&model.cluster, &after.cluster], &shown, runs)?;
        Ok(Plan { findings, rejected, procedure, rows, after })
    }
}

impl Planner<'_, '_> {
    fn compare(&mut self, before: &Model, after: &Model) -> Result<Effects, ScenarioError> {
        let rows =
            self.cache.compare([&before.cluster, &after.cluster], &self.faults, self.runs)?;
        let mut effects = effects_between(&rows[0], &rows[1], before.cluster.write_rate());
        effects.sort_by_key(|effect| Reverse(effect.measure));
        let (gains, mut prices): (Vec<_>, Vec<_>) = effects.into_iter().partition(Effect::is_gain);
        // A gain is shown by its plainest example, but a price must not be understated.
        prices.sort_by_key(|price| Reverse(price.weight()));
        Ok(Effects { gains, prices })
    }

    fn measure_repair(
        &mut self,
        before: &Model,
        repair: &PlanEntry,
    ) -> Result<Effects, ScenarioError> {
        let Some(deployments) = repair.remedy.measured_on.clone() else {
            return self.compare(before, &repair.after);
        };
        match deployments.map(|deployment| before.with(deployment)) {
            [Ok(before), Ok(after)] => self.compare(&before, &after),
            _ => Ok(Effects::default()),
        }
    }

    /// What an entry does if it is the only change.
    fn alone(&mut self, repaired: &Model, entry: &PlanEntry) -> Result<Effects, ScenarioError> {
        match repaired.after(&entry.remedy.changes)? {
            Some((after, _)) => self.compare(repaired, &after),
            None => Ok(Effects::default()),
        }
    }

    /// What an entry adds to the rest of the plan.
    fn in_plan(
        &mut self,
        repaired: &Model,
        left_out: &[usize],
        entry: &PlanEntry,
    ) -> Result<Effects, ScenarioError> {
        let without = improvements(repaired, &[left_out, entry.rule.as_slice()].concat())?;
        let with = improvements(repaired, left_out)?;
        let (without, with) = (after_all(repaired, &without), after_all(repaired, &with));
        if entry.remedy.need == Need::LastResort {
            // It guards against a loss of all data that may take thousands of runs to come up.
            let is_wipe = |fault: &&Fault| matches!(fault.failure, Failure::EmptyRestart(_));
            let wipes: Vec<_> = self.faults.iter().filter(is_wipe).cloned().collect();
            // The cost of a run grows with the square of the watchers.
            let runs = MAX_RUNS_FOR_RARE * 5 / without.cluster.watchers().pow(2) as u64;
            self.cache.rows_until(&without.cluster, &wipes, |_, cost| {
                let is_certain = cost.all.emptied == cost.all.runs;
                if is_certain { self.runs } else { runs.min(MAX_RUNS_FOR_RARE) }
            })?;
        }
        self.compare(without, with)
    }

    /// Leaves rules out until every remedy earns its place beside the others. Gives those rules,
    /// and what to report of them.
    fn rules_to_leave_out(
        &mut self,
        repaired: &Model,
    ) -> Result<(Vec<usize>, Vec<Rejected>), ScenarioError> {
        let (mut left_out, mut rejected) = (Vec::new(), Vec::new());
        'review: loop {
            let mut entries = improvements(repaired, &left_out)?;
            // Try to drop last resorts first, then later rules, so that the others are judged without them.
            entries.sort_by_key(|one| (one.remedy.need, one.remedy.is_urgent, Reverse(one.rule)));
            for entry in entries {
                let together = self.in_plan(repaired, &left_out, &entry)?;
                if self.earns_its_place(repaired, &entry, &together)? {
                    continue;
                }
                left_out.extend(entry.rule);
                if entry.remedy.need != Need::LastResort {
                    let price = together.prices.into_iter().next();
                    let price = price.filter(|price| price.measure.is_grave());
                    rejected.push((entry.remedy.summary, price));
                }
                continue 'review;
            }
            return Ok((left_out, rejected));
        }
    }

    fn earns_its_place(
        &mut self,
        repaired: &Model,
        entry: &PlanEntry,
        together: &Effects,
    ) -> Result<bool, ScenarioError> {
        if entry.remedy.need == Need::LastResort {
            let is_needed = together.gains.first().is_some_and(|gain| gain.measure.is_grave());
            return Ok(is_needed && together.is_worthwhile());
        }
        if together.is_worthwhile() {
            return Ok(true);
        }
        // A change stays even if the rest of the plan hides its gain, as long as it is free, or
        // costs only something less grave.
        let price = together.prices.first().map(|price| price.measure);
        if price.is_some_and(Measure::is_grave) {
            return Ok(false);
        }
        let alone = self.alone(repaired, entry)?;
        Ok(alone.is_worthwhile() && alone.gains.first().map(|gain| gain.measure) > price)
    }
}
