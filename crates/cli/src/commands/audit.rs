//! `failsim audit`.

use std::io::Write;

use bytesize::ByteSize;
use clap::builder::RangedU64ValueParser;
use failsim_audit::{Assumptions, Audit, Effort, FAULT_NAMES, Limits};
use failsim_core::{MAX_MEMBERS, Override, Time};

use crate::input::{self, ConfigArgs, SeedArgs};
use crate::output::{self, Format};
use crate::{Error, Verdict};

/// The arguments of `failsim audit`.
#[derive(clap::Args)]
#[command(after_help = "With no files, it audits the stock settings.

Examples:
  failsim audit sentinel.conf redis.conf --writes-per-second 5000
  failsim audit *.conf --max-outage 10s --faults kill,silent-host")]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    /// How many seeds to play of each fault [default: 200; fewer above 5 Sentinels]
    #[arg(long, value_name = "N", value_parser = input::runs)]
    runs: Option<u64>,
    #[command(flatten)]
    seeds: SeedArgs,
    /// csv gives the faults alone
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten, next_help_heading = "Assumptions")]
    assumptions: AssumptionArgs,
    #[command(flatten, next_help_heading = "Limits, which give exit status 1")]
    limits: LimitArgs,
}

#[derive(clap::Args)]
struct AssumptionArgs {
    /// How fast the application writes
    #[arg(long, value_name = "RATE", default_value_t = Assumptions::default().writes_per_second)]
    writes_per_second: f64,
    /// When the application asks Sentinel for the primary: all the time, or when its connection breaks
    #[arg(long, default_value_t = Assumptions::default().client, value_parser = ["following", "reconnecting"])]
    client: String,
    /// One-way latency between hosts, such as 2ms or 10ms..40ms
    #[arg(long, value_name = "TIME", default_value_t = Assumptions::default().latency)]
    latency: String,
    /// How long a killed server takes to come back
    #[arg(long, value_name = "TIME", default_value_t = Assumptions::default().restart_time, value_parser = input::time)]
    restart_time: Time,
    /// The size of the data, which a full resync copies at 100 MB/s
    #[arg(long, value_name = "SIZE", default_value = "100MB")]
    data_size: ByteSize,
    /// How many Sentinels are known to one another [default: from the files, or 3]
    #[arg(long, value_name = "N", value_parser = count(1))]
    sentinels: Option<usize>,
    /// How many of those are dead
    #[arg(long, value_name = "N", default_value_t = 0)]
    sentinels_down: usize,
    /// The host of every Sentinel, such as 1,1,2 for three; the primary is on 1, and replica k on k + 1
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = count(1))]
    sentinel_hosts: Vec<usize>,
    /// How many replicas there are [default: from the files, or 2]
    #[arg(long, value_name = "N", value_parser = count(0))]
    replicas: Option<usize>,
    /// Change any key of the imported scenario, such as detector.down_after=5s
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = input::setting)]
    settings: Vec<Override>,
}

#[derive(clap::Args)]
struct LimitArgs {
    /// The longest outage that a fault's p99 may have
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    max_outage: Option<Time>,
    /// The most acknowledged writes that a fault's p99 may lose
    #[arg(long, value_name = "N")]
    max_lost_writes: Option<u64>,
    /// The faults that the limits apply to [default: all]
    #[arg(long, value_name = "FAULT,...", value_delimiter = ',', value_parser = FAULT_NAMES)]
    faults: Vec<String>,
}

fn count(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=MAX_MEMBERS as u64)
}

impl From<AssumptionArgs> for Assumptions {
    fn from(args: AssumptionArgs) -> Assumptions {
        Assumptions {
            writes_per_second: args.writes_per_second,
            client: args.client,
            latency: args.latency,
            restart_time: args.restart_time,
            data_size: args.data_size,
            sentinels: args.sentinels,
            sentinels_down: args.sentinels_down,
            replicas: args.replicas,
            sentinel_hosts: args.sentinel_hosts,
            settings: args.settings,
        }
    }
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Verdict, Error> {
        let LimitArgs { max_outage, max_lost_writes, faults } = self.limits;
        let limits = Limits { max_outage, max_lost_writes, faults };
        let effort = Effort {
            seed: self.seeds.seed.unwrap_or(1),
            runs: self.runs,
            threads: self.seeds.threads(),
        };
        let (deployment, progress) = (self.config.deployment()?, output::progress(0));
        let audit =
            Audit::run(deployment, &self.assumptions.into(), effort, &output::show_on(&progress))?;
        drop(progress);
        let written = match self.format {
            Format::Json => output::write_json(out, &audit.json(&limits)),
            Format::Csv => audit.figures().write_csv(out),
            format => write!(out, "{}", audit.page(&limits).render(format.markup())),
        };
        Verdict::after(written, audit.breaches(&limits).is_empty())
    }
}
