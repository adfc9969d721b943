//! Cuts a failing schedule down for as long as the same property still breaks.

use failsim_core::{Document, ScenarioError, Time, keys};

use crate::check::Check;
use crate::fault::{Fault, FaultChoice, Victim};
use crate::leases::excess_drift;
use crate::property::{Breach, Property};
use crate::record::Depth;
use crate::schedule::Schedule;
use crate::story::story;

/// Any change shifts the random draws of every later message, so a smaller schedule gets this many
/// seeds in which to break as well.
const SEEDS_TRIED: u64 = 40;

/// A small scenario in which a property breaks.
pub struct Counterexample {
    /// What broke.
    pub breach: Breach,
    /// The scenario, whose own seed replays it.
    pub document: Document,
    pub(crate) schedule: Schedule,
    pub(crate) faults_at_first: usize,
    pub(crate) undone_writes: u64,
    pub(crate) story: Vec<String>,
    pub(crate) excess_drift: Option<String>,
}

impl Counterexample {
    /// How many faults it has.
    pub fn faults(&self) -> usize {
        self.schedule.faults.len()
    }
}

pub(crate) fn shrink(
    mut schedule: Schedule,
    mut breach: Breach,
    check: &Check,
) -> Result<Counterexample, ScenarioError> {
    let (faults_at_first, property) = (schedule.faults.len(), [breach.property]);
    let original = breach.clone();
    let still_breaks = |smaller: Schedule| {
        let prepared = smaller.prepare(check).ok()?;
        let mut seeds = (0..SEEDS_TRIED).map(|offset| smaller.seed.wrapping_add(offset));
        let (seed, breach) = seeds.find_map(|seed| {
            let breach = prepared.play(seed, &property, Depth::Milestones).breach?;
            breach.is_like(&original).then_some((seed, breach))
        })?;
        Some((Schedule { seed, ..smaller }, breach))
    };
    // After a success the search goes on where it was, and it ends after a whole pass without one.
    let (mut next, mut has_shrunk) = (0, false);
    loop {
        match smaller_schedules(&schedule, &breach).into_iter().nth(next).map(still_breaks) {
            Some(Some(smaller)) => ((schedule, breach), has_shrunk) = (smaller, true),
            Some(None) => next += 1,
            None if has_shrunk => (next, has_shrunk) = (0, false),
            None => break,
        }
    }
    let mut prepared = schedule.prepare(check)?;
    let played = prepared.play(schedule.seed, &property, Depth::Contents);
    let (scenario, undone_writes) = (prepared.scenario.as_ref().ok(), played.undone_writes());
    let story = story(scenario, &schedule, &breach, &played.record);
    let scenario = scenario.filter(|_| breach.property == Property::OnePrimary);
    let excess_drift = scenario.and_then(|scenario| excess_drift(scenario, &played.record.journal));
    let description = format!("Breaks {}: {}", breach.property.name(), breach.detail);
    prepared.document.put(keys::DESCRIPTION, description, "the counterexample")?;
    Ok(Counterexample {
        breach,
        document: prepared.document,
        schedule,
        faults_at_first,
        undone_writes,
        story,
        excess_drift,
    })
}

/// Every way to make the schedule smaller by one step, the largest steps first.
fn smaller_schedules(schedule: &Schedule, breach: &Breach) -> Vec<Schedule> {
    let mut all = Vec::new();
    let mut vary = |change: &dyn Fn(&mut Schedule)| {
        let mut changed = schedule.clone();
        change(&mut changed);
        all.extend((changed != *schedule).then_some(changed));
    };
    if let Some(end) = breach.at.map(|at| at.ceil(Time::secs(1))) {
        vary(&|schedule| {
            schedule.cutoff = schedule.cutoff.min(end);
            schedule.faults.retain(|fault| fault.at <= end);
        });
    }
    FaultChoice::ALL
        .iter()
        .for_each(|&kind| vary(&|schedule| schedule.faults.retain(|fault| fault.kind != kind)));
    let count = schedule.faults.len();
    for size in std::iter::successors(Some(count.div_ceil(2)), |size| Some(size / 2))
        .take_while(|&size| size > 0)
    {
        for start in (0..count).step_by(size) {
            vary(&|schedule| drop(schedule.faults.drain(start..count.min(start + size))));
        }
    }
    vary(&|schedule| schedule.doubles_datagrams = false);
    for number in (1..=schedule.watchers).filter(|_| schedule.watchers > 1) {
        vary(&|schedule| remove(schedule, Victim::Watcher(number)));
    }
    for number in (2..=schedule.replicas + 1).filter(|_| schedule.replicas > 1) {
        vary(&|schedule| remove(schedule, Victim::Node(number)));
    }
    let first = schedule.faults.iter().map(|fault| fault.at).min().unwrap_or_default();
    vary(&|schedule| schedule.faults.iter_mut().for_each(|fault| fault.at = fault.at - first));
    for (index, fault) in schedule.faults.iter().enumerate() {
        let simpler: [&dyn Fn(&mut Fault); 6] = [
            &|fault| fault.at = fault.at.floor(Time::secs(1)),
            &|fault| fault.at = (fault.at / 2).floor(Time::millis(100)),
            &|fault| fault.lasts = (fault.lasts / 2).ceil(Time::millis(1)),
            &|fault| {
                fault.lasts = fault.lasts.floor(Time::secs(1)).max(fault.lasts.min(Time::secs(1)))
            },
            &|fault| fault.drift = lessen(fault.drift, 0.5),
            &|fault| fault.drift = lessen(fault.drift, 0.9),
        ];
        simpler.iter().for_each(|change| vary(&|schedule| change(&mut schedule.faults[index])));
        for victim in
            (0..fault.victims.len()).filter(|_| fault.victims.len() > fault.fewest_victims())
        {
            vary(&|schedule| _ = schedule.faults[index].victims.remove(victim));
        }
    }
    all
}

/// A share of some drift, in whole thousandths. What would round to none stays as it is.
fn lessen(drift: f64, share: f64) -> f64 {
    Some((drift * share * 1000.0).trunc() / 1000.0).filter(|&less| less != 0.0).unwrap_or(drift)
}

/// Takes a process out of the cluster, and renumbers those above it.
fn remove(schedule: &mut Schedule, gone: Victim) {
    schedule.watchers -= usize::from(matches!(gone, Victim::Watcher(_)));
    schedule.replicas -= usize::from(matches!(gone, Victim::Node(_)));
    schedule.faults.retain_mut(|fault| {
        fault.victims.retain(|&victim| victim != gone);
        for victim in &mut fault.victims {
            if let (Victim::Watcher(number), Victim::Watcher(limit))
            | (Victim::Node(number), Victim::Node(limit)) = (victim, gone)
            {
                *number -= usize::from(*number > limit);
            }
        }
        fault.victims.len() >= fault.fewest_victims()
    });
}
