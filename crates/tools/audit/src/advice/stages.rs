//! Puts proposals in order, each applied to what those before it have left. Nothing is played here.

use failsim_core::ScenarioError;
use failsim_redis_config::{ConflictKind, Procedure};

use super::change::Change;
use super::finding::{Balance, Finding};
use super::proposals::{self, Need, Proposal, RULES};
use crate::subject::Subject;

/// One proposal in its place in the plan.
pub(super) struct Stage {
    /// Its place among the [`RULES`], unless it is a repair.
    pub(super) rule: Option<usize>,
    pub(super) proposal: Proposal,
    pub(super) procedure: Procedure,
    pub(super) after: Subject,
}

impl Stage {
    pub(super) fn finding(&self, alone: Balance, together: Balance) -> Finding {
        Finding {
            proposal: self.proposal.clone(),
            procedure: self.procedure.clone(),
            alone,
            together,
        }
    }
}

pub(super) fn last<'a>(first: &'a Subject, stages: &'a [Stage]) -> &'a Subject {
    stages.last().map_or(first, |stage| &stage.after)
}

/// One cure can bring the next conflict to light, as a login does the rights that its user lacks.
pub(super) fn repairs(subject: &Subject) -> Result<Vec<Stage>, ScenarioError> {
    let mut repairs: Vec<Stage> = Vec::new();
    loop {
        let present = last(subject, &repairs);
        let mistakes = RULES.into_iter().filter_map(|rule| rule(present));
        let mistakes = mistakes.filter(|proposal| proposal.need == Need::Always);
        let cures = present.deployment.conflicts().into_iter().map(proposals::cure);
        let is_new = |proposal: &Proposal| {
            repairs.iter().all(|done| done.proposal.changes != proposal.changes)
        };
        let Some(proposal) = mistakes.chain(cures).find(is_new) else {
            return Ok(repairs);
        };
        let unchanged = || (present.clone(), Procedure::default());
        let (after, procedure) = present.after(&proposal.changes)?.unwrap_or_else(unchanged);
        repairs.push(Stage { rule: None, proposal, procedure, after });
    }
}

/// The proposals that these rules make, each after the changes of those before it.
pub(super) fn stages(repaired: &Subject, rules: &[usize]) -> Result<Vec<Stage>, ScenarioError> {
    let mut stages = Vec::new();
    for &rule in rules {
        let present = last(repaired, &stages);
        // What is always needed has been done as a repair, unless it could not be.
        let Some(proposal) = RULES[rule](present).filter(|proposal| proposal.need != Need::Always)
        else {
            continue;
        };
        if let Some((after, procedure)) = present.after(&proposal.changes)? {
            stages.push(Stage { rule: Some(rule), proposal, procedure, after });
        }
    }
    Ok(stages)
}

/// The repairs, a wait until the cluster is whole, and then the other changes.
pub(super) fn procedure(repairs: &[Stage], repaired: &Subject, stages: &[Stage]) -> Procedure {
    let is_set_later = |repair: &&Stage| match repair.proposal.changes[..] {
        [Change::Cure(ConflictKind::DifferentSetting { key })] => {
            let mut later = stages.iter().flat_map(|stage| &stage.proposal.changes);
            later.any(|change| matches!(change, Change::Set(set, _) if set == key))
        }
        _ => false,
    };
    let mut procedure = Procedure::default();
    repairs
        .iter()
        .filter(|repair| !is_set_later(repair))
        .for_each(|repair| procedure.extend(repair.procedure.clone()));
    if !procedure.steps.is_empty() || !stages.is_empty() {
        procedure.extend(repaired.deployment.await_health());
    }
    stages.iter().for_each(|stage| procedure.extend(stage.procedure.clone()));
    procedure
}
