//! How to change a running cluster: the steps in order, and the lines that its files need
//! afterwards.
//!
//! A secret appears as a `<placeholder>` that tells the operator what to fill in.

use failsim_core::{Process, Time};

use crate::note::SourceLine;

/// One or more changes to a running cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Procedure {
    /// What to do, in order.
    pub steps: Vec<Step>,
    /// Each file that the cluster is deployed from, with a change that it needs.
    pub edits: Vec<(String, Edit)>,
    /// What it costs besides what a simulation shows, as sentences.
    pub prices: Vec<&'static str>,
    /// What introduces the edits, where the system's [usual words](crate::Words::about_edits) do
    /// not fit.
    pub about_edits: Option<String>,
}

/// Things to do on some processes, finishing with one before going on to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The processes in words, such as "each replica".
    pub place: String,
    /// The same with their files. There are none if any process will do, or one has yet to be
    /// started.
    pub processes: Vec<(Process, Option<String>)>,
    /// What to do on each.
    pub actions: Vec<Action>,
}

/// One thing to do on a process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Type this at the system's [console](crate::Words::console).
    Run(String),
    /// Repeat a command until it answers without an error, and with these values in these fields.
    Await {
        /// The command.
        command: String,
        /// Each field with what it must hold.
        shows: Vec<(&'static str, Expected)>,
    },
    /// Stop it in order, as its service manager does.
    Stop,
    /// Change its own file.
    Edit(Edit),
    /// Start it.
    Start,
    /// Give a new process the live file of another.
    Copy {
        /// The process whose file is copied.
        from: Process,
        /// How, as an order in lower case: "copy the file of the primary, and ...".
        instruction: String,
    },
    /// Have its service manager wait this long before it starts the process again.
    DelayRestarts(Time),
    /// Something that depends on what runs the process, such as replacing its container.
    Other(Instruction),
}

/// Something to do, in the system's own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// An order in lower case: "add these flags to its command".
    pub text: String,
    /// The lines to copy for it.
    pub lines: Vec<String>,
}

impl Instruction {
    /// An order with its lines, if it has any.
    pub fn new(text: impl Into<String>, lines: impl IntoIterator<Item = String>) -> Instruction {
        Instruction { text: text.into(), lines: lines.into_iter().collect() }
    }
}

/// What a field of a reply must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// This text.
    Is(&'static str),
    /// This number, or more.
    AtLeast(usize),
}

/// A change to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Put a line in place of any that sets the same, or else at the end.
    Set {
        /// The line.
        line: String,
        /// What it sets, if a file can have only one such line.
        setting: Option<&'static str>,
    },
    /// Add these words to the end of a line.
    Extend(SourceLine, String),
    /// Remove every line that begins with these words.
    Remove(String),
    /// A change to what is no config file, such as a command's flags, with what it sets.
    Other(Instruction, Option<&'static str>),
}

impl Edit {
    fn replaces(&self, earlier: &Edit) -> bool {
        match (self, earlier) {
            (Edit::Set { setting: Some(a), .. }, Edit::Set { setting: Some(b), .. })
            | (Edit::Other(_, Some(a)), Edit::Other(_, Some(b))) => a == b,
            _ => self == earlier,
        }
    }
}

impl Procedure {
    /// Adds a step. Neighbouring steps that only run commands on the same processes become one.
    pub fn push(&mut self, step: Step) {
        let only_runs =
            |step: &Step| step.actions.iter().all(|action| matches!(action, Action::Run(_)));
        let changes = |step: &&Step| {
            step.actions.iter().any(|action| !matches!(action, Action::Await { .. }))
        };
        // Two remedies may ask for the same step, with nothing but waits between them.
        if self.steps.iter().rfind(changes) == Some(&step) {
            return;
        }
        match self.steps.last_mut() {
            Some(last)
                if last.processes == step.processes && only_runs(last) && only_runs(&step) =>
            {
                // A command that both have, such as one that saves the changes, runs once at the
                // end.
                last.actions.retain(|action| !step.actions.contains(action));
                last.actions.extend(step.actions);
            }
            _ => self.steps.push(step),
        }
    }

    /// Adds a change to a file, in place of any earlier one for the same setting.
    pub fn edit(&mut self, file: String, edit: Edit) {
        self.edits.retain(|(known, earlier)| *known != file || !edit.replaces(earlier));
        self.edits.push((file, edit));
    }

    /// Goes on with another procedure.
    pub fn extend(&mut self, next: Procedure) {
        self.about_edits = next.about_edits.or(self.about_edits.take());
        next.steps.into_iter().for_each(|step| self.push(step));
        next.edits.into_iter().for_each(|(file, edit)| self.edit(file, edit));
        for price in std::mem::take(&mut self.prices).into_iter().chain(next.prices) {
            if !self.prices.contains(&price) {
                self.prices.push(price);
            }
        }
    }

    /// This procedure, and then another.
    #[must_use]
    pub fn then(mut self, next: Procedure) -> Procedure {
        self.extend(next);
        self
    }
}
