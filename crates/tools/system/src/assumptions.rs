//! What no config file says.

use std::collections::BTreeMap;
use std::fmt;

use bytesize::ByteSize;
use failsim_cluster::{ClientKind, ClusterSettings, keys};
use failsim_core::keys as core_keys;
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
    /// The flags whose values were typed or measured.
    pub bases: BTreeMap<String, Basis>,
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
            bases: BTreeMap::new(),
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
    /// What the files say of something else, such as addresses.
    Inferred,
}

/// As a report names it.
impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Basis::Default => "guessed",
            Basis::Typed => "given",
            Basis::Measured => "measured",
            Basis::Inferred => "inferred",
        })
    }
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
        let mut is_taken = |flag: &str| {
            let is_open = self.basis(flag) == Basis::Default;
            self.bases.extend(is_open.then(|| (flag.into(), Basis::Measured)));
            is_open
        };
        let rate = measured.writes_per_second.filter(|_| is_taken("--writes-per-second"));
        let size = measured.data_size.filter(|_| is_taken("--data-size"));
        let write_size = measured.write_size.filter(|_| is_taken("--set cluster.write_size"));
        Self {
            writes_per_second: rate.unwrap_or(self.writes_per_second),
            data_size: size.unwrap_or(self.data_size),
            write_size: self.write_size.or(write_size),
            ..self
        }
    }

    /// Where the value that this flag would change comes from. A `--set` of its key gives it too.
    pub fn basis(&self, flag: &str) -> Basis {
        let sizes = self.sizes().map(|(key, flag, _)| (flag, key.path()));
        let others = [
            ("--writes-per-second", keys::WRITE_RATE.path()),
            ("--latency", core_keys::LATENCY.path()),
            ("--zone-latency", core_keys::ZONE_LATENCY.path()),
        ];
        let key = sizes.into_iter().chain(others).find(|&(own, _)| own == flag).map(|(_, key)| key);
        let is_set = key.or(flag.strip_prefix("--set ")).is_some_and(|key| {
            self.overrides.iter().any(|set| key.starts_with(&plain_key(&set.key)))
        });
        if is_set { Basis::Typed } else { self.bases.get(flag).copied().unwrap_or_default() }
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
    /// Where its value comes from.
    pub basis: Basis,
}

impl Assumed {
    /// States that `what` is `value`, unless `flag` says otherwise.
    pub fn new(
        topic: Topic,
        what: &'static str,
        value: impl ToString,
        flag: impl ToString,
    ) -> Self {
        let (value, flag) = (value.to_string(), flag.to_string());
        Assumed { topic, what, value, flag, basis: Basis::Default }
    }

    /// The same with a value that the files lead to, if it `is_inferred`.
    #[must_use]
    pub fn inferred_if(self, is_inferred: bool) -> Self {
        Assumed { basis: if is_inferred { Basis::Inferred } else { self.basis }, ..self }
    }
}

/// As a report lists it.
impl fmt::Display for Assumed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}, {} ({})", self.what, self.value, self.basis, self.flag)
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
    /// What a year brings.
    Year,
}
