//! What differs between the ways that a script may go.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::disk::Disk;
use crate::value::Value;

/// The name under which `$1`, `$2` and so on are kept, as an array.
pub(crate) const ARGUMENTS: &str = "@";

/// How a command ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Code(u8),
    /// With some code other than 0.
    Failed,
    Unknown,
}

impl Status {
    pub(crate) const SUCCESS: Status = Status::Code(0);

    pub(crate) fn of(truth: Option<bool>) -> Status {
        truth.map_or(Status::Unknown, |truth| Status::Code(u8::from(!truth)))
    }

    pub(crate) fn truth(self) -> Option<bool> {
        (self != Status::Unknown).then_some(self == Status::SUCCESS)
    }

    /// The status of a pipeline under `pipefail`, if this command follows those that gave `earlier`.
    pub(crate) fn or(self, earlier: Status) -> Status {
        match self {
            Status::SUCCESS => earlier,
            Status::Unknown if earlier.truth() == Some(false) => Status::Failed,
            own => own,
        }
    }

    /// This status, on the way on which it turns out to be `truth`.
    pub(crate) fn given(self, truth: bool) -> Status {
        match self {
            Status::Unknown if truth => Status::SUCCESS,
            Status::Unknown => Status::Failed,
            known => known,
        }
    }
}

/// A variable. One that is not an array has one word, or none before it is given a value.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Variable {
    pub(crate) words: Vec<Value>,
    pub(crate) is_array: bool,
    pub(crate) is_exported: bool,
}

/// One way through a script, up to now.
#[derive(Clone, PartialEq)]
pub(crate) struct State {
    pub(crate) variables: BTreeMap<Rc<str>, Rc<Variable>>,
    pub(crate) disk: Disk,
    /// What has been written to each open pipe and not yet read.
    pub(crate) pipes: BTreeMap<usize, Rc<Value>>,
    pub(crate) directory: String,
    pub(crate) status: Status,
    /// How long it is sure to have slept.
    pub(crate) seconds_waited: f64,
    /// False once this way has left for elsewhere, as by `exit` or `break`.
    pub(crate) is_live: bool,
}

impl State {
    pub(crate) fn words(&self, name: &str) -> &[Value] {
        self.variables.get(name).map_or(&[], |variable| &variable.words)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.words(name).first()
    }

    pub(crate) fn variable(&mut self, name: &str) -> &mut Variable {
        Rc::make_mut(self.variables.entry(name.into()).or_default())
    }

    pub(crate) fn set(&mut self, name: &str, value: Value) {
        let words = &mut self.variable(name).words;
        words.splice(..words.len().min(1), [value]);
    }

    pub(crate) fn set_array(&mut self, name: &str, words: Vec<Value>) {
        self.variables
            .insert(name.into(), Rc::new(Variable { words, is_array: true, is_exported: false }));
    }

    /// Puts back a variable as it was, or as absent.
    pub(crate) fn restore(&mut self, name: &str, variable: Option<Rc<Variable>>) {
        match variable {
            Some(variable) => self.variables.insert(name.into(), variable),
            None => self.variables.remove(name),
        };
    }

    pub(crate) fn exported(&self) -> impl Iterator<Item = (&str, &Value)> {
        let exported = self.variables.iter().filter(|(_, variable)| variable.is_exported);
        exported.filter_map(|(name, variable)| Some((&**name, variable.words.first()?)))
    }

    pub(crate) fn path(&self, name: &str) -> String {
        Disk::resolve(&self.directory, name)
    }

    /// About how many bytes a copy takes.
    pub(crate) fn size(&self) -> usize {
        32 * (self.variables.len() + self.pipes.len() + self.disk.paths().count())
            + self.directory.len()
    }
}
