//! What one Sentinel says of one master, as the directives that its file would hold.

use std::borrow::Cow;
use std::collections::BTreeSet;

use failsim_core::majority;

use super::record::{Kind, Record};
use super::transcript::Transcript;
use crate::config::Config;
use crate::directive::Directive;
use crate::error::Error;
use crate::masters::STOCK_MASTER;
use crate::printable::printable;
use crate::sentinel::SentinelConfig;
use crate::sourced::Address;

/// The fields of a master that are also the names of its options.
const OPTIONS: [&str; 3] = ["down-after-milliseconds", "failover-timeout", "parallel-syncs"];
/// Stands for an address that no reply shows, as a template's variable does.
const UNKNOWN: &str = "<unknown>";

pub(super) struct View<'a> {
    pub(super) sentinel: &'a Transcript,
    pub(super) master: Record,
    pub(super) replicas: Vec<&'a Record>,
    /// Its further entries for a node that it has listed already, under another address.
    pub(super) aliases: Vec<&'a Record>,
    pub(super) peers: Vec<&'a Record>,
}

/// The names of all masters that these Sentinels speak of.
pub(super) fn master_names(sentinels: &[&Transcript]) -> BTreeSet<String> {
    let listed = sentinels.iter().flat_map(|sentinel| masters(sentinel));
    let listed = listed.filter_map(|master| master.text("name").map(printable));
    let records = sentinels.iter().flat_map(|sentinel| &sentinel.records);
    listed.chain(records.filter_map(|record| record.master.as_deref().map(printable))).collect()
}

/// A Sentinel's masters from its list, and then from its `INFO`, which says less of each.
fn masters(sentinel: &Transcript) -> impl Iterator<Item = Cow<'_, Record>> {
    let briefs = sentinel.all(Kind::Info).flat_map(|info| info.entries("master"));
    let briefs = briefs.map(|mut brief| {
        let (host, port) = brief.get("address").and_then(|it| it.rsplit_once(':')).unzip();
        let others = brief.number("sentinels").map(|all| all.saturating_sub(1).to_string());
        let flags = if brief.get("status") == Some("ok") { "master" } else { "master,s_down" };
        let fields = [
            ("ip", host.map(String::from)),
            ("port", port.map(String::from)),
            ("num-slaves", brief.get("slaves").map(String::from)),
            ("num-other-sentinels", others),
            ("flags", Some(flags.into())),
        ];
        fields.into_iter().for_each(|(key, value)| brief.add(key, value));
        brief
    });
    sentinel.all(Kind::Master).map(Cow::Borrowed).chain(briefs.map(Cow::Owned))
}

impl<'a> View<'a> {
    /// `None` if this Sentinel says nothing of the master. A list that names no master belongs to
    /// the only one, or else to any that it fits.
    pub(super) fn of(sentinel: &'a Transcript, name: &str, is_only: bool) -> Option<Self> {
        let is_named = |text: &str| printable(text) == name;
        let own = masters(sentinel).find(|one| one.text("name").map_or(is_only, is_named));
        let own = own.map(Cow::into_owned);
        let list = |kind, fits: &dyn Fn(&Record) -> bool| {
            let is_meant =
                |one: &&Record| one.master.as_deref().map_or(is_only || fits(one), is_named);
            let mut names = BTreeSet::new();
            let all = sentinel.all(kind).filter(is_meant).filter(|one| one.address().is_some());
            all.filter(|one| names.insert(one.get("name"))).collect::<Vec<_>>()
        };
        let primary = own.as_ref().and_then(Record::address);
        let mut replicas =
            list(Kind::Replica, &|one| primary.is_some() && followed(one) == primary);
        // After a failover, the old primary may be listed by its name and by its IP address.
        replicas.sort_by_key(|one| (one.is_down(), one.address().and_then(|it| it.ip()).is_none()));
        let mut ids = BTreeSet::from_iter(own.as_ref().and_then(|own| own.text("runid")));
        let (replicas, aliases): (Vec<_>, Vec<_>) = replicas
            .iter()
            .copied()
            .partition(|one| one.text("runid").is_none_or(|id| ids.insert(id)));
        let others = own.as_ref().and_then(|own| own.number("num-other-sentinels"));
        let is_as_long = others == Some(sentinel.all(Kind::Peer).count() as u64);
        let peers = list(Kind::Peer, &|_| is_as_long);

        // Each listed instance repeats its master's patience, and a replica its address.
        let master = own.or_else(|| {
            let mut master = (*replicas.iter().chain(&peers).next()?).clone();
            master.fields.retain(|key, _| key == OPTIONS[0]);
            let primary = replicas.iter().find_map(|replica| followed(replica));
            master.add("ip", primary.as_ref().map(|primary| primary.host.clone()));
            master.add("port", primary.map(|primary| primary.port.to_string()));
            Some(master)
        })?;
        Some(Self { sentinel, master, replicas, aliases, peers })
    }

