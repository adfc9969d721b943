//! Explains one run: what happened in which order, what caused what, and what it cost.
//!
//! [`Story::new`] plays the run with a tracer, which gives each event its words and logical
//! timestamps. The other modules each add one way to present the story.

mod bands;
mod blocks;
mod chronicle;
mod conclusion;
mod diagram;
mod error;
mod event;
mod excerpt;
mod export;
mod focus;
mod lanes;
mod links;
mod narrator;
mod outage;
mod rows;
mod story;
mod timeline;
mod tracer;
mod two_primaries;
mod worst;

pub use error::Error;
pub use event::{EventKind, TracedEvent};
pub use focus::{Detail, Focus, Question};
pub use outage::Outage;
pub use story::Story;
pub use worst::worst_seed;
