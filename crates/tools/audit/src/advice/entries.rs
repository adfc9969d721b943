//! Puts remedies in order, each applied to what those before it have left. Nothing is played here.

use failsim_catalogue::Model;
use failsim_core::ScenarioError;
use failsim_system::{Change, Need, Procedure, Remedy};

/// One remedy in its place in the plan.
pub(super) struct PlanEntry {
    /// The place of its rule among the system's, unless it is a repair.
    pub(super) rule: Option<usize>,
    pub(super) remedy: Remedy,
    pub(super) procedure: Procedure,
    pub(super) after: Model,
}

/// The model that `first` becomes once all the entries are carried out.
pub(super) fn after_all<'a>(first: &'a Model, entries: &'a [PlanEntry]) -> &'a Model {
    entries.last().map_or(first, |entry| &entry.after)
}

/// The remedies that are always needed. One can bring the next to light, as a login that works
/// does the rights that its user lacks.
pub(super) fn repairs(model: &Model) -> Result<Vec<PlanEntry>, ScenarioError> {
    let mut repairs: Vec<PlanEntry> = Vec::new();
    loop {
        let present = after_all(model, &repairs);
        let mistakes = present.remedies().into_iter().flatten();
        let mistakes = mistakes.filter(|remedy| remedy.need == Need::Always);
        // Remedies without a change are told apart by their words.
        let is_same = |a: &Remedy, b: &Remedy| {
            a.changes == b.changes && (!a.changes.is_empty() || a.summary == b.summary)
        };
        let is_new = |remedy: &Remedy| !repairs.iter().any(|done| is_same(&done.remedy, remedy));
        let Some(remedy) = mistakes.chain(present.deployment.conflicts()).find(is_new) else {
            return Ok(repairs);
        };
        let unchanged = || (present.clone(), Procedure::default());
        let (after, procedure) = present.after(&remedy.changes)?.unwrap_or_else(unchanged);
        repairs.push(PlanEntry { rule: None, remedy, procedure, after });
    }
}

/// The other remedies of all rules but those `left_out`, each after the changes of those before it.
pub(super) fn improvements(
    repaired: &Model,
    left_out: &[usize],
) -> Result<Vec<PlanEntry>, ScenarioError> {
    let (mut entries, mut proposed) = (Vec::new(), repaired.remedies());
    for rule in (0..proposed.len()).filter(|rule| !left_out.contains(rule)) {
        let remedy = proposed.get_mut(rule).and_then(Option::take);
        // What is always needed has been done as a repair, unless it could not be.
        if let Some(remedy) = remedy.filter(|remedy| remedy.need != Need::Always)
            && let Some((after, procedure)) =
                after_all(repaired, &entries).after(&remedy.changes)?
        {
            proposed = after.remedies();
            entries.push(PlanEntry { rule: Some(rule), remedy, procedure, after });
        }
    }
    Ok(entries)
}

/// The repairs, a wait until the cluster is healthy, and then the improvements.
pub(super) fn procedure(
    repairs: &[PlanEntry],
    repaired: &Model,
    improvements: &[PlanEntry],
) -> Procedure {
    let is_set_later = |key| {
        let mut later = improvements.iter().flat_map(|entry| &entry.remedy.changes);
        later.any(|change| matches!(change, Change::Set(set, _) if *set == key))
    };
    let mut procedure = Procedure::default();
    for repair in repairs.iter().filter(|one| !one.remedy.superseded_by.is_some_and(is_set_later)) {
        procedure.extend(repair.procedure.clone());
    }
    if !procedure.steps.is_empty() || !improvements.is_empty() {
        procedure.extend(repaired.deployment.await_health());
    }
    improvements.iter().for_each(|entry| procedure.extend(entry.procedure.clone()));
    procedure
}
