//! The kinds of world that a scenario can name.

use super::{Problem, Section};
use crate::cluster::ClusterPlan;
use crate::layout::Layout;
use crate::round::{Cast, Simulator};
use crate::time::Time;

/// The checked settings of a [`World`](crate::World).
pub trait Plan: Send + Sync {
    /// Its processes.
    fn layout(&self) -> &Layout;

    /// Makes the world and joins it with its cast.
    fn simulator(&self, cast: Cast) -> Box<dyn Simulator>;

    /// Its settings, if it is a cluster of real nodes.
    fn cluster(&self) -> Option<&ClusterPlan> {
        None
    }

    /// How many writes a run has, if it makes them without clients.
    fn own_writes(&self) -> u64 {
        0
    }

    /// The unit in which its times are best reported, with that unit's name.
    fn time_unit(&self) -> (Time, &'static str) {
        (Time::millis(1), "ms")
    }
}

/// Reads a world's keys of a scenario that lasts the given time.
pub type ReadPlan = fn(Section, Time) -> Result<Box<dyn Plan>, Problem>;

/// A kind of world that a scenario's `world` key can name. Hand one to `inventory::submit!`.
pub struct WorldKind {
    /// Its name.
    pub name: &'static str,
    /// Reads its keys.
    pub read: ReadPlan,
    /// Describes them.
    pub schema: fn() -> schemars::Schema,
}

inventory::collect!(WorldKind);

pub(super) fn worlds() -> Vec<&'static WorldKind> {
    let mut kinds: Vec<_> = inventory::iter::<WorldKind>.into_iter().collect();
    kinds.sort_by_key(|kind| kind.name);
    kinds
}

pub(super) fn find_world(name: &str) -> Result<&'static WorldKind, Problem> {
    let kinds = worlds();
    let found = kinds.iter().find(|kind| kind.name.eq_ignore_ascii_case(name));
    let unknown = || Problem::unknown("world", name, kinds.iter().map(|kind| kind.name));
    found.copied().ok_or_else(|| unknown().under("world"))
}
