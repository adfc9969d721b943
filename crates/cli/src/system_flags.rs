//! The flags that systems register, as arguments of a command.

use std::marker::PhantomData;

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use failsim_core::MAX_MEMBERS;
use failsim_system::{Argument, Flag, FlagValue, FlagValues, SystemInfo, systems};

use crate::error::Error;
use crate::input;

/// Some of each system's flags.
pub(crate) trait FlagGroup {
    fn of(system: &'static SystemInfo) -> &'static [Flag];
}

/// The flags that choose a cluster by name.
pub(crate) struct NameFlags;

impl FlagGroup for NameFlags {
    fn of(system: &'static SystemInfo) -> &'static [Flag] {
        system.name_flag.as_slice()
    }
}

/// The flags for what no config file says.
pub(crate) struct AssumptionFlags;

impl FlagGroup for AssumptionFlags {
    fn of(system: &'static SystemInfo) -> &'static [Flag] {
        system.flags
    }
}

/// Takes one group of flags of every system.
pub(crate) struct SystemFlags<G> {
    pub(crate) given: FlagValues,
    group: PhantomData<G>,
}

impl<G: FlagGroup> SystemFlags<G> {
    /// Where systems share a flag, the first one's help stands for all.
    fn all() -> Vec<Flag> {
        let mut all: Vec<Flag> = Vec::new();
        for flag in systems().iter().flat_map(|system| G::of(system.info())) {
            if all.iter().all(|known| known.name != flag.name) {
                all.push(*flag);
            }
        }
        all
    }
}

/// Refuses a flag that only another system has, since it would have no effect.
pub(crate) fn check_own(given: &FlagValues, system: &'static SystemInfo) -> Result<(), Error> {
    let is_own =
        |flag: &Flag| system.name_flag.iter().chain(system.flags).any(|own| own.name == flag.name);
    let foreign = given.0.iter().find(|(flag, _)| !is_own(flag));
    foreign.map_or(Ok(()), |(flag, _)| Err(does_not_apply(&flag.to_string(), system)))
}

pub(crate) fn does_not_apply(flag: &str, system: &SystemInfo) -> Error {
    Error::Input(format!("{flag} does not apply to {}; leave it out", system.words.product))
}

/// Reads the number of a process or a host.
pub(crate) fn ordinal() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_MEMBERS as u64)
}

/// Reads the name of a zone. The scenario judges the rest.
pub(crate) fn zone(name: &str) -> Result<String, &'static str> {
    Some(name.trim().to_lowercase()).filter(|name| !name.is_empty()).ok_or("a zone needs a name")
}

fn argument(flag: Flag) -> Arg {
    let arg = Arg::new(flag.name).long(flag.name).help(flag.help);
    let number = RangedU64ValueParser::<usize>::new();
    match flag.argument {
        Argument::None => arg.action(ArgAction::SetTrue),
        Argument::Name => arg.value_name("NAME"),
        Argument::Choice(words) => arg.value_name("WORD").value_parser(words.to_vec()),
        Argument::Time => arg.value_name("TIME").value_parser(input::time),
        Argument::Count { least, most } => {
            arg.value_name("N").value_parser(number.range(least as u64..=most as u64))
        }
        Argument::Hosts => arg
            .value_name("N,...")
            .value_parser(ordinal())
            .value_delimiter(',')
            .action(ArgAction::Append),
        Argument::Zones => arg
            .value_name("ZONE,...")
            .value_parser(zone)
            .value_delimiter(',')
            .action(ArgAction::Append),
    }
}

fn value(flag: Flag, matches: &ArgMatches) -> Option<FlagValue> {
    let number = || matches.get_one::<usize>(flag.name).copied();
    match flag.argument {
        Argument::None => matches.get_flag(flag.name).then_some(FlagValue::On),
        Argument::Name | Argument::Choice(_) => {
            matches.get_one(flag.name).cloned().map(FlagValue::Name)
        }
        Argument::Time => matches.get_one(flag.name).copied().map(FlagValue::Time),
        Argument::Count { .. } => number().map(FlagValue::Number),
        Argument::Hosts => Some(FlagValue::Hosts(matches.get_many(flag.name)?.copied().collect())),
        Argument::Zones => Some(FlagValue::Zones(matches.get_many(flag.name)?.cloned().collect())),
    }
}

impl<G: FlagGroup> clap::Args for SystemFlags<G> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::all().into_iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<G: FlagGroup> clap::FromArgMatches for SystemFlags<G> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Self::all().into_iter().filter_map(|flag| Some((flag, value(flag, matches)?)));
        Ok(SystemFlags { given: FlagValues(given.collect()), group: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
