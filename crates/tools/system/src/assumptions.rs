//! What no config file says.

use std::fmt;

use bytesize::ByteSize;
use failsim_cluster::ClientKind;
use failsim_core::{Override, Time};

use crate::flag::FlagValues;

/// How fast the application is assumed to write.
pub const WRITES_PER_SECOND: u32 = 1000;
/// The size that the data is assumed to have.
pub const DATA_SIZE: &str = "100MB";
/// The one-way latency that is assumed between zones, unless that between hosts is longer.
pub const ZONE_LATENCY: Time = Time::millis(1);

/// The facts that the tools have to assume of a deployment. Each has a flag of the same name.
#[derive(Clone, Debug)]
pub struct Assumptions {
    /// How fast the application writes.
    pub writes_per_second: f64,
    /// The kind of client that the application is.
    pub client: ClientKind,
    /// The one-way latency between hosts, as it was typed.
    pub latency: String,
    /// The same between zones, if it was typed.
    pub zone_latency: Option<String>,
    /// The zone in which the application stands, unless it is outside them all.
    pub client_zone: Option<String>,
    /// How long a killed server takes to come back.
    pub restart_time: Time,
    /// The size of the data, which sets the time of a full copy.
    pub data_size: ByteSize,
    /// The number of the one node to play as the primary. The files' own is 1.
    pub primary: Option<usize>,
    /// Changes to any key of the deployment's scenario, from `--set`.
    pub overrides: Vec<Override>,
    /// The system's own flags. It applies these itself, and the tools apply the rest.
    pub flags: FlagValues,
}

impl Default for Assumptions {
    fn default() -> Self {
        Assumptions {
            writes_per_second: WRITES_PER_SECOND.into(),
            client: ClientKind::Reconnecting,
            latency: "250us".into(),
            zone_latency: None,
            client_zone: None,
            restart_time: Time::secs(2),
            data_size: DATA_SIZE.parse().expect("it is a size"),
            primary: None,
            overrides: Vec::new(),
            flags: FlagValues::default(),
        }
    }
}

/// One assumption as a report states it.
#[derive(Clone, Debug)]
pub struct Assumed {
    /// Where in the list it goes.
    pub topic: Topic,
    /// What is assumed, such as "write rate".
    pub what: &'static str,
    /// Its value.
    pub value: String,
    /// The flag that changes it.
    pub flag: String,
}

impl Assumed {
    /// States that `what` is `value`, unless `flag` says otherwise.
    pub fn new(
        topic: Topic,
        what: &'static str,
        value: impl ToString,
        flag: impl ToString,
    ) -> Self {
        Assumed { topic, what, value: value.to_string(), flag: flag.to_string() }
    }
}

/// As a report lists it.
impl fmt::Display for Assumed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({})", self.what, self.value, self.flag)
    }
}

/// What an assumption is about, in the order in which reports list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// The application.
    Client,
    /// Where the processes run.
    Hosts,
    /// Where the hosts stand.
    Zones,
    /// The network and the service manager.
    Environment,
    /// How large the data is, and how fast it moves.
    Data,
    /// How many processes there are.
    Counts,
}
