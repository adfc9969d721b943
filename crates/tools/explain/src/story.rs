//! One run, played and traced.

use failsim_check::{Breach, Property, excess_drift};
use failsim_clocks::Causality;
use failsim_core::{Event, Journal, Loss, Node, Outcome, Reconciled, Scenario, Time};
use failsim_study::{Seeds, Title};

use crate::chronicle::Chronicle;
use crate::error::Error;
use crate::event::TracedEvent;
use crate::excerpt::{Excerpt, LeftOut};
use crate::focus::{Detail, Focus, Question};
use crate::lanes::Lanes;
use crate::outage::Outage;
use crate::tracer::{ExtraMessages, Tracer};

/// One run, ready to be explained.
pub struct Story {
    pub(crate) title: Title,
    pub(crate) lanes: Lanes,
    pub(crate) focus: Focus,
    pub(crate) outcome: Outcome,
    /// The events that its conclusion and its pictures rest on, whatever the focus.
    pub(crate) journal: Journal,
    pub(crate) entries: Vec<TracedEvent>,
    pub(crate) left_out: LeftOut,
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
        Story::play(scenario, seed, focus, ExtraMessages::default(), None)
    }

    /// As [`Story::new`], but of a long run it keeps only the events that [`Story::page`] shows.
    ///
    /// # Errors
    /// As [`Story::new`].
    pub fn for_page(scenario: &Scenario, seed: u64, focus: Focus) -> Result<Story, Error> {
        Story::around_main_outage(scenario, seed, focus, 0)
    }

    /// Keeps what a page shows, and so many `events`, of which half may be messages. If the run has
    /// more, it is played again, since only its end shows which outage is the longest.
    pub(crate) fn around_main_outage(
        scenario: &Scenario,
        seed: u64,
        focus: Focus,
        events: usize,
    ) -> Result<Story, Error> {
        let watchers = scenario.layout().census().watchers;
        let is_whole = focus.is_chosen() || focus.question.is_some();
        let excerpt = |from| (!is_whole).then(|| Excerpt::new(from, events, watchers));
        let extra = |from| ExtraMessages { from, room: events / 2 };
        let mut story = Story::play(scenario, seed, focus, extra(Time::ZERO), excerpt(Time::ZERO))?;
        let start = story.main_outage().map(|outage| outage.from);
        let moves_messages = events > 0 && story.lacks_messages && story.focus.from.is_none();
        let messages_from = start.filter(|_| moves_messages);
        if messages_from.is_some() || story.left_out.lines > 0 {
            // A second winner is told by the number of its event, which may be anywhere.
            let excerpt =
                excerpt(start.unwrap_or_default()).filter(|_| story.disagreement.is_none());
            let extra = extra(messages_from.unwrap_or_default());
            let tracer =
                Tracer::new(scenario, story.lanes.clone(), story.focus.clone(), extra, excerpt);
            story.entries = Vec::new();
            (story.entries, story.left_out) = tracer.play(scenario, seed)?.1.finish()?;
        }
        Ok(story)
    }

    fn play(
        scenario: &Scenario,
        seed: u64,
        focus: Focus,
        extra: ExtraMessages,
        excerpt: Option<Excerpt>,
    ) -> Result<Story, Error> {
        let lanes = Lanes::new(scenario);
        let mut tracer = Tracer::new(scenario, lanes.clone(), focus.clone(), extra, excerpt);
        tracer.chronicle = Some(Chronicle::new(scenario));
        let (outcome, mut tracer) = tracer.play(scenario, seed)?;
        let lacks_messages = tracer.extra.room == 0;
        let chronicle = tracer.chronicle.take().expect("it was given one");
        let (entries, left_out) = tracer.finish()?;
        let (mut journal, outages) = chronicle.finish(outcome.length);
        let disagreement = Property::Agreement.breach(scenario, &outcome, &journal);
        journal.retain(|(_, event)| !matches!(event, Event::Won { .. }));
        journal.shrink_to_fit();
        Ok(Story {
            title: Title::new(scenario, Seeds { first: seed, count: 1 }),
            disagreement,
            excess_drift: excess_drift(scenario, &journal),
            lanes,
            focus,
            outcome,
            journal,
            entries,
            left_out,
            outages,
            warnings: scenario.warnings(),
            lacks_messages,
        })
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
