//! Plays schedules until one breaks a property.

use failsim_core::{Scenario, ScenarioError};
use failsim_study::{Seeds, in_order};

use crate::check::Check;
use crate::determinism::{Divergence, divergence};
use crate::generate;
use crate::play::Played;
use crate::property::Breach;
use crate::record::Depth;
use crate::schedule::Schedule;
use crate::shrink::{self, Counterexample};

/// How many schedules are played twice before a search, to see that the strategies are deterministic.
const PLAYED_TWICE: u64 = 100;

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
    /// Proof that a strategy is not deterministic. There is no counterexample then.
    pub divergence: Option<Divergence>,
}

impl Check {
    /// Plays the schedules in order of their seeds until one breaks a property.
    ///
    /// # Errors
    /// If the document is no valid scenario with real nodes.
    pub fn search(mut self, mut on_progress: impl FnMut(u64)) -> Result<Findings, ScenarioError> {
        let scenario = self.complete()?;
        for (seed, schedules) in self.seeds.iter().zip(1..=PLAYED_TWICE) {
            if let divergence @ Some(_) =
                self.repeat(&generate::draw(seed, &scenario, &self), None)?
            {
                let (found, counterexample) = (None, None);
                return Ok(Findings {
                    check: self,
                    scenario,
                    schedules,
                    failed_over: 0,
                    found,
                    counterexample,
                    divergence,
                });
            }
        }
        let check = &self;
        let search = |seeds: Seeds| {
            let (mut played, mut failed_over) = (0, 0);
            for seed in seeds.iter() {
                played += 1;
                match check.try_seed(seed, &scenario) {
                    Ok((schedule, Played { breach: Some(breach), .. })) => {
                        return (played, failed_over, Some(Ok((schedule, breach))));
                    }
                    Ok((_, run)) => failed_over += u64::from(run.has_failed_over()),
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
        let divergence = match &found {
            Some((schedule, breach)) => self.repeat(schedule, Some(breach))?,
            None => None,
        };
        let found = found.filter(|_| divergence.is_none());
        Ok(Findings {
            found,
            counterexample: None,
            divergence,
            check: self,
            scenario,
            schedules,
            failed_over,
        })
    }

    fn repeat(
        &self,
        schedule: &Schedule,
        known: Option<&Breach>,
    ) -> Result<Option<Divergence>, ScenarioError> {
        divergence(&schedule.prepare(self)?.document, schedule.seed, known, self)
    }

    /// Plays the schedule of one seed, and then again with a fault aimed at what it showed.
    fn try_seed(
        &self,
        seed: u64,
        scenario: &Scenario,
    ) -> Result<(Schedule, Played), ScenarioError> {
        let play = |schedule: Schedule| {
            Ok((schedule.prepare(self)?.play(seed, &self.properties, Depth::Milestones), schedule))
        };
        let (mut played, mut schedule) = play(generate::draw(seed, scenario, self))?;
        if played.breach.is_none()
            && let Some(aimed) = generate::aim(&schedule, &played.record.journal, &self.kinds)
        {
            (played, schedule) = play(aimed)?;
        }
        Ok((schedule, played))
    }
}

impl Findings {
    /// Whether nothing broke, in a search that did see failovers.
    pub fn holds(&self) -> bool {
        self.found.is_none() && self.divergence.is_none() && self.failed_over > 0
    }

    /// What broke, as the search found it.
    pub fn breach(&self) -> Option<&Breach> {
        self.found.as_ref().map(|(_, breach)| breach)
    }

    /// Makes a counterexample of the breach, if there was one.
    ///
    /// # Errors
    /// As [`Check::search`].
    pub fn shrink(mut self) -> Result<Findings, ScenarioError> {
        let Some((schedule, breach)) = self.found.clone() else { return Ok(self) };
        let example = shrink::shrink(schedule, breach, &self.check)?;
        self.divergence = self.check.repeat(&example.schedule, Some(&example.breach))?;
        self.counterexample = self.divergence.is_none().then_some(example);
        Ok(self)
    }
}
