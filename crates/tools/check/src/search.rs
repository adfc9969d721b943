//! Plays schedules until one breaks a property.
//!
//! Schedules are played in generations. Each is planned from what the generations before it showed,
//! and its results are taken in order, so the number of threads changes nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use failsim_core::{Event, Rng, Scenario, ScenarioError, Time};
use failsim_study::each;

use crate::aim::{Example, restart_in_race};
use crate::check::Check;
use crate::corpus::Corpus;
use crate::coverage::{Pattern, patterns};
use crate::determinism::{Divergence, divergence};
use crate::error::Error;
use crate::generate::{self, Style};
use crate::property::{Breach, Property};
use crate::record::Depth;
use crate::schedule::Schedule;
use crate::shrink::{self, Counterexample};

/// How many schedules are played twice, to see that the strategies are deterministic.
const PLAYED_TWICE: u64 = 100;
/// How many schedules a generation has.
const GENERATION: usize = 120;

/// What a search found.
pub struct Findings {
    pub(crate) check: Check,
    pub(crate) scenario: Scenario,
    /// How many schedules were played, up to the first that broke something.
    pub schedules: u64,
    /// How many of them had an election and a failover.
    pub failed_over: u64,
    /// The invariants that must hold sometimes, and did.
    reached: BTreeSet<&'static str>,
    pub(crate) found: Option<(Schedule, Breach)>,
    /// That breach as [`Findings::shrink`] has left it.
    pub counterexample: Option<Counterexample>,
    /// Proof that a strategy is not deterministic. There is no counterexample then.
    pub divergence: Option<Divergence>,
}

/// Where a schedule comes from.
enum Source {
    Drawn(Style),
    /// It varies an earlier one around some instant.
    Varied(Arc<Example>, Time),
}

/// What one schedule showed.
struct Trial {
    found: Option<(Schedule, Breach)>,
    divergence: Option<Divergence>,
    has_failed_over: bool,
    reached: Vec<&'static str>,
    patterns: Vec<Pattern>,
    /// Only if some of those patterns may be new.
    example: Option<Example>,
}

impl Check {
    /// Plays a schedule for each seed, in order, until one breaks a property.
    ///
    /// # Errors
    /// If the document is no valid scenario with real nodes, or a strategy panics as it is made for it.
    pub fn search(mut self, mut on_progress: impl FnMut(u64)) -> Result<Findings, Error> {
        let mut findings = Findings {
            scenario: self.complete()?,
            check: self,
            schedules: 0,
            failed_over: 0,
            reached: BTreeSet::new(),
            found: None,
            counterexample: None,
            divergence: None,
        };
        let (mut corpus, mut seeds) = (Corpus::new(), findings.check.seeds.iter());
        let mut rng = Rng::new(!findings.check.seeds.first);
        while findings.schedules < findings.check.seeds.count {
            let plan = |seed| {
                let source = match seed % 3 {
                    0 => corpus.choose(&mut rng).map(|(example, at)| Source::Varied(example, at)),
                    1 => None,
                    _ => Some(Source::Drawn(Style::BadLinks)),
                };
                (seed, source.unwrap_or(Source::Drawn(Style::Mixed)))
            };
            let plans: Vec<_> = seeds.by_ref().take(GENERATION).map(plan).collect();
            let play =
                |(seed, source): &(u64, Source)| findings.try_schedule(*seed, source, &corpus);
            for trial in each(&plans, findings.check.threads, play) {
                let Trial { found, divergence, has_failed_over, reached, patterns, example } =
                    trial?;
                findings.schedules += 1;
                on_progress(1);
                if found.is_some() || divergence.is_some() {
                    (findings.found, findings.divergence) = (found, divergence);
                    return Ok(findings.confirm()?);
                }
                findings.failed_over += u64::from(has_failed_over);
                findings.reached.extend(reached);
                corpus.add(&patterns, example);
            }
        }
        Ok(findings)
    }

    fn repeat(
        &self,
        schedule: &Schedule,
        known: Option<&Breach>,
    ) -> Result<Option<Divergence>, ScenarioError> {
        divergence(&schedule.prepare(self)?.document, schedule.seed, known, self)
    }
}

impl Findings {
    /// Plays one schedule. A drawn one that has a race is played again with a restart in it.
    fn try_schedule(
        &self,
        seed: u64,
        source: &Source,
        corpus: &Corpus,
    ) -> Result<Trial, ScenarioError> {
        let Findings { check, scenario, .. } = self;
        let play = |schedule: Schedule| {
            let played =
                schedule.prepare(check)?.play(schedule.seed, &check.properties, Depth::Messages);
            Ok((schedule, played))
        };
        let (mut schedule, mut played) = play(match source {
            Source::Drawn(style) => generate::draw(seed, *style, scenario, check),
            Source::Varied(example, at) => {
                example.vary(*at, generate::window(scenario), &check.kinds, &mut Rng::new(seed))
            }
        })?;
        if let (Source::Drawn(Style::Mixed), None) = (source, &played.breach)
            && let Some(aimed) = restart_in_race(&schedule, &played.record.journal, &check.kinds)
        {
            (schedule, played) = play(aimed)?;
        }
        let is_early = seed.wrapping_sub(check.seeds.first) < PLAYED_TWICE;
        let patterns = patterns(&played.record, schedule.watchers);
        let is_new = patterns.iter().any(|pattern| corpus.is_new(pattern));
        let reached = played.record.journal.iter().filter_map(|(_, event)| match event {
            Event::InvariantReached { name } => Some(*name),
            _ => None,
        });
        Ok(Trial {
            divergence: if is_early { check.repeat(&schedule, None)? } else { None },
            has_failed_over: played.has_failed_over(),
            reached: reached.collect(),
            example: is_new.then(|| Example::new(&schedule, &played.record)).flatten(),
            patterns,
            found: played.breach.map(|breach| (schedule, breach)),
        })
    }

    /// Drops a breach that does not happen every time.
    fn confirm(mut self) -> Result<Findings, ScenarioError> {
        if let (Some((schedule, breach)), None) = (&self.found, &self.divergence) {
            self.divergence = self.check.repeat(schedule, Some(breach))?;
        }
        self.found.take_if(|_| self.divergence.is_some());
        Ok(self)
    }

    /// Whether nothing broke, in a search that saw failovers and all that must sometimes happen.
    pub fn holds(&self) -> bool {
        self.found.is_none()
            && self.divergence.is_none()
            && self.failed_over > 0
            && self.unreached().is_empty()
    }

    /// The invariants that must hold sometimes, and never did in a search that ran to its end.
    pub fn unreached(&self) -> Vec<&'static str> {
        let is_complete = self.found.is_none() && self.divergence.is_none();
        let unreached = self.check.properties.iter().filter_map(|property| match *property {
            Property::Sometimes(name) if is_complete && !self.reached.contains(name) => Some(name),
            _ => None,
        });
        unreached.collect()
    }

    /// What broke, as the search found it.
    pub fn breach(&self) -> Option<&Breach> {
        self.found.as_ref().map(|(_, breach)| breach)
    }

    /// Makes a counterexample of the breach, if there was one.
    ///
    /// # Errors
    /// As [`Check::search`].
    pub fn shrink(mut self) -> Result<Findings, Error> {
        let Some((schedule, breach)) = self.found.clone() else { return Ok(self) };
        let example = shrink::shrink(schedule, breach, &self.check)?;
        self.divergence = self.check.repeat(&example.schedule, Some(&example.breach))?;
        self.counterexample = self.divergence.is_none().then_some(example);
        Ok(self)
    }
}
