//! The interpreter's data and its budget. Its methods are spread over the other modules.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use brush_parser::ast;
use regex::Regex;

use crate::state::{State, Variable};
use crate::text::Place;
use crate::trace::{Gap, Trace};
use crate::unknown::Unknowns;
use crate::value::Value;

const STEPS_MAX: usize = 20_000;
const BYTES_MAX: usize = 64 << 20;
const DEPTH_MAX: usize = 100;

/// The letter that stands for `set -o pipefail`, which has none of its own.
pub(crate) const PIPEFAIL: char = '|';

/// Where a file descriptor leads.
#[derive(Clone, PartialEq)]
pub(crate) enum Stream {
    Pipe(usize),
    File(String),
}

/// Where a way through the script has left for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Jump {
    /// To the next `||` of a chain if false, or to its next `&&` if true.
    Skip(bool),
    /// Out of the loop at this depth.
    Break(usize),
    Continue(usize),
    Return,
    Exit,
}

/// Where each line of a script was written.
pub(crate) type Source = Rc<[Place]>;

/// What a subshell inherits beside its state, and cannot change for its parent.
#[derive(Clone, Default)]
pub(crate) struct Process {
    pub(crate) functions: BTreeMap<Rc<str>, Rc<(ast::FunctionBody, Source)>>,
    /// For each function that is running, the variables that its own hide.
    pub(crate) hidden: Vec<BTreeMap<String, Option<Rc<Variable>>>>,
    /// A descriptor that is not here leads to nothing that matters.
    pub(crate) streams: BTreeMap<i32, Stream>,
    pub(crate) source: Source,
    /// The letters that `set` has turned on.
    pub(crate) options: BTreeSet<char>,
    pub(crate) loops: usize,
    /// Whether a failure is being tested, so that `set -e` lets it pass.
    pub(crate) is_testing: bool,
    /// Whether it is `sh` or `dash`, whose `echo` reads backslashes.
    pub(crate) is_posix: bool,
    /// Whether its failure is only a result for its parent, rather than a failed start.
    pub(crate) may_fail: bool,
    /// Whether it would go on, were the present command to fail.
    pub(crate) ignores_failure: bool,
    pub(crate) has_left_root: bool,
}

pub(crate) struct Shell {
    pub(crate) state: State,
    /// How many tests have found a file absent, which it may be only at the first start.
    pub(crate) absent_files: usize,
    /// The ways that wait for the interpreter to get to where they jumped.
    pub(crate) waiting: Vec<(Jump, State)>,
    /// The last way that ended this process with an error. It counts only if there is no other.
    pub(crate) failure: Option<(Place, State)>,
    pub(crate) process: Process,
    /// Where the command that is being followed stands.
    pub(crate) place: Place,
    pub(crate) trace: Trace,
    pub(crate) unknowns: Unknowns,
    /// The folders that `mkdir` has made.
    pub(crate) folders: BTreeSet<String>,
    /// The container's name, which stays when a script sets `HOSTNAME`.
    pub(crate) host: Value,
    /// For each pipe that stands for `< file`, the file's path.
    pub(crate) inputs: BTreeMap<usize, String>,
    pub(crate) regexes: BTreeMap<String, Option<Rc<Regex>>>,
    pub(crate) pipes_opened: usize,
    pub(crate) substitutions: usize,
    /// How often a function has been given another body.
    pub(crate) redefinitions: usize,
    steps: usize,
    bytes: usize,
    depth: usize,
    is_spent: bool,
}

impl Shell {
    pub(crate) fn new(state: State, place: Place) -> Shell {
        let host = state.get("HOSTNAME").cloned();
        Shell {
            host: host.unwrap_or_else(|| Value::new("${HOSTNAME}", &place)),
            inputs: BTreeMap::new(),
            state,
            absent_files: 0,
            waiting: Vec::new(),
            failure: None,
            process: Process::default(),
            place,
            trace: Trace::default(),
            unknowns: Unknowns::default(),
            folders: BTreeSet::new(),
            regexes: BTreeMap::new(),
            pipes_opened: 0,
            substitutions: 0,
            redefinitions: 0,
            steps: 0,
            bytes: 0,
            depth: 0,
            is_spent: false,
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.state.is_live && !self.is_spent
    }

    /// Text that the present command makes.
    pub(crate) fn value(&self, text: impl Into<String>) -> Value {
        Value::new(text, &self.place)
    }

    /// A placeholder for something that the present command cannot know.
    pub(crate) fn unknown(&mut self, label: &str) -> Value {
        let name = self.unknowns.name(label, &format!("{:?}", self.place));
        self.value(name)
    }

    pub(crate) fn gap(&mut self, reason: &'static str) {
        let gap = Gap { place: self.place.clone(), reason };
        if !self.is_spent && !self.trace.gaps.contains(&gap) {
            self.trace.gaps.push(gap);
        }
    }

    /// Counts bytes that are made or read against the budget. False once it is spent.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.stop_if(self.bytes > BYTES_MAX, "the script handles too much text to be followed")
    }

    /// Counts a command against the budget. False once it is spent.
    pub(crate) fn step(&mut self) -> bool {
        self.steps += 1;
        self.stop_if(self.steps > STEPS_MAX, "the script takes too many steps to be followed")
    }

    /// Goes one level deeper, if the budget allows.
    pub(crate) fn nested<T>(&mut self, work: impl FnOnce(&mut Shell) -> T) -> Option<T> {
        self.depth += 1;
        let reason = "the script's calls go too deep to be followed";
        let result = self.stop_if(self.depth > DEPTH_MAX, reason).then(|| work(self));
        self.depth -= 1;
        result
    }

    fn stop_if(&mut self, is_over: bool, reason: &'static str) -> bool {
        if is_over {
            self.gap(reason);
            self.is_spent = true;
        }
        !self.is_spent
    }
}
