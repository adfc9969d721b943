//! The flags that a system adds to the command line.

use std::fmt;

use failsim_core::Time;

/// A flag that only this system's deployments take. Systems may share a name if they give it the
/// same [`Argument`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag {
    /// Its name, without the dashes.
    pub name: &'static str,
    /// What follows it.
    pub argument: Argument,
    /// Its line in `--help`.
    pub help: &'static str,
}

/// As it is typed.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--{}", self.name)
    }
}

/// What follows a [`Flag`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Nothing: it is a switch.
    None,
    /// Any text.
    Name,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// A length of time.
    Time,
    /// How many processes of some kind there are, in place of what the files say.
    Count {
        /// The fewest that it takes.
        least: usize,
        /// The most that it takes.
        most: usize,
    },
    /// The number of each process's host, from 1, with commas between them.
    Hosts,
    /// The name of each process's zone, with commas between them.
    Zones,
}

/// The value that a [`Flag`] was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlagValue {
    /// That of a switch.
    On,
    /// A name, or the word that was chosen.
    Name(String),
    /// A length of time.
    Time(Time),
    /// A number or a count.
    Number(usize),
    /// The numbers of some hosts.
    Hosts(Vec<usize>),
    /// The names of some zones, in lower case.
    Zones(Vec<String>),
}

impl FlagValue {
    /// The word that follows the flag, if one does.
    pub fn word(&self) -> Option<String> {
        match self {
            FlagValue::On => None,
            FlagValue::Name(name) => Some(name.clone()),
            FlagValue::Time(time) => Some(time.to_string()),
            FlagValue::Number(number) => Some(number.to_string()),
            FlagValue::Hosts(hosts) => {
                Some(hosts.iter().map(usize::to_string).collect::<Vec<_>>().join(","))
            }
            FlagValue::Zones(zones) => Some(zones.join(",")),
        }
    }
}

/// The flags that were given, with their values.
#[derive(Clone, Debug, Default)]
pub struct FlagValues(pub Vec<(Flag, FlagValue)>);

impl FlagValues {
    /// The value of a flag, if it was given.
    pub fn get(&self, flag: Flag) -> Option<&FlagValue> {
        self.0.iter().find(|(given, _)| given.name == flag.name).map(|(_, value)| value)
    }

    /// The value of a flag that takes a number or a count.
    pub fn number(&self, flag: Flag) -> Option<usize> {
        match self.get(flag)? {
            FlagValue::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// The value of a flag that takes a time.
    pub fn time(&self, flag: Flag) -> Option<Time> {
        match self.get(flag)? {
            FlagValue::Time(time) => Some(*time),
            _ => None,
        }
    }

    /// The value of a flag that takes hosts.
    pub fn hosts(&self, flag: Flag) -> Option<&[usize]> {
        match self.get(flag)? {
            FlagValue::Hosts(hosts) => Some(hosts),
            _ => None,
        }
    }

    /// The value of a flag that takes zones.
    pub fn zones(&self, flag: Flag) -> Option<&[String]> {
        match self.get(flag)? {
            FlagValue::Zones(zones) => Some(zones),
            _ => None,
        }
    }
}
