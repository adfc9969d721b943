//! Patroni's client of etcd.

mod cache;
mod lease;
mod retry;

pub(crate) use self::retry::StoreError;
