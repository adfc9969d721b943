//! Renamed commands, and what they do to the transaction with which Sentinel changes a node's role.

use std::collections::BTreeMap;

use crate::error::{Cause, Error};
use crate::line::Line;
use crate::secret::Secret;

/// The commands of `sentinelSendSlaveOf` in Redis's `sentinel.c`.
const TRANSACTION: [&str; 5] = ["MULTI", "SLAVEOF", "CONFIG", "CLIENT", "EXEC"];

/// Does what `SLAVEOF` does, so Sentinel can be told to send it instead.
pub(crate) const SLAVEOF_TWIN: &str = "REPLICAOF";

/// Whether renaming `command` can affect a failover.
pub(crate) fn is_needed(command: &str) -> bool {
    needed(command).is_some()
}

fn needed(command: &str) -> Option<&'static str> {
    TRANSACTION.into_iter().chain([SLAVEOF_TWIN]).find(|name| name.eq_ignore_ascii_case(command))
}

/// The names that one process uses for the needed commands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Renames(BTreeMap<&'static str, (Secret, Line)>);

impl Renames {
    pub(crate) fn add(&mut self, command: &str, name: &str, line: &Line) -> Result<(), Error> {
        let Some(command) = needed(command) else { return Ok(()) };
        match self.0.insert(command, (Secret::command(name), line.clone())) {
            Some((_, earlier)) => Err(Cause::Duplicate(earlier.into()).at(line)),
            None => Ok(()),
        }
    }

    pub(crate) fn line(&self, command: &str) -> Option<&Line> {
        self.0.get(command).map(|(_, line)| line)
    }

    pub(crate) fn disables(&self, command: &str) -> bool {
        self.name(command).is_empty()
    }

    pub(crate) fn agrees(&self, other: &Self, command: &str) -> bool {
        self.name(command) == other.name(command)
    }

    fn name(&self, command: &str) -> Secret {
        self.0.get(command).map_or_else(|| Secret::command(command), |(name, _)| name.clone())
    }
}

/// The commands that a Sentinel sends under a name which the node does not know.
pub(crate) fn unmatched(sentinel: &Renames, node: &Renames) -> Vec<&'static str> {
    let is_known = |command: &str| {
        let sent = sentinel.name(command);
        let is_twin = command == "SLAVEOF" && sent == node.name(SLAVEOF_TWIN);
        !sent.is_empty() && (sent == node.name(command) || is_twin)
    };
    TRANSACTION.into_iter().filter(|command| !is_known(command)).collect()
}

/// Whether the node keeps its role although the Sentinel tells it to change.
///
/// An unknown `MULTI` opens no transaction, so `SLAVEOF` then runs on its own and succeeds.
pub(crate) fn voids_transaction(sentinel: &Renames, node: &Renames) -> bool {
    let unmatched = unmatched(sentinel, node);
    unmatched.contains(&"SLAVEOF") || !(unmatched.is_empty() || unmatched.contains(&"MULTI"))
}
