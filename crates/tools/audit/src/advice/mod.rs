//! One plan for all that is worth changing.
//!
//! The mistakes in the files are repaired first. Every proposal that fits is then put into the plan,
//! and those that do not earn their place are taken out again, one at a time. That way two changes
//! are kept even if neither helps without the other.

mod change;
mod finding;
mod proposals;
mod stages;

use std::cmp::Reverse;

use failsim_core::ScenarioError;
use failsim_redis_config::{ConflictKind, Procedure};

use crate::catalogue::{Effect, Fault, MOST_TELLING_RUNS, Row, Strike, Trials};
use crate::subject::Subject;
pub use change::Change;
use finding::Balance;
pub(crate) use finding::Finding;
pub(crate) use proposals::CONSIDERED;
use proposals::{Need, RULES};
use stages::{Stage, last, procedure, repairs, stages};

pub(crate) struct Plan {
    /// Worst first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) rejected: Vec<Rejected>,
    pub(crate) procedure: Procedure,
    /// The faults before and after the whole plan, unless it has no step.
    pub(crate) rows: [Vec<Row>; 2],
    /// The same deployment once it is carried out.
    pub(crate) after: Subject,
}

/// A change that was tried and left out, with the price that ruled it out, if one did.
pub(crate) type Rejected = (String, Option<Effect>);

struct Planner<'a, 'b> {
    trials: &'a mut Trials<'b>,
    faults: Vec<Fault>,
    /// How many runs of each fault a comparison takes.
    runs: u64,
}

impl Plan {
    pub(crate) fn make(
        subject: &Subject,
        faults: &[Fault],
        trials: &mut Trials,
        runs: u64,
    ) -> Result<Plan, ScenarioError> {
        // Only clear differences count, and half the runs show those.
        let mut planner = Planner { trials, faults: faults.into(), runs: runs.div_ceil(2) };
        let repairs = repairs(subject)?;
        let repaired = last(subject, &repairs);
        let all = stages(repaired, &Vec::from_iter(0..RULES.len()))?;
        planner
            .faults
            .extend(Fault::newly_harmful_stall(&subject.cluster, &last(repaired, &all).cluster));
        let (rules, rejected) = planner.choose_rules(repaired)?;
        let stages = stages(repaired, &rules)?;

        let mut findings = Vec::new();
        for (index, stage) in repairs.iter().enumerate() {
            let alone = planner.measure_repair(last(subject, &repairs[..index]), stage)?;
            findings.push(stage.finding(alone.clone(), alone));
        }
        for stage in &stages {
            let alone = planner.alone(repaired, stage)?;
            findings.push(stage.finding(alone, planner.in_company(repaired, &rules, stage)?));
        }
        findings.sort_by_key(|finding| Reverse(finding.weight()));

        let procedure = procedure(&repairs, repaired, &stages);
        let after = last(repaired, &stages).clone();
        let stall = Fault::newly_harmful_stall(&subject.cluster, &after.cluster);
        let shown: Vec<_> =
            faults.iter().cloned().chain(stall).filter(|_| !procedure.steps.is_empty()).collect();
        let rows =
            planner.trials.compare_closely([&subject.cluster, &after.cluster], &shown, runs)?;
        Ok(Plan { findings, rejected, procedure, rows, after })
    }
}

impl Planner<'_, '_> {
    fn compare(&mut self, before: &Subject, after: &Subject) -> Result<Balance, ScenarioError> {
        let rows =
            self.trials.compare([&before.cluster, &after.cluster], &self.faults, self.runs)?;
        let mut effects = Effect::between(&rows[0], &rows[1], before.cluster.write_rate());
        effects.sort_by_key(|effect| Reverse(effect.harm));
        let (gains, mut prices): (Vec<_>, Vec<_>) = effects.into_iter().partition(Effect::is_gain);
        // A gain is shown by its plainest example, but a price must not be understated.
        prices.sort_by_key(|price| Reverse(price.weight()));
        Ok(Balance { gains, prices })
    }

