//! The kinds of world that a scenario can name.

use std::any::Any;

use crate::engine::{SimParts, Simulator};
use crate::layout::Layout;
use crate::problem::Problem;
use crate::section::Section;
use crate::strategy::About;
use crate::time::Time;

/// The checked settings of a [`World`](crate::World).
pub trait WorldPlan: Any + Send + Sync {
    /// Its processes.
    fn layout(&self) -> &Layout;

    /// Makes the world and a simulator around it.
    fn simulator(&self, parts: SimParts) -> Box<dyn Simulator>;

    /// About how many writes a run has if none fails.
    fn writes_due(&self) -> u64;

    /// Whether the scenario says which keys are written, so that a reconciler's work is reported.
    fn has_keys(&self) -> bool {
        false
    }

    /// The unit in which its times are best reported, with that unit's name.
    fn time_unit(&self) -> (Time, &'static str) {
        (Time::millis(1), "ms")
    }
}

/// Reads a world's keys of a scenario that lasts the given time, and has this elector.
pub type ReadPlan = fn(Section, Time, &About) -> Result<Box<dyn WorldPlan>, Problem>;

/// A kind of world that a scenario's `world` key can name. Hand one to `inventory::submit!`.
pub struct WorldKind {
    /// Its name.
    pub name: &'static str,
    /// Whether a scenario that names no world gets this one.
    pub is_default: bool,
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

pub(super) fn default_world() -> &'static str {
    worlds().into_iter().find(|world| world.is_default).map_or("", |world| world.name)
}

/// The names of the tables that any world reads.
pub(super) fn tables_of_worlds() -> Vec<String> {
    let mut tables = Vec::new();
    for schema in worlds().into_iter().map(|world| (world.schema)()) {
        let keys = schema.get("properties").and_then(|keys| keys.as_object()).into_iter().flatten();
        tables
            .extend(keys.filter(|(_, key)| key["type"] == "object").map(|(name, _)| name.clone()));
    }
    tables
}
