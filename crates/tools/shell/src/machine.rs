//! A container, as far as it is known.

use std::collections::BTreeMap;
use std::thread;

use crate::disk::Disk;
use crate::shell::Shell;
use crate::state::{State, Status};
use crate::text::{Place, Word};
use crate::trace::{Environment, Gap, Trace};
use crate::unknown::placeholders;
use crate::value::Value;

/// Room for the deepest script that the limits allow, whatever stack the caller has.
const STACK_BYTES: usize = 64 << 20;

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
        let nowhere = || Place { file: "".into(), line: 1 };
        let place = command.first().map_or_else(nowhere, |word| word.place.clone());
        let trace = thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, || self.follow(command, place.clone())).ok()?.join().ok()
        });
        trace.unwrap_or_else(|| {
            let gaps = vec![Gap { place, reason: "the script could not be followed" }];
            Trace { gaps, ..Trace::default() }
        })
    }

    fn follow(&mut self, command: &[Word], place: Place) -> Trace {
        let mut state = State {
            variables: BTreeMap::new(),
            disk: self.disk.clone(),
            pipes: BTreeMap::new(),
            directory: Disk::resolve("/", &self.directory),
            status: Status::SUCCESS,
            seconds_waited: 0.0,
            is_live: true,
        };
        for (name, word) in &self.environment {
            state.set(name, Value::from_word(word));
            state.variable(name).is_exported = true;
        }
        let mut shell = Shell::new(state, place);
        for Word { text, .. } in self.environment.values() {
            shell.unknowns.given.extend(placeholders(text).map(|range| text[range].to_owned()));
        }
        match &command.iter().map(Value::from_word).collect::<Vec<_>>()[..] {
            [] => shell.invoke(&[]),
            words => shell.program(words),
        }
        if shell.state.status.truth() == Some(false) {
            shell.gap("with the files and variables that are known, the script fails here");
        }
        self.disk = shell.state.disk;
        shell.trace
    }
}
