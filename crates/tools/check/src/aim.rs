//! Adds faults to a schedule at the moments that its run has shown to matter.
//!
//! Up to the first new fault the run stays the same, so those moments come again.

use failsim_core::{Distribution, Event, Id, Journal, Rng, Time, Watcher};

use crate::fault::{Fault, FaultChoice, Scope, Victim};
use crate::generate::{any_scale, pick};
use crate::record::Record;
use crate::schedule::Schedule;

/// Two watchers that begin a failover within this time of each other are in a race.
const RACE: Time = Time::millis(60);
/// How many messages before and after a rare moment a fault may be aimed at.
const REACH: (usize, usize) = (8, 12);
/// A schedule is varied no further once it has this many faults.
const MOST_FAULTS: usize = 64;

const MILLISECOND: Time = Time::millis(1);

/// A schedule, with the messages of its run that were not routine.
pub(crate) struct Example {
    schedule: Schedule,
    sent: Vec<(Time, Watcher, Watcher)>,
}

impl Example {
    /// None if there is nothing to aim at, or no room for more faults.
    pub(crate) fn new(schedule: &Schedule, record: &Record) -> Option<Example> {
        let healed_at = schedule.healed_at();
        let targets = record.messages.iter().filter(|message| {
            !message.is_routine && message.from != message.to && message.sent_at < healed_at
        });
        let sent: Vec<_> = targets.map(|m| (m.sent_at.floor(MILLISECOND), m.from, m.to)).collect();
        (!sent.is_empty() && schedule.faults.len() < MOST_FAULTS)
            .then(|| Example { schedule: schedule.clone(), sent })
    }

    /// Its schedule with a few more faults, aimed at the messages around `moment`.
    pub(crate) fn vary(
        &self,
        moment: Time,
        window: Time,
        kinds: &[FaultChoice],
        rng: &mut Rng,
    ) -> Schedule {
        let middle = self.sent.partition_point(|(at, ..)| *at < moment);
        // Half of the time all stays as it was up to the moment, so that the run goes on from there.
        let first = middle.saturating_sub(REACH.0 * rng.below(2) as usize).min(self.sent.len() - 1);
        let near = first..(middle + REACH.1).min(self.sent.len());
        let mut schedule = self.schedule.clone();
        for _ in 0..=rng.below(4) {
            let index = near.start + rng.below(near.len() as u64) as usize;
            let fault = self.strike(index, window, kinds, rng);
            schedule.faults.extend(fault.filter(|fault| fault.at < window));
        }
        schedule
    }

    /// A fault that loses or holds back one message, or strikes one of its ends.
    fn strike(
        &self,
        index: usize,
        window: Time,
        kinds: &[FaultChoice],
        rng: &mut Rng,
    ) -> Option<Fault> {
        use FaultChoice::*;
        let choices =
            [Slow, Slow, Slow, Cut, Cut, Partition, Partition, Restart, Restart, PowerOff, Pause];
        let allowed: Vec<_> = choices.into_iter().filter(|kind| kinds.contains(kind)).collect();
        let (kind, (at, from, to)) = (pick(&allowed, rng)?, self.sent[index]);
        let ends = [from, to].map(|watcher| Victim::Watcher(watcher.index() + 1));
        let long = any_scale(window / 128, window / 3, rng);
        let lasts = pick(&[MILLISECOND, long], rng)?;
        let on_link = Fault { scope: Scope::OneWay, ..Fault::new(kind, ends.into(), at, lasts) };
        Some(match kind {
            Slow => {
                // It arrives just after one of the later messages is sent, perhaps an election later.
                let later = self.sent.get(index + 1 + rng.below(2 * REACH.1 as u64) as usize);
                let delay =
                    later.map_or(long, |later| later.0 - at + any_scale(MILLISECOND, RACE, rng));
                Fault { latency: Distribution::fixed(delay.min(window)), ..on_link }
            }
            Cut => on_link,
            Partition if rng.below(2) == 0 => {
                Fault { scope: Scope::Between, lasts: long, ..on_link }
            }
            Partition | Pause => Fault::new(kind, vec![pick(&ends, rng)?], at + MILLISECOND, long),
            _ => {
                Fault::new(kind, vec![ends[0]], at + MILLISECOND, pick(&[MILLISECOND, lasts], rng)?)
            }
        })
    }
}

/// The same schedule with one watcher restarting in the middle of a race, if it had one.
///
/// What a restart forgets matters only in a window that blind chance seldom hits.
pub(crate) fn restart_in_race(
    schedule: &Schedule,
    journal: &Journal,
    kinds: &[FaultChoice],
) -> Option<Schedule> {
    let begun = journal.iter().filter_map(|(at, event)| match event {
        Event::Begun { watcher } => Some((*at, *watcher)),
        _ => None,
    });
    let pairs = begun.clone().zip(begun.skip(1));
    let races: Vec<_> = pairs
        .filter(|(a, b)| a.1 != b.1 && b.0 - a.0 < RACE && a.0 < schedule.healed_at())
        .collect();
    let mut rng = Rng::new(!schedule.seed);
    let ((began, first), (_, second)) =
        pick(&races, &mut rng).filter(|_| kinds.contains(&FaultChoice::Restart))?;
    let bystanders: Vec<_> = (0..schedule.watchers)
        .filter(|&index| index != first.index() && index != second.index())
        .collect();
    let victims = vec![Victim::Watcher(pick(&bystanders, &mut rng)? + 1)];
    let at = (began + rng.within(RACE / 4)).floor(MILLISECOND);
    let mut aimed = schedule.clone();
    aimed.faults.push(Fault::new(FaultChoice::Restart, victims, at, MILLISECOND));
    Some(aimed)
}
