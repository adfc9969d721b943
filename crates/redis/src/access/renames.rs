//! Renamed commands: the names that a server answers to, or that a Sentinel sends.

use std::collections::BTreeMap;

use super::command::Command;
use crate::error::{Cause, Error};
use crate::line::Line;
use crate::secret::Secret;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Renames(BTreeMap<Command, (Secret, Line)>);

impl Renames {
    pub(crate) fn add(&mut self, command: &str, name: &str, line: &Line) -> Result<(), Error> {
        let Some(command) = Command::named(command) else { return Ok(()) };
        match self.0.insert(command, (Secret::command(name), line.clone())) {
            Some((_, earlier)) => Err(Cause::Duplicate(earlier.into()).at(line)),
            None => Ok(()),
        }
    }

    pub(crate) fn set(&mut self, command: Command, name: Secret, line: Line) {
        self.0.insert(command, (name, line));
    }

    /// Gives a command its usual name again, and returns the line that had renamed it.
    pub(crate) fn remove(&mut self, command: Command) -> Option<Line> {
        self.0.remove(&command).map(|(_, line)| line)
    }

    pub(crate) fn line(&self, command: Command) -> Option<&Line> {
        self.0.get(&command).map(|(_, line)| line)
    }

    pub(crate) fn name(&self, command: Command) -> Secret {
        self.0
            .get(&command)
            .map_or_else(|| Secret::command(command.name()), |(name, _)| name.clone())
    }

    pub(crate) fn disables(&self, command: Command) -> bool {
        self.line(command).is_some() && self.name(command) == Secret::command("")
    }

    /// What a server with these names runs when `sender` means `command`. `REPLICAOF` does the work
    /// of `SLAVEOF`, so Sentinel can be told to send that.
    pub(crate) fn resolve(&self, command: Command, sender: &Renames) -> Option<Command> {
        if self.0.is_empty() && sender.0.is_empty() {
            return Some(command);
        }
        let twin = (command == Command::SlaveOf).then_some(Command::ReplicaOf);
        let mut meant = [command].into_iter().chain(twin);
        meant.find(|&own| !self.disables(own) && self.name(own) == sender.name(command))
    }
}
