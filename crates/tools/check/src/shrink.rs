//! Cuts a failing case down for as long as the same property still breaks.

use failsim_core::{ScenarioError, Time};

use crate::case::{Case, Fault, FaultKind, Trial, Victim};
use crate::{Breach, Check, Counterexample, report};

/// Any change shifts the random draws of every later message, so a smaller case gets this many
/// seeds in which to break as well.
const SEEDS_TRIED: u64 = 40;

pub(crate) fn shrink(
    mut case: Case,
    mut breach: Breach,
    check: &Check,
) -> Result<Counterexample, ScenarioError> {
    let (faults_at_first, property) = (case.faults.len(), [breach.property]);
    let still_breaks = |smaller: Case| {
        let staged = smaller.stage(check).ok()?;
        let mut seeds = (0..SEEDS_TRIED).map(|offset| smaller.seed.wrapping_add(offset));
        let (seed, breach) =
            seeds.find_map(|seed| Some((seed, staged.play(seed, &property).breach?)))?;
        Some((Case { seed, ..smaller }, breach))
    };
    // After a success the search goes on where it was, and it ends after a whole pass without one.
    let (mut next, mut has_shrunk) = (0, false);
    loop {
        match smaller_cases(&case, &breach).into_iter().nth(next).map(still_breaks) {
            Some(Some(smaller)) => ((case, breach), has_shrunk) = (smaller, true),
            Some(None) => next += 1,
            None if has_shrunk => (next, has_shrunk) = (0, false),
            None => break,
        }
    }
    let mut staged = case.stage(check)?;
    let Trial { journal, undone_writes, .. } = staged.play(case.seed, &property);
    let story = report::story(&case, &breach, &journal);
    let description =
        format!("{:?}", format!("Breaks {}: {}", breach.property.name(), breach.detail));
    staged.document.set("description", &description, "the counterexample")?;
    Ok(Counterexample {
        breach,
        document: staged.document,
        case,
        faults_at_first,
        undone_writes,
        story,
    })
}

/// Every way to make the case smaller by one step, the boldest first.
fn smaller_cases(case: &Case, breach: &Breach) -> Vec<Case> {
    let mut all = Vec::new();
    let mut vary = |change: &dyn Fn(&mut Case)| {
        let mut changed = case.clone();
        change(&mut changed);
        all.extend((changed != *case).then_some(changed));
    };
    if let Some(end) = breach.at.map(|at| at.ceil(Time::secs(1))) {
        vary(&|case| {
            case.cutoff = case.cutoff.min(end);
            case.faults.retain(|fault| fault.at <= end);
        });
    }
    FaultKind::ALL
        .iter()
        .for_each(|&kind| vary(&|case| case.faults.retain(|fault| fault.kind != kind)));
    let count = case.faults.len();
    for size in std::iter::successors(Some(count.div_ceil(2)), |size| Some(size / 2))
        .take_while(|&size| size > 0)
    {
        for start in (0..count).step_by(size) {
            vary(&|case| drop(case.faults.drain(start..count.min(start + size))));
        }
    }
    vary(&|case| case.doubles_datagrams = false);
    for number in (1..=case.watchers).filter(|_| case.watchers > 1) {
        vary(&|case| remove(case, Victim::Watcher(number)));
    }
    for number in (2..=case.replicas + 1).filter(|_| case.replicas > 1) {
        vary(&|case| remove(case, Victim::Node(number)));
    }
    let first = case.faults.iter().map(|fault| fault.at).min().unwrap_or_default();
    vary(&|case| case.faults.iter_mut().for_each(|fault| fault.at = fault.at - first));
    for (index, fault) in case.faults.iter().enumerate() {
        let simpler: [&dyn Fn(&mut Fault); 4] = [
            &|fault| fault.at = fault.at.floor(Time::secs(1)),
            &|fault| fault.at = (fault.at / 2).floor(Time::millis(100)),
            &|fault| fault.lasts = (fault.lasts / 2).ceil(Time::millis(1)),
            &|fault| {
                fault.lasts = fault.lasts.floor(Time::secs(1)).max(fault.lasts.min(Time::secs(1)))
            },
        ];
        simpler.iter().for_each(|change| vary(&|case| change(&mut case.faults[index])));
        for victim in (0..fault.victims.len())
            .filter(|_| fault.kind != FaultKind::Cut && fault.victims.len() > 1)
        {
            vary(&|case| _ = case.faults[index].victims.remove(victim));
        }
    }
    all
}

/// Takes a process out of the cluster, and renumbers those above it.
fn remove(case: &mut Case, gone: Victim) {
    case.watchers -= usize::from(matches!(gone, Victim::Watcher(_)));
    case.replicas -= usize::from(matches!(gone, Victim::Node(_)));
    case.faults.retain_mut(|fault| {
        fault.victims.retain(|&victim| victim != gone);
        for victim in &mut fault.victims {
            if let (Victim::Watcher(number), Victim::Watcher(limit))
            | (Victim::Node(number), Victim::Node(limit)) = (victim, gone)
            {
                *number -= usize::from(*number > limit);
            }
        }
        fault.victims.len() > usize::from(fault.kind == FaultKind::Cut)
    });
}
