//! Renamed commands: the names that a server answers to, or that a Sentinel sends.

use std::collections::BTreeMap;

use failsim_system::{Note, SourceLine};

use crate::command::{self, Command};
use crate::config::Config;
use crate::error::{Error, FileError};
use crate::secret::Secret;
use crate::template;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Renames(BTreeMap<Command, (Secret, SourceLine)>);

impl Renames {
    pub(crate) fn add(
        &mut self,
        command: &str,
        name: &str,
        line: &SourceLine,
    ) -> Result<(), Error> {
        let Some(command) = Command::named(command) else { return Ok(()) };
        match self.0.insert(command, (Secret::command(name), line.clone())) {
            Some((_, earlier)) => Err(FileError::Duplicate(earlier.into()).at(line)),
            None => Ok(()),
        }
    }

    pub(crate) fn set(&mut self, command: Command, name: Secret, line: SourceLine) {
        self.0.insert(command, (name, line));
    }

    /// Gives a command its usual name again, and returns the line that had renamed it.
    pub(crate) fn remove(&mut self, command: Command) -> Option<SourceLine> {
        self.0.remove(&command).map(|(_, line)| line)
    }

    pub(crate) fn line(&self, command: Command) -> Option<&SourceLine> {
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

/// A note on the first `rename-command` line whose command does not exist, or no longer does.
pub(super) fn unknown_command(config: &Config, is_sentinel: bool) -> Option<Note> {
    let mut exists = BTreeMap::new();
    let fatal = config.all("rename-command").find(|rename| {
        let [old, new] = [0, 1].map(|place| rename.arguments[place].to_ascii_lowercase());
        let is_known =
            || command::is_known(&old, is_sentinel) || template::variable(&old).is_some();
        let is_there = exists.get(&old).copied().unwrap_or_else(is_known);
        exists.extend([(old, false), (new, true)]);
        !is_there
    })?;
    let remedy =
        if is_sentinel { "; for the nodes' commands, write `sentinel rename-command`" } else { "" };
    Some(Note::unjudged(
        &fatal.line,
        format!("this server has no such command, so it will not start{remedy}"),
    ))
}
