//! One run, played and traced.

use failsim_check::{Breach, Property, catch_panic, excess_drift, standing_drift};
use failsim_clocks::Causality;
use failsim_core::{Event, Journal, Loss, Node, Observer, Outcome, Reconciled, Scenario, Time};
use failsim_study::{Seeds, Title};

use crate::blocks::BlockedPeriods;
use crate::error::Error;
use crate::event::TracedEvent;
use crate::focus::{Detail, Focus, Question};
use crate::lanes::Lanes;
use crate::outage::{self, Outage};
use crate::tracer::{ExtraMessages, Tracer};

/// One run, ready to be explained.
pub struct Story {
    pub(crate) title: Title,
    pub(crate) lanes: Lanes,
    pub(crate) focus: Focus,
    pub(crate) outcome: Outcome,
    /// Every event of the run except its messages, whatever the focus.
    pub(crate) journal: Journal,
    pub(crate) entries: Vec<TracedEvent>,
    /// In the order of their ends.
    pub(crate) outages: Vec<Outage>,
    /// How two watchers came to win at once, if they did.
    pub(crate) disagreement: Option<Breach>,
    /// The clock that let two primaries overlap, if one drifted more than the elector allows for.
    pub(crate) excess_drift: Option<String>,
    /// What the strategies warn of.
    pub(crate) warnings: Vec<String>,
    /// Whether the diagram lacks some messages, for want of room.
    pub(crate) lacks_messages: bool,
}

impl Story {
    /// Plays the run of `seed`.
    ///
    /// # Errors
    /// If the focus is too wide, or asks about an event that never happened, or the run panics.
    pub fn new(scenario: &Scenario, seed: u64, focus: Focus) -> Result<Story, Error> {
        Story::play(scenario, seed, focus, ExtraMessages::default())
    }

    pub(crate) fn play(
        scenario: &Scenario,
        seed: u64,
        focus: Focus,
        extra: ExtraMessages,
    ) -> Result<Story, Error> {
        let lanes = Lanes::new(scenario);
        let mut tracer = Tracer::new(scenario, lanes.clone(), focus.clone(), extra);
        standing_drift(scenario).for_each(|event| tracer.see(Time::ZERO, event));
        let (outcome, tracer) =
            catch_panic(|| scenario.simulator().observe(seed, tracer)).map_err(Error::Panic)?;
        let lacks_messages = tracer.extra.room == 0;
        let (journal, entries) = tracer.finish()?;
        let title = Title::new(scenario, Seeds { first: seed, count: 1 });
        let blocked = BlockedPeriods::new(&journal, outcome.length, scenario);
        let outages = outage::all(&journal, outcome.length, &blocked);
        let disagreement = Property::Agreement.breach(scenario, &outcome, &journal);
        let mut story = Story {
            excess_drift: excess_drift(scenario, &journal),
            title,
            lanes,
            focus,
            outcome,
            journal,
            entries,
            outages,
            disagreement,
            warnings: scenario.warnings(),
            lacks_messages,
        };
        if let Some(Question::Past(number)) = story.focus.question {
            let last = story.entry(number).clone();
            story.entries.retain(|entry| last.knows(entry));
        }
        Ok(story)
    }

    /// What the run cost: the same as without a trace.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The events in focus, in order.
    pub fn entries(&self) -> impl Iterator<Item = &TracedEvent> + Clone {
        self.entries_at(self.focus.detail)
    }

    pub(crate) fn entries_at(&self, detail: Detail) -> impl Iterator<Item = &TracedEvent> + Clone {
        self.entries
            .iter()
            .filter(move |entry| entry.detail <= detail || self.focus.asks_about(entry.number))
    }

    /// Each stretch in which a client had no write acknowledged.
    pub fn outages(&self) -> &[Outage] {
        &self.outages
    }

    /// The writes that are lost, and that no reconciler has seen.
    pub(crate) fn losses(&self) -> impl Iterator<Item = &Loss> {
        self.journal.iter().filter_map(|(_, event)| match event {
            Event::Lost(loss) => Some(loss),
            _ => None,
        })
    }

    /// Each deposed primary that rejoined, when, and what the reconciler did.
    pub(crate) fn rejoins(&self) -> impl Iterator<Item = (Node, Time, Reconciled)> {
        self.journal.iter().filter_map(|(_, event)| match *event {
            Event::Reconciled { node, at, writes } => Some((node, at, writes)),
            _ => None,
        })
    }

    /// The longest of some outages. One that never ends is longer than any that does.
    pub(crate) fn longest_of(&self, is_it: impl Fn(&Outage) -> bool) -> Option<&Outage> {
        let some = self.outages.iter().filter(|outage| is_it(outage));
        some.max_by_key(|outage| (!outage.is_over, outage.length()))
    }

    /// The outage that the story is about: the application's longest, or else another client's.
    pub(crate) fn main_outage(&self) -> Option<&Outage> {
        self.longest_of(Outage::is_applications).or_else(|| self.longest_of(|_| true))
    }

    /// The two events of [`Question::Order`], and how the first stands to the second.
    pub fn order(&self) -> Option<([&TracedEvent; 2], Causality)> {
        let Some(Question::Order(first, second)) = self.focus.question else { return None };
        let pair = [first, second].map(|number| self.entry(number));
        Some((pair, pair[0].vector().compare(&pair[1].vector())))
    }

    /// An event that the question names. The tracer has made sure of keeping it.
    pub(crate) fn entry(&self, number: u64) -> &TracedEvent {
        &self.entries[self.entries.partition_point(|entry| entry.number < number)]
    }
}
