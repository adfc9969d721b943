//! Lays one Compose file, or one service, over another. Both are in normal form.

use crate::yaml::{Content, Merge, Node};

/// Mappings are joined key by key and lists end to end. A command is replaced as a whole.
pub(super) fn lay_over(base: &mut Node, top: Node) {
    match (&mut base.content, top.content) {
        (Content::Map(old), Content::Map(new)) => {
            for (key, node) in new {
                let is_command =
                    ["command", "entrypoint"].contains(&key.as_str()) && !node.is_map();
                match old.get_mut(&key) {
                    Some(old) if node.merge == Merge::Join && !is_command => lay_over(old, node),
                    _ => drop(old.insert(key, node)),
                }
            }
        }
        (Content::List(old), Content::List(new)) => old.extend(new),
        (_, Content::Null) => {}
        (_, content) => *base = Node { content, ..top },
    }
}

/// Empties each value that is tagged `!reset`. The tag stays, so that it clears an earlier file's.
pub(super) fn clear_resets(node: &mut Node) {
    if node.merge == Merge::Reset {
        node.content = Content::Null;
    }
    node.map_mut().into_iter().flat_map(|map| map.values_mut()).for_each(clear_resets);
}