    /// How many Sentinels it counts, itself included.
    pub(super) fn voters(&self) -> Option<usize> {
        let listed = Some(self.peers.len()).filter(|&count| count > 0);
        let stated = self.master.number("num-other-sentinels").and_then(|it| it.try_into().ok());
        stated.or(listed).map(|others: usize| others.saturating_add(1))
    }

    /// Its records of the primary and the replicas.
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Record> {
        [&self.master].into_iter().chain(self.replicas.iter().copied())
    }

    pub(super) fn is_of(&self, sentinel: &SentinelConfig) -> bool {
        sentinel.file.as_ref() == Some(&self.sentinel.name)
    }

    /// Its file, without the replicas that are `dead`. What it does not show comes from `all` views.
    pub(super) fn config(
        &self,
        name: &str,
        all: &[View],
        dead: &[Address],
    ) -> Result<Config, Error> {
        let having = |key| {
            [self].into_iter().chain(all).map(|it| &it.master).find(|it| it.text(key).is_some())
        };
        let value = |key| having(key).and_then(|master| master.text(key));
        let voters = all.iter().filter_map(View::voters).max();
        let usual = majority(voters.unwrap_or(3)).to_string();
        let [host, port] = ["ip", "port"].map(|key| value(key).unwrap_or(UNKNOWN));
        let monitor = [name, host, port, value("quorum").unwrap_or(&usual)];
        let source = having("quorum").unwrap_or(&self.master);
        let mut directives = vec![source.directive("quorum", "sentinel monitor", &monitor)?];
        for key in OPTIONS.into_iter().chain(["config-epoch"]) {
            if let Some((master, value)) = having(key).zip(value(key)) {
                directives.push(master.directive(
                    key,
                    &format!("sentinel {key}"),
                    &[name, value],
                )?);
            }
        }

        for (option, list) in [("known-replica", &self.replicas), ("known-sentinel", &self.peers)] {
            for record in list {
                let is_peer = record.kind == Kind::Peer;
                let Some(address) = record.address().filter(|it| is_peer || !dead.contains(it))
                else {
                    continue;
                };
                let port = address.port.to_string();
                let words = [name, &address.host, &port]
                    .into_iter()
                    .chain(is_peer.then(|| peer_id(record)));
                directives.push(record.directive(
                    "ip",
                    &format!("sentinel {option}"),
                    &Vec::from_iter(words),
                )?);
            }
        }
        if let Some(record) = self.sentinel.all(Kind::Id).next() {
            directives.push(record.directive(
                "id",
                "sentinel myid",
                &[record.get("id").unwrap_or_default()],
            )?);
        }
        directives.push(self.resolve_hostnames()?);
        let (file, version) = (self.sentinel.name.clone(), self.sentinel.version());
        Ok(Config { file, directives, version, is_whole: true, ..Config::default() })
    }

    /// A Sentinel that runs can look up whatever names it has been given.
    fn resolve_hostnames(&self) -> Result<Directive, Error> {
        let key = "resolve-hostnames";
        let shown = self.sentinel.all(Kind::Options).find(|options| options.text(key).is_some());
        let value = shown.and_then(|options| options.text(key)).unwrap_or("yes");
        shown.unwrap_or(&self.master).directive(key, "sentinel resolve-hostnames", &[value])
    }
}

/// The settings that the simulation needs, and that none of these views shows.
pub(super) fn lacking(views: &[View]) -> Vec<&'static str> {
    let is_lacking = |key: &&str| views.iter().all(|view| view.master.text(key).is_none());
    ["quorum"].into_iter().chain(OPTIONS).filter(is_lacking).collect()
}

/// The name for replies that give none.
pub(super) fn or_stock(mut names: BTreeSet<String>, chosen: Option<&str>) -> BTreeSet<String> {
    if names.is_empty() {
        names.insert(printable(chosen.unwrap_or(STOCK_MASTER)));
    }
    names
}

pub(super) fn peer_id(peer: &Record) -> &str {
    peer.text("runid").or(peer.text("name")).or(peer.get("ip")).unwrap_or_default()
}

fn followed(replica: &Record) -> Option<Address> {
    replica.address_in("master-host", "master-port")
}
