//! The decisions of one Patroni, after `ha.py`.

mod cycle;
mod demote;
mod exit;
mod follow;
mod launch;
mod lead;
mod lock;
mod peers;
mod postgres;
mod quorum;
mod race;
mod recover;
mod rest;
mod switchover;
mod synchronous;

pub(crate) use self::launch::settle;
