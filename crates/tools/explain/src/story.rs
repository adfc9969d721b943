//! Tells one run: what happened in which order, what caused what, and what it cost.

mod bands;
mod conclusion;
mod diagram;
mod entry;
mod export;
mod holds;
mod lanes;
mod links;
mod outage;
mod splits;
mod teller;
mod timeline;
mod tracer;
mod worst;

use failsim_check::{Breach, Property};
use failsim_clocks::Causality;
use failsim_core::{Journal, Outcome, Scenario, Time};
use failsim_study::{Seeds, Title};

pub use entry::{Detail, Entry};
pub use outage::Outage;
pub use worst::worst_seed;

use holds::Holds;
use lanes::Lanes;
use tracer::{Spare, Tracer};

/// Which events of a run to keep.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// How much to show.
    pub detail: Detail,
    /// Nothing earlier than this.
    pub from: Option<Time>,
    /// Nothing later than this.
    pub until: Option<Time>,
    /// What is asked about the order of events.
    pub question: Option<Question>,
}

/// A question about events, by their numbers.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// What could have affected this one?
    Past(u64),
    /// Could either have affected the other?
    Order(u64, u64),
}

/// Why a run cannot be told.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// More events were asked for than fit in memory.
    #[error(
        "over {0} events would be shown; narrow them down with --from and --until, or --show less"
    )]
    TooLong(usize),
    /// A question names an event that the run does not have.
    #[error("there is no event {number}; this run has events 1 to {events}")]
    NoSuchEvent {
        /// The number that was asked for.
        number: u64,
        /// How many there are.
        events: u64,
    },
}

/// One run, ready to be told.
pub struct Story {
    title: Title,
    lanes: Lanes,
    focus: Focus,
    outcome: Outcome,
    /// All that happened but the messages, whatever the focus.
    facts: Journal,
    entries: Vec<Entry>,
    /// In the order of their ends.
    outages: Vec<Outage>,
    /// How two watchers came to win at once, if they did.
    disagreement: Option<Breach>,
    /// Whether the diagram lacks some messages, for want of room.
    lacks_messages: bool,
}

impl Focus {
    fn asks_about(&self, number: u64) -> bool {
        self.question.is_some_and(|question| question.numbers().contains(&number))
    }
}

impl Question {
    fn numbers(self) -> [u64; 2] {
        match self {
            Question::Past(number) => [number; 2],
            Question::Order(first, second) => [first, second],
        }
    }
}

impl Story {
    /// Plays the run of `seed`.
    ///
    /// # Errors
    /// If the focus is too wide, or asks about an event that never happened.
    pub fn new(scenario: &Scenario, seed: u64, focus: Focus) -> Result<Story, Error> {
        Story::play(scenario, seed, focus, Spare::default())
    }

    /// The same with as many messages as a diagram has room for: those of the longest outage first.
    ///
    /// # Errors
    /// As [`Story::new`].
    pub fn for_diagram(scenario: &Scenario, seed: u64, focus: Focus) -> Result<Story, Error> {
        let room = diagram::capacity(&Lanes::new(scenario)) / 2;
        let story = Story::play(scenario, seed, focus.clone(), Spare { from: Time::ZERO, room })?;
        match story.main_outage().filter(|_| story.lacks_messages && focus.from.is_none()) {
            Some(&Outage { from, .. }) => {
                let story = Story::play(scenario, seed, focus, Spare { from, room })?;
                Ok(Story { lacks_messages: true, ..story })
            }
            None => Ok(story),
        }
    }

    fn play(scenario: &Scenario, seed: u64, focus: Focus, spare: Spare) -> Result<Story, Error> {
        let lanes = Lanes::new(scenario);
        let tracer = Tracer::new(scenario, lanes.clone(), focus.clone(), spare);
        let (outcome, tracer) = scenario.simulator().observe(seed, tracer);
        let lacks_messages = tracer.spare.room == 0;
        let (facts, entries) = tracer.finish()?;
        let title = Title::new(scenario, Seeds { first: seed, count: 1 });
        let holds = Holds::new(&facts, outcome.length, lanes.layout.census().watchers);
        let outages = outage::all(&facts, outcome.length, &holds);
        let disagreement = Property::Agreement.breach(scenario, &outcome, &facts);
        let mut story = Story {
            title,
            lanes,
            focus,
            outcome,
            facts,
            entries,
            outages,
            disagreement,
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
    pub fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries_at(self.focus.detail)
    }

    fn entries_at(&self, detail: Detail) -> impl Iterator<Item = &Entry> + Clone {
        self.entries
            .iter()
            .filter(move |entry| entry.detail <= detail || self.focus.asks_about(entry.number))
    }

    /// Each stretch in which a client had no write acknowledged.
    pub fn outages(&self) -> &[Outage] {
        &self.outages
    }

    /// The two events of [`Question::Order`], and how the first stands to the second.
    pub fn order(&self) -> Option<([&Entry; 2], Causality)> {
        let Some(Question::Order(first, second)) = self.focus.question else { return None };
        let pair = [first, second].map(|number| self.entry(number));
        Some((pair, pair[0].vector().compare(&pair[1].vector())))
    }

    /// An event that the question names. The tracer has made sure of keeping it.
    fn entry(&self, number: u64) -> &Entry {
        &self.entries[self.entries.partition_point(|entry| entry.number < number)]
    }
}
