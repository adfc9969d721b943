//! The flags for what no config file says.

use bytesize::ByteSize;
use clap::builder::RangedU64ValueParser;
use failsim_audit::Assumptions;
use failsim_core::{MAX_MEMBERS, Override, Time};

use crate::input;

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
}

fn count(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=MAX_MEMBERS as u64)
}

impl AssumptionArgs {
    pub(crate) fn with(self, settings: Vec<Override>) -> Assumptions {
        Assumptions {
            writes_per_second: self.writes_per_second,
            client: self.client,
            latency: self.latency,
            restart_time: self.restart_time,
            data_size: self.data_size,
            sentinels: self.sentinels,
            sentinels_down: self.sentinels_down,
            replicas: self.replicas,
            sentinel_hosts: self.sentinel_hosts,
            settings,
        }
    }
}
