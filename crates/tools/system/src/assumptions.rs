//! What no config file says.

use std::fmt;

use bytesize::ByteSize;
use failsim_cluster::{ClientKind, ClusterSettings, keys};
use failsim_core::{Key, Override, Time, plain_key};

use crate::client::AssumedClient;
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
    /// The client that the application is.
    pub client: AssumedClient,
    /// The one-way latency between hosts, as it was typed.
    pub latency: String,
    /// The same between zones, if it was typed.
    pub zone_latency: Option<String>,
    /// The zone in which the application stands, unless it is outside them all.
    pub client_zone: Option<String>,
    /// How long a killed server takes to come back.
    pub restart_time: Time,
    /// How long a host stays down in a rolling restart. No delay of restarts after a crash changes it.
    pub rolling_restart_time: Time,
    /// The size of the data.
    pub data_size: ByteSize,
    /// Where the write rate and the size of the data come from.
    pub bases: Bases,
    /// The size of a write, if it was measured. It has no flag but `--set`.
    pub write_size: Option<ByteSize>,
    /// How much of the data a node loads in a second.
    pub load_speed: ByteSize,
    /// How much of it a node saves in a second.
    pub save_speed: ByteSize,
    /// How much of a full copy is made in a second.
    pub sync_speed: ByteSize,
    /// The number of the one node to play as the primary. The files' own is 1.
    pub primary: Option<usize>,
    /// Changes to any key of the deployment's scenario, from `--set`.
    pub overrides: Vec<Override>,
    /// The system's own flags. It applies these itself, and the tools apply the rest.
    pub flags: FlagValues,
}

impl Default for Assumptions {
    fn default() -> Self {
        let ClusterSettings { load_speed, save_speed, sync_speed, .. } = ClusterSettings::default();
        Assumptions {
            writes_per_second: WRITES_PER_SECOND.into(),
            client: AssumedClient::Kind(ClientKind::Reconnecting),
            latency: "250us".into(),
            zone_latency: None,
            client_zone: None,
            restart_time: Time::secs(2),
            rolling_restart_time: Time::secs(2),
            data_size: DATA_SIZE.parse().expect("it is a size"),
            bases: Bases::default(),
            write_size: None,
            load_speed,
            save_speed,
            sync_speed,
            primary: None,
            overrides: Vec::new(),
            flags: FlagValues::default(),
        }
    }
}

/// Where the value of an assumption comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    /// Nothing says otherwise.
    #[default]
    Default,
    /// A flag, even if it gives the default.
    Typed,
    /// A running cluster.
    Measured,
}

/// The [`Basis`] of each assumption that can be typed, and also be shown by a deployment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bases {
    /// That of the write rate.
    pub writes_per_second: Basis,
    /// That of the size of the data.
    pub data_size: Basis,
    /// That of the client. Unless it is typed, a deployment's own takes its place.
    pub client: Basis,
}

/// What a running cluster has shown of its data and its writes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measurements {
    /// The size of the data.
    pub data_size: Option<ByteSize>,
    /// How fast the application writes.
    pub writes_per_second: Option<f64>,
    /// The size of a write in the replication stream.
    pub write_size: Option<ByteSize>,
}

impl Assumptions {
    /// The same with what was measured in place of the defaults. Whatever was typed stays.
    #[must_use]
    pub fn with(mut self, measured: Measurements) -> Self {
        let is_set =
            |path: &str| self.overrides.iter().any(|set| path.starts_with(&plain_key(&set.key)));
        let is_open = |basis, path| basis == Basis::Default && !is_set(path);
        let Bases { writes_per_second, data_size, .. } = self.bases;
        let rate = measured
            .writes_per_second
            .filter(|_| is_open(writes_per_second, keys::WRITE_RATE.path()));
        let size = measured.data_size.filter(|_| is_open(data_size, keys::DATA_SIZE.path()));
        let write_size = measured.write_size.filter(|_| !is_set(keys::WRITE_SIZE.path()));
        if let Some(rate) = rate {
            (self.writes_per_second, self.bases.writes_per_second) = (rate, Basis::Measured);
        }
        if let Some(size) = size {
            (self.data_size, self.bases.data_size) = (size, Basis::Measured);
        }
        Self { write_size: self.write_size.or(write_size), ..self }
    }

    /// Whether the value that this flag would change was measured.
    pub fn is_measured(&self, flag: &str) -> bool {
        match flag {
            "--writes-per-second" => self.bases.writes_per_second == Basis::Measured,
            "--data-size" => self.bases.data_size == Basis::Measured,
            "--set cluster.write_size" => self.write_size.is_some(),
            _ => false,
        }
    }

    /// An entry of a report, which says so if its value was measured.
    pub fn labelled(&self, assumed: Assumed) -> Assumed {
        let label = if self.is_measured(&assumed.flag) { ", measured" } else { "" };
        Assumed { value: assumed.value + label, ..assumed }
    }

    /// The size of the data and the speeds at which it moves, each with its key and its flag.
    pub fn sizes(&self) -> [(Key<u64>, &'static str, ByteSize); 4] {
        [
            (keys::DATA_SIZE, "--data-size", self.data_size),
            (keys::LOAD_SPEED, "--load-speed", self.load_speed),
            (keys::SAVE_SPEED, "--save-speed", self.save_speed),
            (keys::SYNC_SPEED, "--sync-speed", self.sync_speed),
        ]
    }
}

/// A size in the largest unit that loses nothing of it.
pub fn exact_size(ByteSize(bytes): ByteSize) -> String {
    let units = [(bytesize::GB, "GB"), (bytesize::MB, "MB"), (bytesize::KB, "kB")];
    let (unit, name) = units.into_iter().find(|(unit, _)| bytes % unit == 0).unwrap_or((1, "B"));
    format!("{}{name}", bytes / unit)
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
