//! One way in which an event happens, which is sampled by itself.

use std::ops::Range;

use failsim_catalogue::{FaultScenario, FaultSimulator, is_hopeless};
use failsim_core::ScenarioError;
use failsim_study::Sample;

use crate::rates::{Event, Rates};
use crate::run::{Figure, Run};

/// Which of an event's runs are played with one of the distinct primaries. The nodes take turns, so
/// that a year costs the same work however many are distinct.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// How many nodes come before those that this primary stands for.
    pub(crate) before: u64,
    /// How many it stands for.
    pub(crate) own: u64,
    /// How many can be the primary.
    pub(crate) all: u64,
}

impl Turn {
    /// The share of the year for which it is the primary.
    pub(crate) fn share(self) -> f64 {
        self.own as f64 / self.all as f64
    }

    /// How many of the event's first `runs` are its own.
    fn among(self, runs: u64) -> u64 {
        runs / self.all * self.own + (runs % self.all).saturating_sub(self.before).min(self.own)
    }

    /// The place of one of its own runs among all of the event's.
    fn place(self, run: u64) -> u64 {
        run / self.own * self.all + self.before + run % self.own
    }
}

/// One event, with one primary, one kind of victim and one range of lengths.
#[derive(Clone)]
pub(crate) struct Stratum {
    pub(crate) event: Event,
    pub(crate) strikes_replica: bool,
    pub(crate) per_year: f64,
    /// None if the whole cluster goes down with its zone, which leaves nothing to play.
    pub(crate) scenario: Option<FaultScenario>,
    pub(crate) runs_per_seed: u64,
    pub(crate) turn: Turn,
    /// Mixed into each seed, since errors add up only if no two strata share their luck.
    pub(crate) salt: u64,
    pub(crate) runs: Vec<Run>,
}

impl Stratum {
    /// How many runs so many seeds bring it. It has some even if its turn has not come.
    pub(crate) fn goal(&self, seeds: u64) -> u64 {
        self.turn.among(seeds * self.runs_per_seed).max(seeds.min(2))
    }

    pub(crate) fn play(
        &self,
        runs: Range<u64>,
        first_seed: u64,
        rates: &Rates,
    ) -> Result<Vec<Run>, ScenarioError> {
        let Some(scenario) = &self.scenario else {
            return Ok(runs.map(|_| Run::waiting_for_zone(rates)).collect());
        };
        let mut simulator = FaultSimulator::new(scenario)?;
        let seeds = runs.map(|run| first_seed.wrapping_add(self.turn.place(run)) ^ self.salt);
        Ok(seeds.map(|seed| Run::of(&simulator.run(seed), self.event, rates)).collect())
    }

    /// Whether the cluster has failed to get over it so often that more runs would only cost time.
    /// Where such runs have a price, their share matters, so only all of them are enough.
    pub(crate) fn is_hopeless(&self, rates: &Rates) -> bool {
        let halted = self.runs.iter().filter(|run| run.is_halted()).count();
        let has_price = rates.repair_time.is_some() || self.event == Event::ZoneLoss;
        is_hopeless(self.runs.len() as u64, halted as u64)
            && (halted == self.runs.len() || !has_price)
    }

    /// Its figure, if that is a stated one: the cluster never got over it, so chance has no part.
    pub(crate) fn certain(&self, figure: Figure) -> Option<u64> {
        let first = self.runs.first()?[figure];
        self.runs.iter().all(|run| run.is_halted() && run[figure] == first).then_some(first)
    }

    pub(crate) fn sample(&self, figure: Figure) -> Sample {
        let mut sample = Sample::default();
        self.runs.iter().for_each(|run| sample.add(run[figure].into()));
        sample
    }

    /// Its part in the year that the seed in this place stands for, in a run's units.
    pub(crate) fn part_of_seed(&self, place: u64, figure: Figure) -> f64 {
        let [from, to] =
            [place, place + 1].map(|seeds| self.turn.among(seeds * self.runs_per_seed));
        // The runs that were given up are like those that were played.
        let sum: f64 =
            (from..to).map(|run| self.runs[run as usize % self.runs.len()][figure] as f64).sum();
        sum * self.per_year / self.turn.share() / self.runs_per_seed as f64
    }
}
