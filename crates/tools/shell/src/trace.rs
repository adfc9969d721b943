//! What a command line comes to.

use std::collections::BTreeMap;

use crate::disk::Disk;
use crate::text::{Place, Word};

/// A process's variables, by name.
pub type Environment = BTreeMap<String, Word>;

/// The programs that a command line would start, and what of it could not be followed.
#[derive(Clone, Default)]
pub struct Trace {
    /// Each program that is neither a script on the disk nor a tool whose effect is known, in order.
    pub invocations: Vec<Invocation>,
    /// What could not be followed.
    pub gaps: Vec<Gap>,
    /// The sum of every `sleep` that was met.
    pub seconds_slept: f64,
}

/// The start of a program.
///
/// One that gets some arguments on only some ways through the script is listed twice, and neither
/// is certain: first with all of those arguments, then with none.
#[derive(Clone)]
pub struct Invocation {
    /// The program and its arguments.
    pub arguments: Vec<Word>,
    /// The variables that it is given.
    pub environment: Environment,
    /// The files at that moment.
    pub disk: Disk,
    /// Its working directory.
    pub directory: String,
    /// How long the script has slept by then, whichever way it went. Loops that wait do not count.
    pub seconds_waited: f64,
    /// Whether it is started whichever way the script goes.
    pub is_certain: bool,
}

/// A part of a script that could not be followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Where it is.
    pub place: Place,
    /// Why not, in words that quote nothing of the script.
    pub reason: &'static str,
}
