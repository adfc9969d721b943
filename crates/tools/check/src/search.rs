//! Plays schedules until one breaks a property.

use failsim_core::{Event, Problem, Scenario, ScenarioError, Time};
use failsim_study::{Seeds, in_order};

use crate::check::Check;
use crate::generate;
use crate::property::{self, Breach, Property};
use crate::schedule::{Played, Schedule};
use crate::shrink::{self, Counterexample};

/// What a search found.
pub struct Findings {
    pub(crate) check: Check,
    pub(crate) scenario: Scenario,
    /// How many schedules were played, up to the first that broke something.
    pub schedules: u64,
    /// How many of them had an election and a failover.
    pub failed_over: u64,
    pub(crate) found: Option<(Schedule, Breach)>,
    /// That breach as [`Findings::shrink`] has left it.
    pub counterexample: Option<Counterexample>,
}

impl Check {
    /// Plays the schedules in order of their seeds until one breaks a property.
    ///
    /// # Errors
    /// If the document is no valid scenario with real nodes.
    pub fn search(mut self, mut on_progress: impl FnMut(u64)) -> Result<Findings, ScenarioError> {
        let scenario = self.complete()?;
        let check = &self;
        let search = |seeds: Seeds| {
            let (mut played, mut failed_over) = (0, 0);
            for seed in seeds.iter() {
                played += 1;
                match check.try_seed(seed, &scenario) {
                    Ok((_, Played { breach: None, has_failed_over, .. })) => {
                        failed_over += u64::from(has_failed_over)
                    }
                    Ok((schedule, Played { breach: Some(breach), .. })) => {
                        return (played, failed_over, Some(Ok((schedule, breach))));
                    }
                    Err(error) => return (played, failed_over, Some(Err(error))),
                }
            }
            (played, failed_over, None)
        };
        let (mut schedules, mut failed_over) = (0, 0);
        let stopped = in_order(
            self.seeds,
            self.threads,
            || &search,
            |(played, some, found), _| {
                (schedules, failed_over) = (schedules + played, failed_over + some);
                on_progress(played);
                found.map_or(Ok(()), Err)
            },
        );
        let found = stopped.err().transpose()?;
        Ok(Findings { found, counterexample: None, check: self, scenario, schedules, failed_over })
    }

    /// Plays the document with its own faults and seed, and says what breaks.
    ///
    /// # Errors
    /// As [`Check::search`], or if writes have not resumed and recovery has not had its time.
    pub fn replay(mut self) -> Result<Option<Breach>, ScenarioError> {
        let scenario = self.complete()?;
        let (outcome, journal) = scenario.simulator().milestones(scenario.seed);
        let breach = property::first_breach(&self.properties, &scenario, &outcome, &journal);
        let is_fault =
            |event: &Event| matches!(event, Event::FaultBegan { .. } | Event::FaultEnded { .. });
        let healed_at = journal.iter().rfind(|(_, event)| is_fault(event)).map(|(at, _)| *at);
        let needed = healed_at.unwrap_or_default() + generate::recovery_time(&scenario);
        if breach.as_ref().is_some_and(|breach| breach.property == Property::Recovery)
            && outcome.length < needed
        {
            let message = format!(
                "the run ends too soon to judge recovery; give it {}",
                needed.ceil(Time::secs(1))
            );
            return Err(self.document.locate(Problem::new(message).under("duration")));
        }
        Ok(breach)
    }

    /// Plays the schedule of one seed, and then again with a fault aimed at what it showed.
    fn try_seed(
        &self,
        seed: u64,
        scenario: &Scenario,
    ) -> Result<(Schedule, Played), ScenarioError> {
        let play = |schedule: Schedule| {
            Ok((schedule.prepare(self)?.play(seed, &self.properties), schedule))
        };
        let (mut played, mut schedule) = play(generate::draw(seed, scenario, self))?;
        if played.breach.is_none()
            && let Some(aimed) = generate::aim(&schedule, &played.journal, &self.kinds)
        {
            (played, schedule) = play(aimed)?;
        }
        Ok((schedule, played))
    }
}

impl Findings {
    /// Whether nothing broke, in a search that did see failovers.
    pub fn holds(&self) -> bool {
        self.found.is_none() && self.failed_over > 0
    }

    /// Makes a counterexample of the breach, if there was one.
    ///
    /// # Errors
    /// As [`Check::search`].
    pub fn shrink(mut self) -> Result<Findings, ScenarioError> {
        let shrunk = self
            .found
            .clone()
            .map(|(schedule, breach)| shrink::shrink(schedule, breach, &self.check));
        self.counterexample = shrunk.transpose()?;
        Ok(self)
    }
}
