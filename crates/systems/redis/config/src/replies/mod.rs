//! Reads what running servers say of themselves, whether it was fetched or pasted.
//!
//! Either way each server's replies become a [`Transcript`]. `view` and `node_settings` turn those
//! into the directives that a rewritten config file would hold, so that all else treats them as it
//! does files. `census`, `links`, `logins` and `traffic` then put in what only replies show.

mod census;
mod grouping;
mod links;
mod logins;
mod matching;
mod node_settings;
mod nodes;
mod pasted;
mod reading;
mod record;
mod remarks;
mod splitter;
mod traffic;
mod transcript;
mod view;

pub use pasted::is_reply;
pub use transcript::{Neighbour, Transcript};
