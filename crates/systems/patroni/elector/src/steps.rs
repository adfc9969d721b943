//! The steps that a Patroni logs, and the rules that keep it from leading, as `failsim explain` tells them.

macro_rules! steps {
    ($($name:ident = $key:literal, $words:literal;)*) => {
        $(#[doc = concat!("It ", $words, ".")] pub const $name: &str = $key;)*
        pub(crate) const WORDS: &[(&str, &str)] = &[$(($key, $words),)* ("stand", ""), ("begin", ""), ("win", "takes the leader key")];
    };
}

steps! {
    KEY_GONE = "key-gone", "finds the leader key gone";
    KEY_RELEASED = "key-released", "gives up the leader key";
    STORE_LOST = "store-lost", "gives up on the store";
    FAILSAFE = "failsafe", "stays the leader, since every member answers it";
    DEMOTE_OFFLINE = "demote-offline", "stops its primary, since it cannot renew the leader key";
    DEMOTE_NO_LOCK = "demote-no-lock", "stops its primary, since it does not hold the leader key";
    DEMOTE_IMMEDIATE = "demote-immediate", "makes way for a standby, since its primary is not up in time";
    DEMOTE_GRACEFUL = "demote-graceful", "stops its primary for a switchover";
    SWITCHOVER_REFUSED = "switchover-refused", "finds no standby to switch over to";
    RESTART_IN_PLACE = "restart-in-place", "finds PostgreSQL down, and starts it again as the primary";
    REWIND = "rewind", "rewinds its node";
    NEW_COPY = "new-copy", "begins a new copy of the data";
    SYNC_CHANGED = "sync-changed", "changes the standbys that commits wait for";
    SYNC_OFF = "sync-off", "has no synchronous standby left, and lets commits go on without one";
}

pub(crate) const NO_STORE: &str = "the store: no Patroni that could lead can reach a working one";
pub(crate) const PAUSED: &str = "pause: automatic failover is switched off";
pub(crate) const NOFAILOVER: &str = "nofailover: no standby that is left may be promoted";
pub(crate) const NOT_SYNCHRONOUS: &str =
    "synchronous_mode: no standby that is left was synchronous";
pub(crate) const NO_QUORUM: &str =
    "synchronous_mode: too few standbys answer to show who has every commit";
pub(crate) const LAGGING: &str = "maximum_lag_on_failover: every standby is too far behind";
pub(crate) const OLD_TIMELINE: &str =
    "check_timeline: every node that is left is on an older timeline";
pub(crate) const PRIMARY_ALIVE: &str = "the race: the old primary still answers as one";
pub(crate) const NOT_HEALTHIEST: &str =
    "the race: another standby is ahead, or has a higher priority";
pub(crate) const NOT_IN_FAILSAFE: &str = "failsafe_mode: the last leader did not list this member";
pub(crate) const STARTING: &str = "the race: PostgreSQL is still starting";
pub(crate) const NOT_CANDIDATE: &str = "the switchover: the others leave the key to its candidate";
