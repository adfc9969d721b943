//! The built-in scenarios.

use failsim_core::Document;

/// A scenario that ships with failsim.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// What the command line calls it.
    pub name: &'static str,
    /// Its scenario file.
    pub text: &'static str,
}

macro_rules! builtins {
    ($($name:literal,)*) => {
        &[$(Builtin { name: $name, text: include_str!(concat!("../builtin/", $name, ".toml")) },)*]
    };
}

/// The scenarios that suit every strategy.
pub const GENERAL: &[Builtin] =
    builtins!["textbook", "crash", "pause", "partition", "one-way", "restart", "flaky",];

const LONG: &[Builtin] = builtins!["year",];

/// Scenarios after public reports of what went wrong with Sentinel, and then with other systems.
const INCIDENTS: &[Builtin] = builtins![
    "split-brain",
    "planned-failover",
    "fast-restart",
    "stale-primary",
    "two-hosts",
    "dead-sentinels",
    "split-vote",
    "late-sentinels",
    "all-replicas",
    "reset",
    "tilt",
    "slow-script",
    "hung-client",
    "guarded-promotion",
    "wrong-file",
    "stranded-writes",
    "partial-partition",
];

/// Scenarios on what reconcilers can and cannot save.
const DIVERGED: &[Builtin] = builtins!["slow-clock", "two-carts", "deleted-item",];

/// The failover lesson.
pub const TEXTBOOK: &Builtin = &GENERAL[0];

/// Every built-in scenario.
pub fn all() -> impl Iterator<Item = &'static Builtin> {
    GENERAL.iter().chain(LONG).chain(INCIDENTS).chain(DIVERGED)
}

/// The built-in scenario of this name.
pub fn find(name: &str) -> Option<&'static Builtin> {
    all().find(|builtin| builtin.name.eq_ignore_ascii_case(name))
}

impl Builtin {
    /// Its document, ready to be changed and checked.
    pub fn document(&self) -> Document {
        Document::parse(self.name, self.text).expect("a test parses every built-in scenario")
    }
}
