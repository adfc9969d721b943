//! The world of the failover lesson: roles in place of nodes, and time in whole rounds.
//!
//! It reproduces the lesson's program figure for figure, with the rules that no real cluster
//! follows. It shares the loop and every strategy with the cluster of real nodes.

mod books;
mod generator;
mod narration;
mod schedule;
mod settings;
mod world;

pub use world::NeedsMajority;

inventory::submit!(failsim_core::WorldKind {
    name: "textbook",
    is_default: false,
    read: |section, duration, _| Ok(Box::new(settings::read(section, duration)?)),
    schema: failsim_core::schema_of::<settings::Settings>
});

/// How many writes a scenario has in each round, if its world is the textbook.
pub fn writes_per_round(scenario: &failsim_core::Scenario) -> Option<u64> {
    scenario.world_plan().map(|lesson: &settings::Lesson| lesson.writes_per_round)
}

/// The keys of this world that tools change.
pub mod keys {
    use failsim_core::Key;

    /// `textbook.pause_probability`.
    pub const PAUSE_PROBABILITY: Key<f64> = Key::new("textbook.pause_probability");
    /// `textbook.blind_probability`.
    pub const BLIND_PROBABILITY: Key<f64> = Key::new("textbook.blind_probability");
}