    /// Known Sentinels without a file may well run, so the plan assumes that they do. What a reset
    /// gains is measured as if they did not.
    fn measure_repair(
        &mut self,
        before: &Subject,
        repair: &Stage,
    ) -> Result<Balance, ScenarioError> {
        let [Change::Cure(ConflictKind::MorePeersThanFiles { files })] =
            repair.proposal.changes[..]
        else {
            return self.compare(before, &repair.after);
        };
        let (mut assumptions, mut reset) = (before.assumptions.clone(), before.deployment.clone());
        assumptions.sentinels_down = reset.sentinels.len() - files;
        let with_dead = Subject::assemble(reset.clone(), assumptions.clone());
        reset.resize_sentinels(files);
        (reset.dead_sentinels, assumptions.sentinels_down) = (0, 0);
        match (with_dead, Subject::assemble(reset, assumptions)) {
            (Ok(with_dead), Ok(reset)) => self.compare(&with_dead, &reset),
            _ => Ok(Balance::default()),
        }
    }

    fn alone(&mut self, repaired: &Subject, stage: &Stage) -> Result<Balance, ScenarioError> {
        match repaired.after(&stage.proposal.changes)? {
            Some((after, _)) => self.compare(repaired, &after),
            None => Ok(Balance::default()),
        }
    }

    fn in_company(
        &mut self,
        repaired: &Subject,
        rules: &[usize],
        stage: &Stage,
    ) -> Result<Balance, ScenarioError> {
        let others: Vec<_> =
            rules.iter().copied().filter(|&rule| Some(rule) != stage.rule).collect();
        let (without, with) = (stages(repaired, &others)?, stages(repaired, rules)?);
        let (without, with) = (last(repaired, &without), last(repaired, &with));
        if stage.proposal.need == Need::LastResort {
            // It guards against a wipe that may take thousands of runs to come up.
            let wipe =
                self.faults.iter().filter(|fault| matches!(fault.strike, Strike::EmptyRestart(_)));
            // The cost of a run grows with the square of the Sentinels.
            let runs = (MOST_TELLING_RUNS * 5 / without.cluster.watchers().pow(2) as u64)
                .min(MOST_TELLING_RUNS);
            self.trials.rows(&without.cluster, &Vec::from_iter(wipe.cloned()), runs)?;
        }
        self.compare(without, with)
    }

    /// The rules whose proposals all earn their place beside one another, and what was left out.
    fn choose_rules(
        &mut self,
        repaired: &Subject,
    ) -> Result<(Vec<usize>, Vec<Rejected>), ScenarioError> {
        let (mut rules, mut rejected): (Vec<_>, _) = ((0..RULES.len()).collect(), Vec::new());
        'review: loop {
            let mut stages = stages(repaired, &rules)?;

            // The dearest and the latest go first, so that the others are judged without them.
            stages.sort_by_key(|stage| (stage.proposal.need, Reverse(stage.rule)));
            for stage in stages {
                let together = self.in_company(repaired, &rules, &stage)?;
                let is_free = stage.proposal.need != Need::LastResort && together.prices.is_empty();
                let is_needed = match stage.proposal.need {
                    Need::LastResort => {
                        together.gains.first().is_some_and(|gain| gain.harm.is_grave())
                    }
                    _ => true,
                };
                if is_needed && together.is_worthwhile()
                    || is_free && self.alone(repaired, &stage)?.is_worthwhile()
                {
                    continue;
                }
                rules.retain(|&rule| Some(rule) != stage.rule);
                let price =
                    together.prices.into_iter().next().filter(|price| price.harm.is_grave());
                rejected.extend(
                    (stage.proposal.need != Need::LastResort)
                        .then_some((stage.proposal.summary, price)),
                );
                continue 'review;
            }
            return Ok((rules, rejected));
        }
    }
}
