//! The keys of `[[clients]]`.

use failsim_core::{Problem, Retry, Time, ensure, time_or_none};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::backoff::Backoff;

const MAX_WRITES_PER_SECOND: f64 = 1e7;
const MAX_CHECKS: u32 = 1000;

/// When a client looks for another primary.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ClientKind {
    /// All the time.
    Following,
    /// When its connection breaks, or its node turns out to be a replica.
    Reconnecting,
    /// Only when its node turns out to be a replica.
    Pinned,
    /// Once for each attempt to connect, and when it hears of a switch, as client libraries do.
    Library,
    /// When a load balancer's checks mark its node down, or its connection breaks.
    Balanced,
    /// When its connection breaks. It tries each node in order, and stays with the first primary.
    HostList,
}

impl ClientKind {
    /// What scenarios and flags call it.
    pub fn name(self) -> &'static str {
        match self {
            ClientKind::Following => "following",
            ClientKind::Reconnecting => "reconnecting",
            ClientKind::Pinned => "pinned",
            ClientKind::Library => "library",
            ClientKind::Balanced => "balanced",
            ClientKind::HostList => "host-list",
        }
    }
}

/// What a library asks the watchers before it connects.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Lookup {
    /// Nothing. It connects to the primary that it last heard of.
    None,
    /// The primary's address. It takes the first answer.
    Address,
    /// The primary's state. It passes over a watcher that suspects the primary.
    Health,
}

/// Which watcher a library asks first. The list is in a random order to begin with.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LookupOrder {
    /// The first of the list.
    Fixed,
    /// The one that last answered.
    Sticky,
    /// The one after that.
    Rotating,
    /// The one that last answered, and if that fails, all at once.
    StickyThenAll,
}

/// The watchers from which a library hears of a switch without asking.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Listens {
    /// None.
    Nobody,
    /// The one that last answered.
    One,
    /// Every one.
    All,
}

/// The writes that a library sends on its next connection.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Resend {
    /// None. A write fails if there is no connection.
    Nothing,
    /// Those that fell due while there was no connection.
    Unsent,
    /// Also those that the last connection left unanswered.
    All,
}

/// How one client is set up. The keys from `backoff` to `write_timeout` are for the kind `library`,
/// and those after them for `balanced`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClientSettings {
    /// When it asks the watchers for the primary.
    pub kind: ClientKind,
    /// Names its metrics. By default its kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Where it runs. By default on a host of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// How often it writes.
    pub writes_per_second: f64,
    /// How long it waits in silence before it connects anew, or "none" to leave that to the kernel.
    #[serde(with = "time_or_none")]
    #[schemars(with = "Time")]
    pub timeout: Time,
    /// The time between its questions to the watchers. For a library with no back-off, the least.
    pub refresh: Time,
    /// How long it waits for a silent host to accept a connection, or "none".
    #[serde(with = "time_or_none")]
    #[schemars(with = "Time")]
    pub connect_timeout: Time,
    /// The waits between its attempts to connect.
    pub backoff: Backoff,
    /// What it asks the watchers before it connects.
    pub lookup: Lookup,
    /// Which watcher it asks first.
    pub lookup_order: LookupOrder,
    /// How long it waits for a silent watcher before it asks the next, or "none".
    #[serde(with = "time_or_none")]
    #[schemars(with = "Time")]
    pub lookup_timeout: Time,
    /// The watchers from which it hears of a switch without asking.
    pub listens: Listens,
    /// How long the one watcher that it listens to can be silent before it takes another, or "none".
    #[serde(with = "time_or_none")]
    #[schemars(with = "Time")]
    pub listen_timeout: Time,
    /// How long it waits for outstanding replies once it has heard of a switch. With "none", it
    /// goes on using a connection that was busy at that moment.
    #[serde(with = "time_or_none")]
    #[schemars(with = "Time")]
    pub linger: Time,
    /// How many writes can wait for a reply at once, or "unlimited".
    #[serde(with = "count_or_unlimited")]
    #[schemars(extend("type" = ["integer", "string"]), with = "u64")]
    pub in_flight: u64,
    /// The waiting writes that it sends on its next connection.
    pub resend: Resend,
    /// Whether it keeps its writes while its node loads its data, and sends them afterwards.
    pub waits_for_load: bool,
    /// How long a write can wait before it fails, or "none".
    #[serde(with = "time_or_none")]
    #[schemars(with = "Time")]
    pub write_timeout: Time,
    /// The time from the end of one check of a node to the next.
    pub check_interval: Time,
    /// How long a check waits for its answer. By default `check_interval`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_timeout: Option<Time>,
    /// How many checks in a row must pass for a node to be marked up.
    pub rise: u32,
    /// How many must fail for it to be marked down.
    pub fall: u32,
    /// Whether connections to a node are closed when it is marked down.
    pub closes_sessions: bool,
}

