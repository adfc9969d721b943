//! Searches seeds over the faults of a scenario.
//!
//! A saved seed breaks its property only until the strategy draws its random numbers in another
//! order. The faults that gave the bug its chance go on doing so.

use std::fmt;

use failsim_core::keys::DURATION;
use failsim_core::{Event, Problem, Scenario, ScenarioError, Time};
use failsim_report::counted;
use failsim_study::{Seeds, in_order};

use crate::check::{Check, DEFAULT_SCHEDULES};
use crate::determinism::{Divergence, divergence};
use crate::error::Error;
use crate::generate::recovery_time;
use crate::play::{Played, Prepared};
use crate::property::{Breach, Property};
use crate::record::Depth;

/// How much time the runs of a replay cover together, unless it is told how many to play.
const TIME_PLAYED: Time = Time::secs(200_000);

/// What a replay found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replay {
    /// Nothing broke.
    Held {
        /// The seeds that were played.
        seeds: Seeds,
    },
    /// A property broke.
    Broken {
        /// How.
        breach: Breach,
        /// In the run of which seed.
        seed: u64,
        /// How many seeds held before it.
        held: u64,
    },
    /// A strategy is not deterministic.
    Diverged(Divergence),
}

impl Replay {
    /// The usual seeds: the scenario's own and those after it, fewer if its runs are long.
    pub fn seeds(scenario: &Scenario) -> Seeds {
        let count = TIME_PLAYED.in_units_of(scenario.duration) as u64;
        Seeds { first: scenario.seed, count: count.clamp(1, DEFAULT_SCHEDULES) }
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Replay::Held { seeds: Seeds { first, count } } => {
                write!(f, "Held. Nothing broke in {}, from seed {first}.", counted(count, "run"))
            }
            Replay::Broken { breach, seed, held } => {
                write!(f, "{breach} Seed {seed} broke it")?;
                match held {
                    0 => write!(f, "."),
                    _ => write!(f, ", after {} had held.", counted(held, "seed")),
                }
            }
            Replay::Diverged(divergence) => {
                write!(f, "Not deterministic. {divergence} {}", Divergence::ADVICE)
            }
        }
    }
}

impl Check {
    /// Plays the document with its own faults, seed after seed, until something breaks. If a later
    /// run ends too soon to judge recovery, all are played again for long enough.
    ///
    /// # Errors
    /// If the document is no valid scenario with real nodes, or if nothing breaks and the first run ends
    /// before writes have resumed and recovery has had its time, or if no run could break any property.
    pub fn replay(self) -> Result<Replay, ScenarioError> {
        let is_a_goal = |property: &Property| matches!(property, Property::Sometimes(_));
        if !self.properties.is_empty() && self.properties.iter().all(is_a_goal) {
            let message = "no single run can break what must sometimes happen; drop --replay";
            return Err(self.document.locate(Problem::new(message)));
        }
        self.replay_seeds(true)
    }

    fn replay_seeds(mut self, may_lengthen: bool) -> Result<Replay, ScenarioError> {
        let scenario = match self.complete() {
            Ok(scenario) => scenario,
            Err(Error::Scenario(error)) => return Err(error),
            Err(Error::Broken(breach)) => {
                return Ok(Replay::Broken { breach, seed: self.seeds.first, held: 0 });
            }
        };
        let prepared = Prepared::new(self.document.clone(), &self.given)?;
        // Recovery comes last, so that a run that is too short for it hides no other breach.
        self.properties.sort_by_key(|&property| property == Property::Recovery);
        let judge = |seed| {
            let played = prepared.play(seed, &self.properties, Depth::Milestones);
            (seed, time_needed(&played, &scenario), played.breach)
        };
        let (mut held, mut first_needs, mut most_needed) = (0, None, None);
        let found = in_order(
            self.seeds,
            self.threads,
            || |seeds: Seeds| seeds.iter().map(judge).collect::<Vec<_>>(),
            |runs, _| {
                for (seed, needed, breach) in runs {
                    if let (None, Some(breach)) = (needed, breach) {
                        return Err((seed, breach));
                    }
                    first_needs = if held == 0 { needed } else { first_needs };
                    (held, most_needed) = (held + 1, most_needed.max(needed));
                }
                Ok(())
            },
        );
        let (seed, breach) = found.err().unzip();
        let seed = seed.unwrap_or(self.seeds.first);
        if let Some(divergence) = divergence(&self.document, seed, breach.as_ref(), &self)? {
            return Ok(Replay::Diverged(divergence));
        }
        match (breach, most_needed) {
            (Some(breach), _) => Ok(Replay::Broken { breach, seed, held }),
            (None, None) => Ok(Replay::Held { seeds: self.seeds }),
            (None, Some(needed)) if may_lengthen && first_needs.is_none() => {
                self.document.put(DURATION, needed, "the replay")?;
                self.replay_seeds(false)
            }
            (None, Some(needed)) => {
                let message = format!("the run ends too soon to judge recovery; give it {needed}");
                Err(self.document.locate(Problem::new(message).under("duration")))
            }
        }
    }
}

/// How long a run would have to be, if it seems to break recovery only because it is shorter.
fn time_needed(played: &Played, scenario: &Scenario) -> Option<Time> {
    played.breach.as_ref().filter(|breach| breach.property == Property::Recovery)?;
    let is_fault =
        |event: &Event| matches!(event, Event::FaultBegan { .. } | Event::FaultEnded { .. });
    let healed = played.record.journal.iter().rfind(|(_, event)| is_fault(event));
    let needed = healed.map_or(Time::ZERO, |(at, _)| *at) + recovery_time(scenario);
    (played.outcome.as_ref()?.length < needed).then(|| needed.ceil(Time::secs(1)))
}
