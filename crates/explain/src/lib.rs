//! Tells one run: what happened in which order, what caused what, and what it cost.

mod bands;
mod conclusion;
mod diagram;
mod entry;
mod export;
mod lanes;
mod links;
mod outage;
mod teller;
mod timeline;
mod tracer;
mod worst;

use failsim_clocks::Causality;
use failsim_core::{Journal, Outcome, Scenario, Time};
use failsim_study::{Seeds, Title};

pub use entry::{Detail, Entry};
pub use outage::{Outage, STAGES};
pub use worst::worst_seed;

use lanes::Lanes;
use tracer::Tracer;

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
    end: Time,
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
        let lanes = Lanes::new(scenario);
        let tracer = Tracer::new(scenario, lanes.clone(), focus.clone());
        let (outcome, tracer) = scenario.simulator().observe(seed, tracer);
        let (facts, entries) = tracer.finish()?;
        let end = outcome.length;
        let mut story = Story {
            title: Title::new(scenario, Seeds { first: seed, count: 1 }),
            outages: outage::all(&facts, end, scenario.detection_time()),
            lanes,
            focus,
            outcome,
            facts,
            entries,
            end,
        };
        if let Some(Question::Past(number)) = story.focus.question {
            let last = story.entry(number).clone();
            story.entries.retain(|entry| last.knows(entry));
        }
        Ok(story)
    }

    /// The same with messages for a diagram, if there is room for them.
    ///
    /// # Errors
    /// As [`Story::new`].
    pub fn for_diagram(scenario: &Scenario, seed: u64, focus: Focus) -> Result<Story, Error> {
        let wider = Focus { detail: focus.detail.max(Detail::Messages), ..focus.clone() };
        match Story::new(scenario, seed, wider) {
            Err(Error::TooLong(_)) => Story::new(scenario, seed, focus),
            story => story.map(|story| Story { focus, ..story }),
        }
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
