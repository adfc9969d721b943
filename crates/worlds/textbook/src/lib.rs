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
    read: |section, duration| Ok(Box::new(settings::read(section, duration)?)),
    schema: failsim_core::schema_of::<settings::Settings>
});
