//! Plays a run more than once, to see that it depends on its seed alone.

use std::fmt;

use failsim_core::{Document, Event, ScenarioError, Time, Watcher};

use crate::check::Check;
use crate::play::{Played, Prepared};
use crate::property::{Breach, seconds};
use crate::record::{Depth, Step, Transit};

/// How often a run that broke something is repeated before it is believed.
const CONFIRMATIONS: usize = 8;

/// Where two runs with the same faults and seed first differed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The first instant at which they did, unless only their results differed.
    pub at: Option<Time>,
    /// What each of them did next.
    pub sides: [String; 2],
}

impl Divergence {
    /// What it means, and where to look for the cause.
    pub const ADVICE: &str = "Such a strategy cannot be checked, since no run of it can be \
        replayed. Look for a HashMap or HashSet that is iterated, the wall clock, random numbers \
        that are not from cx.rng(), and state that is static or shared between clones.";
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let when = self.at.map_or("in their results".into(), |at| format!("at {}", seconds(at)));
        let [one, other] = &self.sides;
        write!(
            f,
            "Two runs with the same faults and seed first differed {when}. \
             In one, {one}. In the other, {other}."
        )
    }
}

/// Plays a run twice. If it is known to have broken something, it must do so every time.
pub(crate) fn divergence(
    document: &Document,
    seed: u64,
    known: Option<&Breach>,
    check: &Check,
) -> Result<Option<Divergence>, ScenarioError> {
    let properties = known.map_or(check.properties.clone(), |breach| vec![breach.property]);
    // The strategies are made anew each time, as they would be by another process.
    let play = || {
        let prepared = Prepared::new(document.clone(), &check.given)?;
        Ok(prepared.play(seed, &properties, Depth::Contents))
    };
    let first = play()?;
    for _ in 0..known.map_or(1, |_| CONFIRMATIONS) {
        if let Some(divergence) = compare(&first, &play()?) {
            return Ok(Some(divergence));
        }
    }
    Ok(known.and_then(|known| compare_verdicts([Some(known), first.breach.as_ref()])))
}

fn compare(one: &Played, other: &Played) -> Option<Divergence> {
    let length = one.record.steps.len().max(other.record.steps.len());
    let Some(index) = (0..length).find(|&index| action(one, index) != action(other, index)) else {
        return compare_verdicts([one, other].map(|played| played.breach.as_ref()));
    };
    let at = [one, other].iter().filter_map(|played| Some(action(played, index)?.0)).min();
    Some(Divergence { at, sides: [one, other].map(|played| describe(played, index)) })
}

fn compare_verdicts(breaches: [Option<&Breach>; 2]) -> Option<Divergence> {
    let words = |breach: Option<&Breach>| breach.map_or("all held".into(), |b| b.detail.clone());
    (breaches[0] != breaches[1]).then(|| Divergence { at: None, sides: breaches.map(words) })
}

/// A step without the text of its message, in which a set may well be printed in any order.
#[derive(PartialEq)]
enum Action<'a> {
    Event(&'a Event),
    Message(Step, [Watcher; 2], u64),
}

fn action(Played { record, .. }: &Played, index: usize) -> Option<(Time, Action<'_>)> {
    let &(at, step) = record.steps.get(index)?;
    Some(match step {
        Step::Event(event) => (at, Action::Event(&record.journal[event].1)),
        Step::Sent(message) | Step::Read(message) => {
            let Transit { from, to, kind, .. } = record.messages[message];
            (at, Action::Message(step, [from, to], kind))
        }
    })
}

fn describe(Played { record, .. }: &Played, index: usize) -> String {
    let Some(&(at, step)) = record.steps.get(index) else { return "nothing more happened".into() };
    let what = match step {
        Step::Event(event) => format!("the next event was {:?}", record.journal[event].1),
        Step::Sent(message) => {
            let Transit { from, to, content, .. } = &record.messages[message];
            format!("{from} sent {content} to {to}")
        }
        Step::Read(message) => {
            let Transit { from, to, content, .. } = &record.messages[message];
            format!("{to} read {content} from {from}")
        }
    };
    format!("{what} at {:.6} s", at.in_units_of(Time::secs(1)))
}
