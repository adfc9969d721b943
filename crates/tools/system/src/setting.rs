//! The keys of a scenario that a system's config files can set.

use std::fmt;

use failsim_cluster::Persistence;
use failsim_core::{Key, Scenario, Time};
use serde::Serialize;

/// A key of a scenario that operators can change.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The key's dotted path.
    pub key: &'static str,
    /// The unit in which config files state it, if it is a time.
    pub unit: Option<TimeUnit>,
    /// The values that `tune` tries unless it is given others.
    pub usual: &'static [SettingValue],
    read: fn(&Scenario) -> Vec<SettingValue>,
}

impl Setting {
    /// The setting of `key`. `read` gives its [values](Setting::values).
    pub const fn new<T>(key: Key<T>, read: fn(&Scenario) -> Vec<SettingValue>) -> Setting {
        Setting { key: key.path(), unit: None, usual: &[], read }
    }

    /// The same, stated in whole multiples of `unit`.
    #[must_use]
    pub const fn in_unit(self, unit: TimeUnit) -> Setting {
        Setting { unit: Some(unit), ..self }
    }

    /// The same, with values for `tune` to try.
    #[must_use]
    pub const fn with_usual(self, usual: &'static [SettingValue]) -> Setting {
        Setting { usual, ..self }
    }

    /// Its value in a scenario: one for each process, or one for all. There is none if the
    /// scenario's strategies lack the key.
    pub fn values(&self, scenario: &Scenario) -> Vec<SettingValue> {
        (self.read)(scenario)
    }

    /// Its values, if they are numbers.
    pub fn numbers(&self, scenario: &Scenario) -> impl Iterator<Item = usize> + use<> {
        self.values(scenario).into_iter().filter_map(|value| match value {
            SettingValue::Number(number) => number.try_into().ok(),
            _ => None,
        })
    }

    /// Its values, if they are times.
    pub fn times(&self, scenario: &Scenario) -> impl Iterator<Item = Time> + use<> {
        self.values(scenario).into_iter().filter_map(|value| match value {
            SettingValue::Time(time) => Some(time),
            _ => None,
        })
    }
}

/// The value of a [`Setting`] on one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum SettingValue {
    /// A count, a priority or a number of bytes.
    Number(u64),
    /// A length of time.
    Time(Time),
    /// What a restart keeps.
    Persistence(Persistence),
    /// On or off.
    Switch(bool),
    /// One of several modes.
    Word(&'static str),
}

impl SettingValue {
    /// So many seconds.
    pub const fn secs(secs: i64) -> SettingValue {
        SettingValue::Time(Time::secs(secs))
    }

    /// One field of each of some options, as [`Setting::new`] wants it.
    pub fn each<O, T: Into<SettingValue>>(
        options: impl IntoIterator<Item = O>,
        field: impl Fn(O) -> T,
    ) -> Vec<SettingValue> {
        options.into_iter().map(|options| field(options).into()).collect()
    }
}

impl From<bool> for SettingValue {
    fn from(is_on: bool) -> SettingValue {
        SettingValue::Switch(is_on)
    }
}

impl From<u32> for SettingValue {
    fn from(number: u32) -> SettingValue {
        SettingValue::Number(number.into())
    }
}

impl From<u64> for SettingValue {
    fn from(number: u64) -> SettingValue {
        SettingValue::Number(number)
    }
}

impl From<usize> for SettingValue {
    fn from(number: usize) -> SettingValue {
        SettingValue::Number(number as u64)
    }
}

impl From<Time> for SettingValue {
    fn from(time: Time) -> SettingValue {
        SettingValue::Time(time)
    }
}

impl From<Persistence> for SettingValue {
    fn from(persistence: Persistence) -> SettingValue {
        SettingValue::Persistence(persistence)
    }
}

/// As `--set` takes it.
impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SettingValue::Number(number) => number.fmt(f),
            SettingValue::Time(time) => time.fmt(f),
            SettingValue::Persistence(persistence) => persistence.serialize(f),
            SettingValue::Switch(is_on) => is_on.fmt(f),
            SettingValue::Word(word) => word.fmt(f),
        }
    }
}

/// The unit of a time in a config file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    /// Whole milliseconds.
    Milliseconds,
    /// Whole seconds.
    Seconds,
}

impl TimeUnit {
    /// The length of one.
    pub const fn length(self) -> Time {
        match self {
            TimeUnit::Milliseconds => Time::millis(1),
            TimeUnit::Seconds => Time::secs(1),
        }
    }

    /// How many whole ones fit into `time`.
    pub fn count(self, time: Time) -> i64 {
        time.as_micros() / self.length().as_micros()
    }

    /// Whether `time` is a whole number of them.
    pub fn can_state(self, time: Time) -> bool {
        time == time.floor(self.length())
    }
}

/// Its name in the plural.
impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            TimeUnit::Milliseconds => "milliseconds",
            TimeUnit::Seconds => "seconds",
        })
    }
}