impl Default for ClientSettings {
    fn default() -> Self {
        ClientSettings {
            kind: ClientKind::Following,
            name: None,
            host: None,
            writes_per_second: 100.0,
            timeout: Time::secs(1),
            refresh: Time::millis(100),
            connect_timeout: Time::secs(1),
            backoff: Backoff::default(),
            lookup: Lookup::Address,
            lookup_order: LookupOrder::Fixed,
            lookup_timeout: Time::secs(1),
            listens: Listens::Nobody,
            listen_timeout: Time::NEVER,
            linger: Time::ZERO,
            in_flight: 1,
            resend: Resend::Nothing,
            waits_for_load: false,
            write_timeout: Time::NEVER,
            check_interval: Time::secs(2),
            check_timeout: None,
            rise: 2,
            fall: 3,
            closes_sessions: true,
        }
    }
}

impl ClientSettings {
    /// The value of `in_flight` that sets no limit.
    pub const UNLIMITED: u64 = u64::MAX;

    /// How long it can take to leave a silent host that also has a watcher.
    pub fn longest_hang(&self) -> Time {
        let by_kernel = |wait: Time| wait.min(Retry::Data.patience());
        let (hang, connect) =
            (by_kernel(self.timeout), self.connect_timeout.min(Retry::Handshake.patience()));
        match self.kind {
            ClientKind::Following | ClientKind::Reconnecting | ClientKind::Pinned => hang,
            ClientKind::Library => {
                let lookup =
                    if self.lookup == Lookup::None { Time::ZERO } else { self.lookup_timeout };
                hang.max(connect) + by_kernel(lookup) + self.backoff.longest_wait()
            }
            ClientKind::HostList => hang + connect * 2,
            ClientKind::Balanced => {
                let checks =
                    (self.check_interval + self.check_patience()) * (self.rise + self.fall).into();
                if self.closes_sessions { checks } else { checks + hang }
            }
        }
    }

    /// `check_timeout`, or its default.
    pub fn check_patience(&self) -> Time {
        self.check_timeout.unwrap_or(self.check_interval)
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        let rates = 1e-6..=MAX_WRITES_PER_SECOND;
        let limits = "must be from 0.000001 to 10 million";
        ensure(rates.contains(&self.writes_per_second), "writes_per_second", limits)?;
        for (key, time) in [
            ("timeout", self.timeout),
            ("refresh", self.refresh),
            ("connect_timeout", self.connect_timeout),
            ("lookup_timeout", self.lookup_timeout),
            ("listen_timeout", self.listen_timeout),
            ("write_timeout", self.write_timeout),
            ("check_interval", self.check_interval),
            ("check_timeout", self.check_patience()),
        ] {
            ensure(time > Time::ZERO, key, "must be above zero")?;
        }
        ensure(self.in_flight > 0, "in_flight", "must be above zero")?;
        self.backoff.check().map_err(|problem| problem.under("backoff"))?;
        for (key, count) in [("rise", self.rise), ("fall", self.fall)] {
            ensure(
                (1..=MAX_CHECKS).contains(&count),
                key,
                format!("must be from 1 to {MAX_CHECKS}"),
            )?;
        }
        self.check_keys_of_kind()?;
        let can_move = self.lookup != Lookup::None || self.listens != Listens::Nobody;
        ensure(can_move, "lookup", "it must ask or listen, or it could never find another primary")
    }

    /// Refuses a key of another kind that does not have its default.
    fn check_keys_of_kind(&self) -> Result<(), Problem> {
        use ClientKind::{Balanced, HostList, Library};
        let default = ClientSettings::default();
        macro_rules! only_for {
            ($kinds:pat, $names:literal: $($key:ident)*) => {$(
                let fits = matches!(self.kind, $kinds) || self.$key == default.$key;
                ensure(fits, stringify!($key), concat!("is only for a client of the kind ", $names))?;
            )*};
        }
        only_for!(Library | HostList, "`library` or `host-list`": connect_timeout);
        only_for!(Library, "`library`": backoff lookup lookup_order lookup_timeout listens
            listen_timeout linger in_flight resend waits_for_load write_timeout);
        only_for!(Balanced, "`balanced`": check_interval check_timeout rise fall closes_sessions);
        Ok(())
    }
}

mod count_or_unlimited {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    const WORD: &str = "unlimited";

    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    pub(super) fn serialize<S: Serializer>(count: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        match *count {
            u64::MAX => serializer.serialize_str(WORD),
            count => serializer.serialize_u64(count),
        }
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text.trim().eq_ignore_ascii_case(WORD) {
            return Ok(u64::MAX);
        }
        let wrong = |_| Error::custom(format!("expected a count or \"{WORD}\", found `{text}`"));
        text.trim().parse::<u32>().map(u64::from).map_err(wrong)
    }
}
