//! The flags that say what a year brings. `audit`, `tune` and `diff` share them.

use std::path::PathBuf;

use failsim_availability::{Hazard, Rates, read_lengths};
use failsim_core::Time;

use crate::error::Error;
use crate::input;
use crate::typed::TypedFlags;

/// The heading of these flags in a command's help.
pub(crate) const HEADING: &str = "What a year brings, for downtime and availability";

/// How often things go wrong, and for how long.
#[derive(Clone, clap::Args)]
pub(crate) struct RateArgs {
    // It comes first, since clap takes each value out of the matches as it reads it.
    #[command(flatten)]
    typed: TypedFlags,
    /// How often each node is killed
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value_t = Rates::default().crashes.per_year)]
    crashes_per_year: f64,
    /// How long it then takes to restart
    #[arg(long, value_name = "DISTRIBUTION", default_value_t = Rates::default().crashes.description)]
    crash_lengths: String,
    /// How often each node freezes
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value_t = Rates::default().stalls.per_year)]
    stalls_per_year: f64,
    /// For how long
    #[arg(long, value_name = "DISTRIBUTION", default_value_t = Rates::default().stalls.description)]
    stall_lengths: String,
    /// Observed stall lengths, one to a row, in place of that distribution
    #[arg(long, value_name = "FILE", conflicts_with = "stall_lengths")]
    pub(crate) stalls_csv: Option<PathBuf>,
    /// How often each node's host is cut off; half of the time, the primary's has the clients on
    /// its side
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value_t = Rates::default().partitions.per_year)]
    partitions_per_year: f64,
    /// For how long
    #[arg(long, value_name = "DISTRIBUTION")]
    #[arg(default_value_t = Rates::default().partitions.description)]
    partition_lengths: String,
    /// How often each node's host is shut down in an orderly way
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value_t = Rates::default().drains.per_year)]
    drains_per_year: f64,
    /// How long it then takes to come back
    #[arg(long, value_name = "DISTRIBUTION", default_value_t = Rates::default().drains.description)]
    drain_lengths: String,
    /// How often the store cannot be reached, where there is one
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value_t = Hazard::of_store().per_year)]
    store_outages_per_year: f64,
    /// For how long
    #[arg(long, value_name = "DISTRIBUTION", default_value_t = Hazard::of_store().description)]
    store_outage_lengths: String,
    /// How many rolling restarts there are
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value_t = Rates::default().upgrades_per_year)]
    upgrades_per_year: f64,
    /// How often each zone loses power; a cluster without zones then stands in one [default: 0.5
    /// with zones, 0 without]
    #[arg(long, value_name = "N", value_parser = amount)]
    zone_losses_per_year: Option<f64>,
    /// For how long
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    #[arg(default_value_t = Rates::default().zone_loss_length)]
    zone_loss_length: Time,
    /// The downtime when writes never resume until a person steps in [default: no bound]
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    repair_time: Option<Time>,
    /// The further downtime when all data is lost; 0s for a cache [default: no availability is met]
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    restore_time: Option<Time>,
}

/// Reads a number of things a year.
pub(crate) fn amount(text: &str) -> Result<f64, String> {
    let amount = text.parse().ok().filter(|amount| (0.0..=1e18).contains(amount));
    amount.ok_or("expected a number from 0 to 1e18".into())
}

impl RateArgs {
    /// The rates, with the lengths in any file that they name.
    pub(crate) fn read(&self) -> Result<Rates, Error> {
        let usual = Rates::default();
        let hazard = |usual: Hazard, per_year, lengths| Hazard::new(per_year, lengths, &usual.flag);
        let mut stalls = hazard(usual.stalls, self.stalls_per_year, &self.stall_lengths);
        if let Some(path) = &self.stalls_csv {
            let text = input::read(path)?.text().into_owned();
            let lengths = read_lengths(&text).or_else(|error| {
                input::refuse_config(path, &text)?;
                Err(Error::Input(format!("{}:{error}", path.display())))
            })?;
            stalls.description = format!("one of the {} in {}", lengths.len(), path.display());
            (stalls.lengths, stalls.flag) =
                (lengths.iter().map(Time::to_string).collect(), "--stalls-csv".into());
        }
        Ok(Rates {
            crashes: hazard(usual.crashes, self.crashes_per_year, &self.crash_lengths),
            stalls,
            partitions: hazard(usual.partitions, self.partitions_per_year, &self.partition_lengths),
            drains: hazard(usual.drains, self.drains_per_year, &self.drain_lengths),
            store_outages: Some(hazard(
                Hazard::of_store(),
                self.store_outages_per_year,
                &self.store_outage_lengths,
            )),
            upgrades_per_year: self.upgrades_per_year,
            zone_losses_per_year: self.zone_losses_per_year,
            zone_loss_length: self.zone_loss_length,
            repair_time: self.repair_time,
            restore_time: self.restore_time,
            typed: self.typed.0.clone(),
        })
    }
}
