//! When two primaries took writes.

use failsim_core::{Event, Node, Set, Time};

use crate::story::Story;

/// A stretch in which two nodes or more would have acknowledged a write.
pub(crate) struct TwoPrimaries {
    pub(crate) nodes: Set<Node>,
    pub(crate) from: Time,
    pub(crate) until: Time,
}

impl Story {
    pub(crate) fn two_primaries(&self) -> Vec<TwoPrimaries> {
        let (mut writable, mut splits) = (Set::only(Node::default()), Vec::<TwoPrimaries>::new());
        for (at, event) in &self.journal {
            let was_split = writable.len() > 1;
            match *event {
                Event::Writable { node } => writable.insert(node),
                Event::Unwritable { node, .. } => writable.remove(node),
                _ => continue,
            }
            match splits.last_mut().filter(|_| was_split) {
                Some(split) if writable.len() > 1 => split.nodes = split.nodes | writable,
                Some(split) => split.until = *at,
                None if writable.len() > 1 => splits.push(TwoPrimaries {
                    nodes: writable,
                    from: *at,
                    until: self.outcome.length,
                }),
                None => {}
            }
        }
        splits.retain(|split| split.from < split.until);
        splits
    }
}
