//! All that one server has answered.

use std::collections::BTreeSet;

use failsim_system::SourceLine;

use super::record::{Kind, Record, is_numbered};
use super::splitter::{Splitter, is_of_sentinel};
use crate::limits::MAX_RECORDS;
use crate::sourced::Address;
use crate::version::Version;

/// All that one server has answered, whether it was fetched or pasted. It has no `Debug`, since it
/// may hold secrets.
#[derive(Clone, Default)]
pub struct Transcript {
    /// What notes call it: its address, or its first file.
    pub(super) name: String,
    /// Where it was called, if that is known.
    pub(super) address: Option<Address>,
    /// Whether it was called here, so that the address is sure.
    pub(super) is_fetched: bool,
    pub(super) records: Vec<Record>,
    /// Whether a server answered at all, if only to refuse.
    pub has_answered: bool,
    /// Why it could not be asked, or no further, as in "it demands a password".
    pub failure: Option<String>,
    /// Each command that it refused, with the reason.
    pub refusals: Vec<(String, String)>,
    /// The commands of a failover that it does not know under their usual names.
    pub unknown_commands: Vec<String>,
}

/// A server that another one names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbour {
    /// Where the other calls it.
    pub address: Address,
    /// Whether it is a Sentinel.
    pub is_sentinel: bool,
    /// The id by which the other knows it.
    pub id: Option<String>,
}

impl Transcript {
    /// The empty transcript of the server that is called at this address.
    pub fn of_server(host: &str, port: u16) -> Self {
        let address = Address::new(host, port);
        let name = endpoint(&address);
        Self { name, address: Some(address), is_fetched: true, ..Self::default() }
    }

    /// Its address as `host:port`, or else its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Adds the strings of the reply to `command`, which may have named a master.
    pub fn add(&mut self, command: &str, master: Option<&str>, words: &[String]) {
        let mut splitter =
            Splitter::new(format!("{} {command}", self.name), master.map(Into::into));
        // Only the order of users is the same from one call to the next.
        let is_ordered = command == "ACL LIST";
        for (number, word) in (1..).zip(words) {
            splitter.word(word, if is_ordered { number } else { 0 });
        }
        self.records.extend(splitter.finish());
    }

    /// Whether it lists more than any cluster has.
    pub fn is_too_long(&self) -> bool {
        are_too_many(&self.records)
    }

    /// Whether it is a Sentinel or a data node, if its replies show that.
    pub fn is_sentinel(&self) -> Option<bool> {
        self.records.iter().find_map(is_sentinels)
    }

    /// A field of its last `INFO` that has it.
    pub fn info(&self, key: &str) -> Option<&str> {
        self.info_with(key)?.get(key)
    }

    /// The id by which Sentinels know it.
    pub fn id(&self) -> Option<&str> {
        match self.is_sentinel()? {
            true => self.all(Kind::Id).next()?.get("id"),
            false => self.info("run_id"),
        }
    }

    /// The names of the masters that it monitors.
    pub fn masters(&self) -> Vec<String> {
        self.all(Kind::Master).filter_map(|master| master.text("name")).map(Into::into).collect()
    }

    /// Forgets each master but these.
    pub fn keep_masters(&mut self, names: &[String]) {
        let is_kept = |name: &str| names.iter().any(|own| own == name);
        self.records.retain(|one| one.kind != Kind::Master || one.get("name").is_some_and(is_kept));
        for info in self.records.iter_mut().filter(|record| record.kind == Kind::Info) {
            info.fields.retain(|key, _| !is_numbered(key, "master"));
        }
    }

