//! YAML as a tree whose values remember their lines.

mod load;
mod locator;
mod node;

pub use load::load;
pub use node::{Content, Node, Style};
pub(crate) use node::{Map, Merge};
