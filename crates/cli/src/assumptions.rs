//! The flags for what no config file says.

use std::fmt;
use std::str::FromStr;

use bytesize::ByteSize;
use failsim_cluster::keys;
use failsim_core::{Override, Time};
use failsim_system::{Assumptions, Basis, DATA_SIZE, WRITES_PER_SECOND, ZONE_LATENCY, exact_size};

use crate::client::ClientArgs;
use crate::error::Error;
use crate::input;
use crate::system_flags::{AssumptionFlags, SystemFlags, ordinal, zone};
use crate::typed::TypedFlags;

/// Where `tune`, `explain` and `drill` list these flags.
pub(crate) const FOR_CONFIGS: &str = "For config files, as in `audit`";

#[derive(clap::Args)]
pub(crate) struct AssumptionArgs {
    // It comes first, since clap takes each value out of the matches as it reads it.
    #[command(flatten)]
    typed: TypedFlags,
    #[arg(long, value_name = "RATE", help = unless_measured("How fast the application writes", WRITES_PER_SECOND))]
    writes_per_second: Option<f64>,
    #[command(flatten)]
    client: ClientArgs,
    /// One-way latency between hosts, such as 2ms or 10ms..40ms
    #[arg(long, value_name = "TIME", default_value_t = Assumptions::default().latency)]
    latency: String,
    #[arg(long, value_name = "TIME", help = zone_latency_help())]
    zone_latency: Option<String>,
    /// The zone in which the application stands [default: outside them all]
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    client_zone: Option<String>,
    /// How long a killed server takes to come back
    #[arg(long, value_name = "TIME", default_value_t = Assumptions::default().restart_time, value_parser = restart_time)]
    restart_time: Time,
    /// How long a rolling restart keeps each host down
    #[arg(long, value_name = "TIME", default_value_t = Assumptions::default().rolling_restart_time, value_parser = restart_time)]
    rolling_restart_time: Time,
    #[arg(long, value_name = "SIZE", value_parser = size, help = unless_measured("The size of the data", DATA_SIZE))]
    data_size: Option<ByteSize>,
    /// How much of it a node loads in a second
    #[arg(long, value_name = "SIZE", default_value_t = Speed(Assumptions::default().load_speed))]
    load_speed: Speed,
    /// How much of it a node saves in a second, when it shuts down
    #[arg(long, value_name = "SIZE", default_value_t = Speed(Assumptions::default().save_speed))]
    save_speed: Speed,
    /// How much of a full copy is made in a second
    #[arg(long, alias = "copy-speed", value_name = "SIZE", default_value_t = Speed(Assumptions::default().sync_speed))]
    sync_speed: Speed,
    /// Play only this node as the primary; the present one is 1 [default: each distinct node; 1
    /// where one run is played]
    #[arg(long, value_name = "N", value_parser = ordinal())]
    primary: Option<usize>,
    #[command(flatten)]
    of_systems: SystemFlags<AssumptionFlags>,
}

fn restart_time(text: &str) -> Result<Time, String> {
    Some(input::time(text)?).filter(|&time| time > Time::ZERO).ok_or("it must be above zero".into())
}

/// A small number without a unit is a slip, since no data has so few bytes.
fn size(text: &str) -> Result<ByteSize, String> {
    match text.trim().parse::<f64>() {
        Ok(bytes) if bytes > 0.0 && bytes < 10_000.0 => {
            Err(format!("it has no unit; write {bytes}MB or {bytes}GB"))
        }
        _ => text.parse().or(Err("give a size such as 200MB".into())),
    }
}

fn unless_measured(help: &str, default: impl fmt::Display) -> String {
    format!("{help} [default: as measured, or {default}]")
}

fn zone_latency_help() -> String {
    format!(
        "One-way latency between zones [default: {ZONE_LATENCY}, or --latency if that is longer]"
    )
}

/// The size that moves in a second.
#[derive(Clone)]
struct Speed(ByteSize);

impl FromStr for Speed {
    type Err = String;

    fn from_str(text: &str) -> Result<Speed, Self::Err> {
        size(text.strip_suffix("/s").unwrap_or(text)).map(Speed)
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&exact_size(self.0))
    }
}

pub(crate) fn only_for_configs(flag: &str) -> Error {
    Error::Input(format!("{flag} is for config files; change a scenario with --set"))
}

impl AssumptionArgs {
    pub(crate) fn with(&self, overrides: Vec<Override>) -> Assumptions {
        let defaults = Assumptions::default();
        Assumptions {
            writes_per_second: self.writes_per_second.unwrap_or(defaults.writes_per_second),
            client: self.client.client.clone().unwrap_or(defaults.client),
            latency: self.latency.clone(),
            zone_latency: self.zone_latency.clone(),
            client_zone: self.client_zone.clone(),
            restart_time: self.restart_time,
            rolling_restart_time: self.rolling_restart_time,
            data_size: self.data_size.unwrap_or(defaults.data_size),
            bases: self.typed.0.iter().map(|flag| (flag.clone(), Basis::Typed)).collect(),
            write_size: None,
            load_speed: self.load_speed.0,
            save_speed: self.save_speed.0,
            sync_speed: self.sync_speed.0,
            primary: self.primary,
            overrides,
            flags: self.of_systems.given.clone(),
        }
    }
}

/// The words of a command line that give these assumptions in place of the defaults. They pin what
/// was measured, which would come out differently the next time.
pub(crate) fn words(assumptions: &Assumptions) -> Vec<String> {
    let general = |of: &Assumptions| {
        let sizes = of.sizes().map(|(_, flag, size)| [flag.into(), exact_size(size)]);
        let others = [
            ["--writes-per-second".into(), of.writes_per_second.to_string()],
            ["--client".into(), of.client.name().into()],
            ["--latency".into(), of.latency.clone()],
            ["--restart-time".into(), of.restart_time.to_string()],
            ["--rolling-restart-time".into(), of.rolling_restart_time.to_string()],
        ];
        [&others[..], &sizes].concat()
    };
    let mut defaults = general(&Assumptions::default());
    // A deployment may have its own value for these, so even the default has to be typed.
    defaults.retain(|[flag, _]| {
        !["--writes-per-second", "--data-size", "--client"].contains(&flag.as_str())
            || !assumptions.bases.contains_key(flag)
    });
    let changed = general(assumptions).into_iter().filter(|flag| !defaults.contains(flag));
    let mut words: Vec<_> = changed.flatten().collect();
    let Assumptions { zone_latency, client_zone, .. } = assumptions;
    for (flag, value) in [("--zone-latency", zone_latency), ("--client-zone", client_zone)] {
        words.extend(value.iter().flat_map(|value| [flag.into(), value.clone()]));
    }
    for (flag, value) in &assumptions.flags.0 {
        words.extend([flag.to_string()].into_iter().chain(value.word()));
    }
    words
        .extend(assumptions.primary.iter().flat_map(|node| ["--primary".into(), node.to_string()]));
    if let Some(size) = assumptions.write_size {
        words.extend(["--set".into(), format!("{}={}", keys::WRITE_SIZE.path(), exact_size(size))]);
    }
    words.extend(input::set_words(&assumptions.overrides));
    words
}
