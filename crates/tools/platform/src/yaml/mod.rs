//! YAML as a tree whose values remember their lines.

mod load;
mod locator;
mod node;

pub(crate) use load::load;
pub(crate) use node::{Content, Map, Merge, Node, Style};
