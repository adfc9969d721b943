//! The flags for what no config file says.

use bytesize::ByteSize;
use clap::builder::RangedU64ValueParser;
use failsim_audit::Assumptions;
use failsim_core::{MAX_MEMBERS, Override, Time};

use crate::{Error, input};

#[derive(Clone, clap::Args)]
pub(crate) struct AssumptionArgs {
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
    #[arg(long, value_name = "TIME", default_value_t = Assumptions::default().restart_time, value_parser = restart_time)]
    restart_time: Time,
    /// The size of the data, which a full resync copies at 100 MB/s
    #[arg(long, value_name = "SIZE", default_value = "100MB")]
    data_size: ByteSize,
    /// How many Sentinels are known to one another [default: from the files, or 3]
    #[arg(long, value_name = "N", value_parser = count())]
    sentinels: Option<usize>,
    /// How many of those are dead
    #[arg(long, value_name = "N", default_value_t = 0)]
    sentinels_down: usize,
    /// The host of every Sentinel, such as 1,1,2 for three [default: by address, or 1,2,3...]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = count())]
    sentinel_hosts: Vec<usize>,
    /// How many replicas there are [default: from the files, or 2]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(0..MAX_MEMBERS as u64))]
    replicas: Option<usize>,
    /// The host of the primary, and then of every replica [default: by address, or 1,2,3...]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = count())]
    node_hosts: Vec<usize>,
    /// Play only this node as the primary; the present one is 1 [default: each distinct node; 1 where one run is played]
    #[arg(long, value_name = "N", value_parser = count())]
    primary: Option<usize>,
    /// NAT and flags make all addresses and roles fit, and protected mode is off where no line sets it
    #[arg(long)]
    reachable: bool,
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_MEMBERS as u64)
}

fn restart_time(text: &str) -> Result<Time, String> {
    Some(input::time(text)?).filter(|&time| time > Time::ZERO).ok_or("it must be above zero".into())
}

/// Where `tune`, `explain` and `drill` list these flags.
pub(crate) const FOR_CONFIGS: &str = "For config files, as in `audit`";

pub(crate) fn only_for_configs(flag: &str) -> Error {
    Error::Input(format!("{flag} is for config files; change a scenario with --set"))
}

impl AssumptionArgs {
    /// A scenario states all this itself.
    pub(crate) fn refuse_any(&self) -> Result<(), Error> {
        self.with(Vec::new())?.flags().first().map_or(Ok(()), |flag| Err(only_for_configs(flag)))
    }

    pub(crate) fn with(&self, settings: Vec<Override>) -> Result<Assumptions, Error> {
        for (flag, hosts, count) in [
            ("--sentinel-hosts", &self.sentinel_hosts, self.sentinels),
            ("--node-hosts", &self.node_hosts, self.replicas.map(|replicas| replicas + 1)),
        ] {
            if let Some(count) = count.filter(|&count| ![0, count].contains(&hosts.len())) {
                return Err(Error::Input(format!("{flag} must name {count} hosts, one for each")));
            }
        }
        Ok(Assumptions {
            writes_per_second: self.writes_per_second,
            client: self.client.clone(),
            latency: self.latency.clone(),
            restart_time: self.restart_time,
            data_size: self.data_size,
            sentinels: self.sentinels,
            sentinels_down: self.sentinels_down,
            replicas: self.replicas,
            sentinel_hosts: self.sentinel_hosts.clone(),
            node_hosts: self.node_hosts.clone(),
            primary: self.primary,
            is_reachable: self.reachable,
            settings,
        })
    }
}
