//! Scenario files: their text, their keys, and what they are checked into.

mod checked;
mod common;
mod document;
mod key;
mod schema;
mod world;

pub use checked::Scenario;
pub use common::FORMAT_VERSION;
pub use document::{Document, Override, plain_key};
pub use key::{Key, keys};
pub use schema::scenario_schema;
pub use world::{ReadPlan, WorldKind, WorldPlan};
