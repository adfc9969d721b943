//! The keys of `[elector]`, under Patroni's own names.

use bytesize::ByteSize;
use failsim_core::{Problem, Size, Time, Watchdog, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::timers::Timers;

/// The options of the `patroni` elector.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The life of the leader key after each renewal.
    pub ttl: Time,
    /// The time between two loops, and so between renewals.
    pub loop_wait: Time,
    /// How long a call to the store is tried again before a leader steps down.
    pub retry_timeout: Time,
    /// Whether those three are raised and cut to fit together, as from Patroni 3.2 on.
    pub adjusts_timers: bool,
    /// How long a crashed primary gets to start again. With 0s, a standby takes over at once.
    pub primary_start_timeout: Time,
    /// In synchronous mode, how long a primary gets to shut down. 0s sets no limit.
    pub primary_stop_timeout: Time,
    /// How far a standby may be behind the leader's last published position, and still stand.
    #[schemars(with = "Size")]
    pub maximum_lag_on_failover: ByteSize,
    /// Whether commits wait for a standby: false, true or "quorum".
    #[schemars(extend("type" = ["boolean", "string"]), with = "bool")]
    pub synchronous_mode: SynchronousMode,
    /// Whether they still wait when no standby is left.
    pub synchronous_mode_strict: bool,
    /// How many standbys a commit waits for.
    pub synchronous_node_count: usize,
    /// Whether a leader outlives the loss of the store while every member answers it.
    pub failsafe_mode: bool,
    /// Whether a node on an older timeline is barred from the race.
    pub check_timeline: bool,
    /// Whether automatic failover is switched off.
    pub pause: bool,
    /// Whether a node that has diverged is rewound.
    pub use_pg_rewind: bool,
    /// Whether it gets a new copy otherwise. With neither, it never follows again.
    pub remove_data_directory_on_diverged_timelines: bool,
    /// Whether its node is never made a synchronous standby.
    pub nosync: bool,
    /// Whether a working watchdog device resets the host of a leader whose loop has stopped.
    pub watchdog: bool,
    /// How long before `ttl` is over the watchdog fires.
    pub safety_margin: Time,
    /// How long a host is away after that.
    pub reboot_time: Time,
    /// Whether etcd has pre-vote, as from 3.5 on. Without it, a member that was cut off forces an election when it is back.
    pub store_pre_vote: bool,
}

/// Whether commits wait for standbys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum SynchronousMode {
    /// They do not.
    Off,
    /// For the standbys that the leader has picked.
    On,
    /// For the quickest of all standbys.
    Quorum,
}

impl TryFrom<String> for SynchronousMode {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "false" | "off" => Ok(Self::Off),
            "true" | "on" => Ok(Self::On),
            "quorum" => Ok(Self::Quorum),
            _ => Err(format!("expected true, false or \"quorum\", found `{word}`")),
        }
    }
}

impl From<SynchronousMode> for String {
    fn from(mode: SynchronousMode) -> String {
        match mode {
            SynchronousMode::Off => "off",
            SynchronousMode::On => "on",
            SynchronousMode::Quorum => "quorum",
        }
        .into()
    }
}

impl Default for Options {
    fn default() -> Self {
        Options {
            ttl: Time::secs(30),
            loop_wait: Time::secs(10),
            retry_timeout: Time::secs(10),
            adjusts_timers: true,
            primary_start_timeout: Time::secs(300),
            primary_stop_timeout: Time::ZERO,
            maximum_lag_on_failover: ByteSize::mib(1),
            synchronous_mode: SynchronousMode::Off,
            synchronous_mode_strict: false,
            synchronous_node_count: 1,
            failsafe_mode: false,
            check_timeline: false,
            pause: false,
            use_pg_rewind: false,
            remove_data_directory_on_diverged_timelines: false,
            nosync: false,
            watchdog: false,
            safety_margin: Time::secs(5),
            reboot_time: Time::secs(60),
            store_pre_vote: false,
        }
    }
}

impl Options {
    /// The three timers as they are written.
    pub fn timers(&self) -> Timers {
        Timers { ttl: self.ttl, loop_wait: self.loop_wait, retry_timeout: self.retry_timeout }
    }

    /// The three timers as they are used.
    pub fn effective_timers(&self) -> Timers {
        if self.adjusts_timers { self.timers().adjusted() } else { self.timers() }
    }

    /// The same options with the timers that Patroni would use.
    pub(crate) fn checked(self) -> Result<Options, Problem> {
        let Timers { ttl, loop_wait, retry_timeout } = self.effective_timers();
        for (key, time) in
            [("ttl", ttl), ("loop_wait", loop_wait), ("retry_timeout", retry_timeout)]
        {
            let limits = Time::secs(1)..=Time::secs(86_400);
            ensure(limits.contains(&time), key, "must be from 1s to 24h")?;
        }
        ensure(self.synchronous_node_count > 0, "synchronous_node_count", "must be above zero")?;
        ensure(self.reboot_time > Time::ZERO, "reboot_time", "must be above zero")?;
        Ok(Options { ttl, loop_wait, retry_timeout, ..self })
    }

    pub(crate) fn is_synchronous(&self) -> bool {
        self.synchronous_mode != SynchronousMode::Off
    }

    /// `Watchdog._activate`: one that would fire between two loops is not used.
    pub(crate) fn working_watchdog(&self) -> Option<Watchdog> {
        let timeout = self.ttl - self.safety_margin;
        (self.watchdog && !self.pause && timeout >= self.loop_wait)
            .then_some(Watchdog { timeout, reboot_time: self.reboot_time })
    }
}
