//! The keys that every scenario has.

use schemars::JsonSchema;
use serde::Deserialize;

use super::world::default_world;
use crate::distribution::Distribution;
use crate::network::NetworkSettings;
use crate::time::Time;

/// The version of the scenario format that this release reads.
pub const FORMAT_VERSION: u32 = 1;

/// The keys that every scenario has. The rest belong to its world.
pub(super) const COMMON_KEYS: [&str; 12] = [
    "format_version",
    "description",
    "world",
    "duration",
    "round",
    "seed",
    "network",
    "disk",
    "detector",
    "elector",
    "standby",
    "reconciler",
];

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Common {
    /// Heads the results.
    pub(super) description: String,
    /// A cluster of real nodes, or the textbook, which has other keys.
    pub(super) world: String,
    /// The length of a run.
    pub(super) duration: Time,
    /// The first seed.
    pub(super) seed: u64,
    /// The links between hosts.
    pub(super) network: NetworkSettings,
    /// The watchers' disks, for an elector that writes to them.
    pub(super) disk: DiskSettings,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DiskSettings {
    /// How long a sync takes.
    pub(super) sync_time: Distribution,
}

impl Default for DiskSettings {
    fn default() -> Self {
        DiskSettings { sync_time: Time::millis(5).into() }
    }
}

impl Default for Common {
    fn default() -> Self {
        Common {
            description: String::new(),
            world: default_world().into(),
            duration: Time::secs(60),
            seed: 1,
            network: NetworkSettings::default(),
            disk: DiskSettings::default(),
        }
    }
}

/// What must be known before anything else can be read.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Preamble {
    /// The version of this format.
    #[schemars(range(min = 1, max = FORMAT_VERSION))]
    pub(super) format_version: Option<u32>,
    /// The time that a bare number counts.
    pub(super) round: Option<Time>,
}
