//! Which events of a run are wanted.

use failsim_core::Time;

/// How much of a run is shown. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Faults, suspicions, votes, changes of role, and what clients see.
    #[default]
    Milestones,
    /// Lesser steps, and every message but the heartbeats and repeats that led to nothing.
    Messages,
    /// Heartbeats too.
    All,
}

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

impl Focus {
    /// Whether it asks for more detail or for a stretch of time, and so for all events in those.
    pub(crate) fn is_chosen(&self) -> bool {
        self.detail > Detail::Milestones || self.from.or(self.until).is_some()
    }

    pub(crate) fn asks_about(&self, number: u64) -> bool {
        self.question.is_some_and(|question| question.numbers().contains(&number))
    }
}

impl Question {
    pub(crate) fn numbers(self) -> [u64; 2] {
        match self {
            Question::Past(number) => [number; 2],
            Question::Order(first, second) => [first, second],
        }
    }
}
