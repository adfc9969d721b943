//! Typed names for the keys of a scenario.

use std::marker::PhantomData;

use crate::distribution::Distribution;
use crate::faults::FaultSettings;
use crate::network::LinkSettings;
use crate::random::Probability;
use crate::time::Time;

/// The key of a scenario that holds a `T`. Declare each once, beside the settings that it names.
///
/// Keys are for [changing](crate::Document::put) a document, where a misspelt one is an error. Values
/// are read from the checked [`Scenario`](crate::Scenario), which has the defaults.
pub struct Key<T> {
    path: &'static str,
    value: PhantomData<fn(T)>,
}

impl<T> Key<T> {
    /// The key with this dotted path.
    pub const fn new(path: &'static str) -> Self {
        Key { path, value: PhantomData }
    }

    /// Its dotted path, as `--set` takes it.
    pub const fn path(&self) -> &'static str {
        self.path
    }
}

/// The keys that every scenario has.
pub mod keys {
    use super::{Distribution, FaultSettings, Key, LinkSettings, Probability, Time};

    /// What the scenario is about.
    pub const DESCRIPTION: Key<String> = Key::new("description");
    /// The length of a run.
    pub const DURATION: Key<Time> = Key::new("duration");
    /// The first seed.
    pub const SEED: Key<u64> = Key::new("seed");
    /// What goes wrong, in a world that has processes to strike.
    pub const FAULTS: Key<Vec<FaultSettings>> = Key::new("faults");
    /// The latency between hosts.
    pub const LATENCY: Key<Distribution> = Key::new("network.latency");
    /// The latency between zones.
    pub const ZONE_LATENCY: Key<Distribution> = Key::new("network.zone_latency");
    /// The chance that a packet between hosts is lost.
    pub const LOSS: Key<Probability> = Key::new("network.loss");
    /// The links that differ from the rest.
    pub const LINKS: Key<Vec<LinkSettings>> = Key::new("network.links");
    /// How long a watcher's disk takes to sync.
    pub const SYNC_TIME: Key<Distribution> = Key::new("disk.sync_time");
    /// The chance that a datagram arrives twice.
    pub const DUPLICATION: Key<Probability> = Key::new("network.duplication");
}
