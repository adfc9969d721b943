//! A container, as far as it is known.

use crate::disk::Disk;
use crate::text::Word;
use crate::trace::{Environment, Gap, Invocation, Trace};

/// A container, as far as it is known.
#[derive(Clone, Default)]
pub struct Machine {
    /// Its files.
    pub disk: Disk,
    /// The variables that a command starts with.
    pub environment: Environment,
    /// The working directory that a command starts in.
    pub directory: String,
}

impl Machine {
    /// Follows a program and its arguments, and leaves the disk as they would.
    pub fn trace(&mut self, command: &[Word]) -> Trace {
        let invocation = Invocation {
            arguments: command.to_vec(),
            environment: self.environment.clone(),
            disk: self.disk.clone(),
            directory: self.directory.clone(),
            is_certain: true,
        };
        let script = command.first().filter(|word| word.text.ends_with("sh"));
        let gap = script.map(|word| Gap { place: word.place.clone(), reason: "it is a script" });
        Trace { invocations: vec![invocation], gaps: gap.into_iter().collect() }
    }
}
