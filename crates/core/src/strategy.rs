//! How a strategy of any family describes itself, and how it is made.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::ids::Watcher;
use crate::problem::{Problem, ensure};
use crate::time::Time;

/// What every strategy tells about itself, and how it is made from its table in a scenario.
pub trait Strategy: Sized + Send + 'static {
    /// Its name, needs, assumptions and promises.
    const ABOUT: About;

    /// The keys of its table. Their defaults and doc comments appear in `failsim list`.
    type Options: DeserializeOwned + JsonSchema;

    /// Checks the options and makes the strategy as it is before anything has happened.
    ///
    /// # Errors
    /// Names the option that cannot work.
    fn new(options: Self::Options, setup: &Setup) -> Result<Self, Problem>;

    /// Why these options, though valid, keep it from doing its job in this scenario, if they do.
    fn warning(_options: Self::Options, _setup: &Setup) -> Option<String> {
        None
    }
}

/// The description of a strategy.
#[derive(Clone, Copy, Debug)]
pub struct About {
    /// What scenarios and flags call it.
    pub name: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// Whether it cannot work in a scenario that has only roles.
    pub needs_real_nodes: bool,
    /// What must be true for its promises to hold.
    pub assumes: &'static [Assumption],
    /// What it guarantees.
    pub promises: &'static [Promise],
    /// Plain words, to follow a watcher's name, for the steps that it logs. A step with empty words
    /// is left out of a short timeline. The steps `stand`, `begin` and `win` reword those calls.
    pub steps: &'static [(&'static str, &'static str)],
    /// Options, each with a value, that `failsim check` sets in its own small cluster. Name those
    /// whose defaults are too long for one run to hold many elections.
    pub short_timers: &'static [(&'static str, &'static str)],
    /// Whether it notices a failure by its own means, so that the detector plays no part.
    pub ignores_detector: bool,
    /// Whether `watcher-k` starts, stops and promotes `node-k`, by [`Supervision`](crate::Supervision).
    /// A node that has died then stays down until its watcher starts it.
    pub supervises: bool,
    /// Whether its watchers keep their leases in a [store](crate::StoreProtocol).
    pub needs_store: bool,
    /// The database whose rules the nodes follow, unless the scenario names another.
    pub database: Option<&'static str>,
}

impl About {
    /// A strategy that needs, assumes and promises nothing.
    pub const fn new(name: &'static str, summary: &'static str) -> About {
        About {
            name,
            summary,
            needs_real_nodes: false,
            assumes: &[],
            promises: &[],
            steps: &[],
            short_timers: &[],
            ignores_detector: false,
            supervises: false,
            needs_store: false,
            database: None,
        }
    }
}

/// A condition that a strategy relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Assumption {
    /// No message between live watchers is lost.
    ReliableLinks,
    /// Every live watcher answers within the timeouts.
    BoundedDelay,
    /// Every node keeps a log on disk.
    LogPersistence,
    /// The shared takeover promotes, and never twice in one epoch.
    UniqueEpochs,
    /// The reconciler never replaces a version with one that it was written on top of.
    NothingUndone,
    /// No clock runs faster or slower than the elector allows for.
    BoundedDrift,
}

/// A guarantee that a strategy gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Promise {
    /// No two watchers win the same epoch.
    Agreement,
    /// Agreement for an elector without epochs: no two live watchers hold the right to promote at
    /// once. One holds it from a win until it resigns.
    SoleRight,
    /// No acknowledged write is lost.
    NoLoss,
    /// A dead primary is replaced once a majority of watchers and a replica can talk.
    Recovery,
    /// No two nodes would acknowledge a write at the same time.
    OnePrimary,
}

impl std::fmt::Display for Assumption {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Assumption::ReliableLinks => "reliable links",
            Assumption::BoundedDelay => "bounded delay",
            Assumption::BoundedDrift => "bounded drift of clocks",
            Assumption::LogPersistence => "log persistence",
            Assumption::UniqueEpochs => "unique rising epochs that the shared takeover seals",
            Assumption::NothingUndone => "a reconciler that undoes no write",
        })
    }
}

impl std::fmt::Display for Promise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Promise::Agreement => "agreement",
            Promise::SoleRight => "one winner at a time",
            Promise::OnePrimary => "one primary at a time",
            Promise::NoLoss => "no lost writes",
            Promise::Recovery => "recovery",
        })
    }
}

/// What a strategy may know of a scenario, to check its options and to choose defaults.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The watcher that a detector or protocol is made for. Any other strategy sees the first.
    pub me: Watcher,
    /// The number of watchers, dead ones included.
    pub watchers: usize,
    /// The number of nodes; zero if the scenario has only roles.
    pub nodes: usize,
    /// The number of members of the store.
    pub stores: usize,
    /// The length of a round, if the scenario states one.
    pub round: Option<Time>,
    /// A round trip that the healthy network seldom exceeds.
    pub round_trip: Time,
    /// How long a promoted replica takes to get ready. Zero while the standby itself is made.
    pub load_time: Time,
    /// A time that a sync of a watcher's disk seldom exceeds.
    pub sync_time: Time,
}

impl Setup {
    /// A sensible wait for an answer: two round trips, and at least 100 ms.
    pub fn answer_timeout(&self) -> Time {
        (self.round_trip * 2).max(Time::millis(100))
    }

    /// Checks the option `promotion_timeout`, how long a winner has before it is superseded. By
    /// default that is ten answer timeouts and the standby's load time.
    ///
    /// # Errors
    /// As [`timeout`].
    pub fn promotion_timeout(&self, given: Option<Time>) -> Result<Time, Problem> {
        timeout("promotion_timeout", given, self.answer_timeout() * 10 + self.load_time)
    }
}

/// The timeout that the option `key` gives, or else its default.
///
/// # Errors
/// If it is under a millisecond, since retrying so fast would keep a run from ever ending.
pub fn timeout(key: &str, given: Option<Time>, default: Time) -> Result<Time, Problem> {
    let timeout = given.unwrap_or(default);
    ensure(timeout >= Time::millis(1), key, "must be at least 1ms")
        .map(|()| timeout.min(Time::LIMIT))
}