    /// The servers that it names, each once: a Sentinel's peers and nodes, or a data node's primary
    /// and replicas. Those that it takes for down come last.
    pub fn neighbours(&self) -> Vec<Neighbour> {
        let kinds = [Kind::Master, Kind::Replica, Kind::Peer];
        let mut listed: Vec<_> = self.records.iter().filter(|r| kinds.contains(&r.kind)).collect();
        listed.sort_by_key(|record| record.is_down());
        let listed = listed.into_iter().filter_map(|record| {
            let id = record.text("runid").map(Into::into);
            Some(Neighbour {
                address: record.address()?,
                is_sentinel: record.kind == Kind::Peer,
                id,
            })
        });
        let linked = self.followed().into_iter().chain(self.followers());
        let linked = linked.map(|address| Neighbour { address, is_sentinel: false, id: None });
        let mut seen = BTreeSet::new();
        let all = listed.chain(linked).filter(|one| one.address.port != 0);
        all.filter(|one| seen.insert(endpoint(&one.address))).collect()
    }

    pub(super) fn all(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Record> + Clone {
        self.records.iter().filter(move |record| record.kind == kind)
    }

    pub(super) fn version(&self) -> Option<Version> {
        let valkey = self.info("valkey_version");
        Version::numbered(valkey.is_some(), valkey.or(self.info("redis_version"))?)
    }

    /// Quotes a fact about it that stands on no line.
    pub(super) fn line(&self, text: &str) -> SourceLine {
        SourceLine { file: self.name.clone(), number: 0, text: text.into() }
    }

    pub(super) fn has(&self, kind: Kind) -> bool {
        self.all(kind).next().is_some()
    }

    pub(super) fn info_with(&self, key: &str) -> Option<&Record> {
        self.all(Kind::Info).rfind(|info| info.get(key).is_some())
    }

    /// The primary that a data node follows.
    pub(super) fn followed(&self) -> Option<Address> {
        let by_info = || self.info_with("role")?.address_in("master_host", "master_port");
        by_info().or_else(|| {
            let (host, port) = self.all(Kind::Config).find_map(replica_of)?.split_once(' ')?;
            Some(Address::new(host, port.parse().ok()?))
        })
    }

    /// The replicas that are connected to a data node.
    pub(super) fn followers(&self) -> Vec<Address> {
        let entries = self.info_with("role").into_iter().flat_map(|info| info.entries("slave"));
        entries.filter_map(|entry| entry.address()).filter(|address| address.port != 0).collect()
    }

    /// Whether a data node is a replica, if its replies show that.
    pub(super) fn is_replica(&self) -> Option<bool> {
        self.records.iter().find_map(is_replicas)
    }

    /// The port on which it listens.
    pub(super) fn port(&self) -> Option<u64> {
        self.records.iter().find_map(own_port)
    }
}

/// Records are compared with each other, but for those of clients.
pub(super) fn are_too_many<'a>(records: impl IntoIterator<Item = &'a Record>) -> bool {
    records.into_iter().filter(|record| record.kind != Kind::Client).count() > MAX_RECORDS
}

/// Whether a record comes from a Sentinel or a data node, if it shows that.
pub(super) fn is_sentinels(record: &Record) -> Option<bool> {
    match record.kind {
        Kind::Master | Kind::Replica | Kind::Peer | Kind::Id | Kind::Options => Some(true),
        Kind::Config => Some(false),
        Kind::User | Kind::Client => None,
        Kind::Info => {
            let mode = record.get("redis_mode").or(record.get("server_mode"));
            let by_fields = || record.fields.keys().find_map(|key| is_of_sentinel(key));
            mode.map(|mode| mode == "sentinel").or_else(by_fields)
        }
    }
}

/// Whether a record comes from a replica or a primary, if it shows that.
pub(super) fn is_replicas(record: &Record) -> Option<bool> {
    match record.kind {
        Kind::Info => record.get("role").map(|role| role != "master"),
        Kind::Config => replica_of(record).map(|primary| !primary.is_empty()),
        _ => None,
    }
}

pub(super) fn own_port(record: &Record) -> Option<u64> {
    let port = match record.kind {
        Kind::Info => record.number("tcp_port"),
        Kind::Config => record.number("port"),
        _ => None,
    };
    port.filter(|&port| port != 0)
}

fn replica_of(config: &Record) -> Option<&str> {
    config.get("replicaof").or(config.get("slaveof"))
}

/// An address as a URL has it.
pub(super) fn endpoint(Address { host, port }: &Address) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}
